"""One knowledge base: what was added to it, and what its pack ships."""

import asyncio
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from planbus.core.pack import KnowledgeBase, Search
from planbus.errors import PlanbusError
from planbus.knowledge.encoders import Encoders
from planbus.knowledge.files import Source
from planbus.knowledge.hits import Hit
from planbus.knowledge.indexing import Indexer
from planbus.knowledge.ledger import ledger
from planbus.knowledge.objects import Objects
from planbus.knowledge.ranking import OtherEmbedderError, Ranker, Wanted
from planbus.knowledge.shelf import MANIFEST, Manifest, Shelf, Stored
from planbus.knowledge.shipped import Shipped
from planbus.knowledge.snapshot import Snapshot, hit
from planbus.knowledge.writing import Progress, Report, Writer, check_embedder, forget


class Listed(Struct):
    id: str
    title: str
    source: str
    chunks: int
    enabled: bool
    shipped: bool
    updated_at: int


class Base:
    def __init__(self, name: str, encoders: Encoders, objects: Objects, folder: Path | None) -> None:
        self.name, self.encoders, self.folder = name, encoders, folder
        self.settings: KnowledgeBase = encoders.pack.knowledge[name]
        self._ranker, self._shelf = Ranker(encoders, self.settings), Shelf(objects)
        self.embeds, self.reranks = self._ranker.embedder is not None, self._ranker.reranker is not None
        self._shipped = Shipped(folder, self.settings, self._ranker, self._shelf)
        self._loading, self._next_look, self._version = asyncio.Lock(), 0.0, ""
        self._seen: tuple[str, object] | None = None
        self._snapshot, self._mismatch = Snapshot({}, with_vectors=False), ""

    # Searching

    async def search(self, query: str, use: Search) -> list[Hit]:
        return (await self.search_many([query], use))[0]

    async def search_many(self, queries: Sequence[str], use: Search, *, distinct: bool = False) -> list[list[Hit]]:
        """With `distinct`, only the best chunk of each document."""
        with self._naming_the_remedy():
            snapshot = await self._current()
            if self._ranker.needs_vectors(use.strategy) and self._mismatch:
                raise OtherEmbedderError(self._mismatch)
            index = snapshot.index
            wanted = Wanted(use.top_k, use.strategy, use.min_score, distinct, snapshot.having(use.where), use.rerank)
            found = await self._ranker.rank(index, queries, wanted)
        return [[hit(index.owners[row], index.chunks[row], score) for row, score in ranked] for ranked in found]

    async def _current(self) -> Snapshot:
        objects = self._shelf.objects
        with ledger.get().waiting():
            async with self._loading:
                await self._shipped.refresh()
                if not objects.poll_seconds:
                    self._version = objects.version(MANIFEST)
                elif time.monotonic() >= self._next_look:
                    self._version = await asyncio.to_thread(objects.version, MANIFEST)
                    self._next_look = time.monotonic() + objects.poll_seconds
                version, shipped = self._version, self._shipped.documents
                if self._seen is None or self._seen[0] != version or self._seen[1] is not shipped:
                    self._snapshot, self._mismatch = await asyncio.to_thread(self._load, await self._shipped.prepare())
                    self._seen = version, shipped
        return self._snapshot

    def _load(self, shipped: dict[str, Stored]) -> tuple[Snapshot, str]:
        manifest, added = self._shelf.load(lambda m: m.documents.keys() - m.disabled, self._snapshot.documents)
        indexer, vocabulary = Indexer(self._ranker, self.settings), self._ranker.vocabulary.fingerprint
        for document in added.values():
            if document.vocabulary != vocabulary:
                document.terms, document.vocabulary = indexer.terms(document.chunks), vocabulary
        documents = {name: document for name, document in shipped.items() if name not in manifest.disabled} | added
        mismatch = self._other_embedder(manifest)
        return Snapshot(documents, with_vectors=self.embeds and not mismatch), mismatch

    # Looking

    async def documents(self) -> list[Listed]:
        await self._shipped.refresh()
        manifest = await asyncio.to_thread(self._shelf.manifest)
        off, listed = manifest.disabled, {}
        for name, (file, document) in self._shipped.documents.items():
            at = self._shipped.changed_at(file)
            listed[name] = Listed(name, document.title, file.name, len(document.chunks), name not in off, True, at)
        for name, r in manifest.documents.items():
            listed[name] = Listed(name, r.title, r.source, r.chunks, name not in off, False, r.updated_at)
        return list(listed.values())

    async def chunks(self, document: str) -> list[Hit]:
        await self._shipped.refresh()
        added = (await asyncio.to_thread(self._shelf.load, lambda _: [document], {}))[1].get(document)
        if added is None and document not in self._shipped.documents:
            raise self._unknown(document)
        return [hit(document, chunk, 0) for chunk in (added or self._shipped.documents[document][1]).chunks]

    async def needs_reindex(self) -> str:
        """The reason, if it does."""
        return self._other_embedder(await asyncio.to_thread(self._shelf.manifest))

    # Changing

    async def add(self, sources: Sequence[Source], progress: Progress | None = None) -> Report:
        with self._changing():
            return await Writer(self._shelf, self._ranker, self.settings, progress).add(sources)

    async def reindex(self, progress: Progress | None = None) -> Report:
        with self._changing():
            await self._shipped.refresh()
            await self._shipped.prepare(anew=True)
            return await Writer(self._shelf, self._ranker, self.settings, progress).reindex()

    async def set_enabled(self, names: Collection[str], enabled: bool) -> int:
        """A name is a document's ID or a file's, for all that came from it. Gives the number of documents."""
        chosen = {document.id for document in await self._named(names)}

        def edit(manifest: Manifest) -> None:
            manifest.disabled = manifest.disabled - chosen if enabled else manifest.disabled | chosen

        with self._changing():
            await asyncio.to_thread(self._shelf.change, edit)
        return len(chosen)

    async def remove(self, names: Collection[str]) -> int:
        chosen = await self._named(names)
        if shipped := next((document.id for document in chosen if document.shipped), None):
            raise PlanbusError(f"{shipped!r} ships with the pack; disable it, or take it out of the pack's folder")
        with self._changing():
            await asyncio.to_thread(self._shelf.change, lambda manifest: forget(manifest, [d.id for d in chosen]))
            await asyncio.to_thread(self._shelf.tidy)
        return len(chosen)

    async def _named(self, names: Collection[str]) -> list[Listed]:
        documents, wanted = await self.documents(), set(names)
        files = wanted - {document.id for document in documents}
        if unknown := files - {document.source for document in documents}:
            raise self._unknown(min(unknown))
        return [document for document in documents if document.id in wanted or document.source in files]

    def _unknown(self, name: str) -> PlanbusError:
        return PlanbusError(f"the base {self.name} has no document {name!r}; `planbus kb list` shows those it has")

    def _other_embedder(self, manifest: Manifest) -> str:
        try:
            check_embedder(manifest, self.encoders.name(self.settings.embedder))
        except OtherEmbedderError as error:
            return str(error)
        return ""

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            with self._naming_the_remedy():
                yield
        finally:
            self._next_look = 0

    @contextmanager
    def _naming_the_remedy(self) -> Iterator[None]:
        try:
            yield
        except OtherEmbedderError as error:
            raise PlanbusError(f"the base {self.name}: {error}; run `planbus kb reindex PACK {self.name}`") from None
