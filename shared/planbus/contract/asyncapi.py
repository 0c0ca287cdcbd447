"""A space's topics as an AsyncAPI 3 document. Its operations are planbus's own."""

from importlib.metadata import version
from typing import Any, get_args

from planbus.bus.topics import ROLES, Topics, agent_service
from planbus.contract.schemas import ENDINGS, Json, of_struct, outcome, task, texts
from planbus.core.commands import AnyCommand, Command
from planbus.core.facts import AnyFact, Fact
from planbus.core.history import Entry
from planbus.core.pack import Pack
from planbus.dead_letters import DeadLetter
from planbus.settings import Settings
from planbus.submissions import SUBMITTED

EVENT = "application/cloudevents+json"


def document(settings: Settings, packs: list[Pack]) -> Json:
    topics = Topics(settings.space)
    declared = {topic.name: topic for topic in topics.declare(settings.partitions, packs)}
    channels, operations = {}, {}

    def channel(topic: str, about: str, actions: str, *messages: str) -> None:
        name = topic.partition(".")[2]
        channels[name] = {
            "address": topic,
            "description": about,
            "messages": {message: {"$ref": f"#/components/messages/{message}"} for message in messages},
            "bindings": {"kafka": {"partitions": declared[topic].partitions if topic in declared else 1}},
        }
        for action in actions.split():
            operations[f"{action}.{name}"] = {"action": action, "channel": {"$ref": f"#/channels/{name}"}}

    channel(topics.tasks, "Public. Any key, or none. A repeat runs once.", "receive", "task", "taskEvent")
    channel(topics.results, "Public, by task ID. After a crash one may come again, identical.", "send", "outcome")
    channel(topics.history, "For auditors, by task ID. Every decision, in order.", "send receive", "decision")
    channel(topics.dead_letters, "Refused records, each with its reason.", "send", "deadLetter")
    channel(topics.facts, "Internal, by task ID. A fact counts only with its proof.", "send receive", "fact")
    for service in (*ROLES, *(agent_service(pack.name, agent) for pack in packs for agent in pack.workers)):
        channel(topics.work(service), f"Internal. Its group is {topics.group(service)}.", "send receive", "command")
    compacted = {topics.packs: "Revisions and canaries", topics.tokens: "Tokens' hashes", topics.labels: "Labels"}
    for topic, what in compacted.items():
        channel(topic, f"Internal, and compacted. {what}.", "send receive")
    broker = (settings.kafka or "localhost:9092").split(",")[0]
    return {
        "asyncapi": "3.0.0",
        "id": f"urn:planbus:{settings.space}",
        "info": {"title": "planbus", "version": version("planbus"), "description": f"The space {settings.space}."},
        "defaultContentType": "application/json",
        "servers": {"kafka": {"host": broker, "protocol": "kafka-secure" if settings.secures_kafka else "kafka"}},
        "channels": channels,
        "operations": operations,
        "components": {"messages": _messages()},
    }


def _messages() -> Json:
    trace = {"traceparent": {"type": "string", "description": "W3C Trace Context."}}
    binary = {"ce_type": {"const": SUBMITTED, "description": "Makes it a CloudEvent in binary mode."}}
    endings = {"enum": [f"planbus.task.{state.lower()}" for state in ENDINGS]}
    ended = texts("specversion", "id", "source", "subject", "time", type=endings, data=outcome())

    def message(payload: Json, headers: Json | None = None, **more: str) -> Json:
        return {"payload": payload, **more} | (
            {"headers": {"type": "object", "properties": headers}} if headers else {}
        )

    return {
        "task": message(task(), trace | binary),
        "taskEvent": message(texts("specversion", type={"const": SUBMITTED}, data=task()), trace, contentType=EVENT),
        "outcome": message(ended, trace, contentType=EVENT),
        "decision": message(of_struct(Entry), trace),
        "deadLetter": message(of_struct(DeadLetter)),
        "fact": message(_envelope(Fact, AnyFact)),
        "command": message(_envelope(Command, AnyCommand)),
    }


def _envelope(base: type[Fact | Command], kinds: Any) -> Json:
    """What every kind has. The rest is internal, and may change."""
    schema = of_struct(base)
    schema["properties"]["type"] = {"enum": [kind.__name__ for kind in get_args(kinds)]}
    return schema
