"""The commands on a file in batches, here and on a cluster."""

import json
from pathlib import Path

import polars as pl
import pytest
from support import random_rows

import sortal
from sortal.distributed import partitions
from sortal.files import batches, pieces

TABLE = pl.DataFrame(random_rows(0, 3000, holes=0.05)).with_columns(
    y=(pl.col("x0") > 2).fill_null(False)
)


@pytest.fixture(scope="module")
def address():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(params=["t.csv", "t.parquet", "cluster"])
def run(request, sortal_command, monkeypatch):
    """Run a command on the file, whole or in batches."""
    changed = TABLE.with_columns(TABLE["w0"].clone().scatter([5, 2900], "new"))
    changed.write_csv("t.csv")
    changed.write_parquet("t.parquet")
    sortal.save(sortal.Cobweb(3).fit(TABLE[:300]), "m")
    file, options = request.param, []
    if file == "cluster":
        file, options = "t.csv", ["--scheduler", request.getfixturevalue("address")]
    monkeypatch.setattr(pieces, "PIECE_ROWS", 700)
    monkeypatch.setattr(partitions, "SAMPLE_ROWS", 1000)

    def run(*arguments, large=True):
        monkeypatch.setattr(batches, "LARGE_ROWS", 1000 if large else 10**6)
        result = sortal_command(*(file if a is ... else a for a in arguments), *options * large)
        assert result.code == 0, result.err
        return result

    return run


def test_a_saved_model_answers_as_on_the_whole_file(run):
    for command in (
        ["predict", "m", ..., "--json"],
        ["fill", ..., "--model", "m", "--confidence"],
        ["unusual", ..., "--model", "m"],
        ["unusual", ..., "--model", "m", "-o", "-"],
    ):
        assert run(*command).out == run(*command, large=False).out
    parts, whole = (run("predict", "m", ..., "--target", "w1", large=n) for n in (True, False))
    assert sorted(parts.err.replace("values such as", "value").split("\n")) == sorted(
        whole.err.split("\n")
    )
    assert "in 2 of 3,000 rows" in parts.err


def test_rules_come_from_a_sample_and_are_counted_on_all_rows(run):
    result = run("rules", ..., "--target", "y", "--cv", 2, "--save", "r", "-o", "out.parquet")
    assert "sample of about 1,000 rows" in result.err
    rules, found = sortal.load("r").rules_, pl.read_parquet("out.parquet")
    assert [rule.support for rule in rules] == [rule.covers(found).sum() for rule in rules]
    assert (found["predicted"] == TABLE["y"]).mean() > 0.98


@pytest.mark.parametrize("method", ["cobweb", "star"])
def test_cluster_learns_from_a_sample_and_labels_every_row(run, method):
    options = ["-k", 3, "--method", method, "--outcome", "y", "--name", "0=Most", "--save", "c"]
    result = run("cluster", ..., *options, "-o", "out.parquet", "--report", "page.html", "--json")
    assert "sample of about 1,000 rows" in result.err
    assert ("capped at 8,000" in result.err) == (method == "cobweb")
    model, found = sortal.load("c"), pl.read_parquet("out.parquet")
    assert json.loads(result.out)["rows"] == pytest.approx(found.height) == 3000
    assert found["group"].to_list() == model.predict(found.select(TABLE.columns)).tolist()
    assert found["group_name"].eq_missing("Most").equals(found["group"] == 0)


def test_fill_learns_under_a_cap(run):
    assert "capped at 8,000" in run("fill", ..., "-o", "out.parquet", "--save", "f").err
    assert sortal.load("f").tree_.size == pl.read_parquet("out.parquet").drop_nulls().height == 3000


def test_update_caps_the_tree_and_knows_the_file_however_it_is_read(run, sortal_command):
    assert "at most 8,000 concepts" in run("update", "m", ...).err
    assert (sortal.load("m").tree_.size, sortal.load("m").max_concepts) == (3300, 8000)
    batches.LARGE_ROWS = 10**6  # the fixture puts it back
    assert "already added" in sortal_command("update", "m", "t.csv").err


def test_updatable_rules_keep_a_sample(run):
    model = sortal.StarClassifier(updatable=True).fit(TABLE[:99].drop("y"), TABLE[:99]["y"])
    sortal.save(model, "r")
    result = run("update", "r", ..., "--json")
    assert json.loads(result.out)["rows_added"] == 3000
    assert "each counted 3 times" in result.err


def test_a_late_mistake_leaves_the_old_output(sortal_command, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_ROWS", 700)
    monkeypatch.setattr(batches, "LARGE_ROWS", 1000)
    sortal.save(sortal.Cobweb(3).fit(TABLE[:300]), "m")
    TABLE.with_columns(TABLE["x1"].clone().scatter(2900, 1e200)).write_csv("t.csv")
    Path("out.csv").write_text("old")
    run = sortal_command("predict", "m", "t.csv", "-o", "out.csv")
    assert "t.csv: Column 'x1' has 1e+200 in line 2902" in run.err
    assert (run.code, Path("out.csv").read_text()) == (2, "old")
