"""Reading spreadsheets as rows of cells. Empty rows are left out."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from planbus.errors import PlanbusError
from planbus.extras import extra
from planbus.text import read_text

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
DELIMITED = (".csv", ".tsv")
HEADER_WITHIN = 30

Row = tuple[str, list[Any]]
"""Its place in the file, and its cells."""


def readings(path: Path) -> Iterator[list[Row]]:
    """One for each delimiter that spreadsheets save with. Give the right one to `refuse_broken`."""
    text = read_text(path)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    return (_filled(_rows(path, text, delimiter)) for delimiter in ",;\t|" if delimiter == "," or delimiter in text)


def refuse_broken(rows: Iterable[Row]) -> None:
    for place, cells in rows:
        if isinstance(cells[0], csv.Error):
            raise PlanbusError(f"{place}: {cells[0]}; close each quote, and write one inside a value twice")


def sheets(path: Path) -> dict[str, list[Row]]:
    """The sheets that a person sees on opening it. A cell that is merged downward counts in each of its rows."""
    with extra("excel", "an Excel file"):
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    found = {}
    try:
        workbook = CalamineWorkbook.from_path(str(path))
        for name in (about.name for about in workbook.sheets_metadata if about.visible == SheetVisibleEnum.Visible):
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
            rows = [[_plain(cell) for cell in cells] for cells in sheet.to_python(skip_empty_area=False)]
            for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
                for cells in rows[top + 1 : bottom + 1]:
                    cells[left : left + 1] = rows[top][left : left + 1]
            found[name] = _filled((f"{path}, {name} row {n}", cells) for n, cells in enumerate(rows, 1))
    except (CalamineError, OSError) as error:
        raise PlanbusError(f"{path}: cannot be read as a workbook: {error}") from None
    return found


def _filled(rows: Iterable[Row]) -> list[Row]:
    return [(place, cells) for place, cells in rows if any(cell != "" for cell in cells)]


def _rows(path: Path, text: str, delimiter: str) -> Iterator[Row]:
    """Strictly, or a quote that is never closed would swallow the rest of the file."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        place = f"{path}:{reader.line_num + 1}"
        try:
            yield place, [cell.strip() for cell in next(reader)]
        except csv.Error as error:
            yield place, [error]
        except StopIteration:
            return


def _plain(cell: Any) -> Any:
    if isinstance(cell, datetime | date | time):
        return cell.isoformat()
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)  # a workbook holds every number as a float
    return str(cell).strip() if isinstance(cell, str | timedelta) else cell
