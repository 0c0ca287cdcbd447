"""A base as it was at one moment, in memory."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from planbus.core.codec import fingerprint
from planbus.knowledge.chunks import Chunk
from planbus.knowledge.hits import Hit
from planbus.knowledge.indexing import width_of
from planbus.knowledge.keywords import Keywords
from planbus.knowledge.neighbours import Mask, Neighbours
from planbus.knowledge.ranking import Index, OtherEmbedderError
from planbus.knowledge.shelf import Stored


def hit(document: str, chunk: Chunk, score: float) -> Hit:
    name = f"{document}#{fingerprint([chunk.heading, chunk.text])[:8]}"
    return Hit(name, document, chunk.heading, chunk.text, score, chunk.data)


class Snapshot:
    def __init__(self, documents: Mapping[str, Stored], *, with_vectors: bool) -> None:
        self.documents = documents
        held = [documents[name] for name in sorted(documents) if documents[name].chunks]
        self.index = Index(
            [chunk for document in held for chunk in document.chunks],
            [document.id for document in held for _ in document.chunks],
            Keywords([terms for document in held for terms in document.terms]),
            _joined(held) if with_vectors and held else None,
        )
        self._rows_by: dict[str, dict[str, list[int]]] = {}

    def having(self, where: Mapping[str, Any]) -> Mask | None:
        """The chunks whose data has each of these values, alone or in a list."""
        mask = None
        for key, value in where.items():
            found = np.zeros(len(self.index.chunks), bool)
            found[self._rows(key.lower()).get(_spelt(value), [])] = True
            mask = found if mask is None else mask & found
        return mask

    def _rows(self, key: str) -> dict[str, list[int]]:
        if key not in self._rows_by:
            rows = defaultdict(list)
            for row, chunk in enumerate(self.index.chunks):
                if (value := chunk.data.get(key)) is not None:
                    for one in value if isinstance(value, list) else [value]:
                        rows[_spelt(one)].append(row)
            self._rows_by[key] = rows
        return self._rows_by[key]


def _spelt(value: Any) -> str:
    """A sheet's cells are all text."""
    return str(value).casefold()


def _joined(documents: Collection[Stored]) -> Neighbours:
    """Each document is left with a view of the joined vectors, so that memory holds them once."""
    width = width_of(documents)
    joined, start = memoryview(b"".join(document.vectors for document in documents)), 0
    for document in documents:
        OtherEmbedderError.check(width, len(document.vectors) // 8 // len(document.chunks))
        document.vectors = joined[start : (start := start + len(document.vectors))]
    return Neighbours(np.frombuffer(joined, "<f4").reshape(-1, width))
