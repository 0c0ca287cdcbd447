"""History: one record for each decision, chained by hash to the task's record before it."""

from hashlib import sha256
from typing import Any

import msgspec
from msgspec import Raw, Struct

from planbus.core.calls import NOTHING
from planbus.core.codec import FORMAT, encode, short_hash
from planbus.core.machine import Decision
from planbus.core.states import ENDED, State
from planbus.core.task import Task
from planbus.core.views import ticket_view, view

LINES_PER_RECORD = 500


class Issued(Struct, omit_defaults=True, gc=False):
    """A command, named by ID and hash. Folding the facts gives its body again."""

    id: str
    to: str
    hash: str
    subtask_id: str = ""
    fields: list[str] = []
    field_names: list[str] = []


class Entry(Struct, omit_defaults=True, gc=False):
    v: int
    task_id: str
    uid: str
    seq: int
    at: int
    offset: int
    """Of the fact, in its partition."""
    after: int
    """The offset of the decision before this one in the partition, whichever task it was for."""
    task_type: str
    state: State
    prev: str
    fact: Raw = NOTHING
    """Absent where the record continues a long decision."""
    transitions: list[Any] = []
    commands: list[Issued] = []
    tickets: list[dict[str, Any]] = []
    refusal: str = ""
    blocked: bool = False
    """Whether nothing more can happen until a person acts."""
    outcome: Raw = NOTHING
    hash: str = ""
    signature: str = ""
    """Of the hash, on each record at which the task ends or comes to wait for a person."""


decode_entry = msgspec.json.Decoder(Entry).decode


def chronicle(d: Decision, fact: bytes, offset: int, after: int) -> tuple[list[bytes], bytes | None]:
    """A decision's records, and the task's outcome if it has ended."""
    task = d.task
    assert task.state
    commands = [
        Issued(
            f"{o.run}.{o.turn}", f"agent.{o.agent}" if o.agent else o.role, short_hash(o.body), o.subtask_id, o.fields,
            o.field_names,
        )
        for o in d.orders
    ]  # fmt: skip
    length = max(len(d.transitions), len(commands), len(d.tickets), 1)
    outcome = encode(view(task)) if task.state in ENDED else None
    records = []
    for start in range(0, length, LINES_PER_RECORD):
        part = slice(start, start + LINES_PER_RECORD)
        entry = Entry(
            FORMAT, task.task_id, task.uid, task.seq, task.now, offset, after, task.task_type, task.state,
            task.history_hash, transitions=d.transitions[part], commands=commands[part],
        )  # fmt: skip
        if d.tickets:
            entry.tickets = [ticket_view(task, ticket) for ticket in d.tickets[part]]
        if not start:
            entry.fact, entry.refusal = Raw(fact), d.refusal
        if part.stop >= length:
            entry.blocked = is_blocked(task)
            entry.outcome = Raw(outcome) if outcome else NOTHING
        body = encode(entry)
        task.seq, task.history_hash = task.seq + 1, sha256(body).hexdigest()
        records.append(b'%b,"hash":"%b"}' % (body[:-1], task.history_hash.encode()))
    return records, outcome and with_history_hash(outcome, task.history_hash)


def is_blocked(task: Task) -> bool:
    return bool(task.tickets) and not task.jobs


def with_history_hash(outcome: bytes, history_hash: str) -> bytes:
    """An outcome names the record that holds it, so the hash can only be added afterwards."""
    return b'%b,"history_hash":"%b"}' % (outcome[:-1], history_hash.encode())


def hash_of(record: bytes) -> str:
    """The hash that a record should carry: SHA-256 of its bytes, with `hash` and what follows it taken off."""
    return sha256(record[: record.rfind(b',"hash":"')] + b"}").hexdigest()
