"""Compares a query's vector with each chunk's two.

Reading every vector of a large base takes longer than all the rest of a search. So there, each is also kept as one bit
a number. Counting differing bits picks a shortlist, keywords add theirs, and only those are compared exactly.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from planbus.knowledge.encoders import Vectors
from planbus.knowledge.keywords import Scores

Mask = NDArray[np.bool_]

EXACT_UP_TO = 20_000
SHORTLIST = 2000


class Neighbours:
    def __init__(self, vectors: Vectors) -> None:
        """Each chunk's summary and then its content, one vector a row."""
        self.width: int = vectors.shape[1]
        self._pairs = vectors.reshape(-1, 2, self.width)
        if len(self._pairs) > EXACT_UP_TO:
            self._centre = vectors.mean(axis=0)
            self._signs = np.ascontiguousarray(self._bits(vectors).T)

    def similarities(self, vector: Vectors, allowed: Mask, by_words: Scores | None) -> tuple[Scores, Scores, Mask]:
        """With the summaries, with the contents, and which of the allowed chunks were compared."""
        if len(self._pairs) <= EXACT_UP_TO:
            summary, content = _dot(self._pairs, vector).T
            return summary, content, allowed
        distances = np.zeros(self._signs.shape[1], np.int32)
        for column, word in zip(self._signs, self._bits(vector[None])[0], strict=True):
            distances += np.bitwise_count(column ^ word)
        chosen = _least(np.minimum(distances[::2], distances[1::2]), allowed)
        if by_words is not None:
            chosen |= _least(-by_words, allowed & (by_words > 0))
        found = np.zeros((2, len(chosen)), np.float32)
        found[:, chosen] = _dot(self._pairs[chosen], vector).T
        return found[0], found[1], chosen

    def _bits(self, vectors: Vectors) -> NDArray[np.uint64]:
        packed = np.packbits(vectors > self._centre, axis=1)
        return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)


def _dot(pairs: Vectors, vector: Vectors) -> Scores:
    """Not through BLAS, whose threads spin on cores that a worker shares."""
    products: Scores = np.einsum("ijk,k->ij", pairs, vector)
    return products


def _least(values: NDArray[Any], among: Mask) -> Mask:
    rows = np.flatnonzero(among)
    chosen = np.zeros(len(among), bool)
    chosen[rows[np.argpartition(values[rows], SHORTLIST)[:SHORTLIST]] if len(rows) > SHORTLIST else rows] = True
    return chosen
