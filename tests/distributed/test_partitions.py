import os
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score
from support import assert_sound, random_rows

import sortal
from sortal import Cobweb, CobwebClassifier, CobwebImputer, StarClassifier
from sortal.distributed import partitions
from sortal.distributed.partitions import Batches

TABLE = pd.DataFrame(random_rows(0, 6000, nominal=5, holes=0.05)).assign(late=np.nan)
TABLE.loc[5990, ["w1", "late"]] = "only here", 2.5


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(partitions, "SAMPLE_ROWS", 1500)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def frame(client):
    import dask.dataframe as dd

    cuts = [0, 700, 700, *range(1000, 6001, 500)]  # the second part is empty
    return dd.from_map(lambda a, b, table=TABLE: table[a:b], cuts[:-1], cuts[1:], meta=TABLE[:0])


def assert_counts_are_exact(model):
    assert_sound(model)
    root = model.tree_
    assert root.size == sum(group.size for group in model.groups_) == 6000
    assert root.distribution("w1").probabilities == pytest.approx(
        dict(TABLE.w1.value_counts(normalize=True))
    )
    assert root.distribution("x0").mean == pytest.approx(TABLE.x0.mean())
    assert root.distribution("x0").std == pytest.approx(TABLE.x0.std(ddof=0))
    assert root.distribution("late").mean == 2.5


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
def test_batches_give_exact_counts_and_the_groups_of_the_whole(library, tmp_path):
    batches = Batches(lambda: (library(TABLE[i : i + 500]) for i in range(0, 6000, 500)), 5000)
    sortal.save(Cobweb(3).fit(batches), tmp_path / "m")
    model = sortal.load(tmp_path / "m")
    assert_counts_are_exact(model)
    assert adjusted_rand_score(model.predict(TABLE), Cobweb(3).fit(TABLE).labels_) > 0.9
    row = model.groups_[1].typical(1)
    assert pl.DataFrame(model.groups_[1].typical_rows(1))["x0"][0] == TABLE.x0[row].item()
    assert model.partial_fit(TABLE[:10]).tree_.size == 6010


def test_dask_fits_and_predicts_by_partition(frame):
    model = Cobweb(3).fit(frame)
    assert_counts_are_exact(model)
    labels = model.predict(frame).compute()
    assert labels.equals(pd.Series(model.predict(TABLE), TABLE.index))
    assert adjusted_rand_score(labels, Cobweb(3).fit(TABLE).labels_) > 0.9


def test_dask_fills_and_classifies(frame):
    imputer = CobwebImputer().fit(frame)
    filled = imputer.transform(frame).compute()
    assert filled.notna().all().all()
    assert filled.x1.tolist() == imputer.transform(TABLE).x1.tolist()
    model = CobwebClassifier().fit(frame.drop(columns="w1"), frame.w1.fillna("none"))
    assert "only here" in model.classes_
    assert (model.predict(frame).compute().to_numpy() == TABLE.w1).mean() > 0.5


def test_counts_survive_the_death_of_a_worker(frame, tmp_path):
    def die_on_the_second_pass(part, log=str(tmp_path / "reads")):
        if len(part) and part.index[0] == 3000:
            with Path(log).open("a") as reads:
                reads.write("x")
            if Path(log).read_text() == "xxx":  # after counting rows and sampling
                os._exit(1)
        return part

    model = Cobweb(3).fit(frame.map_partitions(die_on_the_second_pass, meta=frame._meta))
    assert (tmp_path / "reads").read_text().startswith("xxxx")
    assert_counts_are_exact(model)


def assert_rules_are_counted_exactly(model, y):
    covers = np.array([rule.covers(TABLE) for rule in model.rules_])
    assert len(covers) > 1
    for rule, covered in zip(model.rules_, covers, strict=True):
        assert rule.support == covered.sum()
        assert rule.precision == pytest.approx((y[covered] == rule.label).mean())
        assert rule.alone == (covered & (covers.sum(0) == 1)).sum()
    first = model.predict_proba(TABLE[covers[0]]).max(1)
    assert first == pytest.approx(model.rules_[0].precision, abs=0.02)


def test_dask_counts_rules_on_all_parts(frame, monkeypatch):
    monkeypatch.setattr(partitions, "SAMPLE_ROWS", 300)  # which misses the row of 'only here'
    with pytest.warns(sortal.SortalWarning, match="no row of the target's value 'only here'"):
        model = StarClassifier(ignore=["w1"]).fit(frame, frame.w1.fillna("none"))
    assert "only here" in model.classes_
    assert_rules_are_counted_exactly(model, TABLE.w1.fillna("none"))
    assert model.predict(frame).compute().tolist() == model.predict(TABLE).tolist()
    assert model.explain(frame).compute().rule.equals(model.explain(TABLE).rule)
    assert model.predict_proba(frame).compute().to_numpy() == pytest.approx(
        model.predict_proba(TABLE)
    )


def test_batches_give_rules_with_their_least_support_in_the_whole(tmp_path):
    y = TABLE.w2.fillna("a")
    batches = Batches(lambda: ((TABLE[i::6], y[i::6]) for i in range(6)), 6000)
    sortal.save(StarClassifier(ignore=["w2"], min_support=600).fit(batches), tmp_path / "m")
    model = sortal.load(tmp_path / "m")
    assert_rules_are_counted_exactly(model, y)
    assert min(rule.support * rule.precision for rule in model.rules_) >= 600
