import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from rule_tables import by_sqlite
from support import PENGUINS, penguins

from sortal import Cobweb, StarClustering, load, read_table, save


@pytest.mark.parametrize("options", [(), ("-k", 4), ("-k", 5), ("-k", 7)])
@pytest.mark.parametrize("method", ["cobweb", "star"])
def test_the_groups_fit_one_screen(sortal_command, method, options):
    run = sortal_command("cluster", PENGUINS, "--method", method, *options)
    lines = run.out.splitlines()
    assert run.code == 0
    assert "groups in 344 rows of 8 columns" in lines[0]
    assert "agreement" in lines[-1]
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


@pytest.mark.parametrize(("method", "estimator"), [("cobweb", Cobweb), ("star", StarClustering)])
def test_outcome_names_and_sql(sortal_command, method, estimator):
    table = penguins()
    expected = estimator(3, ignore=["sex"]).fit(table).labels_
    options = ["--method", method, "-k", 3, "--outcome", "Sex", "--name", "1=Big = heavy"]
    run = sortal_command("cluster", PENGUINS, *options, "--save", "m", "-o", "out.csv")
    female = (table["sex"].dropna() == "female").groupby(pd.Series(expected)).mean()
    assert "7 columns" in run.out
    assert f"sex: {female[1]:.0%} female" in run.out
    assert "1 Big = heavy" in run.out
    assert sortal_command("show", "m").out.startswith(run.out)
    written = pd.read_csv("out.csv")
    assert written["group"].tolist() == expected.tolist()
    assert (written["group_name"].notna() == (expected == 1)).all()
    sql = sortal_command("show", "m", "--format", "sql").out
    assert by_sqlite(sql, read_table(PENGUINS)) == expected.tolist()
    data = json.loads(sortal_command("show", "m", "--json").out)
    assert (data["method"], data["outcome"]["column"]) == (method, "sex")
    assert data["groups"][1]["definition"]["text"] == "species is Gentoo"
    assert data["stability"]["is_unstable"] is False


@pytest.mark.parametrize("method", ["cobweb", "star"])
def test_schema_report_and_sharing(sortal_command, method):
    Path("s.toml").write_text('island = ["Dream", "Torgersen", "Biscoe"]')
    options = ["--method", method, "--schema", "s.toml", "--save", "m", "--report", "r.html"]
    assert sortal_command("cluster", PENGUINS, *options, "--shareable").code == 0
    model = load("m")
    assert model.schema_.attribute("island").kind == "ordinal"
    assert not model.holds_rows
    assert not len(model.labels_)
    assert "Gentoo" in Path("r.html").read_text()
    assert "</html>" in sortal_command("show", "m", "--format", "html").out


def test_show_gives_a_hierarchy_of_rules_and_a_concept_s_definition(sortal_command):
    clusters, tree = StarClustering(2, depth=2).fit(penguins()), Cobweb(2).fit(penguins())
    save(clusters, "star")
    save(tree, "tree")
    assert clusters.groups_[1].children[0].rule.body in sortal_command("show", "star").out
    concept = tree.groups_[0].children[0]
    assert str(concept.definition()) in sortal_command("show", "tree", "--concept", concept.id).out
    run = sortal_command("show", "tree", "--concept", concept.id, "--format", "sql")
    assert run.out.strip() == concept.definition().to_sql()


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
        (["cluster", "in.csv", "-k", 3, "--method", "star"], "only 2 distinct rows"),
        (["cluster", "in.csv", "--outcome", "c"], "which --outcome names"),
        (["cluster", "in.csv", "--outcome", "a,b"], "one column"),
        (["cluster", "in.csv", "--name", "first"], "NUMBER=TEXT"),
        (["cluster", "in.csv", "--name", "7=Last"], "no group 7"),
        (["cluster", "in.csv", "--shareable"], "--save"),
        (["cluster", "in.csv", "--report", "in.csv"], "already read"),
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
