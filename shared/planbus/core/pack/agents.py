"""The `agents` of a pack."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field

from planbus.core.expressions import Path, expression, references
from planbus.core.pack.knowledge import Search
from planbus.core.pack.sections import Count, Function, Name, Section

Kind = Literal["model", "function", "retrieval", "tool", "expression", "person"]

KIND_KEYS: dict[Kind, str] = {
    "function": "call", "retrieval": "retrieve", "tool": "tool", "expression": "expression", "person": "person",
}  # fmt: skip
"""The key that makes an agent one of each kind. With none of them, it is a model."""


class Person(Section):
    conclusions: list[str] = []
    """What the person may answer. With none, any text."""


class Agent(Section):
    description: str = ""
    fields: list[str] = []
    concurrency: Count = 2000
    fallback: Name | None = None

    model: Name | None = None
    prompt: str = ""
    user_prompt: str = ""
    answer: Literal["result", "text"] = "result"
    conclusions: list[str] = []
    """What it may conclude, in place of the task type's."""
    output: dict[str, Any] | None = None
    history: Annotated[int, Field(ge=0)] | None = None
    grounded: bool = True
    max_steps: Annotated[int, Field(ge=1, le=1000)] = 10

    tools: list[Name] = []
    required_tools: list[Name] = []
    knowledge: list[Search] = []
    query: str = ""
    memory: Literal["read", "write"] | None = None

    call: Function | None = None
    retrieve: list[Search] | None = None
    tool: Name | None = None
    arguments: dict[str, Any] | None = None
    expression: str | None = None
    person: Person | None = None

    @cached_property
    def kind(self) -> Kind:
        return next((kind for kind, key in KIND_KEYS.items() if getattr(self, key) is not None), "model")

    @cached_property
    def callable_tools(self) -> list[str]:
        return [self.tool] if self.tool else self.tools

    @cached_property
    def searches(self) -> list[Search]:
        return self.retrieve or self.knowledge

    @cached_property
    def reads(self) -> list[Path]:
        """What its templates and its expression refer to."""
        paths = list(references([self.user_prompt, self.query, self.arguments]))
        return paths + expression(self.expression).reads if self.expression is not None else paths
