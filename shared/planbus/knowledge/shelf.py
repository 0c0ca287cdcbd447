"""How a base is stored: segments of documents, which never change, and one manifest that says which of them count.

A writer puts its segments first, and then swaps the manifest if nobody else has. So a reader sees a change whole or not
at all, and writers in any number of processes lose nothing. Every method blocks.
"""

import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

import msgspec
from msgspec import Struct

from planbus.core.codec import Unreadable
from planbus.errors import PlanbusError
from planbus.knowledge.chunks import Chunk
from planbus.knowledge.objects import Objects

T = TypeVar("T")

MANIFEST = "manifest"
LAYOUT = 1
SEGMENT_CHUNKS = 4000
SMALL_CHUNKS, MOST_SMALL = 250, 16


class Stored(Struct, array_like=True, gc=False):
    """A document that is ready to be searched."""

    id: str
    title: str
    stamp: str
    """New each time that it is indexed."""
    chunks: list[Chunk]
    vocabulary: str
    terms: list[bytes]
    vectors: memoryview
    """32-bit floats, two vectors a chunk."""


class Record(Struct, array_like=True, gc=False):
    title: str
    source: str
    digest: str
    stamp: str
    chunks: int
    updated_at: int
    segment: str


class Manifest(Struct):
    layout: int = LAYOUT
    embedder: str = ""
    width: int = 0
    documents: dict[str, Record] = {}
    disabled: set[str] = set()
    segments: dict[str, int] = {}
    """How many documents each one holds, whether or not they still count."""


def batches(items: Iterable[T], chunks: Callable[[T], int]) -> Iterator[list[T]]:
    """Each is about a segment's worth."""
    batch, size = list[T](), 0
    for item in items:
        batch.append(item)
        if (size := size + chunks(item)) >= SEGMENT_CHUNKS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Shelf:
    def __init__(self, objects: Objects) -> None:
        self.objects = objects

    def manifest(self) -> Manifest:
        manifest = self._decode(MANIFEST, Manifest) or Manifest()
        if manifest.layout != LAYOUT:
            raise PlanbusError("this base was written by another version of planbus; use that one, or add it anew")
        return manifest

    def segment(self, name: str) -> list[Stored] | None:
        return self._decode(name, list[Stored])

    def put(self, documents: list[Stored], name: str = "") -> str:
        name = name or f"segment-{secrets.token_hex(12)}"
        self.objects.put(name, msgspec.msgpack.encode(documents))
        return name

    def load(
        self, wanted: Callable[[Manifest], Iterable[str]], held: Mapping[str, Stored]
    ) -> tuple[Manifest, dict[str, Stored]]:
        """The manifest, and the wanted documents as it has them. Those that are `held` are not read again."""
        lost = ""
        while True:
            manifest = self.manifest()
            if lost in manifest.segments:
                raise PlanbusError(f"the base's {lost} is missing; restore it, or remove the documents and add them")
            records = {name: manifest.documents[name] for name in wanted(manifest) if name in manifest.documents}
            found = {name: held[name] for name, r in records.items() if name in held and held[name].stamp == r.stamp}
            for segment in {record.segment for name, record in records.items() if name not in found}:
                if (documents := self.segment(segment)) is None:
                    lost = segment  # a writer has replaced it, unless the next manifest names it too
                    break
                found |= {d.id: d for d in documents if d.id in records and records[d.id].segment == segment}
            else:
                return manifest, found

    def change(self, edit: Callable[[Manifest], None]) -> None:
        """`edit` is called again whenever another writer came first."""
        while True:
            version = self.objects.version(MANIFEST)
            edit(manifest := self.manifest())
            unused = manifest.segments.keys() - {record.segment for record in manifest.documents.values()}
            manifest.segments = {name: size for name, size in manifest.segments.items() if name not in unused}
            if self.objects.put(MANIFEST, msgspec.msgpack.encode(manifest), version):
                break
        for name in unused:
            self.objects.delete(name)

    def tidy(self) -> None:
        """Erase what was removed or replaced, and join small segments."""

        def untidy(manifest: Manifest) -> list[str]:
            documents, chunks = Counter[str](), Counter[str]()
            for record in manifest.documents.values():
                documents[record.segment] += 1
                chunks[record.segment] += record.chunks
            small = {name for name in chunks if chunks[name] < SMALL_CHUNKS}
            chosen = {name for name in documents if documents[name] < manifest.segments[name]}
            chosen |= small if len(small) > MOST_SMALL else set()
            return [name for name, record in manifest.documents.items() if record.segment in chosen]

        moving = self.load(untidy, {})[1].values()
        moved = {self.put(batch): batch for batch in batches(moving, lambda document: len(document.chunks))}

        def edit(manifest: Manifest) -> None:
            for segment, batch in moved.items():
                manifest.segments[segment] = len(batch)
                for document in batch:
                    if (record := manifest.documents.get(document.id)) and record.stamp == document.stamp:
                        record.segment = segment

        if moved:
            self.change(edit)

    def _decode(self, name: str, shape: type[T]) -> T | None:
        data = self.objects.get(name)
        try:
            return None if data is None else msgspec.msgpack.decode(data, type=shape)
        except Unreadable as error:
            raise PlanbusError(f"the base's {name} is damaged ({error}); restore it from a backup") from None
