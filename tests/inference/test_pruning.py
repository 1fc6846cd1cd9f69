import zipfile

import numpy as np
import pandas as pd
import pytest
from support import assert_sound, penguins, random_rows

import sortal
from sortal import Cobweb, CobwebClassifier, CobwebImputer, CobwebRegressor


def test_frontier_pruning_shrinks_the_tree_and_predicts_better():
    rows = pd.DataFrame(random_rows(0, 1500, nominal=6, numeric=1, holes=0.05))
    model, test = Cobweb().fit(rows[:500]), rows[1000:].dropna()
    pruned = model.prune(rows[500:1000])
    assert_sound(pruned)
    assert len(list(pruned.tree_.walk())) < len(list(model.tree_.walk())) / 2
    assert pruned.labels_.tolist() == model.labels_.tolist()

    def accuracy(m):
        columns = [f"w{i}" for i in range(6)]
        return np.mean(
            [m.predict_column(test, c, method="leaf")["value"] == test[c] for c in columns]
        )

    assert accuracy(pruned) > accuracy(model) + 0.05


@pytest.mark.parametrize("least", [2, 7, 60, 200])
def test_no_concept_is_left_smaller_than_asked(least):
    pruned = Cobweb(4).fit(random_rows(1, 200)).prune(min_size=least)
    assert_sound(pruned)
    assert pruned.tree_.size == 200
    assert min(concept.size for concept in pruned.tree_.walk()) >= least


@pytest.mark.parametrize("weighted", [False, True])
def test_a_shareable_model_has_the_counts_and_none_of_the_rows(tmp_path, caplog, weighted):
    random = np.random.default_rng(0)
    table = penguins().assign(name=[f"secret{i}" for i in range(344)], pay=random.random(344))
    model = Cobweb(3, kinds={"year": "ordinal"}).fit(
        table, sample_weight=1 + weighted * random.random(344)
    )
    sortal.save(model, tmp_path / "m", shareable=True)
    with zipfile.ZipFile(tmp_path / "m") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert not caplog.text
    assert b"secret" not in content
    assert not any(
        pay.tobytes() in content or f"{pay:.9f}"[:-1].encode() in content
        for pay in table.pay.to_numpy()
    )

    shared, pruned = sortal.load(tmp_path / "m"), model.prune(min_size=10)
    for ours, theirs in zip(shared.tree_.walk(), pruned.tree_.walk(), strict=True):
        assert ours.size == pytest.approx(theirs.size)
        for column in ("sex", "year"):
            assert ours.distribution(column).probabilities == pytest.approx(
                theirs.distribution(column).probabilities, abs=1e-6
            )
        assert vars(ours.distribution("body_mass_g")) == pytest.approx(
            vars(theirs.distribution("body_mass_g")), abs=1e-4
        )
    assert shared.describe()["traits"].equals(model.describe()["traits"])
    table = table.assign(name=None)
    assert (shared.predict(table) == model.labels_).mean() > 0.98
    assert (shared.predict_column(table, "species")["value"] == table.species).mean() > 0.95
    assert shared.unusual(table.assign(body_mass_g=[40000] + [4000] * 343)).index[0] == 0
    for needs_rows in (shared.unusual, shared.tree_.typical_rows):
        with pytest.raises(sortal.SortalError, match="holds no rows"):
            needs_rows()
    assert_sound(shared.partial_fit(table))
    assert_sound(shared.cut(2))


def test_the_other_estimators_can_be_shared(tmp_path):
    table = penguins().dropna()

    def shared(model):
        sortal.save(model, tmp_path / "m", shareable=True)
        model = sortal.load(tmp_path / "m")
        assert not model.holds_rows
        return model

    for model, column, least in (
        (CobwebClassifier(), "species", 0.95),
        (CobwebRegressor(), "body_mass_g", 0.8),
    ):
        X, y = table.drop(columns=column), table[column]
        assert shared(model.fit(X, y)).score(X, y) > least
    filled = shared(CobwebImputer().fit(table)).transform(table.assign(species=None))
    assert (filled.species == table.species).mean() > 0.95


def test_too_few_rows_cannot_be_shared(tmp_path):
    with pytest.raises(sortal.SortalError, match="10 rows"):
        sortal.save(Cobweb().fit(random_rows(0, 9)), tmp_path / "m", shareable=True)
    assert not list(tmp_path.iterdir())
