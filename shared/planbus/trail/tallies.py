"""Usage for a page that is opened again and again. It reads only the stretches of time in which a task has moved."""

import asyncio
import logging
import threading
import time
from collections.abc import Sequence
from typing import Any, NoReturn

from sqlalchemy import func, select, true

from planbus.audit.lines import Selection
from planbus.audit.usage import DIMENSIONS, Table, merged, rows_of, tally
from planbus.clock import now_ms
from planbus.core.history import decode_entry
from planbus.core.limits import DAY
from planbus.trail.reading import Trail
from planbus.trail.schema import LIVE, tasks

log = logging.getLogger("planbus")

STRETCH_MS, USUAL_PERIOD_MS = 600_000, 7 * DAY * 1000
GROUPINGS = [[name] for name in DIMENSIONS]


class Tallies:
    def __init__(self, trail: Trail) -> None:
        self._trail, self._counting = trail, threading.Lock()
        self._counted: dict[int, tuple[Any, list[Table]]] = {}

    def usage(self, since: int, until: int | None) -> dict[str, list[dict[str, Any]]]:
        parts = [self._count(*stretch) for stretch in self._stretches(since, until)]
        return {name: rows_of([name], merged(part[n] for part in parts)) for n, name in enumerate(DIMENSIONS)}

    async def count_ahead(self) -> NoReturn:
        """So that nobody waits for the usual period. It leaves out the latest stretches, whose tasks still move."""
        while True:
            until = (now_ms() // STRETCH_MS - 1) * STRETCH_MS
            try:
                for stretch in await asyncio.to_thread(self._stretches, until - USUAL_PERIOD_MS, until):
                    began = time.monotonic()
                    await asyncio.to_thread(self._count, *stretch)
                    await asyncio.sleep(time.monotonic() - began)  # requests get at least half the time
            except Exception as error:  # a request for usage will meet it too, and report it
                log.debug("cannot count usage ahead: %s", type(error).__name__)
            await asyncio.sleep(STRETCH_MS / 1000)

    def _stretches(self, since: int, until: int | None) -> Sequence[Any]:
        """Each one's number, its first and last task's time, and two figures that change when any task moves."""
        at, stretch = tasks.c.accepted_at, (tasks.c.accepted_at // STRETCH_MS).label("stretch")
        query = select(stretch, func.min(at), func.max(at), func.count(), func.sum(tasks.c.seq))
        query = query.where(
            tasks.c.space == self._trail.space, LIVE, at >= since, true() if until is None else at < until
        )
        with self._trail.engine.connect() as connection:
            return connection.execute(query.group_by("stretch")).all()

    def _count(self, number: int, *mark: int) -> list[Table]:
        with self._counting:
            if number not in self._counted or self._counted[number][0] != mark:
                records = self._trail.scan(Selection(since=mark[0], until=mark[1] + 1), shadows=False)
                self._counted[number] = mark, tally(GROUPINGS, map(decode_entry, records))
            return self._counted[number][1]
