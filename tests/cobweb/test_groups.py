import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from reference import cobweb as reference
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import assert_sound, penguins, random_rows, shape

from sortal import Cobweb, SortalError
from sortal.cobweb import order
from sortal.cobweb.order import dissimilarity_order
from sortal.cobweb.store import select
from sortal.cobweb.tree import Tree

ANIMALS = pd.DataFrame(
    {
        "cover": ["hair", "feathers", "cornified skin", "moist skin", "scales"],
        "chambers": ["four", "four", "imperfect four", "three", "two"],
        "regulated": [True, True, False, False, False],
        "fertilisation": ["internal"] * 3 + ["external"] * 2,
    }
)


def assert_settled(model, table, k=None):
    assert_sound(model)
    assert len(model.tree_.children) == (k or model.labels_.max() + 1)
    assert model.predict(table).tolist() == model.labels_.tolist()
    assert model.predict_proba(table).argmax(1).tolist() == model.labels_.tolist()
    for label, group in enumerate(model.tree_.children):
        assert group.rows.tolist() == np.flatnonzero(model.labels_ == label).tolist()


@pytest.mark.parametrize("seed", range(10))
def test_fishers_five_animals(seed):
    model = Cobweb(random_state=seed).fit(ANIMALS)
    assert model.tree_.category_utility == pytest.approx(47 / 75)
    assert sorted(group.rows.tolist() for group in model.groups_) == [[0, 1], [2], [3, 4]]


@pytest.mark.parametrize("seed", range(4))
def test_a_tiny_table_gets_the_best_partition_of_all(seed):
    rows = random_rows(seed, 6, nominal=6, numeric=0, holes=0)
    slow = reference.Cobweb().fit(rows)
    best = max(
        slow.utility([[r for r in range(6) if labels[r] == g] for g in set(labels)])
        for labels in itertools.product(*map(range, range(1, 7)))
    )
    assert Cobweb().fit(rows).tree_.category_utility == pytest.approx(best)


@pytest.mark.parametrize("k", [None, 1, 2, 7, 25])
@pytest.mark.parametrize(
    "settings", [{}, {"merge": "union"}, {"max_depth": 1}, {"max_depth": 2}, {"cutoff": 0.3}]
)
def test_groups_are_the_roots_children_and_are_predicted(k, settings):
    rows = random_rows(k or 0, 120)
    model = Cobweb(k, **settings).fit(rows)
    assert_settled(model, rows, k)
    assert max(c.depth for c in model.tree_.walk()) <= settings.get("max_depth", 99)


@pytest.mark.parametrize("seed", range(12))
def test_every_k_up_to_the_distinct_rows_can_be_had(seed):
    nominal, numeric = [(2, 0), (0, 1), (1, 1)][seed % 3]
    table = pd.DataFrame(random_rows(seed, 30, nominal, numeric, holes=0))
    distinct = len(table.drop_duplicates())
    for k in {2, distinct // 2, distinct - 1, distinct}:
        assert_settled(Cobweb(k).fit(table), table, k)
    with pytest.raises(SortalError, match=f"only {distinct} distinct rows"):
        Cobweb(distinct + 1).fit(table)


def test_rows_that_differ_only_in_holes_cannot_be_parted():
    with pytest.raises(SortalError, match="only in their holes"):
        Cobweb(2).fit([{"a": "x", "b": "y"}, {"a": "x"}] * 3)


def test_more_rows_than_are_searched():
    table = pd.DataFrame(random_rows(0, 9000))
    model = Cobweb(3).fit(table)
    assert [group.size for group in model.groups_] == np.bincount(model.labels_).tolist()


@pytest.mark.parametrize("k", [None, 4])
def test_order_and_units_do_not_change_the_groups(k):
    table = penguins()
    other = table.sample(frac=1, random_state=1).iloc[:, ::-1]
    other["body_mass_g"] = other["body_mass_g"] / 453.59237
    other["year"] += 10**9
    other["island"] = pd.Categorical(other["island"], ["Torgersen", "Dream", "Biscoe"])
    labels = pd.Series(Cobweb(k).fit(other).labels_, other.index).sort_index()
    assert labels.tolist() == Cobweb(k).fit(table).labels_.tolist()


@pytest.mark.parametrize("k", [None, 2])
@pytest.mark.parametrize("share", [0.5, 0.15, 0.03])
@pytest.mark.parametrize("two_valued", [True, False])
def test_a_two_valued_or_mostly_zero_number_does_not_dictate(k, share, two_valued):
    random = np.random.default_rng(0)
    truth = random.integers(2, size=600)
    table = pd.DataFrame(4 * truth[:, None] + random.normal(size=(600, 2)), columns=["a", "b"])
    table["noise"] = (random.random(600) < share) * (1 if two_valued else random.gamma(9, size=600))
    assert adjusted_rand_score(truth, Cobweb(k).fit(table).labels_) > 0.9


def test_two_plain_groups():
    rows = [{"colour": "red", "n": 1}] * 5 + [{"colour": "blue", "n": 9}] * 5
    groups = Cobweb().fit(rows).groups_
    assert sorted(g.typical_rows(1).row(0) for g in groups) == [("blue", 9), ("red", 1)]


@pytest.mark.parametrize("rows", [[{"a": 1}], [{"a": "x", "b": 2.5}] * 4])
def test_identical_rows_are_one_group(rows):
    assert_settled(Cobweb().fit(rows), rows, 1)
    assert Cobweb().partial_fit(rows).labels_.tolist() == [0] * len(rows)


def test_the_scale_of_the_weights_does_not_matter():
    rows, weights = random_rows(1, 200), np.arange(200) % 3 + 1.0
    large, small = (Cobweb(3).fit(rows, sample_weight=weights * f) for f in (1, 1e-4))
    assert large.tree_.size == weights.sum()
    assert large.labels_.tolist() == small.labels_.tolist()


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_cut_gives_another_k_and_leaves_the_model_alone(method):
    table = penguins()
    model = getattr(Cobweb(), method)(table)
    before = pickle.dumps(model)
    for k in (1, 3, 12, None):
        cut = model.cut(k)
        assert cut.n_clusters == k
        assert_settled(cut, table, k)
        old, new = ({c.id: c.rows.tolist() for c in m.tree_.walk()} for m in (model, cut))
        assert sum(new.get(id) == rows for id, rows in old.items()) > len(old) / 2
        cut.partial_fit(table)
    assert pickle.dumps(model) == before


def test_dissimilarity_ordering_deals_out_the_children_in_turn():
    model = Cobweb().partial_fit(random_rows(0))

    def dealt(part):
        if isinstance(part, tuple):
            return part
        turns = itertools.zip_longest(*map(dealt, part))
        return [row for turn in turns for row in turn if row is not None]

    assert dissimilarity_order(model.hierarchy.tree).tolist() == dealt(shape(model.tree_))


@pytest.mark.parametrize(
    "parameter",
    [
        {"n_clusters": 0},
        {"n_clusters": 2.5},
        {"merge": "join"},
        {"acuity": 0},
        {"cutoff": -1},
        {"max_depth": 0},
        {"max_children": 1},
        {"random_state": "a"},
    ],
)
def test_a_bad_parameter_is_named(parameter):
    with pytest.raises(SortalError, match=next(iter(parameter))):
        Cobweb(**parameter).fit(ANIMALS)


@pytest.mark.parametrize("seed", range(3))
def test_redistribution_treats_a_row_like_two_halves_of_it(seed):
    """Single rows are scored by a short cut, which the halves do not take."""
    tree = Cobweb().partial_fit(random_rows(seed, 300)).hierarchy.tree
    given, twice = tree.shape(), np.arange(300).repeat(2)
    halves = select(tree.rows, twice)._replace(weights=np.full(600, 0.5))
    trees = [
        Tree(tree.rows, tree.limits, given),
        Tree(halves, tree.limits, given._replace(leaves=given.leaves[twice])),
    ]
    for own in trees:
        order.redistribute(own, own.walk(0)[0])
    assert trees[0].shape().parents.tolist() == trees[1].shape().parents.tolist()
    assert trees[0].shape().parents.tolist() != given.parents.tolist()


@pytest.mark.filterwarnings("ignore::sortal.SortalWarning")
@parametrize_with_checks([Cobweb()])
def test_scikit_learn(estimator, check):
    check(estimator)
