"""A dependency's concurrency and rate limits, which hold across replicas."""

import asyncio
import random
import time
from contextlib import suppress

from planbus.worker.holds import TTL, Holds

LOOK_AGAIN_SECONDS = 0.04


class Throttle:
    """Only the caller at the head of this process's queue talks to the key store."""

    def __init__(self, name: str, holds: Holds) -> None:
        self._slots, self._rate = f"slots:{name}", f"rate:{name}"
        self._holds = holds
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()
        self._next: str | None = None

    async def enter(self, concurrency: int | None, rate_per_second: float | None) -> None:
        async with self._queue:
            if concurrency:
                await self._take_slot(concurrency)
            try:
                if rate_per_second:
                    await self._keep_pace(rate_per_second)
            except BaseException:
                self.leave(concurrency)
                raise

    def leave(self, concurrency: int | None) -> None:
        if concurrency:
            self._holds.give_back(self._slots, 1)
            self._freed.set()

    async def _take_slot(self, concurrency: int) -> None:
        holds, waiting = self._holds, False
        try:
            while True:
                self._freed.clear()
                held, row = await holds.take(self._slots, 1)
                fits = False
                try:
                    fits = held + await holds.ahead(self._slots, row) <= concurrency
                finally:
                    if not fits:
                        holds.give_back(self._slots, 1)
                if fits:
                    return
                if not waiting:
                    holds.queue(self._slots, waiting=(waiting := True))
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOOK_AGAIN_SECONDS * random.uniform(0.5, 1.5)):
                        await self._freed.wait()
        finally:
            if waiting:
                holds.queue(self._slots, waiting=False)

    async def _keep_pace(self, rate_per_second: float) -> None:
        """Book the next free moment, and wait for it."""
        while True:
            moment = max(time.time(), float(self._next or 0))
            booked = repr(moment + 1 / rate_per_second)
            row = await self._holds.store.write(self._rate, {"next": booked}, TTL, when={"next": self._next})
            self._next = booked if row is None else row.get("next")
            if row is None:
                await asyncio.sleep(moment - time.time())
                return
