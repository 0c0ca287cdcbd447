"""What the workers of one process share."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from planbus.environment import Scrubber
from planbus.service import beside
from planbus.space import Space
from planbus.worker.gates import Gate
from planbus.worker.health import name_of
from planbus.worker.holds import Holds
from planbus.worker.leases import Lease
from planbus.worker.quarantine import Quarantine

if TYPE_CHECKING:
    from planbus.worker.runs import Run

T = TypeVar("T")


class Host:
    def __init__(self, space: Space) -> None:
        self.space = space
        self.lease = Lease(space.store, space.settings.instance, space.settings.redis_username)
        self.holds = Holds(space.store, self.lease)
        self.quarantine = Quarantine()
        self.runs: dict[str, Run] = {}
        self.closing = AsyncExitStack()
        self._gates: dict[str, Gate] = {}
        self._shared: dict[Any, Any] = {}

    def gate(self, revision: str, dependency: str) -> Gate:
        gate: Gate = self.shared((revision, "gate", dependency), lambda: self._find_gate(revision, dependency))
        return gate

    def _find_gate(self, revision: str, dependency: str) -> Gate:
        name = name_of(self.space.catalog.revisions[revision], dependency)
        if name not in self._gates:
            self._gates[name] = Gate(name, self.holds, self.lease.owner, earns_trust=dependency.startswith("tool:"))
        return self._gates[name]

    def shared(self, key: Any, make: Callable[[], T], close: Callable[[T], Awaitable[None]] | None = None) -> T:
        """Something that is made once for the process, such as a client."""
        if key not in self._shared:
            self._shared[key] = made = make()
            if close:
                self.closing.push_async_callback(close, made)
        found: T = self._shared[key]
        return found

    def scrubber(self, revision: str) -> Scrubber:
        return self.shared(("scrubber", revision), lambda: Scrubber(self.space.catalog.revisions[revision]))

    async def beat(self, stops: dict[str, str]) -> None:
        for command_id, how in stops.items():
            if run := self.runs.get(command_id):
                run.stop(how)
        await asyncio.gather(*(gate.share() for gate in self._gates.values() if gate.health.needs_sharing))


@asynccontextmanager
async def open_host(space: Space) -> AsyncIterator[Host]:
    host = Host(space)
    await host.lease.renew()
    async with host.closing, beside(host.lease.keep(host.beat)):
        yield host
    with suppress(TimeoutError):
        await asyncio.wait_for(host.lease.end(), 1)
