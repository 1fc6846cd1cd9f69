import pickle
import random
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score
from support import shape

import sortal
from sortal import Cobweb, CobwebClassifier, CobwebImputer
from sortal.table import bags, encoding, learn


def baskets(n_rows=240):
    """Three kinds of shopper, whose ranges grow over time."""
    draw, rows = random.Random(0), []
    for row in range(n_rows):
        own = [f"{'abc'[row % 3]}{draw.randrange(3 + row // 40)}" for _ in range(5)]
        rows.append({"items": [*own, f"z{draw.randrange(20)}"], "till": draw.choice("xy")})
    return rows, np.arange(n_rows) % 3


@pytest.mark.parametrize(
    "cells",
    [
        [["a", "b", "a"], [], None],
        [("a", "a", "b"), (), None],
        [Counter(a=2, b=1), {}, None],
        [np.array(["a", "b", "a"]), set(), np.nan],
    ],
)
def test_members_are_counted(cells):
    expected = {"c[]": [3, 0, None], "c[a]": [2, 0, None], "c[b]": [1, 0, None]}
    assert learn([{"c": cell} for cell in cells]).to_columns() == expected


def test_tags_in_text():
    table = learn([{"c": "a; b"}, {"c": "b"}], kinds={"c": {"set": ";"}})
    assert table.to_columns() == {"c[]": [2, 1], "c[a]": [1, 0], "c[b]": [1, 1]}


@pytest.mark.parametrize("frame", [list, pd.DataFrame, pl.DataFrame])
def test_baskets_are_grouped_and_classified_by_what_is_in_them(frame):
    rows, kind = baskets()
    model = Cobweb(3).fit(frame(rows))
    assert adjusted_rand_score(kind, model.labels_) > 0.95
    assert model.feature_names_in_.tolist() == ["items", "till"]
    assert all(group.traits(1)[0].text.startswith("items[") for group in model.groups_)
    classifier = CobwebClassifier().fit(frame(rows[:180]), kind[:180])
    assert classifier.score(frame(rows[180:]), kind[180:]) > 0.9
    with pytest.raises(sortal.TableError, match="lacks column 'items'"):
        model.predict(pd.DataFrame({"till": ["x"]}))


def test_late_members_give_the_same_tree_in_any_batches():
    rows, model = baskets(150)[0], Cobweb()
    rows[:3] = [{"till": "x"}] * 3
    for start in range(0, 150, 3):
        model = pickle.loads(pickle.dumps(model.partial_fit(rows[start : start + 3])))
    assert shape(model.tree_) == shape(Cobweb().partial_fit(rows).tree_)


def test_past_the_limit_fit_counts_the_commonest(monkeypatch):
    monkeypatch.setattr(encoding, "MOST_MEMBERS", 2)
    with pytest.warns(sortal.SortalWarning, match="over 2 members"):
        model = Cobweb().fit([{"c": ["a", "y", "z"]}, {"c": ["z", "y"]}])
    assert set(model.tree_.distributions) == {bags.member_name("c", m) for m in ("", "y", "z")}


def test_a_rare_member_is_not_shared_and_other_holes_are_filled():
    rows = baskets()[0]
    rows[0]["items"].append("secret")
    assert b"secret" not in pickle.dumps(Cobweb().fit(rows).shareable())
    filled = CobwebImputer().fit(rows).transform([{"items": ["a1"]}])[0]
    assert filled.keys() == {"items", "till"}
    assert filled["till"] in "xy"
