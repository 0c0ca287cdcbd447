"""Shares of something scarce, held across replicas. A dead process's shares stop counting with its lease."""

import time
from collections import Counter

from planbus.core.limits import DAY
from planbus.store import Row, Store
from planbus.worker.leases import Lease

TTL = 8 * DAY


class Holds:
    def __init__(self, store: Store, lease: Lease) -> None:
        self.store, self._lease = store, lease
        self._held: Counter[str] = Counter()

    async def take(self, key: str, amount: int) -> tuple[int, Row]:
        """Hold an amount, and give the total held with it. The caller gives it back if that is too much."""
        self._change(key, amount)
        try:
            row = await self.store.read(key)
            return sum((await self._of_the_living(key, row, "held ")).values()), row
        except BaseException:
            self.give_back(key, amount)
            raise

    def give_back(self, key: str, amount: int) -> None:
        self._change(key, -amount)

    def queue(self, key: str, *, waiting: bool) -> None:
        since = str(time.time_ns()) if waiting else None
        self.store.write(key, {f"waits {self._lease.owner}": since}, TTL)

    async def ahead(self, key: str, row: Row) -> int:
        """How many other processes have waited longer than this one."""
        waiting = await self._of_the_living(key, row, "waits ")
        mine = waiting.pop(self._lease.owner, None)
        return sum(mine is None or since < mine for since in waiting.values())

    def _change(self, key: str, amount: int) -> None:
        total = self._held[key] = self._held[key] + amount
        if not total:
            del self._held[key]
        self.store.write(key, {f"held {self._lease.owner}": str(total) if total else None}, TTL)

    async def _of_the_living(self, key: str, row: Row, prefix: str) -> dict[str, int]:
        found = {}
        for name, value in row.items():
            if name.startswith(prefix):
                if await self._lease.is_alive(owner := name.removeprefix(prefix)):
                    found[owner] = int(value)
                else:
                    self.store.write(key, {name: None}, TTL)
        return found
