"""The services of a space, as a Compose file to go beside deploy/compose.yaml."""

from collections.abc import Mapping
from pathlib import Path

from planbus import deploying
from planbus.deploying import DATABASE, GATEWAY_PORT, KEY, METRICS_PORT, Container, Json, Packs, literal
from planbus.settings import Settings

SERVERS = {
    "PLANBUS_KAFKA": "kafka:9092",
    "PLANBUS_REDIS": "redis://redis:6379",
    "PLANBUS_REDIS_PASSWORD": "${REDIS_PASSWORD:?}",
    "OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector:4318",
}
SECRETS = {KEY: f"${{{KEY}:?}}", DATABASE: "postgresql://planbus:${POSTGRES_PASSWORD:?}@postgres/planbus"}
READY = f"import urllib.request as r; r.urlopen('http://127.0.0.1:{METRICS_PORT}/readyz')"


def compose_file(packs: Packs, settings: Settings, image: str, mounts: Mapping[str, Path]) -> Json:
    """`mounts` are the packs that the image lacks, each with its folder on this machine."""

    def service(container: Container, after: Mapping[str, str]) -> Json:
        # A variable with no value takes the one in the shell, or in .env.
        own = {name: SECRETS.get(name) for name in sorted(container.secrets)}
        folders = [
            {"type": "bind", "source": literal(str(source)), "target": literal(target), "read_only": True}
            for target, source in mounts.items()
        ]
        return {
            "image": image,
            "command": list(map(literal, container.arguments)),
            "environment": SERVERS | deploying.fixed(container, packs, settings) | own,
            "volumes": ["data:/data", *folders],
            "depends_on": {name: {"condition": f"service_{condition}"} for name, condition in after.items()},
        }

    servers = dict.fromkeys(("kafka", "redis", "postgres"), "healthy")
    services = {job.name: service(job, servers) for job in (deploying.applier(*entry) for entry in packs.items())}
    applied = dict.fromkeys(services, "completed_successfully")
    for container in deploying.containers(packs):
        services[container.name] = service(container, applied) | {
            "restart": "unless-stopped",
            "stop_grace_period": f"{deploying.grace_seconds(settings)}s",
            "healthcheck": {"test": ["CMD", "python", "-c", READY], "interval": "15s", "timeout": "10s"},
            "networks": {"default": {"aliases": ["planbus"]}},  # by which Prometheus finds every replica
        }
    services["gateway"]["ports"] = [f"127.0.0.1:{GATEWAY_PORT}:{GATEWAY_PORT}"]
    return {"services": services, "volumes": {"data": None}}
