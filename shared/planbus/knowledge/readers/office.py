"""Word and PDF files."""

import logging
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

from planbus.errors import PlanbusError
from planbus.extras import extra
from planbus.knowledge.readers.outline import Outline
from planbus.knowledge.words import UNSPACED

HEADING_SIZE = 1.12
"""A PDF has no headings. A short line whose type is this much larger than the body's is taken for one."""
_WRAPPED = re.compile(rf"(?<=[{UNSPACED}，、])\n(?=[{UNSPACED}])")


@contextmanager
def _parsing(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a damaged file fails in any part of these parsers
        raise PlanbusError(f"{path}: cannot be read as {kind}: {error}; save it again, with no password") from None


def read_word(path: Path, outline: Outline) -> None:
    with extra("knowledge", "a Word file"):
        import docx
        from docx.table import Table
    with _parsing(path, "a Word file"):
        document = docx.Document(str(path))
        styles = {style.style_id: style for style in document.styles}
        for block in document.element.body.xpath("(.//w:p | .//w:tbl)[not(ancestor::w:tbl or ancestor::w:p)]"):
            if block.tag.endswith("tbl"):
                rows = Table(block, document).rows
                outline.table([[_text(cell._tc) for cell in row.cells] for row in rows])
            elif level := _level(block, styles.get(block.style)):
                outline.heading(level, _text(block))
            else:
                is_item = block.xpath("w:pPr/w:numPr") or (block.style or "").startswith("List")
                outline.paragraph(("- " if is_item and block.text else "") + _text(block))


def _text(element: Any) -> str:
    """With tracked insertions, which python-docx's own `text` leaves out."""
    if element.tag.endswith("}p"):
        return "".join(run.text for run in element.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]"))
    return " ".join(map(_text, element.xpath(".//w:p")))


def _level(paragraph: Any, style: Any) -> int:
    """By its outline level, which holds whatever a style is called. The title is 1, and body text 0."""
    levels = paragraph.xpath("w:pPr/w:outlineLvl/@w:val")
    for _ in range(10):
        if levels or style is None:
            break
        if style.name == "Title":
            return 1
        levels, style = style.element.xpath("w:pPr/w:outlineLvl/@w:val"), style.base_style
    return int(levels[0]) + 2 if levels and int(levels[0]) < 9 else 0


def read_pdf(path: Path, outline: Outline) -> None:
    with extra("knowledge", "a PDF file"):
        import pypdf
    logging.getLogger("pypdf").setLevel(logging.ERROR)  # it warns of each flaw that it works around
    with _parsing(path, "a PDF file"):
        pages = [_lines(page) for page in pypdf.PdfReader(path).pages]
    usage = Counter[float]()
    for text, size in (line for lines in pages for line in lines):
        usage[size] += len(text)
    if not usage:
        raise PlanbusError(f"{path}: it has no text, as a scan has none; run it through OCR first")
    body = usage.most_common(1)[0][0]
    larger = sorted((size for size in usage if size > body * HEADING_SIZE), reverse=True)
    for number, lines in enumerate(pages, 1):
        outline.page(number)
        for size, run in groupby(lines, lambda line: line[1] if line[1] in larger else body):
            text = _WRAPPED.sub("", "\n".join(text for text, _ in run))
            if size in larger and len(text) <= 200:
                outline.heading(larger.index(size) + 1, text)
            else:
                outline.paragraph(text)


def _lines(page: Any) -> list[tuple[str, float]]:
    """Each with the size of its smallest type."""
    lines = [("", math.inf)]

    def visit(text: str, transform: list[float], placement: list[float], _: Any, points: float) -> None:
        size = round(abs(points) * math.hypot(*transform[2:4]) * math.hypot(*placement[2:4]), 1)
        for index, part in enumerate(text.encode(errors="replace").decode().split("\n")):
            before, least = lines.pop() if index == 0 else ("", math.inf)
            lines.append((before + part, min(least, size) if part.strip() else least))

    page.extract_text(visitor_text=visit)
    return [(text.strip(), size) for text, size in lines if text.strip()]
