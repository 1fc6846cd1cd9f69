"""Every kind of model, with and without its table, and bad input."""

import re
from datetime import datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sortal
from sortal.cobweb import upkeep
from sortal.models.validation import cross_validated
from sortal.reporting import definitions, picture
from sortal.reporting.options import Options
from sortal.reporting.results import held_out_results
from sortal.reporting.statements import condition_of
from sortal.reporting.summaries import of_groups


def sizes(page):
    found = re.findall(r'class="card".*?data-figure="size">([\d,]+) rows', page, re.DOTALL)
    return [int(size.replace(",", "")) for size in found]


def test_the_file_is_the_text_and_the_model_is_unchanged(tree, tree_page, birds, tmp_path):
    assert sortal.report(tree, tmp_path / "a.html", *birds) is None
    assert (tmp_path / "a.html").read_text("utf-8") == tree_page
    assert tree.stability_ is None
    assert tree.outcome_ is None
    assert not re.search(r"https?:|\bsrc=", tree_page)


@pytest.mark.parametrize("name", ["CobwebClassifier", "CobwebRegressor", "CobwebImputer"])
def test_the_other_trees_show_their_target_as_the_outcome(birds, name):
    X, y = birds[0].iloc[::2], birds[1].iloc[::2]
    y = pd.Series(np.arange(len(X)) / 2, name="rank") if name == "CobwebRegressor" else y
    model = getattr(sortal, name)().fit(X, y)
    page = sortal.report(model, None, X, y, max_concepts=8)
    assert sizes(page) == [c.size for c in model.tree_.children if c.size >= 10]
    assert f'<h4>Outcome</h4><figure data-column="{y.name}"' in page


def test_stand_ins_give_true_means_and_no_made_up_shape(tree, birds, monkeypatch):
    monkeypatch.setattr(upkeep, "REAL_ROWS", 150)
    capped = tree._with(upkeep.summarised(tree.hierarchy))
    for model, kind in ((tree.shareable(), "range"), (capped, "histogram")):
        summary = of_groups(model, None, Options(), define=True)
        summary.draw(None)
        for group, concept in zip(summary.grouping.groups, tree.groups_, strict=True):
            chart = summary.rows.columns["body_mass_g"].chart(group.span, summary.nodes[0].span)
            assert (group.size, chart.kind) == (concept.size, kind)
            assert chart.means[0] == f"{concept.distribution('body_mass_g').mean:.0f}"
            assert group.definition.is_estimate == (model is capped)
        assert summary.grouping.heat


def test_a_histogram_counts_every_row_between_its_edges(tree, birds):
    summary, mass = of_groups(tree, None, Options()), birds[0]["body_mass_g"]
    column = summary.rows.columns["body_mass_g"]
    chart = column.chart(summary.grouping.groups[1].span, summary.nodes[0].span)
    edges = [-np.inf, *(float(bar.label) for bar in chart.bars[:-1]), np.inf]
    own = mass[tree.labels_ == 1]
    assert [bar.own * len(own) for bar in chart.bars] == pytest.approx(
        np.histogram(own.dropna(), edges)[0]
    )
    assert np.histogram(mass.dropna(), edges)[0][[0, -1]].min() >= 10


def test_a_long_table_has_estimated_definitions_beneath_exact_groups(tree, monkeypatch):
    for name, rows in (("DEFINED_ON", 100), ("SOUGHT_IN", 60), ("MEASURED_ON", 150)):
        monkeypatch.setattr(definitions, name, rows)
    nodes = of_groups(tree, None, Options(max_concepts=10), define=True).nodes[1:]
    assert {(node.depth, node.definition.is_estimate) for node in nodes} == {(1, False), (2, True)}
    assert min(node.definition.coverage for node in nodes) > 0.7


def test_star_clusters_with_and_without_the_table(birds):
    X, y = birds
    model = sortal.StarClustering(3, depth=2).fit(X)
    bare, full = sortal.report(model), sortal.report(model, None, X, y)
    assert sizes(bare) == sizes(full) == [group.size for group in model.groups_]
    for page in (bare, full):
        assert 'id="hierarchy"' in page
    assert 'id="differences"' in full
    assert "<h4>Outcome" in full
    assert "has not been tested" in bare
    summary = of_groups(model, X, Options())
    for node, group in zip(summary.nodes[0].children, model.groups_, strict=True):
        for child, cluster in zip(node.children, group.children, strict=False):
            assert child.definition.sql == cluster.rule.to_sql()
            mean = summary.rows.columns["body_mass_g"].tally(child.span).mean
            assert mean == pytest.approx(X["body_mass_g"][cluster.rule.covers(X)].mean())


def test_groups_in_noise_are_called_unstable(tree_page):
    noise = np.random.default_rng(0).random((200, 8))
    assert "These groups are unstable" in sortal.report(sortal.Cobweb(4).fit(noise), max_concepts=4)
    assert "These groups are unstable" not in tree_page


def test_a_trait_of_any_kind_is_read_back_as_the_condition_that_it_states():
    random = np.random.default_rng(1)
    level = random.integers(5, size=150)
    order = ["a", "a to b", "b", "not c", "d or e"]
    X = pd.DataFrame(
        {
            "x < 3 is y": level + random.normal(size=150),
            "count": level // 2,
            "day": [
                datetime(2020, 1, 1) + timedelta(40 * n + random.random() * 50)
                for n in level.tolist()
            ],
            "rank": pd.Categorical.from_codes(level, order, ordered=True),
            "word": np.array(["p or q", "r", "not s", "t u", "v"])[
                (level + random.integers(2, size=150)) % 5
            ],
            "flag": level > 2,
        }
    )
    model, seen = sortal.Cobweb(4).fit(X), set()
    for concept in (c for c in model.tree_.walk() if c.size >= 10):
        for trait in concept.traits(None):
            holds = condition_of(trait, model.schema_.attribute(trait.column)).covers(X)
            assert holds[concept.rows].mean() == pytest.approx(trait.coverage), trait
            assert holds.mean() == pytest.approx(trait.baseline), trait
            seen.add(trait.column)
    assert seen == set(X)
    assert "2020-" in sortal.report(model, max_concepts=4)


@pytest.mark.parametrize(
    "rows",
    [
        [{"a": 1}],
        [{"a": "same", "b": 0.0}] * 30,
        [{"a": n * 1e-200, "b": n * 1e90, "c": None, "d": 1e15 + n} for n in range(60)],
    ],
)
def test_odd_tables_give_a_page(rows):
    model = sortal.Cobweb().fit(rows)
    for least in (1, 10):
        page = sortal.report(model, min_size=least, max_concepts=5)
        assert sizes(page) == [g.size for g in model.groups_ if g.size >= max(least, 2)]
        assert not re.search(r"\b(nan|inf)\b", page)


def test_held_out_results_in_each_form(birds):
    X, y = birds
    model = sortal.StarClassifier().fit(X[::2], y[::2])
    page = sortal.report(model, held_out=(X[1::2], y[1::2]))
    assert f'"accuracy">{model.score(X[1::2], y[1::2]):.1%}' in page
    assert "No held-out test" not in page
    assert "No held-out test" in sortal.report(model)
    tested = cross_validated(model, pl.from_pandas(X), pl.from_pandas(y), 3, 0)
    assert np.trace(tested["confusion"]) == round(tested["accuracy"] * len(y))
    assert np.sum(tested["confusion"], 1).tolist() == [152, 68, 124]
    assert [c.predicted for c in held_out_results(tested, 10).classes] == tested["confusion"]


def test_pictures_are_plain_svg(tree, tmp_path):
    picture(tree, tmp_path / "tree.svg")
    assert (
        f"Group 0 · {tree.groups_[0].size}"
        in ElementTree.parse(tmp_path / "tree.svg").getroot().itertext()
    )
    assert "island is Biscoe" in ElementTree.fromstring(picture(tree, kind="heatmap")).itertext()


def test_notebook_views(tree, birds):
    rules = sortal.StarClassifier().fit(*birds)
    inner = tree.groups_[0].children[0]
    for obj, words in [
        (tree, "3 groups in 344 rows"),
        (tree.tree_, "344 rows"),
        (inner, f"mean <b>{inner.distribution('body_mass_g').mean:.0f}</b>"),
        (rules, "Gentoo"),
        (sortal.RuleSet.parse("if x ≥ 2 then yes\notherwise no"), "is at least 2"),
        (sortal.StarClustering(2).fit(birds[0]), "2 groups in 344 rows"),
    ]:
        view = obj._repr_html_()
        assert words in view
        assert "<script" not in view
        assert len(view) < 40_000
    styles = re.sub(r"/\*.*?\*/", "", re.search("<style>(.*)</style>", view, re.DOTALL)[1])
    assert all(s.strip().startswith((".sortal", "@")) for s in re.findall(r"([^{}]+)\{", styles))
    assert tree._repr_mimebundle_()["text/html"] == tree._repr_html_()
    assert "sk-top-container" in sortal.Cobweb()._repr_mimebundle_()["text/html"]


def test_bad_input_is_refused_and_leaves_the_old_file(tree, birds, tmp_path):
    (X, y), file = birds, tmp_path / "old.html"
    file.write_text("old")
    rules = sortal.RuleSet.parse("if island is Dream then Chinstrap")
    for model, options, words in [
        ("model.sortal", {}, "sortal.load"),
        (sortal.Cobweb(), {}, "not fitted"),
        (tree, {"y": y}, "needs the table"),
        (tree, {"X": X, "y": y[:5]}, "5 values"),
        (tree, {"X": X[:0]}, "no rows"),
        (tree, {"min_size": 0}, "min_size"),
        (tree, {"max_concepts": None}, "max_concepts"),
        (tree, {"dialect": "klingon"}, "dialect"),
        (tree, {"held_out": {}}, "for rules"),
        (rules, {"held_out": {"accuracy": 1}}, "held_out must"),
        (rules, {"X": X.drop(columns="island")}, "island"),
    ]:
        with pytest.raises(sortal.SortalError, match=words):
            sortal.report(model, file, **options)
    assert file.read_text() == "old"
    with pytest.raises(sortal.SortalError, match="Pass a table as X"):
        sortal.report(tree, X)
    with pytest.raises(sortal.SortalError, match="no tree"):
        picture(rules)
    with pytest.raises(sortal.SortalError, match="kind must"):
        picture(tree, kind="pie")


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("c is red", "is red or missing"),
        ("c is not red", "is not red, or is missing"),
        ("1 ≤ x < 2", "is at least 1 and under 2, or is missing"),
    ],
)
def test_a_hole_is_not_read_as_one_more_thing_denied(condition, words):
    rules = sortal.RuleSet.parse(f"if ({condition} or missing) then yes")
    assert words in sortal.report(rules, min_size=1)
