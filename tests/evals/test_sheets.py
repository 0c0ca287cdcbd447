import openpyxl
import pytest

from planbus.errors import PlanbusError
from planbus.evals.sheets import read_sheet


def test_a_formulas_error_in_a_workbook_is_not_read_as_an_empty_cell(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["task_id", "amount"])
    book.active.append(["a", "#DIV/0!"])
    book.save(tmp_path / "cases.xlsx")
    with pytest.raises(PlanbusError, match="cell B2 holds a formula's error"):
        read_sheet(tmp_path / "cases.xlsx", lambda name: name == "task_id")
