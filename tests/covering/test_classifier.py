import pickle
from itertools import combinations, product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from rule_tables import KINDS, mixed
from sklearn.utils.estimator_checks import parametrize_with_checks

import sortal
from sortal import SortalError, SortalWarning, StarClassifier
from sortal.covering.learner import Examples, learn_rules
from sortal.covering.settings import Settings
from sortal.table import learn

pytestmark = pytest.mark.filterwarnings("ignore::sortal.SortalWarning")

MODES, COVERS = ("tolerant", "consistent"), ("intersecting", "ordered", "disjoint")


@parametrize_with_checks([StarClassifier()])
def test_scikit_learn(estimator, check):
    check(estimator)


def coverage(model, X):
    return np.array([rule.covers(X) for rule in model.rules_])


def test_a_threshold_holds_far_outside_the_rows():
    x = np.arange(100)[:, None] / 7
    model = StarClassifier().fit(x, x[:, 0] > 10)
    assert model.predict([[-1e6], [1e6]]).tolist() == [False, True]


def test_a_conjunction_and_its_limit():
    X = pd.DataFrame(list(product([False, True], repeat=3)) * 5, columns=list("abc"))
    assert StarClassifier().fit(X, X.all(axis=1)).score(X, X.all(axis=1)) == 1
    for mode in MODES:
        rules = StarClassifier(mode, max_conditions=1).fit(X, X.all(axis=1)).rules_
        assert all(len(rule.conditions) <= 1 for rule in rules)


@pytest.mark.parametrize("labels", [["p", "q", "r"], [7, -1, 2], ["1", "2", "True"]])
def test_labels_keep_their_type(labels):
    X = {"x": list("abc") * 10}
    predicted = StarClassifier().fit(X, labels * 10).predict(X).tolist()
    assert list(map(repr, predicted)) == list(map(repr, labels * 10))


def test_three_regions_of_four_make_one_condition():
    model = StarClassifier().fit({"region": list("NESW") * 10}, [1, 1, 1, 0] * 10)
    assert [str(rule) for rule in model.rules_] == ["if region is W then 0"]


def test_rows_with_holes_are_in_every_count():
    X = {"x": [1, 2, 3, 4, 6, 7, 8, 9, None, None]}
    rules = StarClassifier("consistent").fit(X, list("aaaabbbbbb")).rules_
    assert [(str(r), r.support, r.precision, r.alone) for r in rules] == [
        ("if (x ≥ 5 or missing) then b", 6, 1, 6),
        ("if x < 5 then a", 4, 1, 4),
    ]


def test_a_column_with_a_trailing_space_is_matched_and_an_absent_one_named():
    model = StarClassifier().fit(pd.DataFrame({"x": range(10)}), [0] * 5 + [1] * 5)
    assert model.predict(pd.DataFrame({"x ": [0, 9]})).tolist() == [0, 1]
    for wrong in (pd.DataFrame({"y": [0]}), [{"y": 0}]):
        with pytest.raises(SortalError, match="'x'"):
            model.predict(wrong)


@pytest.mark.parametrize(
    ("cover", "trim"), list(product(COVERS, ["general", "minimal", "specific"]))
)
def test_the_consistent_mode_is_complete_and_consistent(cover, trim):
    X, y = mixed(len(cover + trim), 100, noise=0.2)
    model = StarClassifier("consistent", cover=cover, trim=trim, kinds=KINDS).fit(X, y)
    assert model.predict(X).tolist() == y
    if cover != "ordered":
        assert coverage(model, X).any(0).all()
        assert {rule.precision for rule in model.rules_} == {1}


def test_the_consistent_mode_tells_close_numbers_apart():
    random = np.random.default_rng(0)
    X, y = random.random((400, 1)), random.integers(2, size=400)
    assert StarClassifier("consistent").fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(("mode", "seed"), list(product(MODES, range(3))))
def test_disjoint_covers_are_disjoint_on_rows_never_seen(mode, seed):
    model = StarClassifier(mode, cover="disjoint", kinds=KINDS).fit(*mixed(seed, 200, 0.03))
    covered = coverage(model, mixed(9, 1000, unseen=True)[0])
    pairs = [
        (a, b) for a, b in combinations(enumerate(model.rules_), 2) if a[1].label != b[1].label
    ]
    assert pairs or (mode == "tolerant" and model.rules_)
    for (i, a), (j, b) in pairs:
        assert a.is_disjoint(b)
        assert not (covered[i] & covered[j]).any()


def test_trimming_narrows_to_the_values_seen():
    X, y = {"x": [1, 2, 3, 8, 9], "c": list("ppqpq")}, list("aaabb")
    trims = ("general", "minimal", "specific")
    assert [StarClassifier("consistent", trim=t).fit(X, y).rules_[0].body for t in trims] == [
        "x < 6",
        "1 ≤ x ≤ 3",
        "c in {p, q} and 1 ≤ x ≤ 3",
    ]


@pytest.mark.parametrize(("mode", "cover"), list(product(MODES, COVERS)))
def test_limits_counts_and_chances(mode, cover):
    X, y = mixed(3, 300, noise=0.03)
    limits = {"max_conditions": 2, "max_rules": 3, "min_support": 6}
    model = StarClassifier(mode, cover=cover, trim="specific", kinds=KINDS, **limits).fit(X, y)
    covered = coverage(model, X)
    assert 0 < len(model.rules_) <= 3
    for rule, rows in zip(model.rules_, covered, strict=True):
        right = (np.array(y)[rows] == rule.label).sum()
        assert len(rule.conditions) <= 2
        assert right >= 6
        assert (rule.support, rule.precision) == (rows.sum(), right / rows.sum())
        assert rule.alone == (rows & (covered.sum(0) == 1)).sum()
    explained = model.explain(X)
    assert explained["label"].to_list() == model.rules_.predict(X).tolist()
    assert (model.classes_[model.predict_proba(X).argmax(1)] == model.rules_.predict(X)).all()
    assert (explained["how"] == "covered").to_list() == covered.any(0).tolist()
    assert (explained["rule"].to_numpy() == covered.argmax(0))[covered.any(0)].all()


def test_contradictory_rows_follow_the_policy():
    X, y = {"x": [1, 1, 1, 2, 0]}, list("bbaaa")
    with pytest.warns(SortalWarning, match="1 rows.*majority"):
        assert StarClassifier("consistent").fit(X, y).predict(X).tolist() == list("bbbaa")
    assert set(StarClassifier("consistent", contradictions="ignore").fit(X, y).predict(X)) == {"a"}
    with pytest.raises(SortalError, match="Rows 0 and 2"):
        StarClassifier("consistent", contradictions="error").fit(X, y)


def test_weights_move_the_decision():
    X, y = {"x": ["p"] * 100 + ["q"] * 100}, [1] * 30 + [0] * 170
    assert StarClassifier().fit(X, y).predict({"x": "p"}) == [0]
    for weight in ("balanced", {1: 6}):
        assert StarClassifier(class_weight=weight).fit(X, y).predict({"x": "p"}) == [1]
    assert StarClassifier().fit(X, y, [6] * 30 + [1] * 170).predict({"x": "p"}) == [1]


def test_the_order_of_rows_and_columns_changes_nothing():
    X, y = mixed(1, 300)
    rules = StarClassifier(kinds=KINDS).fit(X, y).rules_
    assert StarClassifier(kinds=KINDS).fit(X[::-1, ::-1], y[::-1]).rules_ == rules


def test_constructed_attributes_are_used_only_where_they_help():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.choice(list("pqr"), (300, 5)), columns=list("abcde"))
    X["u"], X["v"] = random.random((2, 300))
    for y, wanted in (
        (X.u > X.v, "column(v)"),
        (X.a == X.b, "a is column(b)"),
        ((X == "p").sum(axis=1) == 2, "count(p in a, b, c, d, e) = 2"),
        (X.a == "p", "a is p"),
    ):
        (rule,) = StarClassifier(construct=True).fit(X, y).rules_
        assert rule.body.endswith(wanted)


def test_starting_rules_are_kept_or_narrowed():
    X = pd.DataFrame(list(product(range(10), "pq")) * 5, columns=["x", "c"])
    y = np.where((X.x <= 5) & (X.c == "p"), "yes", "no")
    for given in ("if c is p and x ≤ 5.25 then yes", ["x <= 5.25 then yes"]):
        rules = StarClassifier(starting_rules=given).fit(X, y).rules_
        assert str(rules[0]) == "if c is p and x ≤ 5.25 then yes"
    with pytest.raises(SortalError, match="'z'"):
        StarClassifier(starting_rules="if z < 1 then yes").fit(X, y)


@pytest.mark.parametrize("mode", MODES)
def test_partial_fit_remembers_across_a_save(mode, tmp_path):
    X, y = mixed(2, 300, noise=0)
    model = StarClassifier(mode, kinds=KINDS).partial_fit(X[:1], y[:1])
    model.partial_fit(X[1:200], y[1:200])
    sortal.save(model, tmp_path / "m")
    model = pickle.loads(pickle.dumps(sortal.load(tmp_path / "m")))
    model.partial_fit(X[200:], y[200:]).partial_fit(X[:30].with_columns(new=1), ["late"] * 30)
    assert model.score(X[30:].with_columns(new=None), y[30:]) >= (
        1 if mode == "consistent" else 0.9
    )
    assert "late" in model.classes_
    assert model.holds_rows
    assert not model.shareable().holds_rows


def test_a_plain_model_holds_no_rows_and_says_so(tmp_path):
    X = pl.DataFrame({"x": range(20), "name": [f"secret{i}" for i in range(20)]})
    model = StarClassifier().fit(X, [0] * 10 + [1] * 10)
    assert b"secret" not in pickle.dumps(model)
    sortal.save(model, tmp_path / "m")
    assert (sortal.load(tmp_path / "m").predict_proba(X) == model.predict_proba(X)).all()
    with pytest.raises(SortalError, match="updatable=True"):
        model.partial_fit(X, [0] * 20)
    state = model.to_state()
    state["learned"]["chances"] = state["learned"]["chances"][:, ::-1]
    with pytest.raises(ValueError, match="contradict"):
        StarClassifier.from_state(state)


@pytest.mark.parametrize(
    ("arguments", "y", "cause"),
    [
        ({}, "aaa", "one class"),
        ({}, ["a", None, "b"], "null.*row 1"),
        ({}, [0.5, 1, 2], "continuous"),
        ({"mode": "lax"}, "abb", "mode"),
        ({"max_rules": 0}, "abb", "max_rules"),
        ({"class_weight": {"c": 1}}, "abb", "'c'"),
        ({"starting_rules": "x < 1 then c"}, "abb", "target's"),
    ],
)
def test_bad_input_is_named(arguments, y, cause):
    with pytest.raises(SortalError, match=cause):
        StarClassifier(**arguments).fit({"x": [1, 2, 3]}, list(y))


def test_cobweb_takes_cycles_taxonomies_and_sets():
    X = mixed(0, 40)[0].select("day", "pet", "value")
    kinds = {name: KINDS[name] for name in ("day", "pet")}
    assert sortal.Cobweb(2, kinds=kinds, ignore=["value"]).fit(X).n_clusters_ == 2
    assert sortal.Cobweb(2).fit(X).n_clusters_ == 2


def test_a_misspelt_starting_rule_is_pointed_out():
    X, y = {"c": list("pq") * 10}, list("ab") * 10
    assert StarClassifier(starting_rules="c is Q then b").fit(X, y).rules_[0].body == "c is q"
    with pytest.warns(SortalWarning, match="covers no row"):
        StarClassifier(starting_rules="c is qq then b").fit(X, y)


@pytest.mark.parametrize("mode", MODES)
def test_a_lef_of_ones_own_chooses_among_rules(mode):
    X, y = {"a": list("pq") * 20, "b": list("rs") * 20}, [0, 1] * 20
    for lef in (["quality", "cost"], ["quality", lambda rule: -rule.cost]):
        for dear, cheap in ("ab", "ba"):
            rules = StarClassifier(mode, lef=lef, costs={dear: 9}).fit(X, y).rules_
            assert [a.name for a in rules.columns] == [cheap]


def test_one_class_of_an_encoded_table_can_be_covered_alone():
    table, labels = learn({"x": list(range(60))}), (np.arange(60) >= 10).astype(int)
    examples = Examples(table, labels, np.ones(60), [False, True])
    rules = learn_rules(examples, Settings(max_rules=3, max_conditions=4), only=1)[0]
    assert [str(rule) for rule in rules] == ["if x ≥ 10 then True"]


@pytest.mark.filterwarnings("ignore::sortal.SortalWarning")
@pytest.mark.parametrize("seed", range(4))
def test_single_dicts_and_long_tables_are_decided_like_any_other(seed, monkeypatch):
    X, y = mixed(seed)
    plain = X.drop("when", "value", "path")
    kinds = {name: kind for name, kind in KINDS.items() if name in plain.columns}
    rules = StarClassifier("consistent", uncovered="nearest", kinds=kinds).fit(plain, y).rules_
    X = mixed(seed + 10, unseen=True)[0].select(plain.columns)
    whole = np.column_stack(rules.decide(X)).tolist()
    assert sum(rules.decide_familiar(row) is not None for row in X.to_dicts()) > 30
    assert [np.hstack(rules.decide(row)).tolist() for row in X.to_dicts()] == whole
    monkeypatch.setattr("sortal.logic.rules.MOST_COUNTS", 40 * len(rules))
    monkeypatch.setattr("sortal.logic.deciding.CELLS", 7 * len(rules))
    assert np.column_stack(rules.decide(X)).tolist() == whole


@pytest.mark.parametrize("mode", MODES)
def test_threads_change_nothing(mode, monkeypatch):
    monkeypatch.setattr("sortal.covering.drafting.THREADED_TABLE", 0)
    models = [StarClassifier(mode, kinds=KINDS, n_jobs=n).fit(*mixed(3)) for n in (1, 3)]
    assert len(models[0].rules_) > 1
    assert str(models[0].rules_) == str(models[1].rules_)
