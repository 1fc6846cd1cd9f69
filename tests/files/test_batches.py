"""A file that is read in batches gives just what it gives when read whole."""

import datetime
import gzip
import random

import polars as pl
import pytest

from sortal import TableError
from sortal.files import batches, evidence, limits, pieces
from sortal.files.batches import TableFile, open_table
from sortal.files.reading import ReadOptions, read_source
from sortal.files.writing import write_batches

N = 1500


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "LARGE_ROWS", 100)
    monkeypatch.setattr(pieces, "PIECE_ROWS", 250)
    monkeypatch.setattr(evidence, "MOST_NUMBERS", 50)
    monkeypatch.setattr(evidence, "MOST_WORDS", 400)


def text(cell, late=None, separator=","):
    """A table whose column x is made by `cell`, but for one late row."""
    cells = [late if late is not None and i == N - 200 else cell(i) for i in range(N)]
    rows = [("kind", "n", "x"), *(("ab"[i % 2], str(i % 7), c) for i, c in enumerate(cells))]
    return "".join(separator.join(row) + "\n" for row in rows)


def assert_same(path, **options):
    whole = read_source(path, ReadOptions(**options))
    with open_table(path, ReadOptions(**options)) as file:
        parts = list(file.sources())
    assert len(parts) > 2
    assert file.n_rows == len(whole.table)
    assert {tuple(part.table.dtypes) for part in parts} == {tuple(whole.table.dtypes)}
    assert pl.concat(part.table for part in parts).equals(whole.table)
    assert pl.concat(part.raw for part in parts).equals(whole.raw)
    assert parts[-1].line(-1) == whole.line(-1)
    assert sorted(file.notes) == sorted(whole.notes)
    return whole


def minute(i):
    return str(datetime.datetime(2020, 1, 1) + datetime.timedelta(days=i))


PLAIN = text(str)
LINES = PLAIN.splitlines(keepends=True)
FORMS = {
    "a late fraction": text(str, "2.5"),
    "a late code": text(str, "007"),
    "a late hole": text(str, "n/a"),
    "a late first value": text(lambda i: "", "12"),
    "a late decimal comma": text(lambda i: f"{i % 900 + 1}.{i % 899 + 100}", "2,5", ";"),
    "a late day first": text(lambda i: f"{i % 12 + 1}/{i % 11 + 1}/{1900 + i}", "25/3/2020"),
    "a late time": text(minute, "2020-01-01 00:00:05"),
    "the commoner spelling comes late": text(lambda i: "red" if i < 600 else "Red"),
    "a late third answer": text(lambda i: str(i % 3 == 0), "maybe"),
    "line ends in quotes": text(lambda i: f'"say ""a""\n\nand, {i % 5}"'),
    "stray quotes": text(lambda i: f'{i % 9}" nail' if i % 2 else ' "a,\nb" '),
    "returns": PLAIN.replace("\n", "\r"),
    "a title and totals": f"Sales\n\n{PLAIN}\n,{sum(i % 7 for i in range(N))},{sum(range(N))}\n",
    "gaps and a second header": "".join([*LINES[:700], "\n", LINES[0], *LINES[700:], "\n" * 900]),
    "no header": "".join(LINES[1:]),
    "a hint": "sep=;\n" + text(str, None, ";"),
}


@pytest.mark.parametrize("form", FORMS)
def test_text(tmp_path, form):
    (tmp_path / "t.csv").write_bytes(FORMS[form].encode())
    assert len(assert_same(tmp_path / "t.csv").table) == N


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings(tmp_path, encoding, pack):
    (tmp_path / "t").write_bytes(pack(text(lambda i: "tea", "café").encode(encoding)))
    assert "café" in assert_same(tmp_path / "t", skip_rows=[5, 1200]).table["x"]


@pytest.mark.parametrize("late", ["oops", "1,2,3", "1,2", '"open', "€5"])
def test_a_late_mistake_is_named_alike(tmp_path, late):
    (path := tmp_path / "t.csv").write_text(text(lambda i: f"${i}", late), "utf-8")
    with pytest.raises(TableError, match=f"line {N - 198}") as whole:
        read_source(path)
    with pytest.raises(TableError) as batched, open_table(path, ReadOptions()):
        pass
    assert str(batched.value) == str(whole.value)


def test_parquet(tmp_path):
    columns = {
        "big": pl.Series([*range(N - 1), 2**63], dtype=pl.UInt64),
        "code": [*map(float, range(N - 1)), 0.5],
        "word": pl.Series(["red"] * 600 + ["Red"] * 900, dtype=pl.Categorical),
        "list": [[i % 3] for i in range(N)],
    }
    pl.DataFrame(columns).write_parquet(tmp_path / "t.parquet")
    assert_same(tmp_path / "t.parquet", nominal=["code"])


@pytest.mark.parametrize("seed", range(10))
def test_cuts_never_fall_inside_a_record(tmp_path, seed):
    draw = random.Random(seed)
    cells = ["a", '"b\n"', '"c,""\r\n"', 'd"', '""', '"\n""\n"', ' "e\nf"'][: 3 + seed]
    (tmp_path / "t.csv").write_bytes(text(lambda _: draw.choice(cells)).encode())
    assert len(assert_same(tmp_path / "t.csv").table) == N


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "jsonl", "parquet", "xlsx"])
def test_output_is_that_of_the_whole(tmp_path, suffix):
    (path := tmp_path / "t.csv").write_text(text(lambda i: str(i or ""), "$5") + "a,,\n")

    def result(source):
        fills = pl.DataFrame({"n": [0.5] * len(source.table)})
        return source, source.table.select(twice=pl.col("x") * 2), fills

    file = TableFile.of(read_source(path))
    write_batches(whole := tmp_path / f"whole.{suffix}", file, [result(file.first)])
    with open_table(path, ReadOptions()) as file:
        write_batches(batched := tmp_path / f"parts.{suffix}", file, map(result, file.sources()))
    assert read_source(batched).raw.equals(read_source(whole).raw)
    assert read_source(batched).table["n"][-1] == 0.5
    assert len(list(tmp_path.iterdir())) == 3


def test_values_are_counted_over_all_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DISTINCT", 1000)
    (tmp_path / "t.csv").write_text(text(lambda i: f"key {i}"))
    with open_table(tmp_path / "t.csv", ReadOptions()) as file:
        file.check_distinct(["x"])
        with pytest.raises(TableError, match="column 'x' has more"):
            file.check_distinct([])
