"""Server-sent events. A stream ends when its token does, and when the gateway stops."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import HTTPException
from fastapi.responses import StreamingResponse
from fastapi.sse import format_sse_event

from planbus.core.codec import encode
from planbus_services.gateway.access import Caller
from planbus_services.gateway.errors import explain

log = logging.getLogger("planbus")

KEEP_ALIVE_SECONDS = 15
MOST_STREAMS, MOST_FOR_A_VISITOR = 2000, 20
EVENTS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}


def event(name: str | None, data: Any, number: int | None = None) -> bytes:
    return format_sse_event(data_str=encode(data).decode(), event=name, id=None if number is None else str(number))


def must_have_room(caller: Caller) -> None:
    most = MOST_FOR_A_VISITOR if caller.visitor else MOST_STREAMS
    if caller.site.streams[caller.id] >= most:
        raise HTTPException(429, f"this token has {most} requests open; close some", {"Retry-After": "5"})


@contextmanager
def holding(caller: Caller) -> Iterator[None]:
    """Counts a request that stays open."""
    must_have_room(caller)
    streams = caller.site.streams
    streams[caller.id] += 1
    try:
        yield
    finally:
        streams[caller.id] -= 1
        if not streams[caller.id]:
            del streams[caller.id]


def stream(caller: Caller, events: AsyncIterator[bytes]) -> StreamingResponse:
    must_have_room(caller)
    headers = {"X-Accel-Buffering": "no"}
    return StreamingResponse(_guarded(caller, events), media_type="text/event-stream", headers=headers)


async def _guarded(caller: Caller, events: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    site, queue = caller.site, asyncio.Queue[bytes | None](1)

    async def fill() -> None:
        try:
            with holding(caller):
                async for item in events:
                    await queue.put(item)
        except Exception as error:
            status, message = explain(error)
            if status == 500:
                log.exception("a stream failed")
            await queue.put(event("error", {"error": {"message": message, "code": "interrupted"}}))
        await queue.put(None)

    filling, sent_at = asyncio.create_task(fill()), time.monotonic()
    try:
        while True:
            try:
                async with asyncio.timeout(1):
                    item = await queue.get()
            except TimeoutError:
                item = b": still here\n\n" if time.monotonic() - sent_at > KEEP_ALIVE_SECONDS else b""
            if item is None or site.stopping.is_set() or not caller.is_valid:
                return
            if item:
                sent_at = time.monotonic()
                yield item
    finally:
        filling.cancel()
