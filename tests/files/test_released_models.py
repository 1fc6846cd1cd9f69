"""Model files of every released format still open, and answer as they did.

For a new format, add its files with `python tests/files/test_released_models.py`. Those of
earlier formats are never written again.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import sortal
from sortal.files.models import FORMAT_VERSION
from sortal.models import MODELS

SAVED = Path(__file__).parent / "saved"
TABLE = sortal.read_table(Path(__file__).parents[2] / "examples" / "penguins.csv")
X, SPECIES = TABLE.drop("species", "body_mass_g"), TABLE["species"]


def answers(model):
    """Words, and numbers, that the model gives for rows that it has not learned."""
    rows, words, numbers = X[1::40], [str(getattr(model, "rules_", ""))], []
    if hasattr(model, "tree_"):
        words += [f"{c.id} {c.size} {len(c.children)}" for c in model.tree_.walk()]
    if hasattr(model, "groups_"):
        words += [
            *map(str, model.group_names_),
            *model.describe()["definition"],
            str(model.outcome_),
        ]
    if hasattr(model, "transform"):
        words += model.transform(rows.with_columns(sex=None))["sex"].to_list()
    elif hasattr(model, "predict_interval"):
        numbers = model.predict_interval(rows)
    else:
        words += map(str, model.predict(rows))
    if hasattr(model, "predict_proba"):
        numbers = model.predict_proba(rows)
    return {"words": words, "numbers": np.ravel(numbers).round(6).tolist()}


@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/*.sortal")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_it_opens_whole(path, tmp_path):
    then, model = json.loads(path.with_suffix(".json").read_text()), sortal.load(path)
    sortal.save(model, tmp_path / "again")
    for now in map(answers, (model, sortal.load(tmp_path / "again"))):
        assert now["words"] == then["words"]
        assert now["numbers"] == pytest.approx(then["numbers"], rel=1e-4, abs=1e-4)
    if model.holds_rows:
        y = TABLE["body_mass_g"] if "Regressor" in path.stem else SPECIES
        assert model.partial_fit(X[:2], y[:2]) is model


def test_the_present_format_has_a_file_of_each_kind():
    assert {path.stem for path in (SAVED / str(FORMAT_VERSION)).glob("*.sortal")} >= MODELS.keys()


if __name__ == "__main__":
    (folder := SAVED / str(FORMAT_VERSION)).mkdir()
    rows, y = X[::5], SPECIES[::5]
    tree = sortal.Cobweb(3).fit(rows).name_groups({0: "Most"})
    clusters = sortal.StarClustering(2, depth=2).fit(rows).name_groups({1: "Fewer"})
    for own in (tree, clusters):
        own.summarise(rows, y)
        own.stability(rows)
    for name, model in {
        "Cobweb": tree,
        "Cobweb-shareable": tree.shareable(),
        "CobwebClassifier": sortal.CobwebClassifier().fit(rows, y),
        "CobwebRegressor": sortal.CobwebRegressor().fit(rows, TABLE["body_mass_g"][::5]),
        "CobwebImputer": sortal.CobwebImputer().fit(rows),
        "StarClassifier": sortal.StarClassifier(updatable=True).fit(rows, y),
        "StarClustering": clusters,
    }.items():
        sortal.save(model, folder / f"{name}.sortal")
        (folder / f"{name}.json").write_text(json.dumps(answers(model)) + "\n")
