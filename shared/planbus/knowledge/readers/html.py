"""Web pages, without their scripts and menus."""

import re
from html.parser import HTMLParser
from pathlib import Path

from planbus.knowledge.readers.outline import QUESTION_LEVEL, Outline
from planbus.text import read_text

_UNREAD = {"script", "style", "noscript", "template", "svg", "nav", "footer", "select", "iframe"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)} | {"summary": QUESTION_LEVEL, "dt": QUESTION_LEVEL}
_BLOCKS = {"p", "div", "section", "article", "main", "header", "aside", "blockquote", "pre", "ul", "ol", "dl", "dd"}
_BLOCKS |= {"details", "figure", "caption", "hr", "body"}
_SPACE = re.compile(r"\s+")


def read(path: Path, outline: Outline) -> None:
    page = _Page(outline)
    page.feed(read_text(path))
    page.close()
    page.end_table()


class _Page(HTMLParser):
    def __init__(self, outline: Outline) -> None:
        super().__init__()
        self._outline = outline
        self._text: list[str] = []
        self._unread: list[str] = []
        self._rows: list[list[str]] = []
        """Of the table that is open. A table that holds a heading or another table is only a layout."""
        self._in_heading = self._in_pre = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNREAD:
            self._unread.append(tag)
        if self._unread:
            return
        if tag in _HEADINGS or tag == "table":
            rows, self._rows = self._rows, []
            self._outline.paragraph("\n".join(filter(None, map(" ".join, rows))))
            self._end_block()
            self._in_heading = tag in _HEADINGS
        elif tag == "tr":
            self._end_block()
            self._rows.append([])
        elif tag in ("td", "th"):
            self._end_block()
            if self._rows:
                self._rows[-1].append("")
        elif tag in ("br", "li"):
            self._text.append("\n- " if tag == "li" else "\n")
        elif tag == "img":
            self._text.append(f" {dict(attrs).get('alt') or ''} ")
        elif tag in _BLOCKS:
            self._end_block()
            self._in_pre |= tag == "pre"

    def handle_endtag(self, tag: str) -> None:
        if self._unread:
            if tag in self._unread:
                while self._unread.pop() != tag:
                    pass
        elif tag == "title":
            self._outline.title = self._take()
        elif tag in _HEADINGS:
            self._outline.heading(_HEADINGS[tag], self._take())
            self._in_heading = False
        elif tag == "table":
            self.end_table()
        elif tag in _BLOCKS:
            self._in_heading &= tag not in ("dl", "dd", "body")
            self._end_block()
            self._in_pre &= tag != "pre"

    def handle_data(self, data: str) -> None:
        if not self._unread:
            self._text.append(data if self._in_pre else _SPACE.sub(" ", data))

    def end_table(self) -> None:
        self._in_heading = False
        self._end_block()
        rows, self._rows = self._rows, []
        self._outline.table([row for row in rows if any(row)])

    def _take(self) -> str:
        text, self._text = "".join(self._text), []
        return text if self._in_pre else "\n".join(" ".join(line.split()) for line in text.strip().split("\n"))

    def _end_block(self) -> None:
        if self._in_heading or "".join(self._text[-2:]).rstrip() == "\n-":
            return
        if self._rows and self._rows[-1]:
            self._rows[-1][-1] = f"{self._rows[-1][-1]} {self._take()}".strip()
        else:
            self._outline.paragraph(self._take())
