"""One process's connection to a space: its bus, key store and revisions."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from planbus import sqlite
from planbus.backend import data_folder
from planbus.bus import Bus, Record
from planbus.bus.topics import Topics
from planbus.catalog import Catalog
from planbus.core.codec import encode
from planbus.core.facts import Fact, partition_of
from planbus.core.pack import Pack
from planbus.dead_letters import letter_for
from planbus.errors import PlanbusError
from planbus.proofs import PROOF, Proofs
from planbus.settings import EMBEDDED_FILE, Settings
from planbus.store import Store

log = logging.getLogger("planbus")


class Space:
    def __init__(self, settings: Settings, bus: Bus, store: Store | None) -> None:
        self.settings = settings
        self.bus = bus
        self._store = store
        self._proofs: Proofs | None = None
        self.topics = Topics(settings.space)
        bus.exact.add(self.topics.facts)
        self.catalog = Catalog(bus, self.topics)

    @property
    def store(self) -> Store:
        if self._store is None:
            raise PlanbusError("PLANBUS_REDIS is not set")
        return self._store

    async def proofs(self, *, create: bool = False) -> Proofs:
        """The keys, checked against the space's. With the wrong ones, every fact would be refused as forged."""
        await self.catalog.catch_up()
        mark = self.catalog.key_mark
        proofs = Proofs(self.settings.keys(create=create and mark is None))
        if mark and mark not in proofs.marks:
            raise PlanbusError(
                f"wrong key for the space {self.settings.space!r}: set PLANBUS_KEY, or name its folder with --data"
            )
        self._proofs = proofs
        return proofs

    async def apply(self, packs: list[Pack]) -> list[str]:
        """Create the topics, and publish each pack as the revision for new tasks."""
        await self.bus.create(self.topics.declare(self.settings.partitions, packs))
        proofs = await self.proofs(create=True)
        self.catalog.publish_key_mark(proofs.marks[0])
        revisions = [self.catalog.publish(pack) for pack in packs]
        await self.bus.acknowledged()
        await self.catalog.catch_up()
        return revisions

    def tell(self, fact: Fact, proofs: Proofs) -> None:
        """Publish a fact that is signed by its sender."""
        body = encode(fact)
        self.send_fact(fact, body, proofs.for_fact(body))

    def send_fact(self, fact: Fact, body: bytes, proof: bytes | None) -> None:
        self.bus.send(self.topics.facts, partition_of(fact.uid), fact.task_id.encode(), body, [(PROOF, proof)])

    def refuse(self, record: Record, reason: str, task_id: str | None = None) -> None:
        log.info("refused %s:%d:%d: %.200r", record.topic, record.partition, record.offset, reason)
        body = letter_for(record, reason, task_id)
        # A refused task can be redriven, so its letter proves that intake wrote it.
        proof = [(PROOF, self._proofs.for_letter(body))] if self._proofs and record.topic == self.topics.tasks else []
        self.bus.send(self.topics.dead_letters, 0, task_id.encode() if task_id else None, body, proof)


@asynccontextmanager
async def open_space(settings: Settings) -> AsyncIterator[Space]:
    data_folder.set(settings.data.resolve())
    bus: Bus
    store: Store | None = None
    async with AsyncExitStack() as stack:
        # Each side is imported only when it is used: together they take most of a second.
        if settings.kafka:
            from planbus.bus.kafka import KafkaBus
            from planbus.store.redis import RedisStore

            bus = KafkaBus(settings)
            store = RedisStore(settings) if settings.redis else None
        else:
            from planbus.bus.embedded import EmbeddedBus
            from planbus.store.embedded import EmbeddedStore

            db = sqlite.connect(settings.data / EMBEDDED_FILE)
            stack.callback(db.close)
            bus, store = EmbeddedBus(db), EmbeddedStore(settings.space, db)
        stack.push_async_callback(bus.close)
        if store:
            stack.push_async_callback(store.close)
        yield Space(settings, bus, store)
