"""What planners, validators and sub-agents answer."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from planbus.core.limits import DAY

FallbackStrategy = Literal["terminate", "continue", "replan", "human"]

ANSWERED, HANDOVER = "answered", "handover"
"""The conclusions of a chat turn. From any agent, the second asks a person to answer in its place."""


class SubTask(Struct, omit_defaults=True):
    subtask_id: str
    agent_type: str
    objective: str
    input_data: dict[str, Any] = {}
    dependencies: list[str] = []
    expected_output: str = ""
    timeout_seconds: Annotated[float, Meta(gt=0, le=DAY)] = 60.0
    max_retries: Annotated[int, Meta(ge=0, le=100)] = 2
    when: str | None = None
    for_each: str | None = None


class ExecutionPlan(Struct, kw_only=True):
    plan_id: str = ""
    goal: str
    subtasks: list[SubTask]
    fallback_strategy: FallbackStrategy = "terminate"


class Verdict(Struct):
    approved: bool
    problems: list[str] = []


class Result(Struct, omit_defaults=True):
    conclusion: str
    confidence: Annotated[float, Meta(ge=0, le=1)]
    evidence: list[str] = []
    reason: str = ""
    output: dict[str, Any] = {}


class Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def add(self, other: "Usage") -> None:
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.cost = round(self.cost + other.cost, 9)
