import io
import json

import polars as pl
import pytest
from support import PENGUINS

import sortal

TABLE = sortal.read_table(PENGUINS).drop_nulls()


@pytest.fixture
def predicted(sortal_command):
    def run(model, *options, table=TABLE):
        sortal.save(model, "m")
        table.write_csv("in.csv")
        run = sortal_command("predict", "m", "in.csv", *options)
        assert run.code == 0, run.err
        return pl.read_csv(io.StringIO(run.out)), run.err

    return run


def test_groups_come_by_their_lasting_numbers_and_names(predicted):
    model = sortal.Cobweb(3).fit(TABLE)
    numbers = {str(group.id): n for group, n in zip(model.groups_, (7, 2, 4), strict=True)}
    model.hierarchy.kept["numbers"] = numbers
    found, _ = predicted(model.name_groups({2: "=two"}))
    assert found["group"].to_list() == model.predict(TABLE).tolist()
    assert set(found.select("group", "group_name").rows()) == {(7, None), (2, "'=two"), (4, None)}


@pytest.mark.parametrize("estimator", [sortal.Cobweb, sortal.CobwebImputer])
def test_any_column_of_a_tree(predicted, estimator):
    model = estimator().fit(TABLE[::2])
    found, notes = predicted(model, "--target", "SEX", table=TABLE[1::2])
    assert f"{(found['predicted'] == found['sex']).mean():.1%}" in notes
    found, notes = predicted(model, "--target", "body_mass_g", table=TABLE.drop("body_mass_g"))
    assert found["predicted"].dtype == pl.Int64
    assert (found["predicted"] - TABLE["body_mass_g"]).abs().mean() < 300
    assert found["predicted"].is_between(found["low"], found["high"]).all()
    assert "error" not in notes


@pytest.mark.parametrize(
    ("estimator", "target", "figure"),
    [
        (sortal.CobwebClassifier, "species", "Accuracy"),
        (sortal.CobwebClassifier, "year", "Accuracy"),
        (sortal.StarClassifier, "year", "Accuracy"),
        (sortal.CobwebRegressor, "body_mass_g", "Mean error"),
    ],
)
def test_a_model_with_a_target(predicted, estimator, target, figure):
    X = TABLE.drop(target)
    model = estimator().fit(X, TABLE[target])
    found, _ = predicted(model, table=X)
    assert found["predicted"].to_list() == pytest.approx(model.predict(X).tolist())
    assert figure in predicted(model, "--target", target)[1]


def test_a_classifier_predicts_its_other_columns_without_the_class(predicted):
    model = sortal.CobwebClassifier().fit(TABLE.drop("species"), TABLE["species"])
    found, _ = predicted(model, "--target", "sex", table=TABLE.drop("species"))
    assert (found["predicted"] == found["sex"]).mean() > 0.8


def test_dates(sortal_command):
    days = pl.Series(range(19_000, 19_060)).cast(pl.Date)
    table = pl.DataFrame({"day": days, "x": [i / 2 for i in range(60)]})
    table.write_csv("in.csv")
    sortal.save(sortal.Cobweb().fit(table), "m")
    run = sortal_command("predict", "m", "in.csv", "--target", "day", "--json")
    assert json.loads(run.out)[30]["predicted"][:8] == "2022-02-"
    assert " days" in run.err


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (sortal.CobwebImputer(), [], "sortal fill --model"),
        (sortal.Cobweb(), ["--target", "wings"], "not learned a column 'wings'"),
        (sortal.Cobweb(), [], "in.csv: The table lacks column 'sex'"),
        (sortal.StarClassifier(), ["--target", "island"], "only a tree can predict"),
    ],
)
def test_mistakes(sortal_command, model, options, message):
    sortal.save(model.fit(TABLE.drop("year"), TABLE["year"]), "m")
    TABLE.drop("sex").write_csv("in.csv")
    run = sortal_command("predict", "m", "in.csv", *options)
    assert (run.code, run.out) == (2, "")
    assert message in run.err
