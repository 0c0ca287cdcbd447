"""What the gateway answers, for its OpenAPI document and for the Python client. Later versions may add keys."""

from typing import Any, Generic, Literal, NotRequired, TypeVar

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

T = TypeVar("T")
Json = dict[str, Any]


@with_config(ConfigDict(extra="allow"))
class Shape(TypedDict):
    pass


class Items(Shape, Generic[T]):
    items: list[T]


class Page(Items[T]):
    next: str | None


class Problem(Shape):
    message: str
    code: str


class Error(Shape):
    error: Problem


class Usage(Shape):
    input_tokens: int
    output_tokens: int
    cost: float


class Ticket(Shape):
    ticket_id: str
    kind: str
    reason: str
    choices: list[str]
    subject: NotRequired[str]
    subtask_id: NotRequired[str]


class Subtask(Shape):
    subtask_id: str
    agent_type: str
    state: str
    attempts: int
    conclusion: str | None
    confidence: float | None


class Receipt(Shape):
    task_id: str


class Standing(Receipt):
    task_type: str | None
    state: str
    conclusion: str | None
    confidence: float | None
    reason: str
    usage: Usage
    tickets: NotRequired[list[Ticket]]


class Row(Standing):
    """A task in a list."""

    title: str
    accepted_at: str
    updated_at: str


class Task(Standing):
    """A task in the shape of its outcome, whether or not it has ended."""

    evidence: list[str]
    output: Json
    subtasks: list[Subtask]
    revision: str | None
    history_hash: str
    plan_hash: NotRequired[str | None]


class Turn(Shape):
    """A message, and its answer so far."""

    conversation: str
    task_id: str
    message: str
    at: str
    state: Literal["working", "confirming", "handover", "answered", "failed"]
    text: str
    citations: list[Json]
    cards: list[Json]
    confirm: Json | None
    by_person: bool
