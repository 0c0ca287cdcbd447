"""A tool that is one HTTP request."""

from typing import Any

import aiohttp
from yarl import URL

from planbus.core.codec import Unreadable, decode
from planbus.core.pack import Http
from planbus.core.pack.tools import ReplyShape
from planbus.errors import DependencyError, PlanbusError
from planbus.telemetry.context import trace_headers
from planbus.tools.replies import message_in, too_large
from planbus.tools.requests import build_request
from planbus.web import error_for


def new_session() -> aiohttp.ClientSession:
    """With no cookie jar, so that one task's session never rides on another's call."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout(), cookie_jar=aiohttp.DummyCookieJar()
    )


async def call_http(
    session: aiohttp.ClientSession, http: Http, shape: ReplyShape, arguments: dict[str, Any], key: str | None
) -> Any:
    """`key` is a write's idempotency key."""
    request = build_request(http, arguments)
    request.headers = trace_headers() | request.headers
    if key:
        request.headers["Idempotency-Key"] = key
    try:
        # Redirects could carry credentials elsewhere.
        async with session.request(
            request.method,
            URL(request.url, encoded=True),
            data=request.body,
            headers=request.headers,
            allow_redirects=False,
            middlewares=(_send_once(),) if key else (),
        ) as response:
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > shape.max_bytes:
                    break
    except (aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError):
        raise PlanbusError(f"{http.url} does not expand to an http or https URL") from None
    except aiohttp.ClientConnectorError:
        raise DependencyError("cannot connect") from None
    except (aiohttp.ClientError, OSError) as error:
        raise DependencyError(f"the connection broke ({type(error).__name__})", sent=True) from None
    text = _text(body, response.charset)
    # After a write, 302 and 303 are how some servers say that it is done.
    if response.status >= 300 and not (key and response.status in (302, 303)):
        raise error_for(response.status, message_in(shape, _value(text)) or text, response.headers.get("Retry-After"))
    if len(body) > shape.max_bytes:
        raise too_large(shape)
    return _value(text)


def _text(body: bytearray, charset: str | None) -> str:
    try:
        return body.decode(charset or "utf-8", errors="replace").removeprefix("\ufeff")
    except LookupError:  # such as utf8mb4
        return _text(body, None)


def _value(text: str) -> Any:
    try:
        return decode(text)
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
