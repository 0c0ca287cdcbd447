"""The `tasks` of a pack: its task types."""

from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec
from pydantic import Field, PlainSerializer, PlainValidator

from planbus.core import limits
from planbus.core.codec import fingerprint
from planbus.core.pack.sections import Count, Name, Positive, Section
from planbus.core.plans import ExecutionPlan, FallbackStrategy, SubTask

Role = Literal["planner", "validator", "summarizer"]


def read_subtask(value: Any) -> SubTask:
    """A subtask that a person wrote: a misspelt key is an error, where a model's extra key is not."""
    if isinstance(value, dict) and (unknown := [key for key in value if key not in SubTask.__struct_fields__]):
        raise ValueError(f"unknown key {unknown[0]!r}; a subtask has {', '.join(SubTask.__struct_fields__)}")
    try:
        return msgspec.convert(value, SubTask)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


Written = Annotated[SubTask, PlainValidator(read_subtask), PlainSerializer(lambda value: msgspec.to_builtins(value))]


class Budget(Section):
    tokens: Count | None = None
    cost: Positive | None = None


class TaskType(Section):
    goal: str = ""
    description: str = ""
    agents: list[Name] | None = None
    planner_fields: list[str] = []
    conclusions: list[str] = []
    reviewer: Name | None = None
    approval: Literal["on_write", "always", "never", "each_write"] = "on_write"
    playbook: list[Written] | None = None
    fallback_strategy: FallbackStrategy = "terminate"
    uses: list[Role] = []
    required_agents: list[Name] = []
    required_order: list[list[Name]] = []
    min_confidence: Annotated[float, Field(ge=0, le=1)] = 0.6
    max_subtasks: Annotated[int, Field(ge=1, le=limits.SUBTASKS)] = limits.SUBTASKS
    max_parallel: Count = 1000
    max_plans: Count = 3
    max_replans: Annotated[int, Field(ge=0)] = 2
    deadline_seconds: Annotated[float, Field(gt=0, le=limits.DEADLINE_SECONDS)] = 3 * limits.DAY
    outage_wait_seconds: Annotated[float, Field(ge=0)] = 60
    budget: Budget | None = None

    @cached_property
    def plan(self) -> ExecutionPlan | None:
        if self.playbook is None:
            return None
        return ExecutionPlan(
            plan_id="playbook", goal=self.goal, subtasks=self.playbook, fallback_strategy=self.fallback_strategy
        )

    @cached_property
    def plan_hash(self) -> str:
        return fingerprint(self.plan)

    def asks(self, role: Role) -> bool:
        """A playbook calls a model role only when it says so."""
        return self.playbook is None or role in self.uses
