"""The `tools` of a pack."""

from typing import Any, Literal

from pydantic import Field

from planbus.core.pack.knowledge import Matching
from planbus.core.pack.sections import Count, Dependency, Function, Section, Variable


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


class ToolRecall(Matching):
    top_k: Count = 5
