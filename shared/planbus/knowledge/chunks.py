"""Documents, and the chunks that they are searched in."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from planbus.knowledge.words import size

PATH = " > "
HEADING_CHARS = 300
_BREAKS = [re.compile(kind) for kind in (r"\n\n", r"\n", r"""[.!?]["')]?\s|[。！？][”’」）]?""", r"[；，、]|\s")]
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\r\x0e-\x1f\xad\u200b\ufeff]")


class Chunk(Struct, omit_defaults=True, gc=False):
    heading: str
    """Its heading path, its question, or what names its row."""
    text: str
    summary: str = ""
    """By a model, or the ways to put its question. Without one, the heading is the summary."""
    data: dict[str, Any] = {}

    @property
    def content(self) -> str:
        """A passage seldom names its own subject, so it is read under its heading."""
        return self.text if self.text.startswith(self.heading) else f"{self.heading}\n{self.text}"

    @property
    def whole(self) -> str:
        """What keywords and a reranker look at."""
        return f"{self.content}\n{self.summary}" if self.summary else self.content

    @property
    def texts(self) -> tuple[str, str]:
        """What its two vectors are made of."""
        return self.summary or self.heading or self.content, self.content


class Document(Struct):
    id: str
    title: str
    chunks: list[Chunk]


def plain(text: str) -> str:
    """Without what a reader would not see, which differs by the program that saved it."""
    return "\n".join(map(str.rstrip, _UNSEEN.sub("", text).replace("\xa0", " ").split("\n"))).strip()


def heading_path(headings: Iterable[str]) -> str:
    parts = dict.fromkeys(" ".join(plain(heading).split()) for heading in headings)
    return PATH.join(filter(None, parts))[-HEADING_CHARS:]


def split(
    heading: str, text: str, tokens: int, data: dict[str, Any] | None = None, summary: str = ""
) -> Iterator[Chunk]:
    """At paragraphs where it can, then at lines, sentences and words."""
    text, start = plain(text), 0
    limit = tokens * len(text) // max(size(text), 1)
    while start < len(text):
        end = len(text) if len(text) - start <= limit else _end(text, start, limit)
        if piece := text[start:end].strip():
            yield Chunk(heading, piece, summary, data or {})
        start = end


def _end(text: str, start: int, limit: int) -> int:
    """The best break that leaves neither this chunk nor the last one a scrap."""
    last = min(start + limit, len(text) - limit // 4)
    for kind in _BREAKS:
        if ends := [found.end() for found in kind.finditer(text, start + limit // 3, last)]:
            return ends[-1]
    return last
