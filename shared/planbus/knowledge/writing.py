"""Changes to a stored base."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct, structs

from planbus.clock import now_ms
from planbus.core.codec import fingerprint
from planbus.core.pack import KnowledgeBase
from planbus.errors import DependencyError, PlanbusError
from planbus.knowledge import readers
from planbus.knowledge.chunks import Document
from planbus.knowledge.files import Source
from planbus.knowledge.indexing import Indexer, width_of
from planbus.knowledge.ranking import OtherEmbedderError, Ranker
from planbus.knowledge.shelf import Manifest, Record, Shelf, Stored, batches

Progress = Callable[[int, int], None]
"""Is told how many chunks are done, of how many."""


class Report(Struct):
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    chunks: int = 0
    """In the documents that were added or changed."""
    embedded: int = 0
    problems: list[str] = []


def check_embedder(manifest: Manifest, embedder: str) -> None:
    if manifest.documents and manifest.embedder != embedder:
        held, given = (name or "no embedder" for name in (manifest.embedder, embedder))
        raise OtherEmbedderError(f"it was indexed with {held}, and the pack now names {given}")


class Writer:
    """For one change."""

    def __init__(self, shelf: Shelf, ranker: Ranker, settings: KnowledgeBase, progress: Progress | None) -> None:
        self._shelf, self._settings, self._indexer = shelf, settings, Indexer(ranker, settings)
        self._embedder, self._progress = ranker.encoders.name(settings.embedder), progress
        self._report, self._total = Report(), 0

    async def add(self, sources: Sequence[Source]) -> Report:
        """Saved a segment at a time, so an add that was cut short goes on from there when it is run again."""
        report, manifest = self._report, await asyncio.to_thread(self._shelf.manifest)
        check_embedder(manifest, self._embedder)
        read = await asyncio.to_thread(self._read, sources)
        new = []
        for document, record in read.values():
            old = manifest.documents.get(document.id)
            if old and (old.digest, old.source) == (record.digest, record.source):
                report.unchanged += 1
                continue
            report.changed += old is not None
            report.added += old is None
            new.append(document)
        self._total = sum(len(document.chunks) for document in new)
        for batch in batches(new, lambda document: len(document.chunks)):
            manifest, earlier = await asyncio.to_thread(self._shelf.load, partial(_names, batch), {})
            check_embedder(manifest, self._embedder)
            stored = await self._indexer.prepare(batch, earlier.values(), self._advance)
            await asyncio.to_thread(self._save, stored, [read[document.id][1] for document in batch])

        files = {record.source for _, record in read.values()}

        def drop_vanished(manifest: Manifest) -> None:
            gone = [name for name, record in manifest.documents.items() if record.source in files and name not in read]
            report.removed = len(gone)
            forget(manifest, gone)

        drop_vanished(manifest)
        if report.removed:
            await asyncio.to_thread(self._shelf.change, drop_vanished)
        await asyncio.to_thread(self._shelf.tidy)
        return report

    def _read(self, sources: Sequence[Source]) -> dict[str, tuple[Document, Record]]:
        read: dict[str, tuple[Document, Record]] = {}
        names = Counter(source.name for source in sources)
        for source in sources:
            try:
                if names[source.name] > 1:
                    raise PlanbusError(f"{source.path}: another file is named {source.name}; add a folder above both")
                documents = readers.read(source, self._settings.chunk_tokens)
                if taken := next((document.id for document in documents if document.id in read), None):
                    raise PlanbusError(f"{source.name}: the id {taken!r} is in {read[taken][1].source} too")
            except PlanbusError as error:
                self._report.problems.append(str(error))
                continue
            for document in documents:
                digest = fingerprint([document, self._settings.summarizer])
                record = Record(document.title, source.name, digest, "", len(document.chunks), now_ms(), "")
                read[document.id] = document, record
        return read

    def _save(self, stored: list[Stored], records: list[Record]) -> None:
        segment, width = self._shelf.put(stored), width_of(stored)

        def edit(manifest: Manifest) -> None:
            check_embedder(manifest, self._embedder)
            if manifest.documents and manifest.width and width:
                OtherEmbedderError.check(manifest.width, width)
            manifest.embedder, manifest.width = self._embedder, width or manifest.width
            manifest.segments[segment] = len(stored)
            for document, record in zip(stored, records, strict=True):
                manifest.documents[document.id] = structs.replace(record, stamp=document.stamp, segment=segment)

        try:
            self._shelf.change(edit)
        except OtherEmbedderError:
            self._shelf.objects.delete(segment)
            raise

    async def reindex(self) -> Report:
        """Searches use the old vectors until all the new ones are in place."""
        done: dict[tuple[str, str], tuple[str, str]] = {}
        """For a document and its old stamp, the new stamp and segment."""
        segments: dict[str, int] = {}
        width, finished = 0, False

        def left(manifest: Manifest) -> list[str]:
            return [name for name, record in manifest.documents.items() if (name, record.stamp) not in done]

        def switch(manifest: Manifest) -> None:
            nonlocal finished
            if finished := not left(manifest):  # otherwise a document was added meanwhile
                manifest.embedder, manifest.width = self._embedder, width
                manifest.segments |= segments
                for name, record in manifest.documents.items():
                    record.stamp, record.segment = done[name, record.stamp]
                self._report.changed = len(manifest.documents)

        while not finished:
            old = (await asyncio.to_thread(self._shelf.load, left, {}))[1].values()
            self._total += sum(len(document.chunks) for document in old)
            for batch in batches(old, lambda document: len(document.chunks)):
                documents = [Document(document.id, document.title, document.chunks) for document in batch]
                try:
                    stored = await self._indexer.prepare(documents, (), self._advance)
                except (PlanbusError, DependencyError):
                    for unused in segments:
                        await asyncio.to_thread(self._shelf.objects.delete, unused)
                    raise
                segment, width = await asyncio.to_thread(self._shelf.put, stored), width_of(stored) or width
                segments[segment] = len(stored)
                done |= {(document.id, document.stamp): (stored[0].stamp, segment) for document in batch}
            await asyncio.to_thread(self._shelf.change, switch)
        await asyncio.to_thread(self._shelf.tidy)
        return self._report

    def _advance(self, chunks: int, embedded: int) -> None:
        self._report.chunks += chunks
        self._report.embedded += embedded
        if self._progress:
            self._progress(self._report.chunks, self._total)


def forget(manifest: Manifest, names: Sequence[str]) -> None:
    for name in names:
        manifest.documents.pop(name, None)
        manifest.disabled.discard(name)


def _names(documents: list[Document], _: Manifest) -> list[str]:
    return [document.id for document in documents]
