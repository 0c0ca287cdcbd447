"""`planbus kb add` and `kb search` on public retrieval sets, with default settings."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from bench.quality.frame import CHINESE, ENGLISH, RERANKER, Figure, ndcg, planbus, read_lines, recall, write_pack

MEASURES = {"nDCG": ndcg, "recall": recall}
SETS = {
    "retrieval_zh_capretrieval": ({"embedder": CHINESE}, "nDCG", 10, 0.78),
    "retrieval_en_capretrieval": ({"embedder": ENGLISH, "reranker": RERANKER}, "nDCG", 10, 0.80),
    "retrieval_en_mtrag": ({"embedder": ENGLISH}, "nDCG", 10, 0.83),
    "retrieval_zh_cmrc2018": ({"embedder": CHINESE}, "recall", 5, 0.99),
}


def measure(name: str, data: Path, scratch: Path) -> Iterator[Figure]:
    settings, measure, k, target = SETS[name]
    pack, folder = write_pack(scratch, {"knowledge": {"base": settings}}), data / name
    planbus("kb", "add", pack, "base", folder / "corpus.jsonl", "--data", scratch)

    def search(file: str, *options: str) -> list[dict[str, Any]]:
        return planbus(
            "kb", "search", pack, "base", "--queries", folder / file, "--top", k, "--data", scratch, *options
        )

    def score(*options: str) -> float:
        return MEASURES[measure](search("queries.jsonl", *options), read_lines(folder / "queries.jsonl"), k)

    is_reranked = "reranker" in settings
    yield Figure(f"{measure}@{k}{', reranked' * is_reranked}", score(), at_least=target)
    if is_reranked:
        yield Figure(f"{measure}@{k}, not reranked", score("--no-rerank"))
    yield Figure(f"{measure}@{k}, keywords alone", score("--no-rerank", "--strategy", "keyword"))
    if (folder / "unanswerable.jsonl").exists():
        yield Figure(
            "unanswerable queries that find nothing", fmean(not q["hits"] for q in search("unanswerable.jsonl"))
        )


ROWS = {name: partial(measure, name) for name in SETS}
