"""Turns a tool's arguments into an HTTP request. An argument only ever fills its own slot."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from planbus.core.codec import encode
from planbus.core.pack import Http
from planbus.environment import VARIABLE, expand, texts_in
from planbus.errors import ToolError

Json = dict[str, Any]

SLOT = re.compile(r"(?<!\$)\{([\w.@$\[\]-]+)\}")
CONTENT_TYPES = {"json": "application/json", "form": "application/x-www-form-urlencoded"}
ROUTING_HEADER = re.compile(
    r"host|cookie|content-length|transfer-encoding|forwarded|x-forwarded-.*|x-(original|rewrite)-url|x-(http-)?method.*",
    re.IGNORECASE,
)
HEADER_CHARS = 4096
_ABSENT = object()


@dataclass
class Request:
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None


def slots(template: Any) -> Iterator[str]:
    """The arguments that a text, or the texts inside a JSON value, have a place for."""
    return (slot for text in texts_in(template) for slot in SLOT.findall(text))


def build_request(http: Http, arguments: Json, *, with_secrets: bool = True) -> Request:
    """Variables are expanded in the pack's own text alone, so an argument cannot name one."""
    fixed = expand if with_secrets else str
    lists = {name: value for name in http.join if isinstance(value := arguments.get(name), list)}
    arguments = arguments | {name: http.join[name].join(map(_text, items)) for name, items in lists.items()}
    placed = set(slots([http.url, http.headers, http.query, http.body]))
    rest = {name: value for name, value in arguments.items() if name not in placed}
    url = _url(http.url, arguments, fixed)
    query, body = _fill(http.query, arguments, fixed), _fill(http.body, arguments, fixed)
    if http.body is None and http.method not in ("GET", "DELETE"):
        body, rest = rest, {}
    taken = {*http.query, *(name for name, _ in parse_qsl(url.partition("?")[2], keep_blank_values=True))}
    if clash := [name for name in rest if name.casefold() in map(str.casefold, taken)]:
        raise ToolError(f"the argument {clash[0]} cannot be set")
    if pairs := _pairs(query | rest):
        url += ("&" if "?" in url else "?") + pairs
    headers = _headers(http.headers, arguments, fixed)
    if body is None or body is _ABSENT:
        return Request(http.method, url, headers, None)
    if not any(name.lower() == "content-type" for name in headers):
        headers["Content-Type"] = CONTENT_TYPES[http.encoding]
    as_form = http.encoding == "form" and isinstance(body, dict)
    return Request(http.method, url, headers, _pairs(body).encode() if as_form else encode(body))


def _url(template: str, arguments: Json, fixed: Callable[[str], str]) -> str:
    parts = SLOT.split(template)
    for index, part in enumerate(parts):
        if index % 2 == 0:
            parts[index] = quote(fixed(part), safe="%/:?[]@!$&'()*+,;={}")
        elif arguments.get(part) is None or _leaves_its_place(text := _text(arguments[part])):
            raise ToolError(f"the argument {part} is missing, or cannot be part of a URL")
        else:
            parts[index] = quote(text, safe="")
    if base := VARIABLE.match(template):  # people end a base URL with a slash as often as not
        start = fixed(base[0])
        if start.endswith("/") and parts[0].startswith(f"{start}/"):
            parts[0] = start + parts[0][len(start) + 1 :]
    return "".join(parts)


def _leaves_its_place(text: str) -> bool:
    """Some proxies decode %2F before they resolve dots, so escaping alone would not hold `../admin`."""
    return not text or any(segment in (".", "..") for segment in re.split(r"[/\\;]", text))


def _headers(templates: dict[str, str], arguments: Json, fixed: Callable[[str], str]) -> dict[str, str]:
    for name in slots(templates):
        text = _text(arguments.get(name))
        if not text.isprintable() or len(text) > HEADER_CHARS:
            raise ToolError(f"the argument {name} cannot be part of a header: give one short line of text")
    filled = _fill(templates, arguments, fixed)
    return {name: _text(value).strip() for name, value in filled.items() if value is not None}


def _fill(template: Any, arguments: Json, fixed: Callable[[str], str]) -> Any:
    """A text that is one slot takes the argument's own type. Whatever needs an absent argument is left out."""
    if isinstance(template, dict):
        filled = {key: _fill(child, arguments, fixed) for key, child in template.items()}
        return {k: v for k, v in filled.items() if v is not _ABSENT and (v != {} or not _is_group(template[k]))}
    if isinstance(template, list):
        return [value for child in template if (value := _fill(child, arguments, fixed)) is not _ABSENT]
    if not isinstance(template, str):
        return template
    if whole := SLOT.fullmatch(template):
        return arguments.get(whole[1], _ABSENT)
    parts = SLOT.split(template)
    if any(arguments.get(name) is None for name in parts[1::2]):
        return _ABSENT
    return "".join(_text(arguments[part]) if index % 2 else fixed(part) for index, part in enumerate(parts))


def _is_group(template: Any) -> bool:
    return isinstance(template, dict) and bool(template)


def _pairs(values: Json) -> str:
    listed = ((name, value if isinstance(value, list) else [value]) for name, value in values.items())
    return urlencode([(name, _text(value)) for name, many in listed for value in many if value is not None])


def _text(value: Any) -> str:
    return value if isinstance(value, str) else encode(value).decode()
