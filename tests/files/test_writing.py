import csv
import errno
import io
import json
import sys
from datetime import date

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sortal.errors import TableError
from sortal.files.batches import TableFile
from sortal.files.reading import read_source, read_table
from sortal.files.writing import write_batches
from sortal.text import printable

SUFFIXES = ["csv", "tsv", "csv.gz", "jsonl", "parquet", "xlsx"]
NOTHING = pl.DataFrame()


def write_table(path, source, added, replaced=None):
    write_batches(path, TableFile.of(source), [(source, added, replaced)])


def test_cells_and_names_stay_as_typed(read, tmp_path):
    source = read(",zip, Cluster,n,n\n0,007,Red ,$1.50,NA\n1,012,red,$2,1e3\n")
    write_table(tmp_path / "out.csv", source, pl.DataFrame({"cluster": [0, 1]}))
    assert (tmp_path / "out.csv").read_text() == (
        ",zip, Cluster,n,n,cluster_2\n0,007,Red ,$1.50,NA,0\n1,012,red,$2,1e3,1\n"
    )


def test_fills_follow_their_column_and_touch_only_holes(read, tmp_path):
    source = read("x;n;day;p\n1,5;1;31.01.2024;5%\n?;;;\nNA;3;;\n")
    fills = pl.DataFrame(
        {
            "x": [9.0, 2.25, None],
            "n": [None, 2.0, None],
            "day": [None, date(2024, 2, 1), None],
            "p": [None, 7, None],
        }
    )
    write_table(tmp_path / "out.csv", source, pl.DataFrame({"s": [0.5, 1.5, None]}), fills)
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "x;n;day;p;s",
        "1,5;1;31.01.2024;5%;0,5",
        "2,25;2;01.02.2024;7%;1,5",
        "NA;3;;;",
    ]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_fills_in_every_format(read, tmp_path, suffix):
    source = read("n,c,ok,day\n1,a,true,2024-01-31\n?,?,?,?\n")
    fills = pl.DataFrame({"n": 2.5, "c": "b", "ok": False, "day": [date(2024, 2, 1)] * 2})
    write_table(tmp_path / f"out.{suffix}", source, NOTHING, fills)
    assert read_table(tmp_path / f"out.{suffix}").rows() == [
        (1.0, "a", True, date(2024, 1, 31)),
        (2.5, "b", False, date(2024, 2, 1)),
    ]


def test_typed_formats_keep_what_a_number_would_lose(read, tmp_path):
    write_table(tmp_path / "out.jsonl", read("zip,price,n\n007,$5,-5\n"), NOTHING)
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {
        "zip": "007",
        "price": "$5",
        "n": -5,
    }


def test_parquet_keeps_its_types(read, tmp_path):
    frame = pl.DataFrame({"a": pl.Series([1, None], dtype=pl.Int8), "b": [[1], [2]]})
    frame.write_parquet(tmp_path / "in.parquet")
    source = read_source(tmp_path / "in.parquet")
    write_table(tmp_path / "out.parquet", source, NOTHING, pl.DataFrame({"a": [None, 3.0]}))
    written = pl.read_parquet(tmp_path / "out.parquet")
    assert (written.schema, written.rows()) == (frame.schema, [(1, [1]), (3, [2])])


def test_formulas_stay_text_and_numbers_stay_numbers(read, tmp_path):
    source = read("=h,n\n=1+1,-5\n@SUM(A1),+2\n-2+3,-1.5\n-,0\n")
    added = pl.DataFrame({"why": ["+x"] * 4})
    write_table(tmp_path / "out.csv", source, added)
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines())) == [
        ["'=h", "n", "why"],
        ["'=1+1", "-5", "'+x"],
        ["'@SUM(A1)", "+2", "'+x"],
        ["'-2+3", "-1.5", "'+x"],
        ["-", "0", "'+x"],
    ]
    assert read_table(tmp_path / "out.csv").drop("why").equals(source.table)
    write_table(tmp_path / "out.xlsx", source, added)
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [(c.value, c.data_type) for c in cells] == [("=1+1", "s"), (-5, "n"), ("+x", "s")]


def test_control_characters_reach_a_pipe_but_not_a_terminal(read, capsys, monkeypatch):
    source = read("a,b\nx\x1b[2J,1\n")
    write_table("-", source, NOTHING)
    assert capsys.readouterr().out == "a,b\nx\x1b[2J,1\n"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    write_table("-", source, NOTHING)
    assert capsys.readouterr().out == "a,b\nx\\x1b[2J,1\n"
    assert printable("é\n\x9b\u202e 猫") == r"é\n\x9b\u202e 猫"


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(read, tmp_path, monkeypatch, suffix, failure):
    def fail(_):
        raise failure

    source, path = read("a,b\n1,x\n"), tmp_path / f"out.{suffix}"
    path.write_text("old")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(type(failure)):
        write_table(path, source, NOTHING)
    assert path.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_refusals(read, tmp_path):
    with pytest.raises(TableError, match=r"\.parquet or \.xlsx"):
        write_table(tmp_path / "out.xls", read("a\n1\n"), NOTHING)
    with pytest.raises(TableError, match="32,767 characters"):
        write_table(tmp_path / "out.xlsx", read("a\n" + "x" * 40_000), NOTHING)


ROWS = st.tuples(
    st.text("ab é猫,;\t|\"'\n=@-", max_size=8).map(lambda text: text + "z"),
    st.none() | st.integers(-(2**63), 2**63 - 1),
    st.none() | st.floats(-1e30, 1e30).map(lambda x: float(f"{x:.12g}")),
    st.none() | st.dates(date(1850, 1, 1), date(2200, 1, 1)),
    st.none() | st.booleans(),
)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(rows=st.lists(ROWS, max_size=5))
def test_what_is_written_reads_back(tmp_path_factory, suffix, rows):
    rows = [("z", 1, 0.5, date(2024, 1, 31), True), *rows]
    buffer = io.BytesIO()
    pl.DataFrame(rows, ["text", "n", "x", "day", "ok"], orient="row").write_parquet(buffer)
    source = read_source(io.BytesIO(buffer.getvalue()))
    path = tmp_path_factory.getbasetemp() / f"again.{suffix}"
    write_table(path, source, NOTHING)
    assert read_table(path).rows() == source.table.rows()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_long_file_can_be_written_over_itself(read, tmp_path, end):
    source = read(f"a,b{end}" + f'"Zürich, in Switzerland",1{end}' * 50_000)
    write_table(tmp_path / "data.csv", source, pl.DataFrame({"c": range(50_000)}))
    table = read_table(tmp_path / "data.csv")
    assert (table.height, table.row(-1)) == (50_000, ("Zürich, in Switzerland", 1, 49_999))
