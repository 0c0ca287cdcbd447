"""What each service may do. This file is the whole policy."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from planbus.bus.topics import ROLES, Topics, agent_service, slug
from planbus.core.pack import Agent, Pack

Operation = Literal["READ", "WRITE", "DESCRIBE", "CREATE", "ALL"]
GATE_KEYS = ("health", "probe", "slots", "rate")


@dataclass(frozen=True)
class Grant:
    """A Kafka ACL. Reading or writing a topic includes describing it."""

    operation: Operation
    name: str
    resource: Literal["TOPIC", "GROUP"] = "TOPIC"
    prefixed: bool = False


@dataclass
class Account:
    service: str
    user: str
    grants: list[Grant]
    keys: list[str] = field(default_factory=list)
    """Patterns of the keys in the space that it may read and write."""
    visible_keys: list[str] = field(default_factory=list)


def accounts(space: str, packs: list[Pack]) -> Iterator[Account]:
    t = Topics(space)
    all_work, everything = t.work(""), f"{space}."
    oversight = [Grant("DESCRIBE", everything, kind, prefixed=True) for kind in ("TOPIC", "GROUP")]

    def may(operation: Operation, *topics: str) -> list[Grant]:
        return [Grant(operation, topic) for topic in topics]

    def account(service: str, grants: list[Grant], keys: Iterable[str] = (), visible: Iterable[str] = ()) -> Account:
        return Account(service, t.group(service), grants, list(dict.fromkeys(keys)), list(visible))

    def consumer(service: str, grants: list[Grant], keys: Iterable[str] = (), visible: Iterable[str] = ()) -> Account:
        own = [Grant("READ", t.group(service), "GROUP"), *may("READ", t.source(service), t.packs)]
        return account(service, [*own, *may("WRITE", t.dead_letters), *grants], ["epoch", *keys], visible)

    def worker(service: str, keys: Iterable[str], visible: Iterable[str] = ()) -> Account:
        own = [f"run:{service}:*", f"taken:{service}", f"lease:{t.group(service)}:*"]
        return consumer(service, may("WRITE", t.facts), [*own, *keys], ["lease:*", *visible])

    def outsider(service: str, grants: list[Grant]) -> Account:
        return account(service, [Grant("READ", t.group(service), "GROUP", prefixed=True), *grants])

    yield consumer("intake", may("READ", t.facts) + may("WRITE", t.facts), ["task:*", "window", "partitions"])
    yield consumer(
        "orchestrator",
        [*may("WRITE", t.facts, t.history, t.results), Grant("WRITE", all_work, prefixed=True), *oversight],
        ["snapshot:*", "run:*", "lease:*"],
    )
    # It reports each backlog's age, from the oldest record that waits. It rolls canaries back, too.
    queues = [*may("READ", t.tasks, t.facts, t.labels), Grant("READ", all_work, prefixed=True)]
    yield consumer("audit", [*queues, *may("WRITE", t.packs), *oversight], visible=["taken:*"])
    for role in ROLES:
        yield worker(role, (key for pack in packs for key in _model_keys(pack)))
    for pack in packs:
        for name in pack.workers:
            yield worker(agent_service(pack.name, name), *_agent_keys(pack, pack.agents[name]))
    yield account(
        "gateway",
        [
            *may("READ", t.packs, t.results, t.history, t.dead_letters, t.labels, t.tokens),
            *may("WRITE", t.tasks, t.facts, t.packs, t.labels, t.tokens),
            *may("CREATE", t.labels),
            Grant("CREATE", all_work, prefixed=True),
            *oversight,
        ],
        ["*"],
    )
    yield account("operator", [Grant("ALL", everything, kind, prefixed=True) for kind in ("TOPIC", "GROUP")], ["*"])
    yield outsider("upstream", may("WRITE", t.tasks) + may("READ", t.results, t.dead_letters))
    yield outsider("auditor", may("READ", t.history, t.packs))


def _model_keys(pack: Pack) -> list[str]:
    return ["tokens:*", "cost:*", *(f"{kind}:{slug(pack.name)}:model:*" for kind in GATE_KEYS)] if pack.models else []


def _agent_keys(pack: Pack, agent: Agent) -> tuple[list[str], list[str]]:
    """The keys that it may write, and those that it may only read."""
    gates = [f"{kind}:{slug(pack.name)}:tool:{slug(name)}:*" for name in pack.tools_of(agent) for kind in GATE_KEYS]
    keys, memory = _model_keys(pack) + gates, [f"memory:{slug(pack.name)}:*"]
    if pack.chat and agent.answer == "text":
        keys.append(f"stream:{slug(pack.name)}:*")
    return (keys + memory, []) if agent.memory == "write" else (keys, memory if agent.memory else [])
