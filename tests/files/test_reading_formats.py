"""Excel, Parquet, JSON Lines and ARFF."""

import io
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sortal.errors import TableError
from sortal.files.reading import read_table


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def parquet(frame):
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


def test_a_sheet_as_people_lay_it_out(read):
    rows = [
        [],
        [None, "Samples"],
        [None, "code", "x", "day", "ok", "n"],
        [None, "007", 1.234e-12, date(2024, 1, 31), True, 1],
        [None, "012", 0.123456789012, date(2024, 2, 1), False, "#DIV/0!"],
        [None, 15, 1e20, None, True, 3],
    ]
    source = read(workbook(empty=[], data=rows), "book.xlsx")
    assert source.table.rows() == [
        ("007", 1.234e-12, date(2024, 1, 31), True, 1),
        ("012", 0.123456789012, date(2024, 2, 1), False, None),
        ("15", 1e20, None, True, 3),
    ]
    assert source.place(0) == "row 4"


def test_a_stored_number_is_never_thousands(read):
    book = workbook(data=[["a", "b"], [1.234, "0,5"], [2.345, "1,5"]])
    assert read(book, "book.xlsx").table.rows() == [(1.234, 0.5), (2.345, 1.5)]


def test_sheets_and_late_words(read):
    book = workbook(one=[["a"], *[[n] for n in range(1500)], ["late"]], Two=[["b"], [2]])
    assert read(book, sheet="two").table.columns == read(book, sheet=2).table.columns == ["b"]
    with pytest.raises(TableError, match="row 1502, column 'a': 'late'"):
        read(book)
    with pytest.raises(TableError, match="--sheet takes one of 'one', 'Two'"):
        read(book, sheet="three")


def test_parquet_types_are_believed(read):
    frame = pl.DataFrame(
        {
            "code": ["12", "13"],
            "small": pl.Series([1, None], dtype=pl.UInt8),
            "single": pl.Series([0.1, float("nan")], dtype=pl.Float32),
            "money": [Decimal("1.50"), None],
            "kind": pl.Series(["1", "2"], dtype=pl.Categorical),
            "tags": [["a"], []],
            "at": pl.Series([datetime(2024, 1, 1, 9), None]).dt.replace_time_zone("Asia/Tokyo"),
            "store": [12.0, None],
        }
    )
    source = read(parquet(frame), "data.parquet", known={"store": "nominal"})
    assert source.table.rows() == [
        ("12", 1, 0.1, 1.5, "1", '["a"]', datetime(2024, 1, 1), "12"),
        ("13", None, None, None, "2", "[]", None, None),
    ]
    assert source.raw.equals(frame)
    assert read(parquet(frame), numeric=["code"]).table["code"].to_list() == [12, 13]


def test_json_lines(read):
    text = '{"a": 1, "d": "2024-01-31"}\n\n{"a": "n/a", "b": {"x": 1}}\r\n{"a": 2.5}\n'
    source = read(text, "data")
    assert source.table.rows() == [
        (1.0, date(2024, 1, 31), None),
        (None, None, '{"x": 1}'),
        (2.5, None, None),
    ]
    assert source.line(1) == 3
    with pytest.raises(TableError, match=r"line 2: .* is not a JSON object"):
        read('{"a": 1}\n{"a": \n', "data.jsonl")


ARFF = """% comment
@RELATION shop
@attribute 'the size' integer [1,10]
@attribute\tgrade\t{1, 2, 'not sure'}
@attribute day date "yyyy-MM-dd"
@attribute x REAL
@data
3,1,2024-01-31,0.5
% another
?,2,?,2
"""


def test_arff(read):
    source = read(ARFF, "data")
    assert source.table.columns == ["the size", "grade", "day", "x"]
    assert source.table.rows() == [(3, "1", date(2024, 1, 31), 0.5), (None, "2", None, 2.0)]
    assert source.line(1) == 10
    with pytest.raises(TableError, match="line 11"):
        read(ARFF + "1,9,?,1\n", "data.arff")


WHOLE = [
    b'a;b\n"x";1,5\ny;2024-01-31\n',
    b'{"a": 1, "b": "x"}\n{"a": 2, "b": [1]}\n',
    ARFF.encode(),
    workbook(data=[["a", "b"], [1, "x"]]),
    parquet(pl.DataFrame({"a": [1, 2], "b": ["x", "y"]})),
]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.sampled_from(WHOLE), st.integers(0, 10_000), st.integers(0, 9), st.binary(max_size=3))
@pytest.mark.filterwarnings("ignore:.*Windows-1252")
def test_a_damaged_file_is_read_or_refused(data, at, cut, junk):
    at %= len(data)
    try:
        assert read_table(io.BytesIO(data[:at] + junk + data[at + cut :])).height
    except TableError as error:
        assert "the input" in str(error)


def test_a_cover_sheet_is_passed_over(read):
    source = read(workbook(cover=[["Report"], ["May"]], data=[["a", "b"]] + [[1, 2]] * 20))
    assert source.table.shape == (20, 2)
    assert "Read sheet 'data'" in source.notes[0]


def test_json_lines_from_python_and_old_macs(read):
    source = read('{"a": NaN, "b": "a NaN b"}\r{"a": 1.5, "b": "x"}\r', "data.jsonl")
    assert source.table.rows() == [(None, "a NaN b"), (1.5, "x")]
