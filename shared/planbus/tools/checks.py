"""What can be wrong with a pack's tools."""

import re
from collections.abc import Iterator

from planbus.core.codec import encode
from planbus.core.expressions import ExpressionError, condition
from planbus.core.pack import Agent, Http, Pack, Tool
from planbus.core.pack.tools import Mcp
from planbus.environment import SECRET_NAME, VARIABLE
from planbus.pack.problems import PASSWORD_IN_URL, PUBLISHED, Key, Problem, known, suggest
from planbus.tools.requests import ROUTING_HEADER, SLOT, slots
from planbus.tools.schemas import is_closed, standard, validator_for

MANY_TOOLS = 30
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def errors(pack: Pack) -> Iterator[Problem]:
    for name, tool in pack.tools.items():
        yield from tool_errors(("tools", name), tool)
        yield from _fallback_errors(("tools", name, "fallback"), tool, pack)
    for name, agent in pack.agents.items():
        yield from _binding_errors(("agents", name, "fields"), agent, pack)
    if pack.tool_recall:
        from planbus.knowledge.checks import matching_errors

        yield from matching_errors(("tool_recall",), pack.tool_recall, pack)
        for index, name in enumerate(pack.tool_recall.always):
            yield from known(("tool_recall", "always", index), name, "tools", pack.tools)


def warnings(pack: Pack) -> Iterator[Problem]:
    if bare := [name for name, tool in pack.tools.items() if not tool.server and not tool.call]:
        others = f", and so will calls to {len(bare) - 1} more tools" if len(bare) > 1 else ""
        yield ("tools", bare[0]), f"it has no back end, so a call will fail{others}; give `http`, `mcp` or `call`"
    for name, agent in pack.agents.items():
        if agent.kind == "model" and len(agent.tools) > MANY_TOOLS and not pack.tool_recall:
            yield (
                ("agents", name, "tools"),
                f"every request will carry all {len(agent.tools)} tools; add `tool_recall: {{}}` to offer only a few",
            )


def tool_errors(key: Key, tool: Tool) -> Iterator[Problem]:
    """Those that need nothing else of the pack."""
    if sum(backend is not None for backend in (tool.http, tool.mcp, tool.call)) > 1:
        yield key, "give one of `http`, `mcp` and `call`"
    if tool.returns == "component" and not tool.component:
        yield (*key, "returns"), "give the tool a `component`, such as `component: table`"
    if tool.returns == "raw" and tool.component:
        yield (*key, "returns"), "a raw result has no component; remove one of the two"
    yield from _reply_errors((*key, "reply"), tool)
    if tool.mcp:
        yield from _mcp_errors((*key, "mcp"), tool.mcp)
    try:
        schema = standard(tool.parameters)
        validator_for(schema)
    except (ValueError, TypeError, RecursionError) as error:
        yield (*key, "parameters"), f"this is not a JSON Schema: {str(error).splitlines()[0]}"
        return
    if schema["type"] != "object":
        yield (*key, "parameters"), "arguments have names; write {type: object, properties: {NAME: ...}}"
    elif tool.http:
        declared = {*schema["properties"], *tool.bind} if is_closed(schema) and schema["properties"] else None
        yield from _http_errors((*key, "http"), tool.http, declared)


def _fallback_errors(key: Key, tool: Tool, pack: Pack) -> Iterator[Problem]:
    yield from known(key, tool.fallback, "tools", pack.tools)
    if other := pack.tools.get(tool.fallback or ""):
        if "write" in (tool.effect, other.effect):
            yield key, "only a read tool can have a fallback, or be one; a write could happen in both"
        if not set(tool.bind.values()) <= set(other.bind.values()):
            yield key, f"{tool.fallback!r} must bind the same context values, or it would answer without them"


def _binding_errors(key: Key, agent: Agent, pack: Pack) -> Iterator[Problem]:
    for name in reachable(agent, pack):
        if hidden := sorted(pack.tools[name].bound_fields.difference(agent.fields)):
            yield key, f"its tool {name!r} binds context.{hidden[0]}; add {hidden[0]} to the agent's fields"


def reachable(agent: Agent, pack: Pack) -> list[str]:
    names = [name for name in agent.callable_tools if name in pack.tools]
    for name in names:
        if (fallback := pack.tools[name].fallback) in pack.tools and fallback and fallback not in names:
            names.append(fallback)
    return names


def _reply_errors(key: Key, tool: Tool) -> Iterator[Problem]:
    try:
        if tool.reply.success:
            condition(tool.reply.success)
    except ExpressionError as error:
        yield (*key, "success"), str(error)
    for name, path in (("data", tool.reply.data), ("error", tool.reply.error)):
        if path:
            import jmespath

            try:
                jmespath.compile(path)
            except ValueError:
                yield (*key, name), f"{path!r} is not a JMESPath; write a path such as data.rows or items[0].name"


def _mcp_errors(key: Key, server: Mcp) -> Iterator[Problem]:
    if bool(server.url) == bool(server.command):
        yield key, "give either `url` or `command`"
    if server.url:
        yield from _address_errors(key, server.url, server.headers)


def _http_errors(key: Key, http: Http, declared: set[str] | None) -> Iterator[Problem]:
    yield from _address_errors(key, http.url, http.headers)
    for name, value in http.headers.items():
        if ROUTING_HEADER.fullmatch(name) and SLOT.search(value):
            yield (*key, "headers", name), "this header steers the request, so no argument may fill it"
    for name, value in http.query.items():
        if PASSWORD_IN_URL.search(f"?{name}={value if isinstance(value, str) else encode(value).decode()}"):
            yield (*key, "query", name), f"this secret {PUBLISHED}"
    for part in ("url", "headers", "query", "body"):
        for slot in slots(getattr(http, part)):
            if declared is not None and slot not in declared:
                yield (*key, part), f"{{{slot}}} is neither a parameter nor bound; {suggest(slot, sorted(declared))}"
    if _has_bare_slot([http.query, http.body]):
        yield key, 'YAML reads a bare {name} as a mapping; put it in quotes: "{name}"'


def _has_bare_slot(template: object) -> bool:
    if isinstance(template, dict):
        return list(template.values()) == [None] or _has_bare_slot(list(template.values()))
    return isinstance(template, list) and any(map(_has_bare_slot, template))


def _address_errors(key: Key, url: str, headers: dict[str, str]) -> Iterator[Problem]:
    if not re.match(r"(?:https?://[^/?{]+|\$[^/?{]*)(?:$|[/?])", VARIABLE.sub("$", url)):
        yield (*key, "url"), "start with http://, https:// or ${NAME}, and put no {argument} in the host"
    if PASSWORD_IN_URL.search(url):
        yield (*key, "url"), f"this secret {PUBLISHED}"
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or not value.isprintable():
            yield (*key, "headers", name), "a header is a plain name, and a value of one line"
        elif SECRET_NAME.search(name) and not VARIABLE.search(value) and not SLOT.search(value):
            yield (*key, "headers", name), f"this secret {PUBLISHED}"
