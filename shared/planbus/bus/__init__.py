"""The bus port: partitioned logs, read in order, with committed offsets."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from typing import Protocol

from planbus.batching import Pump
from planbus.bus.topics import Topic

Headers = Sequence[tuple[str, bytes | None]]
Outgoing = tuple[bytes | None, bytes, Headers]
Outbox = dict[tuple[str, int], list[Outgoing]]
Offsets = dict[int, int]


class Record(Protocol):
    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Headers


def header(record: Record, name: str) -> bytes | None:
    for key, value in record.headers:
        if key == name:
            return value
    return None


class Subscription(ABC):
    """One member of a consumer group."""

    assigned: frozenset[int] = frozenset()
    generation: int = 0
    """Goes up with each rebalance, after which every assigned partition starts again from its committed offset."""

    @abstractmethod
    async def fetch(self, timeout: float, most: int) -> dict[int, list[Record]]:
        """Wait for records. With `most` at 0, take none but stay in the group."""

    @abstractmethod
    def seek(self, partition: int, offset: int) -> None: ...

    @abstractmethod
    async def commit(self, offsets: Offsets) -> bool:
        """False if it could not be done now, as in a rebalance or an outage."""

    @abstractmethod
    async def close(self) -> None: ...


class Bus(ABC):
    def __init__(self) -> None:
        self._outbox: Outbox = {}
        self._waiters: list[asyncio.Future[None]] = []
        self._pump = Pump(self._drain)
        self._loop = asyncio.get_running_loop()
        self._failure: Exception | None = None
        self.exact: set[str] = set()
        """Topics on which a lane is a partition. One that is not known yet is waited for, never wrapped around."""

    def send(self, topic: str, lane: int, key: bytes | None, value: bytes, headers: Headers = ()) -> None:
        """Queue a record for partition `lane`, modulo the topic's count. Records of one lane keep their order."""
        self._outbox.setdefault((topic, lane), []).append((key, value, headers))
        self._pump.kick()

    def acknowledged(self) -> asyncio.Future[None]:
        """Done once everything queued so far is safely on the bus. An outage delays it, and may cause repeats."""
        future = self._loop.create_future()
        self._waiters.append(future)
        self._pump.kick()
        return future

    async def _drain(self) -> None:
        outbox, waiters = self._outbox, self._waiters
        self._outbox, self._waiters = {}, []
        try:
            if outbox and not self._failure:
                await self._publish(outbox)
        except Exception as error:
            self._failure = error  # records were lost, so nothing after them may count as acknowledged
        for waiter in waiters:
            if waiter.done():
                continue
            if self._failure:
                waiter.set_exception(self._failure)
            else:
                waiter.set_result(None)

    async def close(self) -> None:
        await self._pump.finish(2)

    @abstractmethod
    async def _publish(self, outbox: Outbox) -> None: ...

    @abstractmethod
    async def create(self, topics: Sequence[Topic]) -> None:
        """Create those that are missing."""

    @abstractmethod
    async def partitions(self, topic: str) -> int:
        """The count as last seen, which is cheap to ask. 0 if the topic does not exist."""

    @abstractmethod
    async def subscribe(self, topic: str, group: str) -> Subscription: ...

    @abstractmethod
    async def starts(self, topic: str) -> Offsets: ...

    @abstractmethod
    async def ends(self, topic: str) -> Offsets: ...

    @abstractmethod
    async def committed(self, topic: str, group: str) -> Offsets:
        """Partitions that the group has never committed are left out."""

    @abstractmethod
    def read(self, topic: str, start: Offsets | None = None, *, follow: bool = False) -> AsyncIterator[list[Record]]:
        """Read outside any group, up to the end as it stands, or on and on."""

    @abstractmethod
    async def backlog(self, topic: str, group: str) -> int:
        """How many records the group has not committed."""
