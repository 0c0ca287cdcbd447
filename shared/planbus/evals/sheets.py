"""How a table of cases, and each JSON value in it, stands in a spreadsheet."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from planbus.core.codec import Unreadable, decode, encode
from planbus.errors import PlanbusError
from planbus.sheets import HEADER_WITHIN, WORKBOOKS, Row, readings, refuse_broken, sheets

CELL_CHARS = 32_767

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_RESPELT = {
    "a number with a comma, grouping, sign or unit; write it as 1234.5": re.compile(
        r"[-+−]?\d{1,3}(?:[,.'’ \xa0\u202f]\d{3})+(?:[.,]\d+)?|[-−]?\d+,\d+(?:e[-+]?\d+)?|−[\d.]+|[\d.]+-|-?\.\d+"
        r"|\([\d.,]+\)|-?[$€£¥]\s?-?[\d.,]+|-?[\d.,]+\s?[$€£¥%]",
        re.IGNORECASE,
    ),
    "a number in other digits; write it as 1234.5": re.compile(r"[-－]?[０-９]+(?:[.．][０-９]+)?"),
    "a formula's error; write its value": re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|#{3,})"),
    "a date in a local form; write it as 2026-03-19": re.compile(
        rf"(?:\d\d?([/.-])\d\d?\1(?:\d\d){{1,2}}|\d{{4}}[/.]\d\d?[/.]\d\d?|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}"
        rf"|{_MONTH} \d\d?, \d{{4}})(?: \d\d?:\d\d.{{0,6}})?",
        re.IGNORECASE,
    ),
}
_ERROR_CELL = re.compile(rb'<c r="(\w+)"[^>]* t="e"')
_LEFT_ALONE = re.compile(rf"(?!(?:true|false|null|{_MONTH}[\d ,./-]+)\Z)[^\W\d_][^\x00-\x1f]*(?<!\s)", re.IGNORECASE)


def read_sheet(path: Path, knows: Callable[[str], bool]) -> tuple[list[str], list[Row]] | None:
    """The header and the rows under it. The header is the first row with the most names that the caller `knows`."""
    best: tuple[int, list[str], list[Row]] = (0, [], [])
    for rows in sheets(path).values() if path.suffix.lower() in WORKBOOKS else readings(path):
        for index, (_, cells) in enumerate(rows[:HEADER_WITHIN]):
            names = [str(cell) for cell in cells]
            if (score := sum(map(knows, names))) > best[0]:
                best = score, names, rows[index + 1 :]
    refuse_broken(best[2])
    _refuse_formula_errors(path)
    return best[1:] if best[0] else None


def _refuse_formula_errors(path: Path) -> None:
    """The workbook reader gives such a cell as empty, which would silently drop a case's field."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as book:
            for name in book.namelist():
                if name.startswith("xl/worksheets/") and (cell := _ERROR_CELL.search(book.read(name))):
                    raise PlanbusError(f"{path}: cell {cell[1].decode()} holds a formula's error; write its value")


def cell_text(cell: Any) -> str:
    """A cell that can only mean text, such as an ID or a label."""
    if isinstance(cell, str) and not cell.startswith('"'):
        return cell
    value = cell_value(cell)
    return value if isinstance(value, str) else encode(value).decode()


def cell_value(cell: Any) -> Any:
    """JSON where the cell is JSON, and text otherwise. ValueError for one that a spreadsheet seems to have respelt."""
    if not isinstance(cell, str):
        return cell
    try:
        return decode(cell.lower() if cell.lower() in ("true", "false") else cell)
    except Unreadable as error:
        if cell.startswith(('{"', '["', "[{")):
            raise ValueError(f"this starts as JSON, and is not: {error}") from None
    for advice, pattern in _RESPELT.items():
        if pattern.fullmatch(cell):
            raise ValueError(f'{cell} looks like {advice}, or as "{cell}" with the quotes to keep it as text')
    return cell


def as_cell(value: Any) -> str:
    """Text that starts with a letter stands as it is, and all else as JSON.

    So no cell starts a formula, and a spreadsheet finds no date or number to rewrite in a text.
    """
    if isinstance(value, str) and _LEFT_ALONE.fullmatch(value):
        return value
    return encode(value).decode()


def write_csv(rows: Sequence[dict[str, Any]]) -> str:
    """With the byte order mark by which Excel knows UTF-8. A key that a row lacks is an empty cell."""
    out = io.StringIO()
    writer = csv.DictWriter(out, list(dict.fromkeys(name for row in rows for name in row)), quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for row in rows:
        cells = {name: "" if value is ... else as_cell(value) for name, value in row.items()}
        if long := [name for name, cell in cells.items() if len(cell) > CELL_CHARS]:
            raise PlanbusError(f"a value of {long[0]} is too long for a spreadsheet's cell; write a .jsonl file")
        writer.writerow(cells)
    return "\ufeff" + out.getvalue()
