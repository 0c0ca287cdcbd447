"""Everything that can happen to a task. Times are milliseconds since 1970."""

from typing import Any, Literal

import msgspec
from msgspec import Raw, Struct

from planbus.core.calls import Call, Writes
from planbus.core.plans import ExecutionPlan, Result, SubTask, Verdict


class Fact(Struct, tag=True, tag_field="type", kw_only=True, omit_defaults=True):
    v: int
    task_id: str
    uid: str
    """Names this one run of the task ID, and starts with the number of its partition."""
    at: int
    epoch: str = ""
    """The key store's epoch as the sender last saw it."""


def partition_of(uid: str) -> int:
    return int(uid.partition("-")[0])


# From intake


class Position(Struct, array_like=True):
    """Where a task stood on the public topic."""

    partition: int
    offset: int
    timestamp: int


class Kept(Struct, omit_defaults=True):
    """A finished subtask that is used again if the same one comes up."""

    subtask: SubTask
    result: Result
    item: Any = None


class Seed(Struct):
    """What a retry takes over from the task that failed."""

    retry_of: str
    write_scope: str
    plan: ExecutionPlan | None
    kept: dict[str, Kept]
    writes: dict[str, Writes]
    rejected: list[str]
    actor: str = ""
    """Who asked for the retry."""
    as_of: int = 0
    """The first task's time, so that "yesterday" stays the same day."""


class Submitted(Fact, kw_only=True):
    position: Position
    task_type: str = ""


class Accepted(Submitted, kw_only=True):
    revisions: list[str]
    """One revision or, for a task with no type, all those that it may belong to."""
    content_hash: str
    goal: str = ""
    context: dict[str, Raw] = {}
    seed: Seed | None = None
    canary: str = ""
    """The canary that the task counts in, and its side."""
    traceparent: str = ""


class Refused(Submitted, kw_only=True):
    reason: str


# From workers


class Reply(Fact, kw_only=True):
    run: str
    turn: int
    started_at: int = 0
    calls: list[Call] = []


class Progressed(Reply, kw_only=True):
    """The command is still running. It may bring the first calls of a long log."""

    writing: bool = False
    """Its subtask's first write follows, and goes out only once this fact is on the bus."""


class PlanProposed(Reply, kw_only=True):
    plan: ExecutionPlan


class PlanChecked(Reply, kw_only=True):
    verdict: Verdict


class Finished(Reply, kw_only=True):
    result: Result


class Paused(Reply, kw_only=True):
    """The agent stopped before a write that a person must allow."""

    write: Call
    reason: str
    lost: bool = False
    """It needs no person yet: the key store has lost records, and the facts tell whether any was of a write."""


class Stopped(Reply, kw_only=True):
    pass


Cause = Literal[
    "error",  # the agent raised: try again from the start
    "timeout",  # these two try again from the recorded calls
    "unavailable",
    "outage",  # the dependency is over its threshold: do not try again yet
    "unknown_write",
    "bad_answer",
    "budget",
    "permanent",
]


class Failed(Reply, kw_only=True):
    cause: Cause
    reason: str
    dependency: str = ""
    retry_after: float = 0
    raw_answer: str = ""


# From people


class Action(Fact, kw_only=True):
    action_id: str
    actor: str
    note: str = ""


class Approved(Action, kw_only=True):
    ticket_id: str
    subject: str
    """The hash of the plan, or the key of the write, that the person saw."""


class Rejected(Action, kw_only=True):
    ticket_id: str


class Edited(Action, kw_only=True):
    plan_hash: str
    put: list[SubTask] = []
    remove: list[str] = []


class Resolved(Action, kw_only=True):
    ticket_id: str
    how: Literal["answer", "plan", "retry", "skip", "applied"]
    result: Result | None = None
    plan: ExecutionPlan | None = None


class Cancelled(Action, kw_only=True):
    pass


# From the orchestrator's clock


class TimerFired(Fact, kw_only=True):
    pass


AnyFact = (
    Accepted
    | Refused
    | Progressed
    | PlanProposed
    | PlanChecked
    | Finished
    | Paused
    | Stopped
    | Failed
    | Approved
    | Rejected
    | Edited
    | Resolved
    | Cancelled
    | TimerFired
)

decode_fact = msgspec.json.Decoder(AnyFact).decode
