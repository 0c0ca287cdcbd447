"""How good one ranking is, given the grade of each relevant ID."""

import math
from collections.abc import Iterable, Mapping, Sequence

Gold = Mapping[str, float]


def ndcg(ranked: Sequence[str], gold: Gold, k: int) -> float:
    """With linear gain, as in trec_eval."""
    return _gain(gold.get(name, 0) for name in ranked[:k]) / _gain(sorted(gold.values(), reverse=True)[:k])


def recall(ranked: Sequence[str], gold: Gold, k: int) -> float:
    relevant = {name for name, grade in gold.items() if grade > 0}
    return len(relevant.intersection(ranked[:k])) / len(relevant)


def reciprocal_rank(ranked: Sequence[str], gold: Gold, k: int) -> float:
    return next((1 / rank for rank, name in enumerate(ranked[:k], 1) if gold.get(name, 0) > 0), 0)


def _gain(grades: Iterable[float]) -> float:
    return sum(grade / math.log2(rank + 1) for rank, grade in enumerate(grades, 1))
