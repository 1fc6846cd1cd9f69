import io
import json
from pathlib import Path

import polars as pl
import pytest
from rule_tables import by_sqlite
from support import PENGUINS

import sortal


def test_rules_are_learned_tested_saved_shown_and_applied(sortal_command):
    run = sortal_command("rules", PENGUINS, "--target", "Species", "--cv", 5, "--save", "m")
    assert "Majority baseline: 44.2%" in run.out
    assert sortal.RuleSet.parse(run.out) == sortal.load("m").rules_
    tested = json.loads(
        sortal_command("rules", PENGUINS, "--target=species", "--cv=5", "--json").out
    )
    assert 0.9 < tested["held_out"]["accuracy"] < 1
    assert [c["rows"] for c in tested["held_out"]["classes"]] == [152, 68, 124]
    run = sortal_command("predict", "m", PENGUINS, "--target", "species")
    assert "Accuracy on these rows: " in run.err
    sql = sortal_command("show", "m", "--format", "sql").out
    predicted = pl.read_csv(io.StringIO(run.out))["predicted"].to_list()
    assert by_sqlite(sql, sortal.read_table(PENGUINS)) == predicted


def test_a_schema_file_and_starting_rules(sortal_command):
    days = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
    rows = [f"{day},{tags},{day in ('Sat', 'Sun', 'Mon')}" for day in days for tags in ("a;b", "b")]
    Path("t.csv").write_text("\n".join(["day,tags,off", *rows * 3]))
    Path("s.toml").write_text(f'day.cycle = {days}\ntags.set = ";"')
    Path("r.txt").write_text("if tags has c then True")
    options = ("--schema", "s.toml", "--start", "r.txt", "--save", "m")
    run = sortal_command("rules", "t.csv", "--target", "off", *options)
    assert "if day from Sat to Mon then True" in run.out
    assert "if tags has c then True" in run.out
    Path("new.csv").write_text("TAGS,day\nb,SUN\nb,Tue\nb;c,Tue")
    predicted = json.loads(sortal_command("predict", "m", "new.csv", "--json").out)
    assert [row["predicted"] for row in predicted] == [True, False, True]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--target", "nothing"], "no column 'nothing'"),
        (["--target", "sex"], "line 5: the target 'sex' is empty in 11 of 344 rows"),
        (["--target", "species", "--ignore", "species"], "both the target"),
        (["--target", "species", "--schema", PENGUINS], "not a valid schema"),
    ],
)
def test_mistakes_are_one_message(sortal_command, arguments, cause):
    run = sortal_command("rules", PENGUINS, *arguments)
    assert (run.code, run.out) == (2, "")
    assert cause in run.err


def test_a_report_shows_the_held_out_test(sortal_command):
    options = ("--target", "species", "--cv", 3, "--report", "r.html", "--json")
    tested = json.loads(sortal_command("rules", PENGUINS, *options).out)["held_out"]
    assert f"{tested['accuracy']:.1%}" in Path("r.html").read_text("utf-8")


def test_a_page_takes_its_title_and_dialect(sortal_command):
    sortal_command("rules", PENGUINS, "--target", "species", "--save", "m")
    page = sortal_command("show", "m", "--format", "html", "--title", "A<b", "--dialect", "mysql")
    assert "<h1>A&lt;b</h1>" in page.out
    assert "mysql dialect" in page.out
    assert sortal_command("show", "m", "--title", "Birds").code == 2
