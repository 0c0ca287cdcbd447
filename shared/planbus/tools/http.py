"""A tool that is one HTTP request."""

import re
from typing import Any
from urllib.parse import quote, urlencode

import aiohttp
from yarl import URL

from planbus.core import limits
from planbus.core.codec import Unreadable, decode, encode
from planbus.core.pack import Http
from planbus.environment import expand
from planbus.errors import DependencyError, PlanbusError, ToolError
from planbus.web import error_for

PLACEHOLDER = re.compile(r"(?<!\$)\{([\w.-]+)\}")


def new_session() -> aiohttp.ClientSession:
    """With no cookie jar, so that one task's session never rides on another's call."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout(), cookie_jar=aiohttp.DummyCookieJar()
    )


def build_url(http: Http, arguments: dict[str, Any]) -> tuple[URL, dict[str, Any]]:
    """The URL, and the arguments that are left for the body. An argument only ever fills its own slot."""
    parts = PLACEHOLDER.split(http.url)
    rest = {name: value for name, value in arguments.items() if name not in parts[1::2]}
    for index, part in enumerate(parts):
        if index % 2 == 0:
            parts[index] = quote(expand(part), safe="%/:?#[]@!$&'()*+,;=")
        elif arguments.get(part) in (None, "", ".", ".."):
            raise ToolError(f"the argument {part} is missing, or cannot be part of a URL")
        else:
            parts[index] = quote(_text(arguments[part]), safe="")
    url = "".join(parts)
    if http.method in ("GET", "DELETE"):
        fixed = URL(url, encoded=True).query
        query = [
            (k, _text(v)) for k, vs in rest.items() for v in (vs if isinstance(vs, list) else [vs]) if v is not None
        ]
        if clash := [name for name, _ in query if name in fixed]:
            raise ToolError(f"the argument {clash[0]} cannot be set")
        url += ("&" if "?" in url else "?") + urlencode(query) if query else ""
    return URL(url, encoded=True), rest


def _text(value: Any) -> str:
    return value if isinstance(value, str) else encode(value).decode()


async def call_http(session: aiohttp.ClientSession, http: Http, arguments: dict[str, Any], key: str | None) -> Any:
    url, rest = build_url(http, arguments)
    headers = {name: expand(value) for name, value in http.headers.items()}
    body = None
    if http.method not in ("GET", "DELETE"):
        body, headers = encode(rest), {"Content-Type": "application/json"} | headers
    if key:
        headers["Idempotency-Key"] = key
    try:
        # Redirects could carry credentials elsewhere.
        async with session.request(
            http.method,
            url,
            data=body,
            headers=headers,
            allow_redirects=False,
            middlewares=(_send_once(),) if key else (),
        ) as response:
            reply = bytearray()
            async for chunk in response.content.iter_any():
                reply += chunk
                if len(reply) > limits.REPLY_BYTES:
                    break
    except aiohttp.InvalidURL:
        raise PlanbusError(f"{http.url} does not expand to an http or https URL") from None
    except aiohttp.ClientConnectorError:
        raise DependencyError("cannot connect") from None
    except (aiohttp.ClientError, OSError) as error:
        raise DependencyError(f"the connection broke ({type(error).__name__})", sent=True) from None
    text = reply.decode(response.charset or "utf-8-sig", errors="replace")
    # After a write, 302 and 303 are how some servers say that it is done.
    if response.status >= 300 and not (key and response.status in (302, 303)):
        raise error_for(response.status, text, response.headers.get("Retry-After"))
    try:
        return decode(text) if len(reply) <= limits.REPLY_BYTES else text
    except Unreadable:
        return text


def _send_once() -> aiohttp.ClientMiddlewareType:
    """aiohttp sends a PUT or DELETE again by itself when a connection drops. A write must not be."""
    sent = False

    async def guard(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        nonlocal sent
        if sent:
            raise DependencyError("the connection broke", sent=True)
        sent = True
        return await send(request)

    return guard
