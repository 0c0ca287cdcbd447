"""The audit sink: stores history, and the revisions that it names, in SQL. It also watches over canaries."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from planbus.bus import Offsets, Record
from planbus.core.codec import Unreadable
from planbus.outages import persist
from planbus.service import FETCH_SECONDS, Service
from planbus.space import Space
from planbus.trail.database import OUTAGES, make_engine, migrate
from planbus.trail.writing import Heading, decode_heading, store_records, store_revisions

BATCH = 5000
GATHER_SECONDS = 0.05
"""A transaction costs far more than a row, so under load records gather for this long."""


class Audit(Service):
    name = "audit"

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self._engine = make_engine(space.settings.database_url)
        self._done: Offsets = {}
        self._revisions: set[str] = set()

    def finished(self) -> Offsets:
        return self._done

    async def run(self) -> None:
        await self._sql(migrate)
        await self.space.catalog.catch_up()
        try:
            async with self.consuming(self.space.catalog.follow(), self._watch_canaries()):
                while not self.stopping:
                    began = time.monotonic()
                    fetched = await self.fetch(FETCH_SECONDS, BATCH)
                    await self._store_revisions()
                    if records := [record for records in fetched.values() for record in records]:
                        with self.tracing.consuming(records):
                            await self._store(records)
                        self._done |= {partition: records[-1].offset + 1 for partition, records in fetched.items()}
                        self.commits.ask()
                        await asyncio.sleep(began + GATHER_SECONDS - time.monotonic())
        finally:
            self._engine.dispose()

    async def _watch_canaries(self) -> None:
        while not self.space.catalog.canaries:
            await asyncio.sleep(FETCH_SECONDS)
        from planbus_services.audit.watch import Watch  # a space that never has a canary need not load it

        await Watch(self.space, self._engine).run()

    async def _store_revisions(self) -> None:
        revisions = self.space.catalog.bodies
        if new := {name: revisions[name] for name in revisions.keys() - self._revisions}:
            await self._sql(store_revisions, new)
            self._revisions.update(new)

    async def _store(self, records: list[Record]) -> None:
        rows: list[tuple[Heading, str]] = []
        for record in records:
            try:
                rows.append((decode_heading(record.value or b""), (record.value or b"").decode()))
            except Unreadable as error:
                self.space.refuse(record, f"not a history record: {error}")
        if rows:
            await self._sql(store_records, self.space.settings.space, rows)

    async def _sql(self, work: Callable[..., None], *arguments: Any) -> None:
        await persist("the database", OUTAGES, lambda: asyncio.to_thread(work, self._engine, *arguments))
