import pickle
import random
from collections import Counter
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from concept_formation.cobweb import CobwebTree
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import penguins, random_rows

import sortal
from sortal import Cobweb, CobwebClassifier, CobwebImputer, CobwebRegressor

TABLE = penguins().sample(frac=1, random_state=0)
X, Y = TABLE.drop(columns="species"), TABLE["species"]


def test_one_shop_with_six_of_ten_paid():
    rows = [{"shop": "a", "paid": "yes"}] * 6 + [{"shop": "a", "paid": "no"}] * 4
    answer = Cobweb().fit(rows).predict_column({"shop": "a"}, "paid").row(0, named=True)
    assert answer["value"] == "yes"
    assert answer["P(yes)"] == pytest.approx(0.6, abs=0.05)
    model = CobwebClassifier().fit([{"shop": "a"}] * 10, [row["paid"] for row in rows])
    assert model.predict_proba({"shop": "a"})[0] == pytest.approx([0.4, 0.6], abs=0.05)


def test_far_beyond_the_learned_range():
    x = np.arange(100)[:, None] / 7
    model = CobwebClassifier().fit(x, x[:, 0] > 10)
    assert model.predict([[-1e6], [1e6]]).tolist() == [False, True]


@pytest.mark.parametrize(
    "labels", [["p", "q", "r"], [3, 1, 2], [1.0, 2.0, 5.0], [True, False, True]]
)
def test_labels_come_back_as_given(labels, tmp_path):
    rows = [{"x": letter} for letter in "abc"]
    sortal.save(CobwebClassifier().fit(rows * 10, labels * 10), tmp_path / "m")
    predicted = sortal.load(tmp_path / "m").predict(rows).tolist()
    assert (predicted, type(predicted[0])) == (labels, type(labels[0]))


def test_held_out_penguins_and_honest_confidence():
    model = CobwebClassifier().fit(X[::2], Y[::2])
    assert model.score(X[1::2], Y[1::2]) > 0.96
    noises = np.random.default_rng(0).integers(2, size=(8, 172))
    claimed = [CobwebClassifier().fit(X[::2], y).predict_proba(X[1::2]).max(1) for y in noises]
    assert np.mean(claimed) < 0.62


def test_the_few_columns_that_matter_are_found_and_named():
    draw = np.random.default_rng(0)
    table = pd.DataFrame(draw.integers(3, size=(900, 20))).add_prefix("c").astype(str)
    y = (table.c3 == "0") & (table.c7 != "1")
    model = CobwebClassifier().fit(table[:700], y[:700])
    assert model.score(table[700:], y[700:]) > 0.97
    for explanation in model.explain(table[700:][y[700:]][:5]):
        assert set(list(explanation.columns)[:2]) == {"c3", "c7"}
        assert explanation.concepts[0][0].distribution("target").mode is True
        assert "c3 is 0" in str(explanation)


def test_classes_and_columns_may_come_late():
    model = CobwebClassifier()
    for species in ("Gentoo", "Adelie", "Chinstrap"):
        model.partial_fit(X[species == Y][::2], Y[species == Y][::2])
    assert model.classes_.tolist() == ["Adelie", "Chinstrap", "Gentoo"]
    assert model.score(X[1::2], Y[1::2]) > 0.95
    model.partial_fit(X[:30].assign(crest="none"), Y[:30])
    model.partial_fit([{"crest": "yellow"}] * 9, ["Macaroni"] * 9, classes=["King", "Macaroni"])
    assert model.predict({"crest": "yellow"}).tolist() == ["Macaroni"]
    assert model.predict_proba({"crest": "yellow"})[0, 3] == 0


def test_intervals_hold_what_they_claim():
    draw = np.random.default_rng(0)
    x = draw.uniform(0, 6, (3000, 2))
    y = np.sin(x[:, 0]) + draw.normal(size=3000) * x[:, 1] / 15
    model = CobwebRegressor().fit(x[:2000], y[:2000])
    assert model.score(x[2000:], y[2000:]) > 0.85
    for level in (0.5, 0.9):
        low, high = model.predict_interval(x[2000:], level).T
        assert np.mean((low <= y[2000:]) & (y[2000:] <= high)) == pytest.approx(level, abs=0.05)
    assert np.corrcoef(high - low, x[2000:, 1])[0, 1] > 0.5
    assert next(iter(model.explain([[1.6, 1]])[0].columns)) == "x0"


def test_any_column_comes_in_its_own_terms():
    table = TABLE.assign(
        seen=[datetime(year, 6, 1) + timedelta(days=i % 9) for i, year in enumerate(TABLE.year)],
        size=pd.cut(TABLE.body_mass_g, 3, labels=["S", "M", "L"]),
    ).set_axis(range(1000, 1344))
    model, rows = Cobweb().fit(table[::2]), table[1::2]
    seen = model.predict_column(rows.drop(columns="seen"), "seen")
    assert seen.index.equals(rows.index)
    assert (seen["value"].dt.year == rows.year).mean() > 0.9
    assert (seen["value"] == seen["value"].dt.normalize()).all()
    assert (
        model.predict_column(rows, "size")["value"] == rows["size"].astype(object)
    ).mean() > 0.85
    mass = model.predict_column(rows, "body_mass_g")
    assert mass.equals(model.predict_column(rows.assign(body_mass_g=1), "body_mass_g"))
    assert (mass["value"] % 1 == 0).all()


@pytest.mark.parametrize("method", ["leaf", "basic"])
def test_leaf_and_basic_level_read_one_concept(method):
    model = Cobweb().partial_fit(random_rows(0, 80))
    queries = [{n: cell for n, cell in row.items() if n != "w0"} for row in random_rows(1, 15)]
    answers = model.predict_column(queries, "w0", method=method).to_dicts()
    for query, answer in zip(queries, answers, strict=True):
        concept = model.path(query)[-1] if method == "leaf" else model.basic_level(query)
        while not (chances := concept.distribution("w0").probabilities):
            concept = concept.parent
        assert {v: answer[f"P({v})"] for v in chances} == pytest.approx(chances)


def test_a_column_of_many_values_is_predicted_exactly():
    rows = [{"x": float(i), "town": f"t{i}"} for i in range(400)] * 3
    towns = Cobweb().fit(rows).predict_column(rows[:400], "town")["value"]
    assert max(abs(int(town[1:]) - i) for i, town in enumerate(towns)) < 20


def test_threads_order_and_saving_change_nothing():
    table = pd.DataFrame(random_rows(0, 1500)).dropna(subset="w0")
    X, y = table.drop(columns="w0"), table.w0
    expected = CobwebClassifier(n_jobs=1).fit(X, y).predict_proba(X)
    other = CobwebClassifier(n_jobs=3).fit(X.iloc[::-1, ::-1], y[::-1])
    assert np.array_equal(other.predict_proba(X), expected)
    assert pickle.loads(pickle.dumps(other)).predict_proba(X) == pytest.approx(expected)


def test_what_is_unknown_is_told():
    model = CobwebClassifier().fit(X, Y)
    with pytest.warns(sortal.SortalWarning, match="Atlantis"):
        unseen = model.predict_proba(X[:3].assign(island="Atlantis"))
    assert np.array_equal(unseen, model.predict_proba(X[:3].assign(island=None)))
    with pytest.raises(sortal.TableError, match="lacks column 'island'"):
        model.predict(X.drop(columns="island"))
    with pytest.raises(sortal.TableError, match="null, NaN or infinity in row"):
        CobwebClassifier().fit(X, TABLE.sex)


@pytest.mark.filterwarnings("ignore::sortal.SortalWarning")
def test_the_learning_curve_is_at_least_concept_formations():
    """Fisher's soybean test, on made tables of 47 cases, four diseases and 35 symptoms."""
    draw, right = np.random.default_rng(0), Counter()
    random.seed(0)
    for _ in range(30):
        usual = np.where(draw.random(35) < 0.4, draw.integers(3, size=(4, 35)), 0)
        diseases = draw.permutation(np.repeat(range(4), [10, 10, 10, 17]))
        odd = draw.random((47, 35)) < 0.2
        symptoms = np.where(odd, draw.integers(3, size=(47, 35)), usual[diseases])
        cases = pd.DataFrame(symptoms).add_prefix("s").assign(disease=diseases).astype(str)
        tested, truth = cases[25:].drop(columns="disease"), cases.disease[25:]
        for n in (5, 10, 25):
            ours, theirs = Cobweb().partial_fit(cases[:n]), CobwebTree()
            theirs.fit(cases[:n].to_dict("records"), randomize_first=False)
            guesses = [theirs.categorize(c).predict("disease") for c in tested.to_dict("records")]
            right["theirs"] += (truth == guesses).sum()
            right["ours"] += (truth == ours.predict_column(tested, "disease")["value"]).sum()
    assert right["ours"] >= right["theirs"]


ORDER_MATTERS = {"check_sample_weight_equivalence_on_dense_data": "rows are sorted one by one"}


@parametrize_with_checks(
    [CobwebClassifier(), CobwebRegressor(), CobwebImputer()],
    expected_failed_checks=lambda model: {} if isinstance(model, CobwebImputer) else ORDER_MATTERS,
)
def test_scikit_learn(estimator, check):
    check(estimator)
