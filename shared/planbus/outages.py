"""Riding out an outage of Kafka, Redis or SQL, and saying so."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import TypeVar

from planbus.errors import PlanbusError

log = logging.getLogger("planbus")
T = TypeVar("T")

REMIND_SECONDS = 10

patience: ContextVar[float] = ContextVar("patience", default=float("inf"))
"""How long to wait, in seconds. A service waits for ever; a command gives up."""


async def persist(what: str, errors: tuple[type[Exception], ...], attempt: Callable[[], Awaitable[T]]) -> T:
    """Repeat an attempt until it works."""
    began, said, pause = time.monotonic(), 0.0, 0.05
    while True:
        try:
            result = await attempt()
        except errors as error:
            now = time.monotonic()
            cause = f"{type(error).__name__}: {error}".splitlines()[0][:300]
            if now - began > patience.get():
                raise PlanbusError(f"cannot reach {what} ({cause})") from error
            if now - began > 1 and now - said > REMIND_SECONDS:
                log.warning("waiting for %s (%s)", what, cause)
                said = now
            await asyncio.sleep(pause)
            pause = min(pause * 2, 1)
        else:
            if said:
                log.warning("%s is back", what)
            return result
