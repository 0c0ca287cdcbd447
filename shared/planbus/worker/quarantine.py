"""Finds the command that kills its worker, without blaming the thousands that ran beside it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

ALONE_AFTER_DEATHS = 3
FAIL_AFTER_DEATHS = 5


class Quarantine:
    """Ordinary commands run together. A suspect waits for them to end, and then has the process to itself."""

    def __init__(self) -> None:
        self._running = 0
        self._suspects = 0
        self._cell = asyncio.Lock()
        self._open = asyncio.Event()
        self._open.set()

    async def enter(self) -> None:
        while self._suspects:
            await self._open.wait()
        self._running += 1

    def leave(self) -> None:
        self._running -= 1

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        self._suspects += 1
        self._open.clear()
        try:
            async with self._cell:
                while self._running:
                    await asyncio.sleep(0.02)
                yield
        finally:
            self._suspects -= 1
            if not self._suspects:
                self._open.set()
