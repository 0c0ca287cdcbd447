"""The bus on SQLite: one partition a topic, and one reader a group."""

import asyncio
import sqlite3
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress

import msgspec

from planbus.bus import Bus, Headers, Offsets, Outbox, Record, Subscription
from planbus.bus.topics import Topic
from planbus.clock import now_ms
from planbus.sqlite import transaction

LOOK_AGAIN_SECONDS = 0.25  # for records that another process has added
_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(list[tuple[str, bytes | None]]).decode


class StoredRecord(msgspec.Struct, gc=False):
    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Headers


class EmbeddedBus(Bus):
    def __init__(self, db: sqlite3.Connection) -> None:
        super().__init__()
        self.db = db
        self._arrivals: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    async def _publish(self, outbox: Outbox) -> None:
        now = now_ms()
        rows = [(t, now, key, value, _pack(headers)) for (t, _), sent in outbox.items() for key, value, headers in sent]
        with transaction(self.db):
            self.db.executemany("INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?)", rows)
        for topic, _ in outbox:
            if arrival := self._arrivals.pop(topic, None):
                arrival.set()

    def select(self, topic: str, start: int, most: int) -> list[Record]:
        query = "SELECT offset, timestamp, key, value, headers FROM records WHERE topic = ? AND offset >= ? "
        rows = self.db.execute(query + "ORDER BY offset LIMIT ?", (topic, start, most))
        return [
            StoredRecord(topic, 0, offset, at, key, value, _unpack(headers)) for offset, at, key, value, headers in rows
        ]

    async def wait(self, topic: str, timeout: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(min(timeout, LOOK_AGAIN_SECONDS)):
                await self._arrivals[topic].wait()

    async def create(self, topics: Sequence[Topic]) -> None:
        """Any name is a topic here."""

    async def partitions(self, topic: str) -> int:
        return 1

    async def subscribe(self, topic: str, group: str) -> Subscription:
        return EmbeddedSubscription(self, topic, group, (await self.committed(topic, group)).get(0, 0))

    async def starts(self, topic: str) -> Offsets:
        return {0: 0}

    async def ends(self, topic: str) -> Offsets:
        (last,) = self.db.execute("SELECT max(offset) FROM records WHERE topic = ?", (topic,)).fetchone()
        return {0: last + 1 if last else 0}

    async def committed(self, topic: str, group: str) -> Offsets:
        return dict(self.db.execute("SELECT 0, offset FROM commits WHERE reader = ?", (f"{group} {topic}",)))

    async def read(
        self, topic: str, start: Offsets | None = None, *, follow: bool = False
    ) -> AsyncIterator[list[Record]]:
        position = (start or {}).get(0, 0)
        while True:
            if records := self.select(topic, position, 1000):
                position = records[-1].offset + 1
                yield records
            elif follow:
                await self.wait(topic, LOOK_AGAIN_SECONDS)
            else:
                return

    async def backlog(self, topic: str, group: str) -> int:
        start = (await self.committed(topic, group)).get(0, 0)
        query = "SELECT count(*) FROM records WHERE topic = ? AND offset >= ?"
        return int(self.db.execute(query, (topic, start)).fetchone()[0])


class EmbeddedSubscription(Subscription):
    assigned = frozenset({0})
    generation = 1

    def __init__(self, bus: EmbeddedBus, topic: str, group: str, position: int) -> None:
        self._bus, self._topic, self._group, self._position = bus, topic, group, position

    async def fetch(self, timeout: float, most: int) -> dict[int, list[Record]]:
        await asyncio.sleep(0)  # a long backlog must not starve the other services on this loop
        records = self._bus.select(self._topic, self._position, most)
        if not records and most:
            await self._bus.wait(self._topic, timeout)
            records = self._bus.select(self._topic, self._position, most)
        if not records:
            return {}
        self._position = records[-1].offset + 1
        return {0: records}

    def seek(self, partition: int, offset: int) -> None:
        self._position = offset

    async def commit(self, offsets: Offsets) -> bool:
        self._bus.db.execute("REPLACE INTO commits VALUES (?, ?)", (f"{self._group} {self._topic}", offsets[0]))
        return True

    async def close(self) -> None:
        """There is no group to leave."""
