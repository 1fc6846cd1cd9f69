"""By default nothing in the file, seen or hidden, points at one person."""

import re
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sortal
from sortal.reporting import notebook, picture
from sortal.reporting.options import Options
from sortal.reporting.summaries import of_groups


def staff(n=300):
    """Two kinds of people. The first row has a job of its own and a vast salary."""
    random, kind = np.random.default_rng(0), np.arange(n) % 2
    table = pd.DataFrame(
        {
            "job": np.array(["clerk", "smith"], object)[kind],
            "site": np.array(["north", "south"], object)[kind],
            "age": random.integers(20, 40, n) + 20 * kind,
            "salary": random.normal(300 + 200 * kind, 40).round(),
        }
    )
    table.loc[0, ["job", "salary"]] = "Astronaut", 987_654_321
    return table


def largest_number(markup):
    text = re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", " ", markup, flags=re.DOTALL)
    return max(float(n.replace(",", "")) for n in re.findall(r"\d[\d,]*\.?\d*(?:e\+\d+)?", text))


def assert_discreet(markup):
    for embedded in re.findall(r'base64,([^"]+)', markup):
        assert_discreet(b64decode(embedded).decode())
    assert "Astronaut" not in markup
    assert largest_number(markup) < 1000


@pytest.mark.filterwarnings("ignore::sortal.SortalWarning")
@pytest.mark.parametrize("k", [2, 3])
def test_a_rare_value_and_an_extreme_number_stay_out_of_a_tree(k):
    model = sortal.Cobweb(k).fit(staff())
    for own in (model, model.shareable()):
        for markup in (sortal.report(own), picture(own), picture(own, kind="heatmap")):
            assert_discreet(markup)
        assert_discreet(notebook.html(own))
        assert_discreet(notebook.html(own.groups_[0]))
    frank = sortal.report(model, min_size=1)
    assert "Astronaut" in frank
    assert largest_number(frank) > 1e6


@pytest.mark.parametrize("column", ["job", "salary"])
def test_they_stay_out_of_an_outcome(column):
    table = staff()
    model = sortal.Cobweb(2, ignore=["job", "salary"]).fit(table)
    given = sortal.report(model, None, table, column)
    model.summarise(table, column)
    saved = sortal.report(model)
    assert "<h4>Outcome" in given
    assert "<h4>Outcome" in saved
    assert_discreet(given)
    assert_discreet(saved)


def test_they_stay_out_of_tight_rules_and_full_descriptions():
    table = staff()
    X, y = table.drop(columns="site"), table["site"]
    rules = sortal.StarClassifier("consistent", trim="specific").fit(X, y)
    clusters = sortal.StarClustering(2, descriptions="characteristic", max_left_out=0).fit(X)
    for model in (rules, clusters):
        assert "Astronaut" in str(model.rules_)
        assert_discreet(sortal.report(model))
        assert_discreet(sortal.report(model, None, X))
        assert "Astronaut" in sortal.report(model, None, X, min_size=1)


def test_a_rule_and_a_class_of_one_row_are_withheld():
    table = staff()
    model = sortal.StarClassifier("consistent").fit(table[["site", "salary"]], table["job"])
    assert "Astronaut" in model.rules_.to_sql()
    assert_discreet(sortal.report(model, None, table[["site", "salary"]], table["job"]))


def test_without_the_table_what_sets_a_withheld_row_apart_is_withheld_too():
    rules = sortal.RuleSet.parse(
        """if salary ≥ 900000000 then a
        if job is Astronaut then a
        if salary < 900000000 and job is not Astronaut and age ≥ 30 then b
        if age ≥ 30 and site is north then a"""
    )
    counted = [replace(rule, support=n) for rule, n in zip(rules, (1, 1, 200, 3), strict=True)]
    page = sortal.report(replace(rules, rules=counted))
    assert_discreet(page)
    assert "is at least 30" in page


def test_a_rare_member_of_a_bag_is_not_named():
    baskets = [["milk", "tea"], ["beer"]] * 20 + [["milk", "Astronaut"]]
    model = sortal.Cobweb(2).fit({"items": baskets})
    page = sortal.report(model)
    assert "milk" in page
    assert_discreet(page)


@pytest.mark.parametrize("least", [10, 25])
def test_no_few_rows_are_shown_or_left_over_by_subtraction(tree, birds, least):
    clusters = sortal.StarClustering(3, depth=3).fit(birds[0])
    for model, X in ((tree, None), (clusters, None), (clusters, birds[0])):
        nodes = of_groups(model, X, Options(min_size=least)).nodes[1:]
        assert len(nodes) > 3
        assert min(node.size for node in nodes) >= least
        assert not [node for node in nodes if 0 < node.rest < least]


def test_a_group_of_one_row_is_left_out_of_the_comparisons():
    table = staff()
    model = sortal.Cobweb(3).fit(table)
    assert model.groups_[2].size == 1
    summary = of_groups(model, None, Options())
    assert [group.number for group in summary.grouping.groups] == [0, 1]
    assert summary.nodes[0].span == (0, len(table) - 1)
    assert "Too small" in notebook.html(model.groups_[2])


def test_weights_do_not_make_a_row_many():
    table = staff()
    model = sortal.Cobweb(3).fit(table, sample_weight=[50] + [1] * (len(table) - 1))
    assert_discreet(sortal.report(model))
