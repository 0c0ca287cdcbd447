"""Gives documents their summaries, terms and vectors. What an earlier version had is not paid for again."""

import asyncio
import secrets
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from msgspec import structs

from planbus.core.pack import KnowledgeBase
from planbus.knowledge.chunks import Chunk, Document
from planbus.knowledge.encoders import Vectors
from planbus.knowledge.keywords import pack_terms
from planbus.knowledge.ranking import OtherEmbedderError, Ranker
from planbus.knowledge.shelf import Stored

STEP = 256
"""Chunks between two reports of progress."""


def vectors_of(document: Stored) -> Vectors:
    rows = 2 * len(document.chunks)
    return np.frombuffer(document.vectors, "<f4").reshape(rows, len(document.vectors) // 4 // max(rows, 1))


def width_of(documents: Iterable[Stored]) -> int:
    return next((vectors_of(document).shape[1] for document in documents if document.chunks), 0)


class Indexer:
    def __init__(self, ranker: Ranker, settings: KnowledgeBase) -> None:
        self._ranker, self._summarizer = ranker, settings.summarizer

    def terms(self, chunks: Iterable[Chunk]) -> list[bytes]:
        return [pack_terms(self._ranker.vocabulary.terms(chunk.whole)) for chunk in chunks]

    async def prepare(
        self, documents: Sequence[Document], earlier: Iterable[Stored], advance: Callable[[int, int], None]
    ) -> list[Stored]:
        """`advance` is told of some more chunks that are done, and how many of them had to be embedded."""
        summaries: dict[str, str] = {}
        vectors: dict[str, Vectors] = {}
        for old in earlier:
            summaries |= {chunk.content: chunk.summary for chunk in old.chunks if chunk.summary}
            if old.vectors:
                vectors.update(zip((text for c in old.chunks for text in c.texts), vectors_of(old), strict=True))
        given, chunks = [chunk for document in documents for chunk in document.chunks], list[Chunk]()
        for start in range(0, len(given), STEP):
            some = await self._summarized(given[start : start + STEP], summaries)
            advance(len(some), await self._embed(some, vectors))
            chunks += some
        return await asyncio.to_thread(self._assemble, documents, chunks, vectors)

    async def _summarized(self, chunks: list[Chunk], known: dict[str, str]) -> list[Chunk]:
        if self._summarizer is None:
            return chunks
        new = list({chunk.content: None for chunk in chunks if not chunk.summary and chunk.content not in known})
        known.update(zip(new, await self._ranker.encoders.summaries(self._summarizer, new), strict=True))
        return [chunk if chunk.summary else structs.replace(chunk, summary=known[chunk.content]) for chunk in chunks]

    async def _embed(self, chunks: list[Chunk], known: dict[str, Vectors]) -> int:
        lacking = [chunk for chunk in chunks if not all(text in known for text in chunk.texts)]
        if self._ranker.embedder is None or not lacking:
            return 0
        new = list({text: None for chunk in lacking for text in chunk.texts if text not in known})
        made = await self._ranker.encoders.passages(self._ranker.embedder, new)
        OtherEmbedderError.check(len(next(iter(known.values()), made[0])), made.shape[1])
        known.update(zip(new, made, strict=True))
        return len(lacking)

    def _assemble(
        self, documents: Sequence[Document], chunks: list[Chunk], vectors: dict[str, Vectors]
    ) -> list[Stored]:
        stamp, vocabulary, left = secrets.token_hex(8), self._ranker.vocabulary.fingerprint, iter(chunks)
        stored = []
        for document in documents:
            own = [next(left) for _ in document.chunks]
            texts = [text for chunk in own for text in chunk.texts] if self._ranker.embedder else []
            packed = memoryview(b"".join(vectors[text].tobytes() for text in texts))
            stored.append(Stored(document.id, document.title, stamp, own, vocabulary, self.terms(own), packed))
        return stored
