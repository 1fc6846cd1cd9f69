import zipfile

import numpy as np
import pandas as pd
import pytest
from rule_tables import DATABASES, KINDS, mixed
from sklearn.metrics import precision_score, recall_score
from support import penguins

import sortal
from sortal import Cobweb, SortalError
from sortal.describe import defining
from sortal.describe.defining import define
from sortal.table import learn


@pytest.mark.parametrize("against", ["all", "siblings"])
def test_figures_and_sql_are_true(against):
    X = mixed(1, 200)[0].drop("value", "path")
    weights = np.random.default_rng(0).integers(1, 4, 200)
    kinds = {name: kind for name, kind in KINDS.items() if name != "path"}
    model = Cobweb(3, kinds=kinds).fit(X, sample_weight=weights)
    for concept in [*model.groups_, *model.groups_[0].children[:3]]:
        definition = concept.definition(against)
        assert len(definition.rules) <= 3
        assert all(len(rule.conditions) <= 4 for rule in definition.rules)
        rows = (concept.parent if against == "siblings" else model.tree_).rows
        fits = definition.covers(X)
        pair, own = (np.isin(rows, concept.rows), fits[rows]), {"sample_weight": weights[rows]}
        assert definition.coverage == pytest.approx(recall_score(*pair, **own))
        assert definition.precision == pytest.approx(precision_score(*pair, **own))
        for dialect, run in DATABASES.items():
            assert list(map(bool, run(definition.to_sql(dialect), X))) == fits.tolist()


@pytest.mark.parametrize("searched", [5000, 300])
def test_a_planted_concept_is_recovered(monkeypatch, searched):
    monkeypatch.setattr(defining, "SEARCHED_ROWS", searched)
    X = pd.DataFrame(np.random.default_rng(0).integers(4, size=(2000, 6)), columns=list("abcdef"))
    members = X.eval("(a < 1 and b >= 2) or (c >= 3 and d < 2 and e < 2) or (f < 1 and a >= 3)")
    definition = define(learn(X), members.to_numpy(), np.ones(2000))
    assert (definition.coverage, definition.precision, definition.is_poor) == (1, 1, False)
    assert sum(len(rule.conditions) for rule in definition.rules) == 7


@pytest.mark.parametrize("share", [0.3, 0.9])
def test_a_poor_definition_says_so(share):
    random = np.random.default_rng(0)
    table = learn(random.normal(size=(1000, 3)))
    definition = define(table, random.random(1000) < share, np.ones(1000))
    assert definition.is_poor
    assert "poor" in str(definition)


def test_definitions_are_saved_and_follow_the_tree(tmp_path):
    X = penguins()
    model = Cobweb(3).fit(X)
    assert model.describe()["definition"][1] == "species is Gentoo"
    assert model.tree_.definition().text == "always"
    sortal.save(model, tmp_path / "m")
    loaded = sortal.load(tmp_path / "m")
    assert len(loaded.hierarchy.kept["definitions"]) == 3
    assert loaded.groups_[1].definition() == model.groups_[1].definition()
    loaded.partial_fit(X[X["species"] == "Gentoo"].assign(species="Other"))
    assert loaded.groups_[1].definition().text != "species is Gentoo"
    state = model.to_state()
    next(iter(state["learned"]["hierarchy"]["kept"]["definitions"].values()))["coverage"] = 7
    with pytest.raises(ValueError, match="no share"):
        Cobweb.from_state(state)
    with pytest.raises(SortalError, match="'all' or 'siblings'"):
        model.tree_.definition("cousins")


def test_a_shareable_model_has_definitions_that_single_out_no_row(tmp_path):
    X = penguins().drop(columns=["species", "year"])
    X["tag"] = np.where(np.arange(344) % 9 == 0, [f"secret{i // 27}" for i in range(344)], "plain")
    model = Cobweb(3).fit(X)
    sortal.save(model, tmp_path / "m", shareable=True)
    assert b"secret" not in zipfile.ZipFile(tmp_path / "m").read("model.json")
    shared = sortal.load(tmp_path / "m")
    for number, group in enumerate(shared.groups_):
        fits = group.definition().covers(X)
        assert group.definition().coverage == pytest.approx(fits[model.labels_ == number].mean())
    found = [concept.available_definition() for concept in shared.tree_.walk()]
    assert sum(map(bool, found)) > 10
    assert all(rule.covers(X).sum() >= 10 for d in found if d for rule in d.rules)
    shared.partial_fit(X[:5])
    assert shared.describe()["definition"].isna().all()
    with pytest.raises(SortalError, match="lacks the rows"):
        shared.groups_[0].definition()
