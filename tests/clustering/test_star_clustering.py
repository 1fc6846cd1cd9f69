import itertools
import math
import pickle
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from rule_tables import DATABASES, KINDS, mixed
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import penguins

import sortal
from sortal import SortalError, StarClustering
from sortal.clustering import learner
from sortal.clustering.criteria import CRITERIA
from sortal.clustering.disjoint import generalised, made_disjoint
from sortal.clustering.events import Events
from sortal.clustering.search import Searcher, by_rank
from sortal.clustering.seeds import Likeness
from sortal.clustering.settings import Settings
from sortal.cobweb.fitting import Means
from sortal.table import learn


@parametrize_with_checks([StarClustering()])
def test_scikit_learn(estimator, check):
    check(estimator)


def blobs(k, n_rows=300, seed=0, spread=0.3):
    random = np.random.default_rng(seed)
    group = np.arange(n_rows) % k
    centres = np.column_stack([random.permutation(k) for _ in range(4)]) * 4
    cells = centres[group] + random.normal(0, spread, (n_rows, 4))
    return pd.DataFrame(cells, columns=list("abcd")), group


def covering(rules, X):
    covered = np.array([rule.covers(X) for rule in rules])
    assert covered.sum(0).max() <= 1
    return np.where(covered.any(0), covered.argmax(0), -1)


@pytest.mark.parametrize("seed", range(12))
def test_rules_of_every_kind_are_disjoint_and_are_the_clusters(seed):
    X, k = mixed(seed)[0], 2 + seed
    X = X if seed < 4 else X.select(X.columns[seed - 4 :][:5])
    model = StarClustering(
        k,
        kinds={name: kind for name, kind in KINDS.items() if name in X.columns},
        seeding=("cobweb", "random")[seed % 2],
        descriptions=("discriminating", "characteristic")[seed % 3 == 2],
        random_state=seed,
    ).fit(X)
    assert all(a.is_disjoint(b) for a, b in itertools.combinations(model.rules_, 2))
    assert covering(model.rules_, X).tolist() == model.labels_.tolist()
    assert [g.size for g in model.groups_] == np.bincount(model.labels_ + 1)[1:].tolist()
    assert model.n_clusters_ == k
    assert model.left_out_ == pytest.approx((model.labels_ < 0).mean())
    assert model.left_out_ <= 0.05
    new = mixed(seed + 100, unseen=True)[0].select(X.columns)
    predicted = model.predict(new)
    assert covering(model.rules_, new).tolist() == predicted.tolist()
    for dialect, run in DATABASES.items():
        assert run(model.to_sql(dialect), new) == predicted.tolist()
    nearest = model.predict(new, nearest=True)
    assert (nearest >= 0).all()
    assert (nearest == predicted)[predicted >= 0].all()


@pytest.mark.parametrize("seed", range(8))
def test_nid_parts_any_rules_and_each_keeps_its_seed(seed):
    table = learn(mixed(seed, 60)[0], kinds=KINDS, sets=True)
    groups, seeds = (np.arange(60) % 5).astype(np.int32), np.arange(5)
    events = Events(table, np.ones(60), groups, 5)
    parted = made_disjoint(events, np.tile(events.everything, (5, 1)), seeds, groups)
    grown = generalised(events, parted, groups)
    assert (grown >= parted).all()
    for masks in (parted, grown):
        rules = [events.space.rule(mask) for mask in masks]
        assert all(a.is_disjoint(b) for a, b in itertools.combinations(rules, 2))
        assert covering(rules, table)[:5].tolist() == seeds.tolist()


def test_a_star_covers_its_seed_and_no_other():
    table, means = learn(penguins()), Means(np.random.default_rng(0), 1)
    searcher = Searcher(Likeness(table, np.ones(len(table))), 6, Settings(), means)
    seeds = np.unique(searcher.groups, return_index=True)[1]
    for cluster in range(6):
        star = searcher._star(seeds, cluster, searcher.groups)
        assert 1 <= len(star) <= 3
        for rule in map(searcher.events.space.rule, star):
            assert np.flatnonzero(rule.covers(table)[seeds]).tolist() == [cluster]


def test_combinations_come_by_rising_rank():
    found = list(by_rank([3, 1, 2, 2]))
    assert sorted(found) == list(itertools.product(range(3), range(1), range(2), range(2)))
    assert list(map(sum, found)) == sorted(map(sum, found))


@pytest.mark.parametrize("seed", range(6))
def test_criteria_against_enumeration(seed):
    cells = np.random.default_rng(seed).integers(4, size=(14, 4))
    X = pd.DataFrame(cells, columns=list("abcd")).astype({"a": str, "b": str, "c": str})
    model = StarClustering(3, max_left_out=0, random_state=seed).fit(X)
    parts = [cells[model.labels_ == label] for label in range(3)]
    # Nominal values are listed; the number's gaps are closed, over the values that occur.
    boxes = [
        [*map(set, p.T[:3]), {v for v in cells[:, 3] if p[:, 3].min() <= v <= p[:, 3].max()}]
        for p in parts
    ]
    apart = [
        [column for column in range(4) if not one[column] & other[column]]
        for one, other in itertools.combinations(boxes, 2)
    ]

    def empty(columns):
        return sum(
            point not in set(map(tuple, part[:, columns]))
            for part, box in zip(parts, boxes, strict=True)
            for point in itertools.product(*(box[column] for column in columns))
        )

    def guesses(rows):
        return sum((np.unique(c, return_counts=True)[1] ** 2).sum() for c in rows.T) / len(rows)

    scores, shares = model.scores_, np.array(list(map(len, parts))) / 14
    assert math.exp(scores["sparseness"]) - 1 == pytest.approx(empty([0, 1, 2, 3]))
    telling = sorted(set().union(*apart))
    assert math.exp(scores["projected_sparseness"]) - 1 == pytest.approx(empty(telling))
    assert scores["difference"] == pytest.approx(np.mean(list(map(len, apart))))
    common = [sum(box[c] < set(cells[:, c]) for c in range(4)) for box in boxes]
    assert scores["commonality"] == pytest.approx(np.mean(common))
    assert scores["balance"] == pytest.approx(-(shares * np.log(shares)).sum() / math.log(3))
    assert scores["simplicity"] == pytest.approx(np.mean([len(r.conditions) for r in model.rules_]))
    nominal = StarClustering(3, max_left_out=0).fit(X.astype(str))
    gain = sum(guesses(cells[nominal.labels_ == label]) for label in range(3)) - guesses(cells)
    assert nominal.scores_["category_utility"] == pytest.approx(gain / 14 / 3)


def test_the_lef_decides():
    X = penguins().drop(columns=["species", "year"])
    scores = {name: StarClustering(5, lef=name, patience=4).fit(X).scores_ for name in CRITERIA}
    assert scores["simplicity"]["simplicity"] < scores["agreement"]["simplicity"]
    assert scores["sparseness"]["sparseness"] < scores["agreement"]["sparseness"]
    assert scores["balance"]["balance"] > scores["agreement"]["balance"]

    def length(rules):
        return sum(len(rule.conditions) for rule in rules)

    long, short = (StarClustering(5, lef=f).fit(X) for f in (length, lambda r: -length(r)))
    assert length(long.rules_) > length(short.rules_)


@pytest.mark.parametrize("k", [2, 3, 5, 7])
def test_the_number_of_clusters_is_found(k):
    X, group = blobs(k)
    assert adjusted_rand_score(group, StarClustering().fit(X).labels_) == 1


def test_order_units_and_threads_change_nothing():
    X = penguins()
    labels = StarClustering(5).fit(X).labels_
    turned = X.iloc[::-1, ::-1].assign(body_mass_g=lambda t: t["body_mass_g"] / 1000 + 7)
    assert StarClustering(5, n_jobs=1).fit(turned).labels_[::-1].tolist() == labels.tolist()


def test_a_hierarchy(tmp_path):
    X = penguins()
    sortal.save(StarClustering(2, depth=3).fit(X), tmp_path / "m")
    model = sortal.load(tmp_path / "m")
    assert model.labels_.tolist() == StarClustering(2).fit(X).labels_.tolist()
    for cluster in (c for group in model.groups_ for c in group.walk()):
        assert cluster.rule.covers(X).sum() == cluster.size
        assert all(child.rule.implies(cluster.rule) for child in cluster.children)
    leaves = model.at_depth(3)
    assert leaves.n_clusters_ == 8
    assert covering(leaves.rules_, X).tolist() == leaves.predict(X).tolist()
    assert StarClustering(2, depth=4).fit([{"a": 1}, {"a": 2}]).at_depth(4).n_clusters_ == 2


def test_characteristic_rules_say_more_of_the_same_rows():
    X = penguins()
    short, full = (
        StarClustering(3, descriptions=kind).fit(X) for kind in ("discriminating", "characteristic")
    )
    assert full.labels_.tolist() == short.labels_.tolist()
    assert all(a.implies(b) for a, b in zip(full.rules_, short.rules_, strict=True))
    gentoo = next(rule for rule in full.rules_ if "species is Gentoo" in rule.body)
    assert "island is Biscoe" in gentoo.body
    assert "year" not in gentoo.body


def test_the_nearest_cluster_goes_by_distance():
    X = pd.DataFrame({"x": [0.0, 1, 2, 3] * 2 + [20, 21, 22], "c": ["a"] * 8 + ["b"] * 3})
    model = StarClustering(2, descriptions="characteristic").fit(X)
    new = [{"x": 1, "c": "new"}, {"x": 21, "c": "new"}, {"x": None, "c": "b"}, {"x": 1, "c": "b"}]
    assert model.predict(new).tolist() == [-1] * 4
    assert model.predict(new[:3], nearest=True).tolist() == [0, 1, 1]


def test_a_sample_is_searched_and_all_rows_are_counted(monkeypatch):
    monkeypatch.setattr(learner, "SEARCHED_ROWS", 200)
    X, group = blobs(4, 3000, spread=1.5)
    X = pd.concat([X, X.iloc[[0] * 2000]])
    model = StarClustering(4, max_left_out=0.02).fit(X)
    assert adjusted_rand_score(group, model.labels_[:3000]) > 0.6
    assert (model.labels_ < 0).mean() <= 0.02
    assert [g.size for g in model.groups_] == np.bincount(model.labels_ + 1)[1:].tolist()


def test_a_table_in_parts():
    dask = pytest.importorskip("dask.dataframe")
    X, group = blobs(3)
    model = StarClustering(3).fit(sortal.Batches(lambda: [X[:100], X[100:]], 300))
    assert (model.size_, len(model.labels_)) == (300, 0)
    predicted = model.predict(dask.from_pandas(X, npartitions=2)).compute(scheduler="sync")
    assert adjusted_rand_score(group, np.ravel(predicted)) == 1


def test_as_many_clusters_as_distinct_rows():
    rows = [{"a": "x", "b": 1}, {"a": "x", "b": None}, {"a": None, "b": 1}, {"a": None, "b": None}]
    assert len(set(StarClustering(4).fit(rows * 3).labels_)) == 4
    assert len(set(StarClustering(70).fit(np.arange(70.0)[:, None] ** 3).labels_)) == 70
    assert str(StarClustering().fit(rows[:1]).rules_[0]) == "if always then 0"
    with pytest.raises(SortalError, match="only 4 distinct rows"):
        StarClustering(5).fit(rows * 3)


def test_identifiers_do_not_describe_clusters():
    X, _ = blobs(3, spread=3)
    model = StarClustering(3).fit(X.assign(id=[f"r{i}" for i in range(300)]))
    assert "id" not in {column.name for column in model.rules_.columns}


def test_the_least_size():
    X = pd.DataFrame({"x": [*range(50), 1000, 1001]})
    assert StarClustering(2, min_size=1).fit(X).groups_[1].size == 2
    assert StarClustering(2, min_size=10).fit(X).groups_[1].size >= 10
    with pytest.raises(SortalError, match="Lower min_size"):
        StarClustering(2, min_size=30).fit(X)


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 0},
        {"depth": None},
        {"descriptions": "long"},
        {"lef": ["quality"]},
        {"lef": lambda rules: math.nan},
        {"seeding": None},
        {"max_left_out": 1},
        {"min_size": 0.5},
    ],
)
def test_bad_options(options):
    with pytest.raises(SortalError, match=f"{next(iter(options))}|criterion"):
        StarClustering(**options).fit(blobs(2, 20)[0])


def test_saving_and_damage(tmp_path):
    X = mixed(0)[0]
    model = StarClustering(4, kinds=KINDS, ignore=["z"]).fit(X).name_groups({1: "Second"})
    model.stability(X)
    model.summarise(X, "z")
    sortal.save(model, tmp_path / "m")
    for loaded in (sortal.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert loaded.describe().equals(model.describe())
        assert (loaded.stability_, loaded.outcome_) == (model.stability_, model.outcome_)
        assert loaded.predict(X, nearest=True).tolist() == model.predict(X, nearest=True).tolist()
    state = model.to_state()
    state["learned"]["clusters"]["children"][0]["rule"]["rules"][0]["if"] = []
    with pytest.raises(ValueError, match="contradict"):
        StarClustering.from_state(state)
    assert model.fit(X).stability_ is None


@pytest.mark.parametrize("descriptions", ["discriminating", "characteristic"])
def test_a_shareable_model_names_no_rare_value(tmp_path, descriptions):
    towns = ["Ayr"] * 20 + ["Secret"] + ["Bath"] * 20 + ["Cork"] * 20
    tags = [["t"]] * 20 + [["t", "Hidden"]] + [["u"]] * 40
    X = pl.DataFrame({"town": towns, "x": [0] * 21 + [5] * 20 + [9] * 20, "tags": tags})
    model = StarClustering(3, descriptions=descriptions).fit(X)
    model.summarise(X, ["Private"] + ["yes", "no"] * 30)
    sortal.save(model, tmp_path / "m", shareable=True)
    text = zipfile.ZipFile(tmp_path / "m").read("model.json").decode()
    assert not any(word in text for word in ("Secret", "Hidden", "Private"))
    assert (sortal.load(tmp_path / "m").predict(X) != model.labels_).sum() <= 1
    with pytest.raises(SortalError, match="single them out"):
        StarClustering(4).fit(X).shareable()
