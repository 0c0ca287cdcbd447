"""The `knowledge` of a pack."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from planbus.core.pack.sections import Name, Section

Strategy = Literal["hybrid", "keyword", "vector"]
Term = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Encoder(Section):
    """An embedder or a reranker: one of the pack's `models`, or a `local` one."""

    model: Name | None = None
    local: str | None = None
    query_prefix: str = ""
    document_prefix: str = ""
    """Some models are trained to find `query: ` or `passage: ` before each text."""
    batch_size: Annotated[int, Field(ge=1, le=2048)] = 32


class Matching(Section):
    """How texts are matched with a query. Without an embedder, by keywords alone."""

    embedder: Encoder | None = None
    reranker: Encoder | None = None
    rerank_depth: Annotated[int, Field(ge=1, le=1000)] = 30
    synonyms: dict[Term, list[Term]] = {}
    protected: list[Term] = []
    negative: dict[Term, list[Term]] = {}
    """For a term, the look-alikes that a query with that term is not about."""


class KnowledgeBase(Matching):
    description: str = ""
    documents: list[str] = []
    """Files, folders or patterns in the pack's folder."""
    summarizer: Name | None = None
    chunk_tokens: Annotated[int, Field(ge=20, le=8000)] = 250


class Search(Section):
    """One use of a base."""

    base: Name
    strategy: Strategy = "hybrid"
    top_k: Annotated[int, Field(ge=1, le=1000)] = 5
    min_score: Annotated[float, Field(ge=0, le=1)] | None = None
    rerank: bool = True
    where: dict[str, str | int | float | bool] = {}
    """Only the chunks with these values in a record's other fields, or in a sheet's columns."""
