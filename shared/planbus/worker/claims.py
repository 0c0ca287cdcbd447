"""Who is running a command, and the calls that it has made so far.

One row in the key store serves all the turns of a run. For turn N it holds `oN`, the owner or how the turn ended;
`dN`, how many owners died; `sN`, an order to stop; and `cN KEY`, each call.
"""

import asyncio
import time

import msgspec

from planbus.core import limits
from planbus.core.calls import Call
from planbus.core.codec import encode
from planbus.core.commands import Command
from planbus.store import Fields, Row, Store
from planbus.worker.leases import LEASE_SECONDS, STOP, Lease, lease_key

DONE, STOPPED, RELEASED = "done", "stopped", "released"
NOW, SOON = "now", "soon"
"""How to stop: at once, or after a chance to finish."""

_decode_call = msgspec.json.Decoder(Call).decode


def _key(service: str, run: str) -> str:
    return f"run:{service}:{run}"


def _ttl(deadline: int) -> float:
    """No command starts after its task's deadline, so nothing needs remembering much longer."""
    return max(deadline / 1000 - time.time(), 0) + 3600


class Claim:
    __slots__ = ("_field", "_key", "_lease", "_store", "_ttl", "_turn", "_written", "row")

    def __init__(self, store: Store, lease: Lease, service: str, command: Command) -> None:
        self._store, self._lease, self._turn = store, lease, command.turn
        self._key, self._field, self._ttl = _key(service, command.run), f"o{command.turn}", _ttl(command.deadline)
        self._written: list[str] = []
        self.row: Row = {}

    async def take(self, previous: str | None = None, *, died: bool = False) -> bool:
        """Become the owner, if that is still `previous`. Either way, `row` is brought up to date."""
        me = self._lease.owner
        changes = {self._field: me, f"d{self._turn}": str(self.deaths + 1)} if died else {self._field: me}
        found = await self._store.write(self._key, changes, self._ttl, when={self._field: previous})
        if found is not None:
            self.row = found
            return self.owner == me  # the store applied this very write twice
        if previous or self._turn:
            self.row = await self._store.read(self._key)
        return True

    @property
    def owner(self) -> str | None:
        return self.row.get(self._field)

    @property
    def deaths(self) -> int:
        return int(self.row.get(f"d{self._turn}", 0))

    @property
    def told_to_stop(self) -> bool:
        return f"s{self._turn}" in self.row

    def recorded(self) -> tuple[list[Call], list[Call]]:
        """The calls of earlier turns, and those that an earlier owner made in this one."""
        earlier: list[Call] = []
        current: list[Call] = []
        for name, value in self.row.items():
            if name[0] == "c":
                (current if name.startswith(f"c{self._turn} ") else earlier).append(_decode_call(value))
        return earlier, sorted(current, key=lambda call: call.at)

    def record(self, call: Call) -> None:
        """Keep a call that has ended. It happened, so it is kept whoever owns the command by now."""
        self._store.write(self._key, self._entry(call), self._ttl)

    async def confirm(self, intent: Call | None = None) -> bool:
        """Whether this process may go on. If so, a write's intent has been recorded."""
        me, changes = self._lease.owner, self._entry(intent) if intent else {}
        for owner in (me, None):  # None: the store was wiped under us
            when = {self._field: owner, f"s{self._turn}": None}
            found = await self._store.write(self._key, {self._field: me, **changes}, self._ttl, when=when)
            if found is None:
                return True
            self.row = found
        return False

    def _entry(self, call: Call) -> Fields:
        name = f"c{self._turn} {call.key}"
        self._written.append(name)
        return {name: encode(call).decode()}

    def finish(self, *, resumable: bool) -> None:
        """The answer is on the bus. The calls stay only if a later turn may resume from them."""
        self._store.write(self._key, {self._field: DONE}, self._ttl, replace=not resumable and not self._turn)
        if self._turn and not resumable:
            calls = [name for name in self.row if name[0] == "c"] + self._written
            self._store.write(self._key, dict.fromkeys(calls), self._ttl)

    def release(self) -> asyncio.Future[Row | None]:
        return self._store.write(self._key, {self._field: RELEASED}, self._ttl, when={self._field: self._lease.owner})


async def stop_command(store: Store, service: str, run: str, turn: int, how: str) -> bool:
    """Tell a command to stop, past any backlog. True if no worker had started it, and now none will."""
    key, field, ttl = _key(service, run), f"o{turn}", limits.DEADLINE_SECONDS
    row = await store.write(key, {field: STOPPED}, ttl, when={field: None})
    if row is None or row[field] == STOPPED:
        return True
    if row[field] != DONE:
        store.write(key, {f"s{turn}": how}, ttl)
        await store.write(
            lease_key(row[field]), {f"{STOP}{run}.{turn}": how}, LEASE_SECONDS, when={"owner": row[field]}
        )
    return False
