"""What the machine asks of workers. A command holds all that its worker may know."""

from typing import Any

import msgspec
from msgspec import Struct

from planbus.core.calls import Writes
from planbus.core.plans import ExecutionPlan, Result, Usage


class Command(Struct, tag=True, tag_field="type", kw_only=True, omit_defaults=True):
    v: int
    task_id: str
    run: str
    """One try from the start. Its turns share their recorded calls."""
    turn: int
    revision: str
    task_type: str
    at: int
    """The task's own time, which is what "today" means for as long as it runs."""
    deadline: int
    avoid: list[str] = []
    """Dependencies that failed, to be replaced by their fallbacks."""
    spent: Usage | None = None
    """What the task has used so far, where it has a budget."""
    traceparent: str = ""

    @property
    def uid(self) -> str:
        return self.run.partition(".")[0]


class Classify(Command, kw_only=True):
    goal: str
    revisions: list[str]
    field_names: list[str]


class Plan(Command, kw_only=True):
    goal: str
    field_names: list[str]
    fields: dict[str, Any]
    previous: ExecutionPlan | None = None
    problems: list[str] = []
    finished: dict[str, Result] = {}


class Validate(Command, kw_only=True):
    goal: str
    plan: ExecutionPlan


class Summarize(Command, kw_only=True):
    goal: str
    digest: Result | None
    results: dict[str, Result]


class Conclude(Command, kw_only=True):
    goal: str
    results: dict[str, Result] = {}
    digest: Result | None = None
    tally: dict[str, int] = {}
    failures: dict[str, str] = {}
    conflicts: list[str] = []
    settled: str | None = None
    """The conclusion that the agents or the reviewer reached. The planner cannot change it."""


class Execute(Command, kw_only=True):
    agent: str
    subtask_id: str
    attempt: int
    objective: str
    timeout_seconds: float
    expected_output: str = ""
    data: dict[str, Any] = {}
    inputs: dict[str, Result] = {}
    item: Any = None
    disputed: dict[str, Result] = {}
    """The findings to weigh, when an agent is asked again or the reviewer is asked."""
    reconsider: bool = False
    write_scope: str = ""
    writes: Writes | None = None
    rejected: list[str] = []


AnyCommand = Classify | Plan | Validate | Summarize | Conclude | Execute

decode_command = msgspec.json.Decoder(AnyCommand).decode
