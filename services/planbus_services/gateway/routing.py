"""What the API's routes have in common."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response, params
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict

from planbus import shapes
from planbus.core import limits
from planbus.core.codec import Unreadable, decode

SERVERS_SECONDS = 10


class Body(BaseModel):
    """A misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class JsonRequest(Request):
    """Read as the bus reads JSON, so what could not be published, such as NaN or half a character, is refused here."""

    async def json(self) -> Any:
        body = (await self.body()).removeprefix(b"\xef\xbb\xbf")
        try:
            value = decode(body)
        except Unreadable as error:
            raise HTTPException(422, f"the body is not valid JSON: {error}") from None
        if limits.too_deep(value, body):
            raise HTTPException(422, f"the body nests deeper than {limits.NESTING} levels")
        return value


class Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()
        takes_json = self.body_field and not isinstance(self.body_field.field_info, params.Form)

        async def handle(request: Request) -> Response:
            if takes_json:  # whatever its type: `curl -d` calls JSON a form
                others = [pair for pair in request.scope["headers"] if pair[0] != b"content-type"]
                request.scope["headers"] = [*others, (b"content-type", b"application/json")]
            return await handler(JsonRequest(request.scope, request.receive))

        return handle


def api(tag: str, prefix: str = "/v1") -> APIRouter:
    errors: dict[int | str, dict[str, Any]] = {"4XX": {"model": shapes.Error, "description": "Refused, and why"}}
    return APIRouter(prefix=prefix, tags=[tag], route_class=Route, responses=errors)


@asynccontextmanager
async def promptly(seconds: float = SERVERS_SECONDS) -> AsyncIterator[None]:
    """A service waits out an outage. Its callers are told of it."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise HTTPException(503, f"Kafka or Redis did not answer in {seconds:g} s; this may yet take effect") from None


def in_ms(moment: datetime | None) -> int | None:
    """A time with no zone is UTC."""
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000) if moment else None
