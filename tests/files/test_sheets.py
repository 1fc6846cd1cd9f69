from datetime import time

import openpyxl
import pytest

from sortal import SortalWarning, TableError, read_table
from sortal.files.reading import read_source


def workbook(path, **cells):
    book = openpyxl.Workbook()
    for place, cell in ({"C3": "name", "D3": "x", "C4": "a", "D4": 1, "C5": "b"} | cells).items():
        book.active[place] = cell
    book.save(path / "t.xlsx")
    return path / "t.xlsx"


def test_one_far_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    with pytest.raises(TableError, match="reaches to XFD1048576"):
        read_table(workbook(tmp_path, XFD1048576="oops"))


def test_an_error_cell_is_a_hole_that_keeps_its_text(tmp_path):
    source = read_source(workbook(tmp_path, D5="#DIV/0!", C6="#N/A", D6="#REF!"))
    assert source.table.rows() == [("a", 1), ("b", None), (None, None)]
    assert source.raw.rows() == [("a", "1"), ("b", "#DIV/0!"), ("#N/A", "#REF!")]


def test_read_table_tells_of_each_row_that_it_leaves_out(tmp_path):
    (tmp_path / "t.csv").write_text("Sales\nshop,n,x\na,1,2\n\nb,2,3\nc,4,1\nTotal,7,6\n")
    with pytest.warns(SortalWarning) as caught:
        assert len(read_table(tmp_path / "t.csv")) == 3
    said = " ".join(str(warning.message) for warning in caught)
    assert all(f"line {line}" in said for line in (1, 4, 7))


def test_a_time_of_day_gets_no_date(tmp_path):
    source = read_source(workbook(tmp_path, D4=time(9, 30), D5=time(0, 0)))
    assert source.raw["x"].to_list() == ["09:30:00", "00:00:00"]
