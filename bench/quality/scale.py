"""The time of a hybrid search in a large base.

The chunks are made up, with words drawn as unevenly as a language's. A scripted server stands in for the embedder, and
the request to it is counted, so the figure errs on the slow side. It says nothing of quality.
"""

import asyncio
import base64
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench.quality.frame import Figure, planbus, write_lines, write_pack
from planbus.core.pack import Search
from planbus.knowledge.library import Library
from planbus.pack.loading import load_pack
from planbus.settings import Settings
from planbus.testing import Embedder, ModelServer

CHUNKS, QUERIES, WORDS, WIDTH = 100_000, 300, 50_000, 384


def large_base(_: Path, scratch: Path) -> Iterator[Figure]:
    random = np.random.default_rng(0)
    words = list({"".join(letters): None for letters in random.choice(list("bcdfghklmnprtvaeiou"), (WORDS, 7))})
    odds = 1 / np.arange(1, len(words) + 1)
    meanings = dict(zip(words, random.standard_normal((len(words), WIDTH), np.float32), strict=True))

    def texts(count: int, length: int) -> list[str]:
        drawn = random.choice(len(words), (count, length), p=odds / odds.sum()).tolist()
        return [" ".join(words[n] for n in row) for row in drawn]

    def vector(text: str) -> str:
        return base64.b64encode(sum(meanings[word] for word in text.split()[:8])).decode()

    rows = enumerate(zip(texts(CHUNKS, 4), texts(CHUNKS, 80), strict=True))
    corpus = write_lines(scratch / "corpus.jsonl", ({"id": n, "title": a, "text": b} for n, (a, b) in rows))
    with ModelServer({"embed": Embedder(vector)}) as server:
        models = {"embed": {"model": "embed", "base_url": server.url}}
        write_pack(
            scratch, {"models": models, "knowledge": {"base": {"embedder": {"model": "embed", "batch_size": 512}}}}
        )
        start = time.perf_counter()
        (report,) = planbus("kb", "add", scratch, "base", corpus, "--data", scratch)
        yield Figure(f"seconds to add {report['chunks']:,} chunks", time.perf_counter() - start)
        first, *times = asyncio.run(_search(scratch, texts(QUERIES + 1, 8)))
    yield Figure("seconds to load them", first / 1000)
    yield Figure("ms a hybrid search, median", float(np.median(times)), at_most=25)
    yield Figure("ms a hybrid search, 99th percentile", float(np.percentile(times, 99)))


async def _search(folder: Path, queries: list[str]) -> list[float]:
    times = []
    async with Library(Settings.load(folder)) as library:
        base = library.base(load_pack(folder).pack, folder, "base")
        for query in queries:
            start = time.perf_counter()
            hits = await base.search(query, Search(base="base", top_k=10))
            times.append((time.perf_counter() - start) * 1000)
            if len(hits) != 10:
                raise SystemExit(f"a search found {len(hits)} chunks, and not 10")
    return times


ROWS = {"large_base": large_base}
