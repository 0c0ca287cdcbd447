"""What every service has in common: a loop that ends on request, with chores beside it."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from typing import Any

from planbus.bus import Offsets, Record, Subscription
from planbus.clock import Pacer
from planbus.space import Space
from planbus.telemetry.tracing import Tracing, start_tracing

FETCH_SECONDS = 0.5
COMMIT_PAUSE_SECONDS = 0.25
LAST_WORDS_SECONDS = 5


class Service:
    """A member of the group `name`. It commits what `finished` reports, once its output is acknowledged."""

    name: str

    def __init__(self, space: Space) -> None:
        self.space = space
        self.stopping = False
        self.ready = asyncio.Event()
        self.commits = Pacer(self._commit, COMMIT_PAUSE_SECONDS)
        self._committed: Offsets = {}
        self._fetched_at = self._owed_since = math.inf
        self.subscription: Subscription

    @cached_property
    def tracing(self) -> Tracing:
        return start_tracing(self.space.settings, self.name)

    async def run(self) -> None:
        raise NotImplementedError

    def finished(self) -> Offsets:
        """For each partition, the offset below which all has been handled and its output queued."""
        raise NotImplementedError

    async def output_is_safe(self) -> None:
        await self.space.bus.acknowledged()

    def stop(self) -> None:
        self.stopping = True

    async def fetch(self, timeout: float, most: int) -> dict[int, list[Record]]:
        fetched = await self.subscription.fetch(timeout, most)
        self._fetched_at = time.monotonic()
        return fetched

    def why_stuck(self, seconds: float) -> str:
        """A worker that is full still fetches, for nothing, so slow work never counts. Any thread may ask."""
        now = time.monotonic()
        if now - self._fetched_at > seconds:
            return f"has not fetched for {now - self._fetched_at:.0f} seconds"
        if now - self._owed_since > seconds:
            return f"has been unable to commit for {now - self._owed_since:.0f} seconds"
        return ""

    def report(self) -> None:
        """Set its gauges, for a scrape."""

    @asynccontextmanager
    async def consuming(self, *chores: Coroutine[Any, Any, object]) -> AsyncIterator[Subscription]:
        """Join the group. A chore that fails brings the service down, so that it can be started again."""
        topics, _ = self.space.topics, self.tracing  # loading the SDK would hold up the first record
        async with beside(self.commits.run(), *chores):
            self.subscription = await self.space.bus.subscribe(topics.source(self.name), topics.group(self.name))
            try:
                self._fetched_at = time.monotonic()
                self.ready.set()
                yield self.subscription
                with suppress(TimeoutError):
                    async with asyncio.timeout(LAST_WORDS_SECONDS):
                        await self._commit()
            finally:
                self._fetched_at = math.inf
                await self.subscription.close()

    async def _commit(self) -> None:
        offsets = {p: offset for p, offset in self.finished().items() if offset != self._committed.get(p)}
        self._owed_since = min(self._owed_since, time.monotonic())
        await self.output_is_safe()
        if not offsets or await self.subscription.commit(offsets):
            self._committed |= offsets
            self._owed_since = math.inf
        else:
            self.commits.ask()


@asynccontextmanager
async def beside(*chores: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    """Run chores for as long as the block. The first error, theirs or its own, is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(chore) for chore in chores]
            yield
            for task in tasks:
                task.cancel()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__
