"""Revisions of packs and their canaries, as the compacted `packs` topic holds them."""

import asyncio
import logging
from collections.abc import Callable

import msgspec

from planbus.bus import Bus, Offsets, Record
from planbus.bus.topics import Topics
from planbus.canary.records import Canary, Closure
from planbus.clock import now_ms
from planbus.core.codec import Unreadable, encode, short_hash
from planbus.core.pack import Pack

log = logging.getLogger("planbus")


def revision_body(pack: Pack) -> bytes:
    """Defaults are written out, so a revision keeps its meaning when a later planbus changes one."""
    return pack.model_dump_json().encode()


def revision_of(pack: Pack) -> str:
    return short_hash(revision_body(pack))


class Catalog:
    def __init__(self, bus: Bus, topics: Topics) -> None:
        self._bus = bus
        self._topic = topics.packs
        self._position: Offsets = {}
        self._reading = asyncio.Lock()
        self.revisions: dict[str, Pack] = {}
        self.bodies: dict[str, bytes] = {}
        """Each revision as it was published. Writing a parsed one again may give other bytes, and another hash."""
        self.current: dict[str, str] = {}
        """The revision that new tasks get, by pack name."""
        self.canaries: dict[str, Canary] = {}
        """The latest of each pack, by its name, whether or not it has ended."""
        self.closures: dict[str, Closure] = {}
        self.key_mark: str | None = None

    def running(self, pack: str) -> Canary | None:
        canary = self.canaries.get(pack)
        return canary if canary and canary.id not in self.closures and self.current.get(pack) == canary.stable else None

    def publish(self, pack: Pack) -> str:
        """Make it the revision for new tasks. A change of revision ends a canary, which then compares nothing."""
        revision = self.publish_revision(pack)
        self.make_current(pack.name, revision)
        if (canary := self.running(pack.name)) and revision != canary.stable:
            closure = Closure("promoted" if revision == canary.candidate else "superseded", now_ms(), "planbus apply")
            log.warning("this ends the canary of %s, as %s", pack.name, closure.state)
            self.close_canary(canary, closure)
        return revision

    def publish_revision(self, pack: Pack) -> str:
        revision = revision_of(pack)
        self._bus.send(self._topic, 0, f"revision:{revision}".encode(), revision_body(pack))
        return revision

    def make_current(self, pack: str, revision: str) -> None:
        self._bus.send(self._topic, 0, f"pack:{pack}".encode(), revision.encode())

    def publish_canary(self, canary: Canary) -> None:
        self._bus.send(self._topic, 0, f"canary:{canary.pack}".encode(), encode(canary))

    def close_canary(self, canary: Canary, closure: Closure) -> None:
        self._bus.send(self._topic, 0, f"closure:{canary.id}".encode(), encode(closure))

    def publish_key_mark(self, mark: str) -> None:
        self._bus.send(self._topic, 0, b"key:", mark.encode())

    async def catch_up(self) -> None:
        async with self._reading:
            async for records in self._bus.read(self._topic, self._position):
                self._take(records)

    async def follow(self, changed: Callable[[], None] = lambda: None) -> None:
        async for records in self._bus.read(self._topic, self._position, follow=True):
            self._take(records)
            changed()

    async def need(self, revision: str) -> Pack:
        """Wait for a revision: a fact or a command can overtake it."""
        waits = 0
        while revision not in self.revisions:
            async with self._reading:
                if revision not in self.revisions:
                    async for records in self._bus.read(self._topic, self._position):
                        self._take(records)
            if revision not in self.revisions:
                if waits % 40 == 0:
                    log.warning("waiting for revision %s on %s", revision, self._topic)
                waits += 1
                await asyncio.sleep(0.25)
        return self.revisions[revision]

    def _take(self, records: list[Record]) -> None:
        for record in records:
            if record.offset < self._position.get(record.partition, 0):
                continue
            self._position[record.partition] = record.offset + 1
            try:
                kind, _, name = (record.key or b"").decode().partition(":")
                value = record.value or b""
                if kind == "revision" and short_hash(value) == name and name not in self.revisions:
                    self.revisions[name] = Pack.model_validate_json(value)
                    self.bodies[name] = value
                elif kind == "pack":
                    self.current[name] = value.decode()
                elif kind == "canary":
                    self.canaries[name] = msgspec.json.decode(value, type=Canary)
                elif kind == "closure":
                    self.closures[name] = msgspec.json.decode(value, type=Closure)
                elif kind == "key":
                    self.key_mark = value.decode()
            except Unreadable as error:
                log.error("cannot read %s at offset %d: %s", self._topic, record.offset, error)
