"""What every service has in common: a loop that ends on request, with chores beside it."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

from planbus.bus import Offsets, Subscription
from planbus.clock import Pacer
from planbus.space import Space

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
        self.subscription: Subscription

    async def run(self) -> None:
        raise NotImplementedError

    def finished(self) -> Offsets:
        """For each partition, the offset below which all has been handled and its output queued."""
        raise NotImplementedError

    async def output_is_safe(self) -> None:
        await self.space.bus.acknowledged()

    def stop(self) -> None:
        self.stopping = True

    @asynccontextmanager
    async def consuming(self, *chores: Coroutine[Any, Any, object]) -> AsyncIterator[Subscription]:
        """Join the group. A chore that fails brings the service down, so that it can be started again."""
        topics = self.space.topics
        async with beside(self.commits.run(), *chores):
            self.subscription = await self.space.bus.subscribe(topics.source(self.name), topics.group(self.name))
            try:
                self.ready.set()
                yield self.subscription
                with suppress(TimeoutError):
                    async with asyncio.timeout(LAST_WORDS_SECONDS):
                        await self._commit()
            finally:
                await self.subscription.close()

    async def _commit(self) -> None:
        offsets = {p: offset for p, offset in self.finished().items() if offset != self._committed.get(p)}
        await self.output_is_safe()
        if offsets:
            if await self.subscription.commit(offsets):
                self._committed |= offsets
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
