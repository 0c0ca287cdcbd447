"""The documents that come in a pack's folder. Each process reads them for itself, so they need no `kb add`."""

import asyncio
import logging
import time
from pathlib import Path

from planbus.core.codec import fingerprint
from planbus.core.pack import KnowledgeBase
from planbus.errors import PlanbusError
from planbus.knowledge import readers
from planbus.knowledge.chunks import Document
from planbus.knowledge.files import Source, shipped_files
from planbus.knowledge.indexing import Indexer
from planbus.knowledge.ranking import Ranker
from planbus.knowledge.shelf import Shelf, Stored

POLL_SECONDS = 2.0
log = logging.getLogger(__name__)


class Shipped:
    def __init__(self, folder: Path | None, settings: KnowledgeBase, ranker: Ranker, shelf: Shelf) -> None:
        self._folder, self._settings, self._shelf = folder, settings, shelf
        self._indexer, self._embedder = Indexer(ranker, settings), ranker.encoders.name(settings.embedder)
        self._files: dict[Source, int] = {}
        self._next_look = 0.0
        self.documents: dict[str, tuple[Source, Document]] = {}
        """Replaced, never changed."""

    async def refresh(self) -> None:
        if self._folder and self._settings.documents and time.monotonic() >= self._next_look:
            await asyncio.to_thread(self._read, self._folder)
            self._next_look = time.monotonic() + POLL_SECONDS

    def changed_at(self, source: Source) -> int:
        return self._files[source] // 1_000_000

    def _read(self, folder: Path) -> None:
        files = {file: file.path.stat().st_mtime_ns for file in shipped_files(folder, self._settings.documents)}
        if files == self._files:
            return
        documents: dict[str, tuple[Source, Document]] = {}
        for file in files:
            for document in readers.read(file, self._settings.chunk_tokens):
                if (first := documents.setdefault(document.id, (file, document))[0]) != file:
                    raise PlanbusError(f"{first.path} and {file.path} both hold {document.id!r}; rename one")
        self._files, self.documents = files, documents

    async def prepare(self, *, anew: bool = False) -> dict[str, Stored]:
        """What models made is kept beside the base, for the next process."""
        documents = [document for _, document in self.documents.values()]
        is_costly = bool(documents and (self._embedder or self._settings.summarizer))
        name = f"shipped-{fingerprint([self._embedder, self._settings.summarizer])}"
        kept = (await asyncio.to_thread(self._shelf.segment, name) if is_costly and not anew else None) or []
        stored = await self._indexer.prepare(documents, kept, lambda done, embedded: None)
        if is_costly and [document.chunks for document in kept] != [document.chunks for document in stored]:
            try:
                await asyncio.to_thread(self._shelf.put, stored, name)
            except PlanbusError as error:  # an agent may have the right to read only
                log.warning("the pack's documents will be embedded again at the next start: %s", error)
        return {document.id: document for document in stored}
