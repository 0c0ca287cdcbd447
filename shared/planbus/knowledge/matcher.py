"""Searches a few texts that are held in memory, such as an agent's tools or one user's memories."""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from planbus.core.pack.knowledge import Matching, Strategy
from planbus.knowledge.chunks import Chunk
from planbus.knowledge.encoders import Encoders
from planbus.knowledge.keywords import Keywords, pack_terms
from planbus.knowledge.ledger import ledger
from planbus.knowledge.neighbours import Neighbours
from planbus.knowledge.ranking import Index, Ranker, Wanted


class Entry(NamedTuple):
    id: str
    """Entries may share one. The best of them counts."""
    text: str
    summary: str = ""


class Match(NamedTuple):
    id: str
    score: float


class Matcher:
    def __init__(self, encoders: Encoders, matching: Matching, entries: Iterable[Entry]) -> None:
        self._ranker, self._embedding = Ranker(encoders, matching), asyncio.Lock()
        entries = [entry for entry in entries if entry.text.strip() or entry.summary.strip()]
        chunks = [Chunk(entry.summary, entry.text) for entry in entries]
        keywords = Keywords([pack_terms(self._ranker.vocabulary.terms(chunk.content)) for chunk in chunks])
        self._index = Index(chunks, [entry.id for entry in entries], keywords, None)

    async def search(
        self,
        query: str,
        top_k: int = 5,
        strategy: Strategy = "hybrid",
        min_score: float | None = 0,
        among: Collection[str] | None = None,
    ) -> list[Match]:
        return (await self.search_many([query], top_k, strategy, min_score, among))[0]

    async def search_many(
        self,
        queries: Sequence[str],
        top_k: int = 5,
        strategy: Strategy = "hybrid",
        min_score: float | None = 0,
        among: Collection[str] | None = None,
    ) -> list[list[Match]]:
        if self._ranker.needs_vectors(strategy) and self._index.vectors is None and self._index.chunks:
            await self._embed()
        owners = self._index.owners
        mask = None if among is None else np.array([owner in among for owner in owners], bool)
        found = await self._ranker.rank(self._index, queries, Wanted(top_k, strategy, min_score, True, mask))
        return [[Match(owners[row], score) for row, score in ranked] for ranked in found]

    async def _embed(self) -> None:
        assert self._ranker.embedder
        with ledger.get().waiting():
            async with self._embedding:
                if self._index.vectors is None:
                    texts = [text for chunk in self._index.chunks for text in chunk.texts]
                    vectors = await self._ranker.encoders.remembered(self._ranker.embedder, texts)
                    self._index = replace(self._index, vectors=Neighbours(vectors))
