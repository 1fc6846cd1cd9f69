import json
import re
from datetime import date, datetime, timedelta
from itertools import pairwise

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from reference import cobweb as reference
from support import penguins, random_rows

from sortal import Cobweb, SortalError

TABLE = penguins()


@pytest.fixture(scope="module")
def model():
    return Cobweb(3).fit(TABLE)


def test_distributions_are_those_of_the_rows(model):
    for group in model.groups_:
        rows = TABLE.iloc[group.rows]
        sex, mass = group.distribution("sex"), group.distributions["body_mass_g"]
        assert sex.probabilities == pytest.approx(dict(rows.sex.value_counts(normalize=True)))
        assert sex.missing == pytest.approx(rows.sex.isna().mean())
        assert mass.mean == pytest.approx(rows.body_mass_g.mean())
        assert mass.std == pytest.approx(rows.body_mass_g.std(ddof=0))
    with pytest.raises(SortalError, match="'beak'"):
        model.tree_.distribution("beak")


def test_dates_and_ordinals_keep_their_own_terms():
    rows = [{"day": date(2020, 1, 1), "size": "S"}, {"day": date(2021, 3, 3), "size": "L"}]
    model = Cobweb(kinds={"size": ["S", "M", "L"]}).fit(rows)
    day = model.tree_.distribution("day")
    assert (day.mean, day.std) == (datetime(2020, 8, 1, 12), timedelta(days=213.5))
    assert list(model.tree_.distribution("size").probabilities) == ["S", "L"]
    texts = {trait.text for group in model.groups_ for trait in group.traits()}
    assert texts == {"day is 2020-01-01", "day is 2021-03-03", "size is S", "size is L"}
    assert json.loads(model.tree_.to_json())["distributions"]["day"]["mean"][:7] == "2020-08"


def holds(trait):
    """Evaluate a trait from its printed text alone."""
    column = TABLE[trait.column]
    if match := re.fullmatch(r"\w+ is (not )?(.*)", trait.text):
        listed = column.astype(str).str.removesuffix(".0").isin(match[2].split(" or "))
        return column.notna() & (listed != bool(match[1]))
    return TABLE.eval(trait.text.replace("≤", "<=").replace("≥", ">="))


def test_every_trait_is_true_as_printed(model):
    concepts = [concept for concept in model.tree_.walk() if concept.size >= 10][1:]
    for concept in concepts:
        for trait in concept.traits(None):
            true = holds(trait)
            assert trait.coverage == pytest.approx(true[concept.rows].mean())
            assert trait.baseline == pytest.approx(true.mean())
            assert trait.precision == pytest.approx(true[concept.rows].sum() / true.sum())
        trait = concept.traits(1, against=concept.parent)[0]
        assert trait.baseline == pytest.approx(holds(trait)[concept.parent.rows].mean())
    with pytest.raises(SortalError, match="ancestor"):
        model.groups_[0].traits(against=model.groups_[1])


@pytest.mark.parametrize(
    ("convert", "kind"),
    [(pd.DataFrame, pd.DataFrame), (pl.from_pandas, pl.DataFrame), (pa.table, pa.Table)],
)
def test_describe_answers_in_the_callers_frame(convert, kind):
    described = Cobweb().fit(convert(TABLE)).describe()
    assert isinstance(described, kind)
    assert pa.table(described)["size"].to_pylist() == [220, 124]
    assert "species is Gentoo (100% against 36%)" in str(described["traits"][1])


def test_typical_rows_are_central_complete_and_keep_their_index():
    table = pd.DataFrame({"x": [0, 1, 2, 3, 4, None], "y": [1] * 6}, index=list("abcdef"))
    assert Cobweb().fit(table).tree_.typical_rows(1).to_dict("index") == {"c": {"x": 2, "y": 1}}


def test_a_path_follows_the_prediction_and_then_the_best_hosts():
    rows = random_rows(0, holes=0)
    model, slow = Cobweb().partial_fit(rows), reference.Cobweb().fit(list(rows))
    for row in random_rows(1, 20, holes=0.3):
        slow.rows, slow.weights = [*rows, row], [1] * 61
        path, node = model.path(row), slow.root.children[model.predict(row)[0]]
        for above, concept in pairwise(path):
            assert concept.parent == above
            assert concept.rows.tolist() == sorted(node.rows)
            node = next(slow.hosts(node, 60), None)
        assert node is None
        whole = slow.guesses(slow.root.rows) / 60
        best = max(path, key=lambda c: slow.guesses(c.rows) - c.size * whole)
        assert model.basic_level(row) == best


def test_a_concept_follows_its_model():
    model = Cobweb(3).fit(TABLE)
    group = model.groups_[0]
    size = group.size
    model.partial_fit(TABLE.iloc[group.typical(1)])
    assert group.size == size + 1
    assert model.tree_.find(group.id) == group
    with pytest.raises(SortalError, match="no concept 99999"):
        model.tree_.find(99999)


def test_exports_show_the_same_concepts(model):
    ids = [str(concept.id) for concept in model.tree_.walk() if concept.depth <= 2]
    assert re.findall(r"#(\d+)", model.tree_.to_text()) == ids
    assert re.findall(r"c(\d+) \[label", model.tree_.to_dot()) == ids
    assert re.findall(r'"id": (\d+)', model.tree_.to_json()) == ids
    assert model.tree_.to_dot().count("->") == len(ids) - 1


def test_values_stay_text_in_exports():
    root = Cobweb().fit([{"a": '"]; x \\N\x1b[2J'}, {"a": "&lt;"}]).tree_
    assert r"a is \"]; x \\N\\x1b[2J" in root.to_dot()
    assert "&amp;lt;" in root.to_dot()
    assert "\x1b" not in root.to_text()
