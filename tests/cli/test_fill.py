import io
import json
from pathlib import Path

import polars as pl
import pytest
from support import PENGUINS

import sortal


def test_holes_are_filled_as_the_library_does_and_nothing_else_changes(sortal_command):
    run = sortal_command("fill", PENGUINS, "-o", "out.csv", "--json")
    table = sortal.read_table(PENGUINS)
    assert sortal.read_table("out.csv").equals(sortal.CobwebImputer().fit_transform(table))
    whole = {line for line in PENGUINS.read_text().splitlines() if "NA" not in line}
    assert whole < set(Path("out.csv").read_text().splitlines())
    result = json.loads(run.out)
    assert result["holes"] == result["filled"] == 19
    assert all(c["test"]["error"] < c["test"]["plain_error"] for c in result["columns"])


def test_unsure_holes_stay(sortal_command):
    run = sortal_command("fill", PENGUINS, "--min-confidence", 0.8, "--confidence")
    found = pl.read_csv(io.StringIO(run.out), null_values=["NA", ""]).drop_nulls("sex_confidence")
    assert 0 < found["sex"].count() < len(found) == 11
    assert found["sex"].is_null().equals(found["sex_confidence"] < 0.8)
    assert "below 0.8 stay" in run.err


def test_a_shareable_model_fills_another_file_in_its_own_style(sortal_command):
    sortal_command("fill", PENGUINS, "--save", "m", "--shareable")
    assert not sortal.load("m").holds_rows
    names = PENGUINS.read_text().split("\n")[0].upper().replace(",", ";")
    Path("new.csv").write_text(
        f"{names}\n;Biscoe;;15,1;220;;new;2008\nAdelie;Dream;39,5;18;190;3700;male;2008\n"
    )
    cells = sortal_command("fill", "new.csv", "--model", "m").out.split("\n")[1].split(";")
    assert (cells[0], cells[6]) == ("Gentoo", "new")
    assert "," in cells[2]
    assert 4500 < int(cells[5]) < 6000


def test_identifiers_are_not_invented(sortal_command):
    rows = [f"{f'C-{i * 7919}' if i != 3 else ''},{'y' * (i > 7)},{i % 2}" for i in range(30)]
    Path("t.csv").write_text("\n".join(["id,b,x", *rows]))
    run = sortal_command("fill", "t.csv")
    assert run.out.split("\n")[4] == ",y,1"
    assert "Left out 'id'" in run.err


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "jsonl"])
def test_types_are_kept(sortal_command, suffix):
    days = pl.Series([19_000, None, 19_002] * 5).cast(pl.Date)
    table = pl.DataFrame({"day": days, "n": [1, 2, None] * 5, "ok": [None, True, False] * 5})
    table.write_parquet("t.parquet")
    sortal_command("fill", "t.parquet", "-o", f"out.{suffix}")
    found = sortal.read_table(f"out.{suffix}")
    assert found.schema == table.schema
    assert found.drop_nulls().height == 15


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--shareable"], "Add --save"), (["--model", "m", "--ignore", "sex"], "one or the other")],
)
def test_mistakes(sortal_command, options, message):
    run = sortal_command("fill", PENGUINS, *options)
    assert (run.code, run.out) == (2, "")
    assert message in run.err
