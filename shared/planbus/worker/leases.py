"""A process's sign of life. All its claims and holds stand or fall with this one row, so renewing costs one write."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

from planbus.store import Store

LEASE_SECONDS = 10
BEAT_SECONDS = 0.5
STOP = "stop "


def lease_key(owner: str) -> str:
    return f"lease:{owner.partition('/')[0]}"


class Lease:
    """A process that restarts under the same instance name ends its predecessor's lease at once."""

    def __init__(self, store: Store, instance: str | None, account: str | None = None) -> None:
        self._store = store
        name = instance or secrets.token_hex(6)
        # The account comes first, so that Redis can keep each account to its own leases.
        self.owner = f"{f'{account}:' if account else ''}{name}/{secrets.token_hex(4)}"
        self.epoch = ""
        self._known: dict[str, asyncio.Future[dict[str, str]]] = {}
        self._renewed = 0.0

    async def renew(self) -> dict[str, str]:
        """Gives the commands that this process has been told to stop, each with how."""
        key, asked = lease_key(self.owner), time.monotonic()
        self._store.write(key, {"owner": self.owner}, LEASE_SECONDS)
        row, self.epoch = await asyncio.gather(self._store.read(key), self._store.epoch())
        self._renewed = asked
        self._known.clear()
        stops = {name: how for name, how in row.items() if name.startswith(STOP)}
        if stops:
            self._store.write(key, dict.fromkeys(stops), LEASE_SECONDS)
        return {name.removeprefix(STOP): how for name, how in stops.items()}

    async def keep(self, each_beat: Callable[[dict[str, str]], Awaitable[None]]) -> NoReturn:
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            await each_beat(await self.renew())

    @property
    def silence(self) -> float:
        """The seconds since the key store last answered."""
        return time.monotonic() - self._renewed

    @property
    def is_fresh(self) -> bool:
        """False after a pause or an outage long enough that another process may have taken over."""
        return self.silence < LEASE_SECONDS / 2

    async def is_alive(self, owner: str) -> bool:
        if owner == self.owner:
            return True
        if owner not in self._known:
            self._known[owner] = self._store.read(lease_key(owner))
        return (await asyncio.shield(self._known[owner])).get("owner") == owner

    async def end(self) -> None:
        await self._store.write(lease_key(self.owner), {}, 1, when={"owner": self.owner}, replace=True)
