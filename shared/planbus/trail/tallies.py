"""Usage for a page that is opened again and again. It reads only the stretches of time in which a task has moved."""

from typing import Any

from sqlalchemy import func, select

from planbus.audit.lines import Selection
from planbus.audit.usage import DIMENSIONS, Table, merged, rows_of, tally
from planbus.core.history import decode_entry
from planbus.trail.reading import Trail
from planbus.trail.schema import LIVE, tasks

STRETCH_MS = 600_000
GROUPINGS = [[name] for name in DIMENSIONS]


class Tallies:
    def __init__(self, trail: Trail) -> None:
        self._trail = trail
        self._counted: dict[int, tuple[Any, list[Table]]] = {}

    def usage(self, since: int, until: int | None) -> dict[str, list[dict[str, Any]]]:
        at, stretch = tasks.c.accepted_at, (tasks.c.accepted_at // STRETCH_MS).label("stretch")
        query = select(stretch, func.min(at), func.max(at), func.count(), func.sum(tasks.c.seq))
        query = query.where(tasks.c.space == self._trail.space, LIVE, at >= since, until is None or at < until)
        with self._trail.engine.connect() as connection:
            stretches = connection.execute(query.group_by("stretch")).all()
        for number, *mark in stretches:
            if number not in self._counted or self._counted[number][0] != mark:
                records = self._trail.scan(Selection(since=mark[0], until=mark[1] + 1), shadows=False)
                self._counted[number] = mark, tally(GROUPINGS, map(decode_entry, records))
        parts = [self._counted[number][1] for number, *_ in stretches]
        return {name: rows_of([name], merged(part[n] for part in parts)) for n, name in enumerate(DIMENSIONS)}
