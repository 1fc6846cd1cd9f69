import numpy as np
import pandas as pd
import pytest
from support import penguins

from sortal import Cobweb


@pytest.mark.parametrize("other_column", [False, True])
def test_an_age_of_250(other_column):
    table = pd.DataFrame({"age": [*np.linspace(20, 60, 50).round(), 250]}, index=range(100, 151))
    if other_column:
        table["town"] = [*"abc"] * 17
    model = Cobweb().fit(table)
    for report in (model.unusual(), model.unusual(table)):
        first = report.iloc[0]
        assert (first.name, first["row"], first["column"]) == (150, 50, "age")
        assert (first["value"], first["kind"]) == ("250", "extreme value")
        assert 20 <= int(first["expected"]) <= 60
    assert model.score_samples(table).argmin() == 50


@pytest.mark.parametrize("learned", [True, False])
def test_each_kind_of_surprise_is_named(learned):
    table = penguins()
    wrong = table.copy()
    wrong.loc[10, "island"] = "Atlantis"
    wrong.loc[200, "island"] = "Dream"
    wrong.loc[300, "body_mass_g"] = 36000
    report = Cobweb().fit(wrong if learned else table).unusual(wrong, n=5)
    assert report.loc[[10, 200, 300], ["column", "value", "kind"]].to_numpy().tolist() == [
        ["island", "Atlantis", "unseen value"],
        ["island", "Dream", "rare combination"],
        ["body_mass_g", "36000", "extreme value"],
    ]
    assert report.loc[200, "expected"] == "Biscoe"


def test_a_learned_row_is_no_less_surprising_than_a_new_one():
    table = penguins().sample(frac=1, random_state=0)
    model = Cobweb().fit(table[::2])
    learned, new = (np.median(model.score_samples(rows)) for rows in (table[::2], table[1::2]))
    assert learned == pytest.approx(new, abs=0.15)


def test_names_are_not_surprising_and_a_changed_constant_is():
    table = penguins().assign(name=[f"n{i}" for i in range(344)], legs=2)
    report = Cobweb().fit(table[::2]).unusual(table.assign(legs=[2] * 343 + [3]), n=20)
    assert report.iloc[0][["row", "column"]].tolist() == [343, "legs"]
    assert "name" not in set(report["column"])


def test_a_wide_table_is_judged_by_each_columns_best_predictors():
    random = np.random.default_rng(0)
    kind = random.integers(3, size=150)
    table = pd.DataFrame(4 * random.normal(size=(3, 140))[kind] + random.normal(size=(150, 140)))
    table = table.add_prefix("c").assign(kind=kind.astype(str))
    table.loc[7, "kind"], table.loc[9, "c100"] = str((kind[7] + 1) % 3), 300
    model = Cobweb().fit(table)
    assert model.unusual(n=1).iloc[0][["row", "column"]].tolist() == [9, "c100"]
    assert model.predict_column(table[8:], "kind")["value"].equals(table.kind[8:])
    assert (model.predict_column(table, "kind", method="leaf")["value"] == table.kind).mean() > 0.95
