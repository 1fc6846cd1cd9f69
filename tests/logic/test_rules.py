import json
import random
from datetime import datetime

import polars as pl
import pytest
from rule_tables import DATABASES, KINDS, mixed

from sortal import Rule, RuleSet, SortalError, StarClassifier

pytestmark = pytest.mark.filterwarnings("ignore::sortal.SortalWarning")

SETTINGS = [
    {},
    {"mode": "consistent", "uncovered": "default"},
    {"construct": True},
    {"construct": True, "mode": "consistent", "trim": "minimal"},
    {"trim": "specific", "cover": "ordered"},
]


@pytest.mark.parametrize("seed", range(15))
def test_text_json_and_sql_all_give_what_predict_does(seed):
    model = StarClassifier(kinds=KINDS, **SETTINGS[seed % 5]).fit(*mixed(seed, 90))
    rules, new = model.rules_, mixed(100 + seed, 300, unseen=True)[0]
    wanted = model.predict(new).tolist()
    assert len(set(wanted)) > 1
    for copy in (RuleSet.parse(str(rules)), RuleSet.from_json(rules.to_json())):
        assert copy == rules
        assert copy.predict(new).tolist() == wanted
    for dialect, run in DATABASES.items():
        assert run(rules.to_sql(dialect), new) == wanted
    assert "\x1b" not in str(rules)


MIDNIGHT = [datetime(2024, 1, 1, 23, 59, 59, 999999), datetime(2024, 1, 2), None]


@pytest.mark.parametrize(
    ("text", "cells", "wanted"),
    [
        ("x ≤ 5", [4, 5, 6, None], "1100"),
        ("(x > 5 or missing)", [4, 5, 6, None], "0011"),
        ("0.1 < x ≤ 0.3", [0.1, 0.3, 0.1 + 0.2, float("nan")], "0100"),
        ("x is not red", ["red", "RED", "new", None], "0110"),
        ("x is missing", ["red", None], "01"),
        ("x is True", [True, False, None], "100"),
        ("x ≥ 2024-01-02", MIDNIGHT, "010"),
        ("x ≤ 2024-01-01T23:59:59.999999", MIDNIGHT, "100"),
        ("x has a lacks b", [["a"], ["a", "b"], [], None], "1000"),
        ("x lacks b", [["a"], ["b"], [], None], "1010"),
        ("size ≥ L", ["M", "L", "XL", "huge"], "0110"),
        ("day from Thu to Mon", ["Wed", "Thu", "Fri", "Mon", "Tue"], "01110"),
        ("pet under bird", ["hen", "bird", "animal", "cat"], "1100"),
        ("path has q", ["p; q", "pq", "q", "", None], "10100"),
    ],
)
def test_each_kind_of_condition(text, cells, wanted):
    rule = Rule.parse(text, kinds=KINDS)
    table = pl.DataFrame({rule.conditions[0].column: cells})
    assert str(rule) == text
    assert "".join(str(int(flag)) for flag in rule.covers(table)) == wanted
    for dialect, run in DATABASES.items():
        assert "".join(str(int(bool(v))) for v in run(rule.to_sql(dialect), table)) == wanted


def test_intersection_disjointness_and_implication_hold_on_rows():
    rules = StarClassifier("consistent", kinds=KINDS).fit(*mixed(0, 100)).rules_
    table = mixed(1, 500, unseen=True)[0]
    verdicts = set()
    for a, b in zip(rules, [*rules[1:], rules[0]], strict=True):
        both = a.covers(table) & b.covers(table)
        assert ((a & b).covers(table) == both).all()
        assert not (a.is_disjoint(b) and both.any())
        assert (a & b).implies(a)
        assert not a.implies(b)
        verdicts.add(a.is_disjoint(b))
    assert verdicts == {True, False}
    assert not Rule.parse("x < 1 or missing").is_disjoint(Rule.parse("x ≥ 1 or missing"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("if x < then a", "Line 1.*a name or a value"),
        ("\nif x is red or blue then a", "Line 2.*in {a, b}"),
        ("x < red", "declare"),
        ("x < 1e999", "valid number"),
        ("size ≥ huge", "'huge'"),
        ("otherwise a\nx < 1", "follow"),
    ],
)
def test_bad_text_is_named(text, cause):
    with pytest.raises(SortalError, match=cause):
        RuleSet.parse(text, kinds=KINDS)


def test_damaged_text_and_json_raise_only_our_error():
    rules = StarClassifier(kinds=KINDS, construct=True, trim="specific").fit(*mixed(5)).rules_
    draw, refused = random.Random(0), 0
    for read, text in (
        (RuleSet.parse, str(rules)),
        (RuleSet.from_json, json.dumps(rules.to_dict())),
    ):
        for _ in range(100):
            at = draw.randrange(len(text))
            try:
                read(text[:at] + draw.choice(["", "1", '"', "x", " "]) + text[at + 1 :]).to_sql()
            except SortalError:
                refused += 1
    assert refused > 50


def test_a_missing_column_and_an_unknown_dialect_are_named():
    with pytest.raises(SortalError, match="'z'"):
        Rule.parse("z < 1").covers(pl.DataFrame({"x": [1]}))
    with pytest.raises(SortalError, match="klingon"):
        Rule.parse("z < 1").to_sql("klingon")
