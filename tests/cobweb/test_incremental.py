import pickle
import random

import numpy as np
import pandas as pd
import pytest
from concept_formation.cobweb import CobwebNode
from reference import cobweb as reference
from support import assert_sound, random_rows, shape

import sortal
from sortal import Cobweb, progress

SETTINGS = [
    {},
    {"acuity": 0.2},
    {"cutoff": 0.2},
    {"max_depth": 1},
    {"max_depth": 3},
    {"max_children": 3},
]


@pytest.mark.parametrize("merge", ["nest", "union"])
@pytest.mark.parametrize("seed", range(24))
def test_builds_the_tree_of_the_slow_reference(merge, seed, monkeypatch):
    if seed % 7 < 3:  # as in a large tree, whose small concepts store no counts
        monkeypatch.setattr("sortal.cobweb.tree.CACHED_BYTES", 1)
    nominal, numeric = [(3, 2), (6, 0), (0, 3), (2, 9)][seed % 4]
    rows = random_rows(seed, 60, nominal, numeric, holes=0.15 * (seed % 3 > 0))
    weights = [random.Random(seed + i).choice([0.3, 1, 2.5]) for i in range(60)]
    weights = weights if seed % 5 == 0 else None
    settings = {"merge": merge, **SETTINGS[seed // 4]}
    model = Cobweb(**settings).partial_fit(rows, sample_weight=weights)
    assert shape(model.tree_) == reference.Cobweb(**settings).fit(rows, weights).root.shape()
    assert_sound(model)


@pytest.mark.parametrize("merge", ["nest", "union"])
def test_the_compared_tables_use_all_four_operators(merge):
    used = reference.Cobweb(merge).fit(random_rows(0, holes=0)).used
    assert set(used) == {"host", "new", "merge", "split"}


@pytest.mark.parametrize("seed", range(3))
def test_category_utility_is_concept_formations_times_the_attributes(seed):
    rows = random_rows(seed, nominal=4, numeric=0, holes=0)

    def theirs(concept):
        node = CobwebNode()
        for row in concept.rows:
            node.increment_counts(rows[row])
        return node

    for concept in Cobweb().partial_fit(rows).tree_.walk():
        node = theirs(concept)
        node.children = [theirs(child) for child in concept.children]
        assert concept.category_utility == pytest.approx(4 * node.category_utility())


@pytest.mark.filterwarnings("ignore::sortal.SortalWarning")
@pytest.mark.parametrize("seed", range(6))
def test_batching_and_saving_do_not_change_the_tree(seed, tmp_path):
    rows = random_rows(seed, 150, numeric=2 * (seed % 2), holes=0.1 * (seed % 3))
    for number, row in enumerate(rows[70:]):
        row |= {"late word": f"v{number % 7}", "a late number": float(number % 11)}
    rows[100]["x0"] = 1e7
    whole = Cobweb().partial_fit(rows)
    singly, batched = Cobweb(), Cobweb()
    for row in rows:
        singly.partial_fit(row)
    for start in range(0, 150, 23):
        batched.partial_fit(pd.DataFrame(rows[start : start + 23]))
        sortal.save(batched, tmp_path / "model")
        batched = pickle.loads(pickle.dumps(sortal.load(tmp_path / "model")))
    for other in (singly, batched):
        assert shape(other.tree_) == shape(whole.tree_)
        assert [c.id for c in other.tree_.walk()] == [c.id for c in whole.tree_.walk()]
        assert_sound(other)


def test_units_offsets_and_column_order_do_not_change_the_tree():
    table = pd.DataFrame(random_rows(1, 400))
    other = table.assign(x0=table.x0 * 1.8 + 32, x1=table.x1 / 1e6 - 0.01).iloc[:, ::-1]
    assert shape(Cobweb().partial_fit(table).tree_) == shape(Cobweb().partial_fit(other).tree_)


def test_labels_are_the_prediction_for_the_last_batch():
    rows = random_rows(2, 100)
    model = Cobweb().partial_fit(rows[:70]).partial_fit(rows[70:])
    assert model.labels_.tolist() == model.predict(rows[70:]).tolist()


def test_a_new_column_does_not_part_new_rows_from_old():
    old = [{"a": "x"}, {"a": "y"}] * 10
    model = Cobweb().partial_fit(old).partial_fit([row | {"b": "z"} for row in old])
    assert [group.size for group in model.groups_] == [20, 20]
    assert model.tree_.distribution("b").probabilities == {"z": 1}


def test_an_identifier_neither_widens_nor_deepens_the_tree():
    table = pd.DataFrame({"id": [f"r{i}" for i in range(4000)], "flag": [True, False] * 2000})
    concepts = list(Cobweb().partial_fit(table).tree_.walk())
    assert max(len(concept.children) for concept in concepts) <= 16
    assert max(concept.depth for concept in concepts) < 20


def test_requested_groups_outlast_more_learning():
    rows = random_rows(3, 400)
    model = Cobweb(5).fit(rows[:100])
    ids = [group.id for group in model.groups_]
    model.partial_fit(rows[100:])
    assert [group.id for group in model.groups_] == ids
    assert model.tree_.size == 400
    assert_sound(model)


def test_n_clusters_without_fit_points_to_cut():
    with pytest.warns(sortal.SortalWarning, match=r"cut\(4\)"):
        Cobweb(4).partial_fit(random_rows(0))


def test_rows_of_weight_zero_are_labelled_but_not_learned():
    rows, weights = random_rows(4), np.arange(60) % 2
    model = Cobweb().partial_fit(rows, sample_weight=weights)
    assert model.tree_.rows.tolist() == list(range(1, 60, 2))
    assert len(model.labels_) == 60
    assert model.partial_fit(rows[:1], sample_weight=[0]).tree_.size == 30


@pytest.mark.parametrize(
    ("batch", "weights"),
    [([{"w0": "new", "x0": "oops"}], None), ([{"x0": np.inf}], None), ([{"new": 1}], [-1])],
)
def test_a_refused_batch_leaves_the_model_as_it_was(batch, weights):
    model = Cobweb().partial_fit(random_rows(5))
    before = pickle.dumps(model)
    with pytest.raises(sortal.TableError):
        model.partial_fit(batch, sample_weight=weights)
    assert pickle.dumps(model) == before


def test_an_interrupted_batch_leaves_the_model_as_it_was():
    rows = random_rows(6, 100)
    model, twin = Cobweb().partial_fit(rows[:50]), Cobweb().partial_fit(rows[:50])

    def interrupt(stage, done, total):
        if done > 100:
            raise KeyboardInterrupt

    with progress.listening(interrupt), pytest.raises(KeyboardInterrupt):
        model.partial_fit(pd.DataFrame(rows * 1000).assign(extra=1.5))
    assert model.schema_ == twin.schema_
    assert shape(model.partial_fit(rows[50:]).tree_) == shape(twin.partial_fit(rows[50:]).tree_)
