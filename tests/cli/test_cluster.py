import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import PENGUINS, penguins

from sortal import Cobweb


@pytest.mark.parametrize("options", [(), ("-k", 5), ("-k", 12)])
def test_the_groups_fit_one_screen(sortal_command, options):
    run = sortal_command("cluster", PENGUINS, *options)
    lines = run.out.splitlines()
    assert run.code == 0
    assert "groups in 344 rows of 8 columns" in lines[0]
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80


def test_cluster_save_show_and_predict_agree_with_the_library(sortal_command):
    table = penguins()
    expected = Cobweb(3, ignore=["year"]).fit(table)
    table.to_parquet("in.parquet")
    options = ["-k", 3, "--ignore", "Year", "--save", "m", "-o", "out.csv", "--json"]
    for file in (PENGUINS, "in.parquet"):
        groups = json.loads(sortal_command("cluster", file, *options).out)["groups"]
        assert [group["size"] for group in groups] == expected.describe()["size"].tolist()
        assert pd.read_csv("out.csv").equals(table.assign(group=expected.labels_))
    table.iloc[::-1, ::-1].rename(columns=str.upper).to_csv("turned.csv", index=False)
    predicted = pd.read_csv(io.StringIO(sortal_command("predict", "m", "turned.csv").out))
    assert predicted["group"].tolist() == expected.labels_[::-1].tolist()
    assert expected.tree_.to_text() in sortal_command("show", "m").out
    assert sortal_command("show", "m", "--format", "dot").out.strip() == expected.tree_.to_dot()
    assert json.loads(sortal_command("show", "m", "--json").out)["tree"]["size"] == 344


def test_identifiers_are_left_out_unless_kept(sortal_command):
    penguins().assign(tag=[f"P-{i * 7919}" for i in range(344)]).to_csv("in.csv", index=False)
    run = sortal_command("cluster", "in.csv")
    assert "Left out 'tag'" in run.err
    assert "8 columns" in run.out
    assert "9 columns" in sortal_command("cluster", "in.csv", "--keep", "tag").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cluster", "absent.csv"], "absent.csv"),
        (["cluster", "in.csv", "-k", 3], "only 2 distinct rows"),
        (["cluster", "in.csv", "--ignore", "c"], "no column 'c'"),
        (["cluster", "in.csv", "--ignore", "a,b"], "no usable column"),
        (["cluster", "in.csv", "--save", "in.csv"], "already read"),
        (["cluster", "in.csv", "-o", "nowhere/out.csv"], "folder that exists"),
        (["show", "in.csv"], "not a sortal model"),
        (["predict", "absent", "in.csv"], "No such file"),
    ],
)
def test_a_mistake_is_one_message(sortal_command, arguments, message):
    Path("in.csv").write_text("a,b\nx,1.5\ny,2.5\nx,1.5\n")
    run = sortal_command(*arguments)
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "sortal", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "cluster" in run.stdout
    assert not {"numpy", "numba", "polars", "sklearn"} & set(run.stderr.split())
