"""The declarative part of a pack: what `pack.yaml` holds, and what a revision publishes."""

from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator, StringConstraints

from planbus.core import limits
from planbus.core.codec import fingerprint
from planbus.core.plans import ExecutionPlan, FallbackStrategy, SubTask

Role = Literal["planner", "validator", "summarizer"]
Name = Annotated[str, StringConstraints(min_length=1, max_length=100)]
Function = Annotated[str, StringConstraints(pattern=r"^[\w.]+:\w+$")]
Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*$")]
Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]
Rehearsal = Literal["live_reads", "recorded_reads"]


def read_subtask(value: Any) -> SubTask:
    """A subtask that a person wrote: a misspelt key is an error, where a model's extra key is not."""
    if isinstance(value, dict) and (unknown := [key for key in value if key not in SubTask.__struct_fields__]):
        raise ValueError(f"unknown key {unknown[0]!r}; a subtask has {', '.join(SubTask.__struct_fields__)}")
    try:
        return msgspec.convert(value, SubTask)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


Written = Annotated[SubTask, PlainValidator(read_subtask), PlainSerializer(lambda value: msgspec.to_builtins(value))]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class Dependency(Section):
    """What models and tools share: something outside, which can be slow, full or down."""

    timeout_seconds: Positive = 30
    slow_seconds: Positive | None = None
    concurrency: Count | None = None
    rate_per_second: Positive | None = None
    fallback: Name | None = None


class Price(Section):
    input: Annotated[float, Field(ge=0)] = 0
    output: Annotated[float, Field(ge=0)] = 0


class Model(Dependency):
    model: str
    base_url: str | None = None
    api_key_env: Variable = "OPENAI_API_KEY"
    price: Price = Price()
    timeout_seconds: Positive = 120
    response_format: Literal["json_schema", "json_object", "none"] = "json_schema"
    max_tokens: Count | None = None
    max_tokens_parameter: Literal["max_tokens", "max_completion_tokens"] | None = None
    vision: bool = True
    parameters: dict[str, Any] = {}


class Http(Section):
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    url: str
    headers: dict[str, str] = {}


class Tool(Dependency):
    description: str = ""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}
    effect: Literal["read", "write"] = "write"
    idempotent: bool = False
    http: Http | None = None
    call: Function | None = None
    env: list[Variable] = []
    rehearsal_reply: Any = Field(default=None, exclude_if=lambda value: value is None)
    """What a write answers in an eval, a what-if or a shadow, where it is never made."""


class Agent(Section):
    description: str = ""
    fields: list[str] = []
    model: Name | None = None
    prompt: str = ""
    call: Function | None = None
    tools: list[Name] = []
    max_steps: Annotated[int, Field(ge=1, le=1000)] = 10
    concurrency: Count = 2000
    fallback: Name | None = None


class ModelRole(Section):
    model: Name
    prompt: str = ""
    timeout_seconds: Positive = 180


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


class Pack(Section):
    name: Name
    description: str = ""
    models: dict[Name, Model] = {}
    planner: ModelRole | None = None
    validator: ModelRole | None = None
    summarizer: ModelRole | None = None
    agents: dict[Name, Agent] = {}
    tools: dict[Name, Tool] = {}
    tasks: dict[Name, TaskType] = {}
    rehearsal: Rehearsal | None = Field(default=None, exclude_if=lambda value: value is None)
    """Set in a revision derived for an eval or a shadow: it makes no write, asks nobody and publishes no outcome."""
    sensitive: list[Name] = []
    """Context fields whose values are masked wherever a task is shown to people."""

    @cached_property
    def default_model(self) -> str | None:
        return next(iter(self.models), None)

    @cached_property
    def planner_role(self) -> ModelRole | None:
        return self.planner or (ModelRole(model=self.default_model) if self.default_model else None)

    @cached_property
    def writers(self) -> frozenset[str]:
        """The agents that can reach a write tool, themselves or through their fallback."""
        writes = {name for name, tool in self.tools.items() if tool.effect == "write"}
        direct = {name for name, agent in self.agents.items() if writes.intersection(agent.tools)}
        return frozenset(direct | {name for name, agent in self.agents.items() if agent.fallback in direct})

    def agents_of(self, task_type: TaskType) -> list[str]:
        """The agents that a plan of this type may use."""
        if task_type.agents is not None:
            return task_type.agents
        if task_type.playbook is not None:
            return list(dict.fromkeys(subtask.agent_type for subtask in task_type.playbook))
        return list(self.agents)

    def dependency(self, name: str) -> Dependency:
        """The entry behind a name such as `tool:track_parcel` or `model:small`."""
        kind, _, key = name.partition(":")
        return self.tools[key] if kind == "tool" else self.models[key]
