"""Waits for tasks to change. One query serves all who wait, and none is made while nobody does."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from planbus.outages import persist
from planbus.trail.database import OUTAGES
from planbus.trail.reading import Listed, Trail

SHORTEST_PAUSE, LONGEST_PAUSE = 0.01, 0.25


class Changes:
    def __init__(self, trail: Trail) -> None:
        self._trail = trail
        self._waiting: dict[asyncio.Future[Listed], tuple[str, Callable[[Listed], bool]]] = {}
        self._asked = asyncio.Event()

    async def until(self, task_id: str, wanted: Callable[[Listed], bool]) -> Listed:
        future = asyncio.get_running_loop().create_future()
        self._waiting[future] = task_id, wanted
        self._asked.set()
        try:
            found: Listed = await future
            return found
        finally:
            del self._waiting[future]

    async def run(self) -> None:
        while True:
            await self._asked.wait()
            asked_at = time.monotonic()
            while self._waiting:
                if self._asked.is_set():
                    asked_at = time.monotonic()
                self._asked.clear()
                began = time.monotonic()
                await self._look()
                await asyncio.sleep(min(SHORTEST_PAUSE + time.monotonic() - began, LONGEST_PAUSE))
                # Most tasks move soon or not for long, so it looks less often as the wait goes on.
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._asked.wait(), min((began - asked_at) / 10, LONGEST_PAUSE))
            self._asked.clear()

    async def _look(self) -> None:
        waiting = dict(self._waiting)
        names = list({task_id for task_id, _ in waiting.values()})
        found = await persist("the database", OUTAGES, lambda: asyncio.to_thread(self._trail.find, names))
        for future, (task_id, wanted) in waiting.items():
            if task_id in found and not future.done() and wanted(found[task_id]):
                future.set_result(found[task_id])
