"""Subtasks that a person answers. Each is a ticket, so it holds no worker however long it waits."""

from typing import Any

from msgspec import structs

from planbus.core.codec import decode, encode
from planbus.core.commands import Execute
from planbus.core.limits import KIB, clip
from planbus.core.machine.briefs import brief
from planbus.core.machine.decision import Decision
from planbus.core.machine.results import in_brief
from planbus.core.plans import HANDOVER, Result
from planbus.core.states import WAITING_APPROVAL
from planbus.core.task import Job, Ticket, TicketKind

WANTS_PERSON = "wants_person"
"""A chat turn with this field in its context goes to a person, and to no agent."""

CHAT_FIELDS = ("message", "user", "history")
MOST_RESULTS = 20
SHOWN_BYTES = 64 * KIB
SHOWN_BYTES_OF_ITEM = 2 * KIB
"""A fan-out opens hundreds of tickets in one record of history."""


def ask(d: Decision, job: Job, command: Execute) -> None:
    """A person agent gets what any agent would."""
    _open(d, job, command, "question", command.objective)


def hand_over(d: Decision, job: Job, result: Result) -> None:
    _, command = brief(d, job)
    assert isinstance(command, Execute)
    draft = in_brief(result)
    if isinstance(text := result.output.get("text"), str):
        draft.output = {"text": clip(text, 2000)}
    _open(d, job, command, "handover", result.reason or f"agent {job.agent} handed over", draft)


def visitor_asks(d: Decision) -> None:
    d.ask_person("handover", "the visitor asked for a person", input=_shown(_conversation(d), SHOWN_BYTES))


def _open(d: Decision, job: Job, command: Execute, kind: TicketKind, reason: str, draft: Result | None = None) -> None:
    node = d.task.nodes[job.node]
    room = SHOWN_BYTES_OF_ITEM if node.parent else SHOWN_BYTES
    reason = clip(reason, room // 4)
    if job.kind != "reconsider":
        d.move(node, WAITING_APPROVAL, reason)
    data = command.data | _conversation(d) if kind == "handover" else command.data
    about = job.about or (() if node.parent else tuple(command.inputs)[:MOST_RESULTS])
    d.ask_person(
        kind, reason, subtask_id=node.id, job=job, about=about, draft=draft,
        input=_shown(data, room), **_shown({"item": command.item}, room),
    )  # fmt: skip


def _conversation(d: Decision) -> dict[str, Any]:
    context = d.task.context if d.pack.is_chat(d.task.task_type) else {}
    return {name: context[name] for name in CHAT_FIELDS if name in context}


def _shown(data: dict[str, Any], room: int) -> dict[str, Any]:
    shown = {}
    for name, value in data.items():
        body = encode(value)
        fits = len(body) <= room
        shown[name] = decode(body) if fits else f"({len(body)} bytes; see the task's history)"
        room -= len(body) if fits else 0
    return shown


def for_visitor(d: Decision, ticket: Ticket, result: Result) -> Result:
    """Where a person stands in for the agent that talks to a visitor, what they wrote is the turn's text."""
    if not d.pack.is_chat(d.task.task_type):
        return result
    if ticket.kind != "handover" and d.pack.agents[d.task.nodes[ticket.subtask_id].agent].answer != "text":
        return result
    return structs.replace(result, conclusion=HANDOVER, output={"text": result.conclusion} | result.output)
