import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from support import penguins

import sortal
from sortal import Cobweb, SortalError, StarClustering
from sortal.clustering.stability import adjusted_rand

BOTH = pytest.mark.parametrize("estimator", [Cobweb, StarClustering])


@pytest.mark.parametrize("seed", range(5))
def test_the_adjusted_rand_index(seed):
    random = np.random.default_rng(seed)
    first = random.integers(4, size=50)
    second = np.where(random.random(50) < 0.5, first, random.integers(4, size=50))
    counts = pd.crosstab(first, second).to_numpy(float)
    assert adjusted_rand(counts) == pytest.approx(adjusted_rand_score(first, second))
    alone = np.where(second == 0, 10 + np.arange(50), second)
    assert adjusted_rand(counts, True) == pytest.approx(adjusted_rand_score(first, alone))


@BOTH
def test_real_groups_are_stable_and_noise_is_not(estimator):
    noise = np.random.default_rng(0).normal(size=(200, 8))
    model = estimator(4).fit(noise)
    assert model.stability_ is None
    assert model.stability(noise).is_unstable
    assert "Unstable" in str(model.stability_)
    half = np.vstack([noise, noise[:60] + 30])
    found = estimator(5).fit(half)
    apart = found.labels_[-1]
    assert found.stability(half).groups[apart] > 0.9
    assert set(found.stability_.unstable_groups) == set(range(5)) - {apart}
    assert estimator(2).fit(half).stability(half).overall > 0.95


def test_stability_says_when_it_needs_rows():
    X = penguins()
    model = Cobweb(3).fit(X)
    assert model.stability() == model.stability(X)
    for without in (model.shareable(), StarClustering(3).fit(X)):
        with pytest.raises(SortalError, match="pass the table"):
            without.stability()
    assert model.shareable().stability_ == model.stability_
    assert model.partial_fit(X[:2]).stability_ is None


@BOTH
def test_outcomes_agree_with_pandas_and_are_saved(estimator, tmp_path):
    X = penguins().assign(seen=lambda t: pd.to_datetime(t["year"].astype(str), format="%Y"))
    X["heavy"] = X["body_mass_g"] > 4500
    model = estimator(3, ignore=["sex", "body_mass_g", "seen", "heavy"]).fit(X)
    by_group = X.groupby(model.labels_)
    for column in ("Sex", "body_mass_g", "seen", X["heavy"]):
        outcome = model.summarise(X, column)
        for number, rows in by_group:
            cells, summary = rows[outcome.column], outcome.groups[number]
            assert summary.missing == pytest.approx(cells.isna().mean())
            if outcome.column == "body_mass_g":
                assert summary.mean == pytest.approx(cells.mean())
            elif outcome.column == "seen":
                assert outcome.text(number) == f"mean {cells.mean():%Y-%m-%d}"
            else:
                shares = cells.value_counts(normalize=True).to_dict()
                assert summary.probabilities == pytest.approx(shares)
        sortal.save(model, tmp_path / "m")
        assert sortal.load(tmp_path / "m").outcome_ == outcome
    assert model.describe()["outcome"].str.endswith("% True").all()


@BOTH
@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ("island", "learned from 'island'"),
        ("price", "no column 'price'"),
        ([1, 2], "2 cells"),
        ([None] * 344, "only holes"),
        (list(map(str, range(344))), "344 different values"),
        (None, "name of a column"),
    ],
)
def test_bad_outcomes(estimator, outcome, message):
    with pytest.raises(SortalError, match=message):
        estimator(2).fit(penguins()).summarise(penguins(), outcome)


@BOTH
def test_an_outcome_that_few_rows_know_is_not_shared(estimator):
    X = penguins()
    model = estimator(3).fit(X)
    model.summarise(X, [123.0] + [None] * 343)
    assert model.shareable().outcome_ is None
    assert model.summarise(X, np.arange(344.0)) == model.shareable().outcome_
