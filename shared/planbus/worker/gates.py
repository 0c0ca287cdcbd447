"""What a call must get past before it reaches a model or a tool."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager

from planbus.core.pack import Dependency
from planbus.errors import DependencyError
from planbus.worker.health import Health
from planbus.worker.holds import Holds
from planbus.worker.throttles import Throttle

TRUST = 16
STALE_SECONDS = 2


class Gate:
    """A tool must also earn its load: it gets `TRUST` calls at once, and as many more for each answer in a row.

    Otherwise a burst of tasks would all reach a hanging tool before the first of them had timed out.
    """

    def __init__(self, name: str, holds: Holds, owner: str, *, earns_trust: bool) -> None:
        self.health = Health(name, holds.store, owner)
        self._throttle = Throttle(name, holds)
        self._earns_trust = earns_trust
        self._answers = 0
        self._under_way = 0
        self._queue: deque[asyncio.Future[None]] = deque()
        self._sharing: asyncio.Task[None] | None = None

    async def enter(self, entry: Dependency, waiting: Callable[[], AbstractContextManager[None]]) -> bool:
        """True if this call is the probe of a dependency that is down."""
        health = self.health
        health.wanted = True
        if time.monotonic() - health.shared_at > STALE_SECONDS:
            await asyncio.shield(self.share())
        while self._is_full and not health.down:
            with waiting():
                await self._wait_for_room()
        probe = health.down and await self._probe_or_refuse(entry)
        self._under_way += 1
        try:
            if entry.concurrency or entry.rate_per_second:
                with waiting():
                    await self._throttle.enter(entry.concurrency, entry.rate_per_second)
                try:
                    probe = probe or (health.down and await self._probe_or_refuse(entry))
                except BaseException:
                    self._throttle.leave(entry.concurrency)
                    raise
        except BaseException:
            self._under_way -= 1
            self._make_room()
            raise
        return probe

    def leave(self, entry: Dependency, *, probe: bool, ms: int, failed: bool | None) -> None:
        """`failed` is None for a call that says nothing about the dependency, such as a cancelled one."""
        self._under_way -= 1
        self._throttle.leave(entry.concurrency)
        if failed is not None:
            self._answers = 0 if failed else self._answers + 1
            slow = entry.slow_seconds is not None and ms > entry.slow_seconds * 1000
            self.health.note(bad=failed or slow, ms=ms, probe=probe)
        if self._queue:
            self._make_room()

    def share(self) -> asyncio.Task[None]:
        if self._sharing is None or self._sharing.done():
            self._sharing = asyncio.create_task(self.health.share())
        return self._sharing

    @property
    def _room(self) -> int:
        return TRUST * (1 + self._answers) - self._under_way

    @property
    def _is_full(self) -> bool:
        return self._earns_trust and self._room <= 0

    async def _wait_for_room(self) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._queue.append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            self._make_room()
            raise

    def _make_room(self) -> None:
        room = len(self._queue) if self.health.down else self._room
        while self._queue and room > 0:
            if not (turn := self._queue.popleft()).done():
                turn.set_result(None)
                room -= 1

    async def _probe_or_refuse(self, entry: Dependency) -> bool:
        if await self.health.may_probe(entry.timeout_seconds):
            return True
        raise DependencyError("too many of its recent calls failed or were slow")
