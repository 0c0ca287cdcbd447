"""Spreadsheets and CSV files: one chunk a row. Chunks depend on the table alone, never on how it was saved."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from planbus.errors import PlanbusError
from planbus.knowledge.chunks import Chunk, heading_path, plain, split
from planbus.knowledge.words import normal
from planbus.sheets import HEADER_WITHIN, Row, readings, refuse_broken, sheets

_ROLES = {
    "question": re.compile(r"q|(?:standard|faq|customer)?questions?|(?:标准|常见|用户)?(?:问题?|問題?|问法)|提问"),
    "answer": re.compile(r"a|(?:standard)?(?:answers?|reply|response)|(?:标准|参考)?(?:答案?|回答|回复|解答|答复)"),
    "similar": re.compile(r"(?:similar|other|alternat\w+)questions?\d*|(?:相似|扩展)问[题法]?\d*"),
    "subject": re.compile(r".*(?:name|title|名称|标题)|subject|topic|product|item|term|主题|产品|商品"),
}
_ALTERNATIVES = re.compile(r"[\n|]+")

Cells = list[str]


def labelled(names: Sequence[str], cells: Sequence[str], separator: str) -> str:
    pairs = zip_longest(names, cells, fillvalue="")
    return separator.join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)


def read_delimited(path: Path, tokens: int) -> list[Chunk]:
    rows = max(readings(path), key=_plausibility)
    refuse_broken(rows)
    return list(_chunks(rows, "", tokens, is_delimited=True))


def read_workbook(path: Path, tokens: int) -> list[Chunk]:
    tables = {name: rows for name, rows in sheets(path).items() if len(rows) > 1}
    named = len(tables) > 1
    return [chunk for name, rows in tables.items() for chunk in _chunks(rows, name if named else "", tokens)]


def _plausibility(rows: list[Row]) -> tuple[int, ...]:
    """The right delimiter splits the most rows, and splits them alike. One column is split by none."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    header = any(_is_question_header(_texts(cells)) for _, cells in rows[:HEADER_WITHIN])
    if not header and widths.total() * 2 <= len(rows) and widths.total() < HEADER_WITHIN:
        return (0, 0, -sum(not isinstance(cells[0], str) for _, cells in rows))
    return (header, widths.total() + max(widths.values()), max(widths, key=widths.__getitem__))


def _texts(cells: list[Any]) -> Cells:
    """Without the empty cells at its end."""
    texts = [f"{cell:.15g}" if isinstance(cell, float) else plain(str(cell)) for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _role(name: str) -> str:
    letters = re.sub(r"[(\[].*|[\W_]", "", normal(name).casefold())
    return next((role for role, names in _ROLES.items() if names.fullmatch(letters)), "")


def _is_question_header(cells: Cells) -> bool:
    return {"question", "answer"} <= set(map(_role, cells))


def _header(rows: list[Cells]) -> tuple[Cells, int]:
    """The columns' names, and where the data starts. A title or note above them does not span the table."""
    top = rows[:HEADER_WITHIN]
    for index, cells in enumerate(top):
        if _is_question_header(cells):
            return cells, index + 1
    spans = Counter(len(cells) for cells in rows if sum(map(bool, cells)) > 1)
    usual = max(spans, key=lambda span: (spans[span], span), default=0)
    for index, cells in enumerate(top):
        filled = [cell for cell in cells if cell]
        if len(filled) > 1 and len(cells) >= usual - (len(filled) > 2) and not filled[0].endswith((":", "：")):
            if len(filled) == 2 and filled[0].endswith(("?", "？")):
                return [*[""] * cells.index(filled[0]), "question", "answer"], index
            return cells, index + 1
    return rows[0], 1


def _chunks(rows: list[Row], sheet: str, tokens: int, *, is_delimited: bool = False) -> Iterator[Chunk]:
    if not rows:
        return
    table = [_texts(cells) for _, cells in rows]
    header, start = _header(table)
    names = [" ".join(name.split()) for name in header]
    roles, is_faq = list(map(_role, names)), _is_question_header(names)
    width = len(rows[start - 1][1]) if start else 0
    for (place, _), cells in zip(rows[start:], table[start:], strict=True):
        if is_delimited and len(cells) > width > 0:
            raise PlanbusError(f"{place}: it has {len(cells)} values for {width} columns; put quotes around each value")
        if cells == header or not any(map(str.isalnum, "".join(cells))):  # repeated on each page, or a rule
            continue
        if is_faq:
            yield from _answers(names, roles, cells, tokens)
        else:
            worded = (cell for cell in cells if any(map(str.isalpha, cell)))
            subject = next(chain(_under("subject", roles, cells), worded), "")
            heading = heading_path([sheet, subject[:100]])
            yield from split(heading, labelled(names, cells, "\n"), tokens, _data(names, cells))


def _answers(names: Cells, roles: Cells, cells: Cells, tokens: int) -> Iterator[Chunk]:
    """A question that nobody has answered yet is no knowledge."""
    question = heading_path(_under("question", roles, cells))
    others = [other.strip() for cell in _under("similar", roles, cells) for other in _ALTERNATIVES.split(cell)]
    data = _data([name if role in ("", "subject") else "" for name, role in zip(names, roles, strict=True)], cells)
    return split(
        question,
        "\n".join(_under("answer", roles, cells)),
        tokens,
        data,
        "\n".join([question, *others]) if others else "",
    )


def _under(role: str, roles: Cells, cells: Cells) -> Cells:
    return [cell for own, cell in zip(roles, cells, strict=False) if own == role and cell]


def _data(names: Cells, cells: Cells) -> dict[str, str]:
    return {name.lower(): cell for name, cell in zip(names, cells, strict=False) if name and cell}
