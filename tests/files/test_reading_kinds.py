"""What kind each column is, and what its cells mean."""

from datetime import date, datetime

import polars as pl
import pytest

from sortal.errors import TableError
from sortal.files.columns import Cells, MisfitError, apply_reading

JAN, FEB = date(2024, 1, 31), date(2024, 2, 1)


def file_of(cells, separator=","):
    return f"k{separator}x\n" + "".join(f'r{separator}"{cell}"\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " 2 ", "+3", "-4", "0"], [1, 2, 3, -4, 0]),
        (["1.5", "2e3", ".5", "inf"], [1.5, 2000.0, 0.5, float("inf")]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1,5", "2,25", "3"], [1.5, 2.25, 3.0]),
        (["1.234,5", "2.000"], [1234.5, 2000.0]),
        (["1,234.5", "2,000"], [1234.5, 2000.0]),
        (["1,234,567", "12,34,567"], [1234567, 1234567]),
        (["52,000", "950"], [52000, 950]),
        (["1\u202f234,5", "1'000"], [1234.5, 1000.0]),
        (["12%", "7.5 %"], [12.0, 7.5]),
        (["$1,200", "-$5", "($30)", "$-2"], [1200, -5, -30, -2]),
        (["3,50 €", "\u22124 €"], [3.5, -4.0]),
        (["\uff11\uff12", "5-"], [12, -5]),
        (["9007199254740993", "NA"], [9007199254740993, None]),
        (["1", "?", "NA", "n/a", "", "#DIV/0!", "NaN", "None", "-"], [1] + [None] * 8),
        (["1"] * 2000 + ["2.5"], [1.0] * 2000 + [2.5]),
        ([""] * 2000 + ["2"], [None] * 2000 + [2]),
        (["10115", "01067"], ["10115", "01067"]),
        (["1" * 22, "2" * 22], ["1" * 22, "2" * 22]),
        (["2", "3", "4", "5more"], ["2", "3", "4", "5more"]),
        (["2", "4", "more"] * 3, ["2", "4", "more"] * 3),
        (["11", "12", "13", "14", "PC 17", "A/5 21", "C85"], None),
        (["1.2.10", "1.3.1", "2.0.0"], None),
        (["None", "no", "Nan", "Na", "-", "unknown"], None),
        (["yes", "no"], None),
        (["CAD100", "CAD200"], None),
        (["CAD 100", "200 CAD"], [100, 200]),
        (["192.168.100.200", "192.168.100.201", "10.0.0.1"], None),
        (["1", "2", "3", "A"] * 4 + ["A B"], None),
        (["Sept 3 2024"], [date(2024, 9, 3)]),
        (["DE", "NA", "ZA"], None),
        (["NA", "EMEA", "APAC"], None),
        (["NY", "TX", "NA"], ["NY", "TX", None]),
        (["red", "NA", "?", "N/A", "#REF!", " "], ["red"] + [None] * 5),
        (["Red", "red ", "red", "RED"], ["red"] * 4),
        (["é", "e\u0301", "a b", "a\u00a0b"], ["é", "é", "a b", "a b"]),
        (["TRUE", "false", "?", ""], [True, False, None, None]),
        (["true", "false", "unknown"], None),
        (["2024-01-31", "2024/2/1", "n/a"], [JAN, FEB, None]),
        (["31/01/2024", "1/2/2024"], [JAN, FEB]),
        (["1/31/24", "2/1/24"], [JAN, FEB]),
        (["01.02.2024"], [FEB]),
        (["31 Jan 2024", "1-FEB-24", "January 31, 2024"], [JAN, FEB, JAN]),
        (["2024-01-31 00:00:00"], [JAN]),
        (
            ["2024-01-31T10:30:00.5", "2024-02-01"],
            [datetime(2024, 1, 31, 10, 30, 0, 500000), datetime(2024, 2, 1)],
        ),
        (["1/31/2024 2:05 PM"], [datetime(2024, 1, 31, 14, 5)]),
        (["2024-01-31T10:00:00+02:00", "2024-01-31T08:00:00Z"], [datetime(2024, 1, 31, 8)] * 2),
        ([f"C-{n}" for n in range(600)], None),
        ([f"C-{n}" for n in range(1100)] + ["NA"], [f"C-{n}" for n in range(1100)] + [None]),
    ],
    ids=lambda cells: cells and repr(cells[:3]),
)
def test_cells(read, cells, expected):
    found = read(file_of(cells)).table["x"].to_list()
    expected = cells if expected is None else expected
    assert [(type(v), v) for v in found] == [(type(v), v) for v in expected]


@pytest.mark.parametrize(
    ("cells", "message", "options", "expected"),
    [
        (["1,234", "2,345"], "line 2.*'1,234'.*--decimal ,", {"decimal": ","}, [1.234, 2.345]),
        (["1,234", "2,345"], r"--decimal \.", {"decimal": "."}, [1234, 2345]),
        (
            ["1.5", "2.5", "3,5"],
            "line 4.*'3,5'.*--nominal x",
            {"nominal": "X"},
            ["1.5", "2.5", "3,5"],
        ),
        (["1", "2", "ten", "4"], "line 4.*'ten'.*--numeric x", {"numeric": ["x"]}, [1, 2, None, 4]),
        (["1.5", "<0.5", "3"], "'<0.5' is a word", {"missing": ["<0.5"]}, [1.5, None, 3]),
        (["$5", "$6", "€7"], "line 4.*'€7' is not in", {"numeric": ["x"]}, [5, 6, 7]),
        (["5%", "6%", "0.07"], "'0.07' is not in %", {"numeric": ["x"]}, [5, 6, 0.07]),
        (["01/02/2024"], "--day-first", {"day_first": True}, [FEB]),
        (["02/01/2024"], "--month-first", {"day_first": False}, [FEB]),
        (
            ["2024-01-31", "2024-02-01", "2024-02-30"],
            "line 4.*--missing 2024-02-30",
            {"missing": ["2024-02-30"]},
            [JAN, FEB, None],
        ),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(read, cells, message, options, expected):
    with pytest.raises(TableError, match=message) as raised:
        read(file_of(cells))
    assert "column 'x'" in str(raised.value)
    assert read(file_of(cells), **options).table["x"].to_list() == expected


def test_other_columns_settle_a_doubt(read):
    assert read("a;b\n1.200;0,5\n3.456;1,5\n").table["a"].to_list() == [1200, 3456]
    assert read("a;b\n1.200;0.5\n3.456;1.5\n").table["a"].to_list() == [1.2, 3.456]
    assert read("a,b\n01/02/2024,31/01/2024\n").table.row(0) == (FEB, JAN)
    with pytest.raises(TableError, match="--decimal"):
        read("a;b\n1.200;x\n3.456;y\n")


def test_words_among_levels_are_noted(read):
    assert "'more' stands among its numbers" in read(file_of(["2", "4", "more"] * 3)).notes[0]


def test_options_on_holes_and_case(read):
    assert read(file_of(["1", "-999"]), missing=["-999"]).table["x"].to_list() == [1, None]
    assert read(file_of(["NA", "x"]), not_missing=["NA"]).table["x"].to_list() == ["NA", "x"]
    assert read(file_of(["NA", "DE"]), missing=["NA"]).table["x"].to_list() == [None, "DE"]
    assert read(file_of(["Aa", "aa"]), keep_case=True).table["x"].to_list() == ["Aa", "aa"]


def test_tomorrows_file_is_typed_as_todays(read):
    known = {"code": "nominal", "n": "numeric", "ok": "boolean", "day": "date", "z": "numeric"}
    table = read(" CODE ,N,Ok,day,z\n12,007,yes,,\n", known=known).table
    assert table.row(0) == ("12", 7, True, None, None)
    assert table.dtypes == [pl.String, pl.Int64, pl.Boolean, pl.Date, pl.Float64]
    for kind in ("numeric", "boolean", "date"):
        with pytest.raises(TableError, match="line 2, column 'x': 'soon' is not"):
            read(file_of(["soon"]), known={"x": kind})


def test_a_reading_applies_to_a_later_batch(read):
    reading = read(file_of(["1,5", "2,5"])).readings["x"]
    assert apply_reading(reading, Cells(pl.Series(["1.200", "NA"]))).to_list() == [1200, None]
    with pytest.raises(MisfitError):
        apply_reading(reading, Cells(pl.Series(["3", "many"])))


def test_a_message_holds_no_control_characters(read):
    with pytest.raises(TableError, match=r"\\x1b\[2J") as raised:
        read(file_of(["1", "2", "\x1b[2J"]))
    assert "\x1b" not in str(raised.value)
