"""The topics and consumer groups of one space. A group is named after the service that it belongs to."""

import re
from dataclasses import dataclass, field
from functools import cache

from planbus.core import limits
from planbus.core.codec import short_hash
from planbus.core.pack import Pack

ROLES = ("planner", "validator", "summarizer")


@dataclass(frozen=True)
class Topic:
    name: str
    partitions: int
    config: dict[str, str] = field(default_factory=dict)


@cache
def slug(name: str) -> str:
    """A name in the letters, and within the 64 characters, that both Kafka and model servers allow."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "-", name)[:55]
    return name if plain == name else f"{plain}-{short_hash(name.encode())[:8]}"


def agent_service(pack: str, agent: str) -> str:
    return f"agent.{slug(pack)}.{slug(agent)}"


class Topics:
    def __init__(self, space: str) -> None:
        self.space = space
        self.tasks = f"{space}.tasks"
        self.results = f"{space}.results"
        self.history = f"{space}.history"
        self.dead_letters = f"{space}.dead-letters"
        self.facts = f"{space}.facts"
        self.packs = f"{space}.packs"
        self.tokens = f"{space}.tokens"
        self.labels = f"{space}.labels"

    def work(self, service: str) -> str:
        return f"{self.space}.work.{service}"

    def group(self, service: str) -> str:
        return f"{self.space}.{service}"

    def source(self, service: str) -> str:
        """The topic that a service consumes."""
        return {"intake": self.tasks, "orchestrator": self.facts, "audit": self.history}.get(service) or self.work(
            service
        )

    def declare(self, partitions: int, packs: list[Pack]) -> list[Topic]:
        size = {"max.message.bytes": str(limits.RECORD_BYTES)}
        kept = size | {"retention.ms": str(limits.RETENTION_SECONDS * 1000), "retention.bytes": "-1"}
        services = [*ROLES, *(agent_service(pack.name, agent) for pack in packs for agent in pack.agents)]
        return [
            # Repeats are told apart by the broker's clock, whatever time an upstream client stamps.
            Topic(self.tasks, partitions, kept | {"message.timestamp.type": "LogAppendTime"}),
            *(Topic(name, partitions, kept) for name in (self.facts, self.results, *map(self.work, services))),
            Topic(self.history, partitions, kept | {"retention.ms": "-1"}),
            Topic(self.dead_letters, 1, kept),
            *(Topic(name, 1, size | {"cleanup.policy": "compact"}) for name in (self.packs, self.tokens)),
        ]
