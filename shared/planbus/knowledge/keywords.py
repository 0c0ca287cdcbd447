"""BM25 over hashed terms, which makes an index of 100,000 chunks one sort of one array."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]

K1, B = 1.2, 0.75
_ROW_BITS = 24
_ROWS = (1 << _ROW_BITS) - 1


@lru_cache(maxsize=1 << 18)
def _hashed(term: str) -> bytes:
    """Eight bytes, of which the low three are left for a row's number."""
    return b"\0\0\0" + blake2b(term.encode(errors="replace"), digest_size=5).digest()


def pack_terms(terms: Iterable[str]) -> bytes:
    return b"".join(map(_hashed, terms))


class Keywords:
    def __init__(self, rows: Sequence[bytes]) -> None:
        self._size = len(rows)
        lengths = np.fromiter(map(len, rows), np.int64, len(rows)) // 8
        pairs = np.frombuffer(b"".join(rows), "<u8") | np.repeat(np.arange(len(rows), dtype=np.uint64), lengths)
        self._pairs, counts = np.unique(pairs, return_counts=True)
        self._rows = (self._pairs & _ROWS).astype(np.int32)
        damping = K1 * (1 - B + B * lengths / max(lengths.sum() / max(len(rows), 1), 1))
        self._weights = (counts * (K1 + 1) / (counts + damping[self._rows])).astype(np.float32)

    def _span(self, term: str) -> slice:
        first = int.from_bytes(_hashed(term), "little")
        return slice(*np.searchsorted(self._pairs, np.array([first, first | _ROWS], np.uint64)))

    def having(self, *terms: str) -> NDArray[np.bool_]:
        """The rows with any of them."""
        found = np.zeros(self._size, bool)
        for term in terms:
            found[self._rows[self._span(term)]] = True
        return found

    def scores(self, terms: Iterable[str]) -> Scores:
        """1 is a row of the usual length that has each of the terms once."""
        scores, whole = np.zeros(self._size, np.float32), 0.0
        for term, times in Counter(terms).items():
            span = self._span(term)
            rows = self._rows[span]
            known = max(len(rows), 1)
            weight = times * math.log(1 + (max(self._size - known, 0) + 0.5) / (known + 0.5))
            scores[rows] += weight * self._weights[span]
            whole += weight
        return scores / np.float32(whole or 1)
