"""The `tools` of a pack. A tool has three faces: for the model, for the back end and for the front end."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from planbus.core import limits
from planbus.core.expressions import parse_path
from planbus.core.pack.knowledge import Matching
from planbus.core.pack.sections import Count, Dependency, Function, Name, Section, Variable

Format = Literal["text", "number", "percent", "money", "date", "boolean"]


def _context_path(text: str) -> str:
    if parse_path(text)[0] != "context":
        raise ValueError("a bound value comes from the context; write context.FIELD")
    return text


def _upper(value: Any) -> Any:
    return value.upper() if isinstance(value, str) else value


def _under(key: str) -> BeforeValidator:
    """Lets a section be written as its main key's value alone."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


class Http(Section):
    method: Annotated[Literal["GET", "POST", "PUT", "PATCH", "DELETE"], BeforeValidator(_upper)] = "GET"
    url: str
    headers: dict[str, str] = {}
    query: dict[str, Any] = {}
    body: Any = None
    join: dict[str, str] = {}
    """For an argument that is a list and travels as one text, what goes between its items."""
    encoding: Literal["json", "form"] = "json"


class Mcp(Section):
    """A tool of an MCP server, which is reached at `url` or started by `command`."""

    url: str | None = None
    headers: dict[str, str] = {}
    command: list[str] = []
    tool: str | None = None
    """Its name on the server, where that differs."""


class ReplyShape(Section):
    """How to read what the back end answers."""

    success: str | None = None
    data: str | None = None
    error: str | None = None
    max_bytes: Annotated[int, Field(ge=1, le=limits.REPLY_BYTES)] = limits.REPLY_BYTES


class ComponentField(Section):
    key: str
    label: str = ""
    format: Format | None = None
    required: bool = False
    choices: list[str] = []


class Component(Section):
    type: Literal["table", "chart", "card", "form"]
    title: str = ""
    fields: list[Annotated[ComponentField, _under("key")]] = []
    chart: Literal["bar", "line", "pie"] = "bar"
    x: str | None = None
    submit: str = ""


class Tool(Dependency):
    description: str = ""
    extension: str = ""
    examples: list[str] = []
    parameters: dict[str, Any] = {"type": "object", "properties": {}}
    result_prompt: str = ""
    returns: Literal["model", "raw", "component"] = "model"

    effect: Literal["read", "write"] = "write"
    idempotent: bool = False
    bind: dict[str, Annotated[str, AfterValidator(_context_path)]] = {}
    http: Http | None = None
    mcp: Mcp | None = None
    call: Function | None = None
    env: list[Variable] = []
    reply: ReplyShape = ReplyShape()
    rehearsal_reply: Any = Field(default=None, exclude_if=lambda value: value is None)
    """What a write answers in an eval, a what-if or a shadow, where it is never made."""

    component: Annotated[Component, _under("type")] | None = None

    @model_validator(mode="before")
    @classmethod
    def _defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = {key: value for key, value in given.items() if value is not None}
        return {"returns": "component", **given} if "component" in given else given

    @cached_property
    def bound_fields(self) -> frozenset[str]:
        """The context fields that its arguments are bound to."""
        return frozenset(str(parse_path(path)[1]) for path in self.bind.values())

    @property
    def server(self) -> Http | Mcp | None:
        return self.http or self.mcp


def _entry(definition: Any) -> Any:
    """A function definition as model providers write it, without the keys that name or wrap it."""
    if not isinstance(definition, dict):
        return definition
    spelling = {"input_schema": "parameters", "inputSchema": "parameters"}
    return {spelling.get(key, key): value for key, value in definition.items() if key not in ("id", "name", "strict")}


def by_name(tools: Any) -> Any:
    """Tools are written as a mapping, or pasted as a list of function definitions."""
    if isinstance(tools, dict):
        return {name: _entry(definition) for name, definition in tools.items()}
    if not isinstance(tools, list):
        return tools
    named = {}
    for number, definition in enumerate(tools, 1):
        if isinstance(definition, dict) and isinstance(inner := definition.get("function", {}), dict):
            definition = {key: value for key, value in definition.items() if key not in ("type", "function")} | inner
        if not isinstance(definition, dict) or not isinstance(name := definition.get("name"), str):
            raise ValueError(f"tool {number} of the list has no name; give each a `name`")
        if name in named:
            raise ValueError(f"the list has two tools named {name!r}; rename one")
        named[name] = _entry(definition)
    return named


Tools = Annotated[dict[Name, Tool], BeforeValidator(by_name)]


class ToolRecall(Matching):
    top_k: Count = 5
    always: list[Name] = []
    """Tools that are offered whatever the request, to the agents that have them."""
