"""The one search behind knowledge, tool recall and memory: keywords and vectors, merged, reranked, then cut."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from planbus.core.pack.knowledge import Matching, Strategy
from planbus.errors import NoEmbedderError, PlanbusError
from planbus.knowledge.chunks import Chunk
from planbus.knowledge.encoders import Encoders, Vectors
from planbus.knowledge.keywords import Keywords, Scores
from planbus.knowledge.neighbours import Mask, Neighbours
from planbus.knowledge.vocabulary import Question, Vocabulary
from planbus.knowledge.words import telling

QUERY_CHARS = 4000
KEYWORD_SHARE = 0.45
SUMMARY_SHARE = 0.5
KEYWORD_FLOOR, VECTOR_FLOOR, RERANKED_FLOOR = 0.1, 0.15, 0.00003
"""A cross-encoder's scores crowd toward 0 and 1: it can give a paraphrase 0.00005, and an unrelated text 0.00002."""
THREAD_FROM = 5000
"""With this many chunks, scoring them would hold up the event loop."""

Ranked = list[tuple[int, float]]
"""Rows with their scores, best first."""


class OtherEmbedderError(PlanbusError):
    @classmethod
    def check(cls, held: int, given: int) -> None:
        if held != given:
            raise cls(f"its vectors have {held} numbers, and the embedder now gives {given}")


@dataclass(frozen=True)
class Index:
    chunks: Sequence[Chunk]
    owners: Sequence[str]
    """The document or tool that each chunk is of."""
    keywords: Keywords
    vectors: Neighbours | None


@dataclass(frozen=True)
class Wanted:
    top_k: int
    strategy: Strategy
    min_score: float | None
    distinct: bool
    """Only the best chunk of each owner."""
    among: Mask | None = None
    rerank: bool = True


def default_floor(*, by_vectors: bool, reranked: bool) -> float:
    return RERANKED_FLOOR if reranked else VECTOR_FLOOR if by_vectors else KEYWORD_FLOOR


class Ranker:
    def __init__(self, encoders: Encoders, matching: Matching) -> None:
        self.encoders, self.vocabulary, self._depth = encoders, Vocabulary(matching), matching.rerank_depth
        self.embedder = matching.embedder if encoders.name(matching.embedder) else None
        self.reranker = matching.reranker if encoders.name(matching.reranker) else None

    def needs_vectors(self, strategy: Strategy) -> bool:
        if strategy == "vector" and self.embedder is None:
            raise NoEmbedderError("the strategy `vector` needs an embedder; give one, or use `keyword`")
        return strategy != "keyword" and self.embedder is not None

    async def rank(self, index: Index, queries: Sequence[str], wanted: Wanted) -> list[Ranked]:
        asked = {
            query: self.vocabulary.question(query[:QUERY_CHARS]) for query in queries if query.strip() and index.chunks
        }
        vectors: Sequence[Vectors | None] | Vectors = [None] * len(asked)
        if self.needs_vectors(wanted.strategy) and asked:
            assert self.embedder
            assert index.vectors is not None
            vectors = await self.encoders.queries(self.embedder, [question.text for question in asked.values()])
            OtherEmbedderError.check(index.vectors.width, vectors.shape[1])
        found = {
            query: await self._rank(index, question, vector, wanted)
            for (query, question), vector in zip(asked.items(), vectors, strict=True)
        }
        return [found.get(query, []) for query in queries]

    async def _rank(self, index: Index, question: Question, vector: Vectors | None, wanted: Wanted) -> Ranked:
        """Neither top-k nor the threshold reaches the reranker, so they cut one order and never change it."""
        reranker = self.reranker if wanted.rerank else None

        def candidates() -> Ranked:
            scores = _scores(index, question, vector, wanted)
            if reranker is None:
                return _best(scores, wanted.top_k, index.owners if wanted.distinct else None)
            of_owners = _best(scores, self._depth, index.owners) if wanted.distinct else []
            return list(dict(_best(scores, self._depth, None) + of_owners).items())

        ranked = await asyncio.to_thread(candidates) if len(index.chunks) >= THREAD_FROM else candidates()
        if reranker and ranked:
            rows = [row for row, _ in ranked]
            scores = await self.encoders.rerank(reranker, question.text, [index.chunks[r].whole for r in rows])
            ranked = sorted(zip(rows, scores.tolist(), strict=True), key=lambda pair: -pair[1])
            ranked = _distinct(ranked, index.owners) if wanted.distinct else ranked
        usual = default_floor(by_vectors=vector is not None, reranked=reranker is not None)
        floor = usual if wanted.min_score is None else wanted.min_score
        rounded = ((row, float(f"{score:.4g}")) for row, score in ranked[: wanted.top_k])
        return [(row, score) for row, score in rounded if score >= floor]


def _scores(index: Index, question: Question, vector: Vectors | None, wanted: Wanted) -> Scores:
    """From 0 to 1, and -1 for a chunk that is no match."""
    keywords = index.keywords
    allowed = np.ones(len(index.chunks), bool) if wanted.among is None else wanted.among.copy()
    for look_alike, term in question.unless:
        allowed &= ~keywords.having(look_alike) | keywords.having(term)
    by_words = None if wanted.strategy == "vector" else np.tanh(keywords.scores(question.terms))
    if vector is None or index.vectors is None:
        assert by_words is not None
        by_words[~keywords.having(*telling(question.terms))] *= KEYWORD_FLOOR  # which leaves them under it
        return np.where(allowed & (by_words > 0), by_words, np.float32(-1))
    summary, content, allowed = index.vectors.similarities(vector, allowed, by_words)
    by_meaning = np.clip(content + SUMMARY_SHARE * np.maximum(summary - content, 0), 0, 1)
    merged = by_meaning if by_words is None else KEYWORD_SHARE * by_words + (1 - KEYWORD_SHARE) * by_meaning
    return np.where(allowed, merged, np.float32(-1))


def _best(scores: Scores, count: int, owners: Sequence[str] | None) -> Ranked:
    """Equal scores keep the order of their rows, so a longer list starts with the shorter one."""
    reach = count
    while True:
        least = max(np.partition(scores, -reach)[-reach], 0) if reach < len(scores) else 0
        rows = np.flatnonzero(scores >= least)
        rows = rows[np.argsort(-scores[rows], kind="stable")][:reach]
        ranked = list(zip(rows.tolist(), scores[rows].tolist(), strict=True))
        ranked = _distinct(ranked, owners) if owners else ranked
        if len(ranked) >= count or len(rows) < reach:
            return ranked[:count]
        reach *= 8


def _distinct(ranked: Ranked, owners: Sequence[str]) -> Ranked:
    first: dict[str, tuple[int, float]] = {}
    for row, score in ranked:
        first.setdefault(owners[row], (row, score))
    return list(first.values())
