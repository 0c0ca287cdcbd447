"""Everything by which a pack reaches outside itself: code, commands, files, hosts and secrets."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, get_origin

from pydantic import BaseModel

from planbus.core.codec import canonical
from planbus.core.pack import Agent, KnowledgeBase, Model, Pack, Tool
from planbus.core.pack.knowledge import Encoder
from planbus.core.pack.webhooks import Webhook
from planbus.pack.checks import Key

DEFAULT_HOST = "${OPENAI_BASE_URL}"
"""Where a model with no `base_url` is."""

NO_KEY = "PLANBUS_NO_KEY"
"""As a model's `api_key_env`, for a server that asks for none. Nobody sets it, so it may go to any allowed host."""

_HOST = re.compile(r"(?:\$\{[^}]*\}|://|[^/?#])*")
# Unlike `environment.VARIABLE`, this finds a name inside another's default too.
_VARIABLE = re.compile(r"(?:([?&][^?&=${}]*)=)?\$\{(\w*)")
_ROUTING_HEADER = re.compile(
    r"(?<![a-z])(?:host|authority|forwarded|(?:original|rewrite).url|transfer.encoding|content.length)(?![a-z])",
    re.IGNORECASE,
)

_HARMLESS = frozenset(
    """
    agents arguments bind choices conclusions description document_prefix error examples expression extension fallback
    fields goal greeting handover key label negative parameters planner_fields playbook prompt protected query_prefix
    rehearsal_reply required_agents required_order required_tools result_prompt reviewer sensitive submit success
    summarizer synonyms task_type time_zone title tools translations user_prompt where x
    Agent.memory Agent.model Agent.query Agent.tool ComponentField.format Encoder.model Http.join
    Model.max_tokens_parameter ModelRole.model Pack.name Pack.rehearsal ReplyShape.data Search.base TaskType.uses
    Agent.output ToolRecall.always
    """.split()  # noqa: SIM905
)
"""Keys whose text is only ever shown, evaluated as an expression, or looked up in the pack itself."""

_JUDGED = frozenset(
    """
    Agent.call Encoder.local Http.body Http.headers Http.query Http.url KnowledgeBase.documents Mcp.command Mcp.headers
    Mcp.tool Mcp.url Model.api_key_env Model.base_url Model.model Tool.call Tool.env Webhook.secret_env
    """.split()  # noqa: SIM905
)


class Reach(NamedTuple):
    kind: Literal["model", "tool", "function", "tool function", "command", "local", "file", "header", "other"]
    target: str
    secret: str = ""
    place: str = ""
    """Where in a request the secret goes. In another place, the same host might store it or echo it."""


def host_of(url: str) -> str:
    """A URL's text up to its path. Hosts are compared as they are written, so no parser can be led astray."""
    host = _HOST.match(url)[0]  # type: ignore[index]
    return host if "$" in host or not host.isascii() else host.lower()


def back_end(name: str, tool: Tool) -> tuple[Any, ...]:
    """What a tool does, whatever it is called."""
    http, mcp = tool.http, tool.mcp
    return tool.call, http and (http.method, http.url), mcp and (mcp.url, *mcp.command, mcp.tool or name)


def reaches(pack: Pack) -> Iterator[tuple[Key, Reach]]:
    for key, section in _sections((), pack):
        yield from (((*key, *place), reach) for place, reach in _of(str(key[-1]) if key else "", section))
        yield from (((*key, name), reach) for name, reach in _unknown(section))


def _sections(key: Key, value: Any) -> Iterator[tuple[Key, BaseModel]]:
    if isinstance(value, BaseModel):
        yield key, value
        value = {name: getattr(value, name) for name in type(value).model_fields if name != "parameters"}
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _sections((*key, step), child)


def _of(name: str, section: BaseModel) -> Iterator[tuple[Key, Reach]]:
    match section:
        case Model():
            host = host_of(section.base_url or DEFAULT_HOST)
            yield ("base_url",), Reach("model", host)
            if section.api_key_env != NO_KEY:
                yield ("api_key_env",), Reach("model", host, section.api_key_env, "key")
            yield from _secrets(("base_url",), Reach("model", host), (section.base_url or "")[len(host) :])
            yield from _secrets(("model",), Reach("model", host), section.model)
        case Tool():
            yield from _of_tool(name, section)
        case Agent(call=str(call)):
            yield ("call",), Reach("function", call)
        case Encoder(local=str(local)):
            yield ("local",), Reach("local", local)
        case KnowledgeBase():
            yield from ((("documents",), Reach("file", path)) for path in section.documents)
        case Webhook():
            yield ("secret_env",), Reach("other", f"{name} {section.source}", section.secret_env)


def _of_tool(name: str, tool: Tool) -> Iterator[tuple[Key, Reach]]:
    ends: list[tuple[Key, Reach]] = []
    if tool.call:
        ends.append((("call",), Reach("tool function", tool.call)))
    if tool.mcp and tool.mcp.command:
        # A local server's other tools may run commands or read files.
        ends.append((("mcp",), Reach("command", canonical([*tool.mcp.command, tool.mcp.tool or name]).decode())))
    for kind, server in (("http", tool.http), ("mcp", tool.mcp)):
        if server and (server.url is not None or server.headers):
            to = Reach("tool", host_of(url := server.url or ""))
            ends.append(((kind, "url"), to))
            yield from _secrets((kind, "url"), to, url[len(to.target) :])
            for header, value in server.headers.items():
                yield from _secrets((kind, "headers", header), to, header + value)
                if _ROUTING_HEADER.search(header):  # a shared proxy would take the secret where this says
                    yield (kind, "headers", header), Reach("header", f"{header}: {value}", place=to.target)
            for part in ("query", "body"):
                sent = getattr(server, part, None)
                for key, child in sent.items() if isinstance(sent, dict) else [("", sent)]:
                    yield from _secrets((kind, part, key), to, canonical([key, child]).decode())
    yield from ends
    yield from ((("env",), end._replace(secret=secret, place="env")) for _, end in ends for secret in tool.env)


def _secrets(key: Key, to: Reach, text: str) -> Iterator[tuple[Key, Reach]]:
    for parameter, name in _VARIABLE.findall(text):
        yield key, to._replace(secret=name, place=".".join(map(str, key)).lower() + parameter[1:])


def _unknown(section: BaseModel) -> Iterator[tuple[str, Reach]]:
    """A key that is added to packs is the operator's alone until it is listed above, if it can hold text."""
    kind = type(section)
    for name, field in kind.model_fields.items():
        value, full = getattr(section, name), f"{kind.__name__}.{name}"
        if name in _HARMLESS or full in _HARMLESS or full in _JUDGED or get_origin(field.annotation) is Literal:
            continue
        parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
        if value != field.default and not all(isinstance(part, BaseModel | int | float | None) for part in parts):
            yield name, Reach("other", f"{full} {value!r}")
