"""What the rows share: the models, the command line, and the measures."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from typer.testing import CliRunner

from planbus.knowledge import measures
from planbus_services.cli import app

ENGLISH = {"local": "sentence-transformers/all-MiniLM-L6-v2"}
CHINESE = {"local": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}
RERANKER = {"local": "cross-encoder/ms-marco-MiniLM-L6-v2"}

Lines = list[dict[str, Any]]


@dataclass(frozen=True)
class Figure:
    measure: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def target(self) -> str:
        bounds = (("at least", self.at_least), ("at most", self.at_most))
        return ", ".join(f"{words} {bound:g}" for words, bound in bounds if bound is not None)

    @property
    def missed(self) -> bool:
        too_low = self.at_least is not None and self.value < self.at_least
        return too_low or (self.at_most is not None and self.value > self.at_most)


def planbus(*arguments: object) -> Lines:
    """A command with --json. It runs in this process, so that each model is loaded once."""
    done = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    if done.exit_code:
        raise SystemExit(f"planbus {' '.join(map(str, arguments))}: {done.stderr}")
    return [json.loads(line) for line in done.stdout_bytes.splitlines()]


def read_lines(path: Path) -> Lines:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_lines(path: Path, values: Iterable[Any]) -> Path:
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    return path


def write_pack(folder: Path, sections: dict[str, Any]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pack.yaml").write_text(json.dumps({"name": "quality", **sections}, ensure_ascii=False), "utf-8")
    return folder


def recall(found: Lines, queries: Lines, k: int) -> float:
    """`found` is what a `search` command printed for the `queries`, each of which has its `gold`."""
    return fmean(measures.recall(ranked, gold, k) for ranked, gold in _paired(found, queries))


def ndcg(found: Lines, queries: Lines, k: int) -> float:
    return fmean(measures.ndcg(ranked, gold, k) for ranked, gold in _paired(found, queries))


def _paired(found: Lines, queries: Lines) -> list[tuple[list[str], dict[str, float]]]:
    return [([hit["id"] for hit in one["hits"]], query["gold"]) for one, query in zip(found, queries, strict=True)]
