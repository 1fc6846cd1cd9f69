import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from support import PENGUINS, assert_sound, random_rows

import sortal
from sortal.files.models import locked
from sortal.models.updating import AlreadyAddedError, update

TABLE = sortal.read_table(PENGUINS).drop_nulls().sample(fraction=1, shuffle=True, seed=0)
OLD, NEW = TABLE[:200], TABLE[200:]
MODELS = {
    "groups": lambda: sortal.Cobweb(3).fit(OLD),
    "imputer": lambda: sortal.CobwebImputer().fit(OLD),
    "classes": lambda: sortal.CobwebClassifier().fit(OLD.drop("year"), OLD["year"]),
    "numbers": lambda: sortal.CobwebRegressor().fit(OLD.drop("year"), OLD["year"]),
    "rules": lambda: sortal.StarClassifier(updatable=True).fit(OLD.drop("sex"), OLD["sex"]),
}


def shouted(table):
    """The same rows in another order and letter case."""
    return table[::-1, ::-1].with_columns(pl.col(pl.String).str.to_uppercase()).rename(str.upper)


@pytest.mark.parametrize("kind", MODELS)
def test_rows_are_added_once(sortal_command, kind):
    sortal.save(MODELS[kind](), "m")
    saved = Path("m").read_bytes()
    shouted(OLD).write_parquet("old.parquet")
    shouted(NEW).write_csv("new.csv")
    NEW.write_ndjson("again.jsonl")
    assert "those that made the model" in sortal_command("update", "m", "old.parquet").err
    assert "Would add 133 rows" in sortal_command("update", "m", "new.csv", "--dry-run").out
    assert Path("m").read_bytes() == saved
    changes = json.loads(sortal_command("update", "m", "new.csv", "--json").out)
    assert (changes["rows_added"], changes["new_values"], changes["new_columns"]) == (133, {}, [])
    assert [sortal_command("update", "m", f).code for f in ("again.jsonl", "old.parquet")] == [2, 2]
    assert "the model's 333" in sortal_command("update", "m", "new.csv", "--force").out


def test_new_columns_and_values_are_reported_and_identifiers_left_out(sortal_command):
    sortal.save(MODELS["groups"]().name_groups({1: "tall"}), "m")
    tags = pl.Series([f"P-{i * 7919}" for i in range(len(NEW))])
    NEW.with_columns(island=pl.lit("Ross"), ring=pl.lit("red"), tag=tags).write_csv("new.csv")
    run = sortal_command("update", "m", "new.csv")
    assert "New column 'ring'." in run.out
    assert "New in 'island': value 'Ross'." in run.out
    assert "Left out 'tag'" in run.err
    model = sortal.load("m")
    assert (model.group_numbers_.tolist(), model.group_names_) == ([0, 1, 2], [None, "tall", None])
    assert "tag" not in [a.name for a in model.schema_.attributes]
    OLD.write_csv("old.csv")
    assert "made the model" in sortal_command("update", "m", "old.csv").err


def test_numbers_and_names_follow_the_rows_through_merges_and_splits():
    said = ""
    for seed in range(25):
        model = sortal.Cobweb().partial_fit(random_rows(seed, 12))
        model.name_groups({n: f"g{n}" for n in model.group_numbers_.tolist()})
        names, retired = set(model.group_names_), set()
        for day in range(4):
            numbers = model.group_numbers_.tolist()
            before = {n: set(g.rows) for n, g in zip(numbers, model.groups_, strict=True)}
            changes = update(model, random_rows(100 * seed + day + 50, 15))
            numbers = model.group_numbers_.tolist()
            after = {n: set(g.rows) for n, g in zip(numbers, model.groups_, strict=True)}
            assert len(after) == len(numbers)
            assert not retired & after.keys()
            retired |= before.keys() - after.keys()
            for n in before.keys() & after.keys():
                assert len(before[n] & after[n]) == max(len(before[n] & r) for r in after.values())
            assert names == {p for name in model.group_names_ if name for p in name.split(" + ")}
            assert {g.group: g.rows for g in changes.groups if g.rows} == {
                n: len(rows) for n, rows in after.items()
            }
            said += " ".join(group.change for group in changes.groups)
        assert_sound(model)
    assert all(word in said for word in ("grew", "merged into", "merged with", "split from"))


def test_a_model_that_holds_a_sample_knows_its_first_table(monkeypatch):
    monkeypatch.setattr("sortal.cobweb.upkeep.REAL_ROWS", 50)
    model = sortal.Cobweb(3).fit(sortal.Batches(lambda: OLD.iter_slices(70), 200))
    with pytest.raises(AlreadyAddedError):
        update(model, OLD[::-1])
    assert update(model, TABLE[100:300]).rows_added == 200


def test_a_shareable_model_keeps_no_digest_of_a_few_rows(sortal_command):
    sortal.save(MODELS["groups"](), "m")
    NEW[:1].write_csv("one.csv")
    sortal_command("update", "m", "one.csv", "--shareable")
    model = sortal.load("m")
    assert (model.tree_.size, model.holds_rows) == (201, False)
    assert [rows for rows, _ in model.hierarchy.kept["added"]] == [200]


def test_two_updates_at_once_lose_nothing(tmp_path):
    sortal.save(MODELS["groups"](), path := tmp_path / "m")
    runs = []
    with locked(path, lambda: None):
        for number, rows in enumerate((NEW[:50], NEW[50:])):
            rows.write_csv(file := tmp_path / f"{number}.csv")
            command = [sys.executable, "-m", "sortal", "update", path, file]
            runs.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        assert all(b"Waiting" in run.stderr.readline() for run in runs)
    assert all(b"Added" in run.communicate()[0] for run in runs)
    assert sortal.load(path).tree_.size == 333


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (lambda: MODELS["rules"]().shareable(), [], "--updatable"),
        (MODELS["rules"], [], "no column 'sex'"),
        (MODELS["groups"], ["--ignore", "year"], "for new columns"),
    ],
)
def test_mistakes(sortal_command, model, options, message):
    sortal.save(model(), "m")
    NEW.drop("sex").write_csv("new.csv")
    run = sortal_command("update", "m", "new.csv", *options)
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_a_table_of_other_columns_is_refused(sortal_command):
    sortal.save(MODELS["groups"](), "m")
    Path("other.csv").write_text("year,shop,sales\n2007,a,1\n2008,a,5\n")
    NEW.select("island", "sex").write_csv("fewer.csv")
    assert "only 1 of the model's columns" in sortal_command("update", "m", "other.csv").err
    assert "the model's 200" in sortal_command("update", "m", "fewer.csv").out
    assert sortal_command("update", "m", "other.csv", "--force").code == 0
