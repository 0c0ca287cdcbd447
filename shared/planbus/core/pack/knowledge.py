"""The `knowledge` of a pack."""

from typing import Literal

from planbus.core.pack.sections import Count, Name, Section


class Encoder(Section):
    """An embedder or a reranker: one of the pack's `models`, or a `local` one."""

    model: Name | None = None
    local: str | None = None


class Matching(Section):
    """How texts are matched with a query. Without an embedder, by keywords alone."""

    embedder: Encoder | None = None
    reranker: Encoder | None = None
    synonyms: dict[str, list[str]] = {}


class KnowledgeBase(Matching):
    description: str = ""


class Search(Section):
    """One use of a base."""

    base: Name
    strategy: Literal["hybrid", "keyword", "vector"] = "hybrid"
    top_k: Count = 5
    min_score: float | None = None
