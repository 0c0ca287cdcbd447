"""`make check-deploy`: deploy/ and what planbus generates, before the tools that they are for.

Each tool is also shown a broken copy, to prove that it looks.
"""

import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from planbus.servers._ports import free_port
from planbus_packs import bundled
from tests.support.commands import environment, planbus, planbus_json, wait_for
from tests.support.packs import write_pack
from tests.watch.test_deploying import PACK, ROOT, VALUES

DEPLOY = ROOT / "deploy"
SCALED = ("--prometheus", "http://prometheus:9090")


def tool(*command, stdin=None, fails=False, cwd=None, **env):
    done = subprocess.run(
        list(map(str, command)), input=stdin, capture_output=True, text=True, env=environment(**env), cwd=cwd
    )
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stdout + done.stderr


@contextmanager
def background(log, *command, **env):
    with log.open("w") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, env=environment(**env))
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def node(kind, value):
    script, installed = Path(__file__).with_name("validate.mjs").read_text(), Path(shutil.which("otelcol")).parents[1]
    return tool("node", "--input-type=module", "-e", script, kind, stdin=json.dumps(value), cwd=installed)


@pytest.fixture
def packs(tmp_path):
    """Every bundled pack, and one with awkward names."""
    agents = PACK["agents"] | {name: {"call": "agents:pay"} for name in ("退款 $HOME", "A" * 100, "no")}
    folder = tmp_path / "my $(pack)"
    folder.mkdir()
    return [*bundled(), write_pack(folder, PACK | {"agents": agents}, "def pay(step): ...")]


def test_promtool_passes_the_rules_and_their_tests(tmp_path):
    folder = shutil.copytree(DEPLOY / "prometheus", tmp_path / "copy")
    tool("promtool", "check", "config", "prometheus.yml", cwd=folder)
    tool("promtool", "test", "rules", "alerts_test.yml", "scaling_test.yml", cwd=folder)
    rules = folder / "scaling.yml"
    rules.write_text(rules.read_text().replace("planbus_calls_queued > 0", "planbus_calls_queued < 0"))
    tool("promtool", "test", "rules", "scaling_test.yml", cwd=folder, fails=True)


def test_the_collector_takes_its_configuration():
    command, env = ("otelcol", "validate", "--config", DEPLOY / "collector.yaml"), {"LISTEN_AT": "127.0.0.1:4318"}
    tool(*command, **env, TRACE_STORE="http://jaeger:4318")
    tool(*command, **env, fails=True)


def test_the_dockerfile_passes_its_linter(tmp_path):
    assert tool("dockerfile-utils", "lint", DEPLOY / "Dockerfile") == ""
    (tmp_path / "Dockerfile").write_text((DEPLOY / "Dockerfile").read_text().replace("--from", "--form"))
    tool("dockerfile-utils", "lint", tmp_path / "Dockerfile", fails=True)


def test_compose_takes_the_stack_with_its_services(packs, tmp_path):
    folder = shutil.copytree(DEPLOY, tmp_path / "deploy", ignore=shutil.ignore_patterns(".env"))
    (folder / "compose.override.yaml").write_text(planbus("deploy", *packs, "--to", "compose").stdout)
    assert "missing a value" in tool("docker-compose", "config", cwd=folder, fails=True)
    names = ("PLANBUS_KEY", "REDIS_PASSWORD", "POSTGRES_PASSWORD", "GRAFANA_PASSWORD", "BANK_KEY")
    (folder / ".env").write_text("".join(f"{name}=value-of-{name}\n" for name in names))
    services = json.loads(tool("docker-compose", "config", "--format", "json", cwd=folder))["services"]
    assert [name for name, service in services.items() if "value-of-BANK_KEY" in str(service)] == ["agent-test-payer"]
    sources = {v["source"] for service in services.values() for v in service.get("volumes", ()) if v["type"] == "bind"}
    assert [source for source in sources if not Path(source.replace("$$", "$")).exists()] == []
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {"127.0.0.1"}


@pytest.fixture
def kubectl(tmp_path):
    """Of a real API server, with no node: it admits objects, and runs nothing."""
    etcd, peers, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    key, tokens = tmp_path / "key.pem", tmp_path / "tokens.csv"
    pem = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    key.write_bytes(ec.generate_private_key(ec.SECP256R1()).private_bytes(*pem))
    tokens.write_text("token,admin,admin,system:masters\n")
    store = [f"--data-dir={tmp_path}/etcd", f"--listen-peer-urls={peers}"]
    store += [f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}"]
    api = [f"--etcd-servers={etcd}", "--bind-address=127.0.0.1", f"--secure-port={port}", f"--cert-dir={tmp_path}"]
    api += ["--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", f"--token-auth-file={tokens}"]
    api += [f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"]
    api += ["--service-account-issuer=https://localhost"]
    client = ["kubectl", f"--server=https://127.0.0.1:{port}", "--token=token", f"--cache-dir={tmp_path}/cache"]
    client += [f"--certificate-authority={tmp_path}/apiserver.crt", "--kubeconfig=/dev/null", "--namespace=planbus"]
    with background(tmp_path / "etcd.log", "etcd", *store), background(tmp_path / "api.log", "kube-apiserver", *api):
        wait_for(lambda: subprocess.run([*client, "get", "--raw=/readyz"], capture_output=True).returncode == 0, 120)
        yield lambda *arguments, **options: tool(*client, *arguments, **options)


def test_kubernetes_admits_the_manifests_under_its_strictest_pod_policy(kubectl, packs, tmp_path):
    apply = "apply", "--validate=strict", "--warnings-as-errors", "-f"
    manifests = planbus("deploy", *packs).stdout
    planbus("accounts", packs[-1], "--out", tmp_path / "accounts")
    kubectl(*apply, DEPLOY / "kubernetes")
    kubectl(*apply, "-", stdin=planbus("deploy", packs[-1], "--secrets", tmp_path / "accounts", env=VALUES).stdout)
    assert kubectl(*apply, "-", stdin=manifests).count(" created\n") == manifests.count("\nkind: ")
    kubectl("scale", "deployment/planbus-planner", "--replicas=4")
    kubectl(*apply, "-", stdin=planbus("deploy", *packs, "--image", "planbus:2").stdout)
    assert kubectl("get", "deployment/planbus-planner", "-o", "jsonpath={.spec.replicas}") == "4"
    for right, wrong in (("livenessProbe", "livingProbe"), ("runAsNonRoot: true", "runAsNonRoot: false")):
        kubectl(*apply, "-", "--dry-run=server", stdin=manifests.replace(right, wrong), fails=True)


def test_the_scalers_fit_kedas_definition(packs):
    scalers = [found for found in planbus_json("deploy", *packs, *SCALED) if found["kind"] == "ScaledObject"]
    assert node("keda", scalers) == ""
    scalers[0]["spec"]["triggers"][0]["metadata"]["threshold"] = 1
    assert "threshold" in node("keda", scalers)


def test_asyncapis_parser_takes_the_document(packs):
    [document] = planbus_json("schema", "asyncapi", *packs)
    assert node("asyncapi", document) == ""
    del document["components"]["messages"]["outcome"]
    assert "outcome" in node("asyncapi", document)
