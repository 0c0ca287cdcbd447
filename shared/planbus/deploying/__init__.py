"""A space's services as containers: what each runs, and what each may know. Kubernetes and Compose both start here."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from planbus import needs
from planbus.bus.topics import ROLES, agent_service, slug
from planbus.core.codec import short_hash
from planbus.core.pack import Pack
from planbus.environment import VARIABLE
from planbus.settings import Settings

KEY, DATABASE = "PLANBUS_KEY", "PLANBUS_DATABASE"
METRICS_PORT, GATEWAY_PORT = 9464, 8700
STOPPING_SECONDS = 10
"""Beyond its drain period, for a service's last commit and its last spans."""

Json = dict[str, Any]
Packs = Mapping[str, Pack]
"""By their folders in the container."""


@dataclass(frozen=True)
class Container:
    service: str
    """As in its account, its consumer group and its metrics."""
    arguments: list[str]
    secrets: set[str]

    @property
    def name(self) -> str:
        """One that DNS, Kubernetes and Compose all take, with room for their prefixes."""
        plain = "".join(c if c.isalnum() else "-" for c in self.service.lower())
        if plain.replace("-", ".") == self.service and len(plain) <= 44:
            return plain
        return f"{plain[:37].rstrip('-')}-{short_hash(self.service.encode())[:6]}"

    @property
    def is_worker(self) -> bool:
        return self.service in ROLES or self.service.startswith("agent.")


def containers(packs: Packs) -> Iterator[Container]:
    for service, secrets in (("intake", {KEY}), ("orchestrator", {KEY}), ("audit", {DATABASE})):
        yield Container(service, ["serve", service], secrets)
    yield Container("gateway", ["serve", "gateway"], {KEY, DATABASE}.union(*map(needs.of_gateway, packs.values())))
    for role in ROLES:
        yield Container(role, ["serve", role], set[str]().union(*(needs.of_role(p, role) for p in packs.values())))
    for folder, pack in packs.items():
        for agent in pack.workers:
            arguments = ["serve", "agent", f"--pack={folder}", f"--agent={agent}"]
            yield Container(agent_service(pack.name, agent), arguments, needs.of_agent(pack, agent))


def applier(folder: str, pack: Pack) -> Container:
    """Creates a pack's topics and publishes its revision. It runs once, under the operator's account."""
    return Container(f"apply.{slug(pack.name)}", ["apply", folder], {KEY})


def fixed(container: Container, packs: Packs, settings: Settings) -> dict[str, str]:
    """The settings that the rest of a deployment relies on."""
    values = {"SPACE": settings.space, "DRAIN_SECONDS": f"{settings.drain_seconds:g}"}
    values["PARTITIONS"] = str(settings.partitions)
    if container.service == "gateway":
        values["GATEWAY_FOLDERS"] = json.dumps({pack.name: folder for folder, pack in packs.items()})
    return {f"PLANBUS_{name}": literal(value) for name, value in values.items()}


def literal(text: str) -> str:
    """Kubernetes and Compose would both take a single `$` for the start of a variable."""
    return text.replace("$", "$$")


def grace_seconds(settings: Settings) -> int:
    return math.ceil(settings.drain_seconds) + STOPPING_SECONDS


def required(packs: Packs) -> set[str]:
    """The variables that a service should not start without. A model's key is none: a local server may need none."""
    texts = (pack.model_dump_json() for pack in packs.values())
    plain = {match[1] for text in texts for match in VARIABLE.finditer(text) if match[2] is None}
    return {KEY, DATABASE, *plain}.union(*(tool.env for pack in packs.values() for tool in pack.tools.values()))
