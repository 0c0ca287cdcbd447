"""Gathers what is asked for while one round trip is under way into the next."""

import asyncio
from collections.abc import Awaitable, Callable


class Pump:
    """Runs `drain` in the background whenever it is kicked, never twice at once.

    `drain` hands its own errors to those who wait for it.
    """

    def __init__(self, drain: Callable[[], Awaitable[None]]) -> None:
        self._drain = drain
        self._kicked = False
        self._task: asyncio.Task[None] | None = None

    def kick(self) -> None:
        self._kicked = True
        if self._task is None:
            self._task = asyncio.get_running_loop().create_task(self._run())

    async def _run(self) -> None:
        try:
            while self._kicked:
                self._kicked = False
                await self._drain()
        finally:
            self._task = None

    async def finish(self, timeout: float) -> None:
        if task := self._task:
            await asyncio.wait([task], timeout=timeout)
            task.cancel()
