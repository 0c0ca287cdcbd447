"""The key store port: rows of text fields that expire, with conditional writes."""

import asyncio
import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from planbus.batching import Pump

Row = dict[str, str]
Fields = Mapping[str, str | None]
Operation = tuple[Any, ...]


def prefix_of(space: str) -> str:
    return f"planbus:{space}:"


class Store(ABC):
    """Calls return at once. They take effect in the order made, whether or not their futures are awaited.

    An outage delays them, and may apply one twice.
    """

    def __init__(self, space: str) -> None:
        self.prefix = prefix_of(space)
        self._operations: list[Operation] = []
        self._futures: list[asyncio.Future[Any]] = []
        self._pump = Pump(self._drain)
        self._loop = asyncio.get_running_loop()

    def read(self, key: str) -> asyncio.Future[Row]:
        return self._ask(("read", key))

    def write(
        self, key: str, changes: Fields, ttl: float, *, when: Fields | None = None, replace: bool = False
    ) -> asyncio.Future[Row | None]:
        """Set fields, or delete those that are None, if each field in `when` has that value (None: is absent).

        Gives None if it was written, and otherwise the row as it stands. `ttl` is in seconds.
        """
        return self._ask(("write", key, changes, max(int(ttl * 1000), 1), when or {}, replace))

    def count(self, key: str, name: str, amount: int, ttl: float) -> asyncio.Future[None]:
        return self._ask(("count", key, name, max(int(ttl * 1000), 1), str(amount)))

    def epoch(self) -> asyncio.Future[str]:
        """A token that changes whenever the store may have lost something that it had acknowledged."""
        return self._ask(("epoch", "epoch", secrets.token_hex(6)))

    async def make_durable(self) -> None:  # noqa: B027
        """Have what is written so far survive a power cut, on a side where the epoch would not reveal one."""

    async def close(self) -> None:
        await self._pump.finish(2)

    def _ask(self, operation: Operation) -> asyncio.Future[Any]:
        future = self._loop.create_future()
        self._operations.append(operation)
        self._futures.append(future)
        self._pump.kick()
        return future

    async def _drain(self) -> None:
        operations, futures = self._operations, self._futures
        self._operations, self._futures = [], []
        try:
            results = await self._execute(operations)
        except Exception as error:
            for future in futures:
                if not future.done():
                    future.set_exception(error)
            return
        for future, result in zip(futures, results, strict=True):
            if not future.done():
                future.set_result(result)

    @abstractmethod
    async def _execute(self, operations: list[Operation]) -> list[Any]:
        """Apply a batch atomically."""
