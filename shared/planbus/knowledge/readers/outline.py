"""Prose as headings with text under them, whatever file it came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from planbus.knowledge.chunks import Chunk, Document, heading_path, split
from planbus.knowledge.readers.tables import labelled

QUESTION_LEVEL = 100
_QUESTION = re.compile(r"[*_]{0,2}(?:Q|Question|问|问题) ?\d* ?[:：][*_]{0,2} *(.{2,200}?)[*_ ]*(?:\n|\Z)")


@dataclass
class _Section:
    headings: dict[int, str]
    data: dict[str, Any]
    opening: str = ""
    """Its own heading, which stands as its text if nothing is under it."""
    paragraphs: list[str] = field(default_factory=list)


class Outline:
    def __init__(self) -> None:
        self.title = ""
        self._sections = [_Section({}, {})]

    def heading(self, level: int, text: str) -> None:
        if text.strip():
            last = self._sections[-1]
            above = {depth: heading for depth, heading in last.headings.items() if depth < level}
            self._sections.append(_Section(above | {level: text}, last.data, text))

    def page(self, number: int) -> None:
        self._sections.append(_Section(self._sections[-1].headings, {"page": number}))

    def paragraph(self, text: str) -> None:
        """One that starts as `Q:` heads what follows it."""
        if question := _QUESTION.match(text):
            self.heading(QUESTION_LEVEL, question[1])
            text = text[question.end() :]
        if text.strip():
            self._sections[-1].paragraphs.append(text.strip("\n"))

    def table(self, rows: Sequence[Sequence[str]]) -> None:
        """Each row names its columns, so it can be read wherever the table is cut."""
        lines = [labelled(rows[0], row, "; ") for row in rows[1:]] or [labelled([], row, "; ") for row in rows]
        self.paragraph("\n".join(filter(None, lines)))

    def document(self, name: str, stem: str, tokens: int) -> Document:
        tops = {section.headings[1] for section in self._sections if 1 in section.headings}
        title = heading_path([tops.pop() if len(tops) == 1 else self.title or stem])
        chunks: list[Chunk] = []
        for section, after in zip(self._sections, [*self._sections[1:], _Section({}, {})], strict=True):
            is_leaf = not section.headings.items() <= after.headings.items()
            text = "\n\n".join(section.paragraphs) or (section.opening if is_leaf else "")
            chunks += split(heading_path([title, *section.headings.values()]), text, tokens, section.data)
        return Document(name, title, chunks)
