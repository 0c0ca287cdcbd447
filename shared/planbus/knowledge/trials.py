"""Compares a base's settings on labelled queries."""

import time
from collections.abc import Iterator, Sequence
from statistics import fmean

from msgspec import Struct

from planbus.core.pack import Search
from planbus.core.pack.knowledge import Strategy
from planbus.knowledge import measures
from planbus.knowledge.base import Base
from planbus.knowledge.hits import Hit
from planbus.knowledge.queries import Query
from planbus.knowledge.ranking import default_floor


class Trial(Struct):
    strategy: Strategy
    reranked: bool
    min_score: float
    ndcg: float | None
    recall: float | None
    mrr: float | None
    answered: float | None
    """Of the queries that have an answer, the share for which anything was found."""
    declined: float | None
    """Of those that have none, the share for which nothing was."""
    ms: float
    """A query, with its share of model time."""


async def compare(
    base: Base, queries: Sequence[Query], top_k: int, strategies: Sequence[Strategy], floors: Sequence[float]
) -> list[Trial]:
    usable: list[Strategy] = ["keyword", "vector", "hybrid"] if base.embeds else ["keyword"]
    uses = [
        Search(base=base.name, strategy=strategy, top_k=top_k, min_score=0, rerank=rerank)
        for strategy in strategies or usable
        for rerank in sorted({False, base.reranks})
    ]
    return [trial for use in uses for trial in await _try(base, queries, use, floors)]


async def _try(base: Base, queries: Sequence[Query], use: Search, floors: Sequence[float]) -> list[Trial]:
    """The threshold comes last in a search, so one search serves for every floor."""
    await base.search_many([queries[0].text], use)  # loading is no part of a query's time
    start = time.perf_counter()
    found = await base.search_many([query.text for query in queries], use, distinct=True)
    ms = round((time.perf_counter() - start) * 1000 / len(queries), 2)
    return [
        Trial(use.strategy, use.rerank, floor, *_measures(queries, found, floor, use.top_k), ms)
        for floor in floors
        or [default_floor(by_vectors=base.embeds and use.strategy != "keyword", reranked=use.rerank)]
    ]


def _measures(
    queries: Sequence[Query], found: list[list[Hit]], floor: float, k: int
) -> tuple[float | None, float | None, float | None, float | None, float | None]:
    ranked = [[hit.document for hit in hits if hit.score >= floor] for hits in found]
    pairs = [(names, query.gold) for names, query in zip(ranked, queries, strict=True) if query.gold]
    return (
        _mean(measures.ndcg(names, gold, k) for names, gold in pairs),
        _mean(measures.recall(names, gold, k) for names, gold in pairs),
        _mean(measures.reciprocal_rank(names, gold, k) for names, gold in pairs),
        _mean(bool(names) for names, _ in pairs),
        _mean(not names for names, query in zip(ranked, queries, strict=True) if not query.gold),
    )


def _mean(values: Iterator[float]) -> float | None:
    return round(fmean(listed), 4) if (listed := list(values)) else None
