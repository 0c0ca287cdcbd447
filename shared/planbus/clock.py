"""Time, for everything outside the pure core."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Pacer:
    """Runs a job as soon as it is asked for, but with a pause between runs, so that requests pile up into one."""

    def __init__(self, job: Callable[[], Awaitable[None]], pause: float) -> None:
        self._job = job
        self._pause = pause
        self._wanted = asyncio.Event()
        self.ask = self._wanted.set

    async def run(self) -> NoReturn:
        while True:
            await self._wanted.wait()
            self._wanted.clear()
            await self._job()
            await asyncio.sleep(self._pause)
