import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from support import assert_sound, random_rows, shape

from sortal import Cobweb, CobwebClassifier, SortalError
from sortal.cobweb import fitting, upkeep


def outline(model):
    return [(concept.id, concept.depth, round(concept.size, 6)) for concept in model.tree_.walk()]


@pytest.fixture
def small_summaries(monkeypatch):
    monkeypatch.setattr(upkeep, "SUMMARY_ROWS", 1000)
    monkeypatch.setattr(upkeep, "REAL_ROWS", 200)


@pytest.mark.usefixtures("small_summaries")
def test_a_capped_tree_stays_small_and_counts_every_row():
    table, model = pd.DataFrame(random_rows(0, 6200)), Cobweb(max_concepts=64)
    for start in range(0, 6200, 31):
        model.partial_fit(table[start : start + 31])
        assert len(list(model.tree_.walk())) <= 64
    assert_sound(model)
    assert model.hierarchy.store.size < 1000
    root = model.tree_
    assert root.size == 6200
    assert root.distribution("w0").probabilities == pytest.approx(
        dict(table.w0.value_counts(normalize=True))
    )
    assert root.distribution("x1").std == pytest.approx(table.x1.std(ddof=0))
    whole = Cobweb().partial_fit(table).tree_
    assert root.category_utility > 0.9 * whole.category_utility
    assert outline(model) == outline(Cobweb(max_concepts=64).partial_fit(table))
    assert outline(pickle.loads(pickle.dumps(model))) == outline(model)
    assert model.cut(3).n_clusters_ == 3
    assert "x" in "".join(model.describe()["traits"])


@pytest.mark.usefixtures("small_summaries")
def test_fit_keeps_to_the_cap():
    rows = random_rows(1, 2000)
    model = Cobweb(3, max_concepts=100).fit(rows)
    assert len(list(model.tree_.walk())) <= 100
    assert model.labels_.tolist() == Cobweb(3).fit(rows).labels_.tolist()
    with pytest.raises(SortalError, match="max_concepts of at least 120"):
        Cobweb(30, max_concepts=100).fit(rows)


@pytest.mark.parametrize("max_concepts", [None, 64])
def test_forgetting_follows_a_drifting_stream(max_concepts):
    x = np.random.default_rng(0).normal(size=(6000, 2))
    y = (x[:, 0] > 0) == (np.arange(6000) < 4500)
    scores = {}
    for half_life in (None, 200):
        model = CobwebClassifier(half_life=half_life, max_concepts=max_concepts)
        for start in range(0, 5700, 300):
            model.partial_fit(x[start : start + 300], y[start : start + 300])
        scores[half_life] = model.score(x[5700:], y[5700:])
    assert scores[None] < 0.5 < 0.9 < scores[200]
    assert model.hierarchy.store.size <= 2000
    assert_sound(model)


def test_a_weight_halves_in_a_half_life_however_rows_are_batched():
    model = Cobweb(half_life=40).partial_fit([{"a": "old"}] + [{"a": "new"}] * 79)
    assert model.tree_.distribution("a").probabilities["old"] * model.tree_.size == pytest.approx(
        0.25
    )
    rows, batched = random_rows(2, 700), Cobweb(half_life=40)
    for start in range(0, 700, 33):
        batched = pickle.loads(pickle.dumps(batched.partial_fit(rows[start : start + 33])))
    assert outline(batched) == outline(Cobweb(half_life=40).partial_fit(rows))


@pytest.mark.parametrize(("k", "max_depth"), [(3, None), (None, 3), (12, None)])
def test_subtrees_grown_in_threads_make_one_sound_tree(monkeypatch, k, max_depth):
    monkeypatch.setattr(fitting, "SEARCHED_ROWS", 150)
    table = pd.DataFrame(random_rows(3, 1200))
    one, three = (Cobweb(k, max_depth=max_depth, n_jobs=n).fit(table) for n in (1, 3))
    assert_sound(three)
    assert shape(one.tree_) == shape(three.tree_)
    assert max(concept.depth for concept in one.tree_.walk()) <= (max_depth or 99)
    for label, group in enumerate(one.groups_):
        assert group.rows.tolist() == np.flatnonzero(one.labels_ == label).tolist()


def test_dense_vectors_and_their_nearest_rows():
    random = np.random.default_rng(0)
    truth = random.integers(4, size=320)
    vectors = random.normal(size=(4, 300))[truth] + random.normal(size=(320, 300))
    model = Cobweb(4).fit(vectors[:300])
    assert adjusted_rand_score(truth, model.predict(vectors)) == 1
    z = vectors / vectors[:300].std(0)
    positions, distances = model.nearest(vectors[300:], 3)
    assert positions.tolist() == cdist(z[300:], z[:300]).argsort(1)[:, :3].tolist()
    assert distances == pytest.approx(np.sort(cdist(z[300:], z[:300]))[:, :3])


@pytest.mark.parametrize("merge", ["nest", "union"])
@pytest.mark.parametrize("sign", [1, -1])
def test_sorted_rows_do_not_make_a_chain(merge, sign):
    rows = (np.arange(3000) * float(sign) ** np.arange(3000))[:, None]
    model = Cobweb(merge=merge, max_children=16 if sign > 0 else 3).partial_fit(rows)
    assert max(concept.depth for concept in model.tree_.walk()) < 45
    assert_sound(model)
