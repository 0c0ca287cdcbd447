"""The text of each revision that an editor published. It is kept on the `packs` topic, beside the revision."""

import asyncio
import logging
from collections import defaultdict

import msgspec

from planbus.bus import Offsets, Record
from planbus.bus.topics import slug
from planbus.core.codec import FORMAT, Unreadable, encode
from planbus.core.pack import Pack
from planbus.pack.editing.writing import as_block
from planbus.space import Space

log = logging.getLogger("planbus")


class Publication(msgspec.Struct):
    id: str
    pack: str
    revision: str
    at: int
    text: str = ""
    actor: str = ""
    """Empty for a revision that the operator applied."""
    note: str = ""
    operator: str = ""
    """The operator's revision that it descends from. Empty for a pack that an editor created."""
    restores: str = ""
    """The revision that it rolled back to."""
    v: int = FORMAT


def text_of(pack: Pack) -> str:
    """For a revision whose file is not at hand."""
    document = pack.model_dump(mode="json", exclude_defaults=True)
    for name, tool in pack.tools.items():
        if tool.component:  # which changes the default
            document["tools"][name]["returns"] = tool.returns
    return as_block(document) + "\n"


class Publications:
    def __init__(self, space: Space) -> None:
        self._space = space
        self._position: Offsets = {}
        self._reading = asyncio.Lock()
        self._by_pack: dict[str, dict[str, Publication]] = defaultdict(dict)
        self._applied_at: dict[str, int] = {}
        self._current: dict[str, str] = {}
        self._standing: dict[str, Publication | None] = {}

    async def catch_up(self) -> None:
        """The catalog too, so that another replica's publication is seen at once."""
        bus, topic = self._space.bus, self._space.topics.packs
        async with self._reading:
            if any(end > self._position.get(lane, 0) for lane, end in (await bus.ends(topic)).items()):
                records = [record async for batch in bus.read(topic, dict(self._position)) for record in batch]
                await self._space.catalog.catch_up()
                for record in records:
                    self._take(record)

    def _take(self, record: Record) -> None:
        self._position[record.partition] = record.offset + 1
        kind, _, name = (record.key or b"").decode(errors="replace").partition(":")
        if kind == "revision":
            self._applied_at.setdefault(name, record.timestamp)
        elif kind == "pack":
            revision = (record.value or b"").decode(errors="replace")
            if self._current.get(name) != revision:
                self._current[name], self._applied_at[revision] = revision, record.timestamp
            last = next(reversed(self._by_pack[name].values()), None)  # it is written just before this record
            self._standing[name] = last if last and last.revision == revision else None
        elif kind == "publication":
            try:
                publication = msgspec.json.decode(record.value or b"", type=Publication)
                known = self._by_pack[publication.pack]
                known.pop(publication.id, None)  # the same order as after compaction
                known[publication.id] = publication
            except Unreadable as error:
                log.error("cannot read %s at offset %d: %s", record.topic, record.offset, error)

    def add(self, publication: Publication) -> None:
        key = f"publication:{slug(publication.pack)}:{publication.id}"
        self._space.bus.send(self._space.topics.packs, 0, key.encode(), encode(publication))

    def standing(self, pack: str) -> Publication | None:
        """The one behind the current revision. None if the operator applied that."""
        return self._standing.get(pack)

    def operators(self, pack: str) -> str:
        """The revision that the operator last applied."""
        standing = self.standing(pack)
        return standing.operator if standing else self._current.get(pack, "")

    def history(self, pack: str) -> list[Publication]:
        """Newest first, with the revisions that were applied from a file."""
        applied = None if self.standing(pack) else self._current.get(pack)  # which may be an old one again
        found = [publication for publication in self._by_pack[pack].values() if publication.id != applied]
        told = {publication.revision for publication in found} - {applied}
        found += [
            Publication(revision, pack, revision, self.applied_at(revision))
            for revision, body in self._space.catalog.revisions.items()
            if body.name == pack and not body.rehearsal and revision not in told
        ]
        return sorted(found, key=lambda publication: publication.at)[::-1]

    def applied_at(self, revision: str) -> int:
        return self._applied_at.get(revision, 0)
