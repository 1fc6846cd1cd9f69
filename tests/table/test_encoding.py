from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sortal import SortalWarning, TableError
from sortal.table import encode, learn

COLUMNS = {
    "word": ["b", None, "a", "b"],
    "flag": [True, False, None, True],
    "count": [1, 2, None, 4],
    "real": [0.5, None, -1.5, 2.0],
    "day": [datetime(2020, 1, 2), datetime(1969, 5, 1), None, datetime(2020, 1, 2, 3)],
    "digits": ["01", "2", "2", None],
}
KINDS = ["nominal", "boolean", "numeric", "numeric", "date", "nominal"]
RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]

FORMS = {
    "pandas": pd.DataFrame(COLUMNS),
    "pandas nullable": pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas arrow": pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
    "pandas objects": pd.DataFrame(COLUMNS).astype(object),
    "pandas categories": pd.DataFrame(COLUMNS).astype({"word": "category", "flag": "category"}),
    "polars": pl.DataFrame(COLUMNS),
    "polars lazy": pl.LazyFrame(COLUMNS).cast({"word": pl.Categorical}),
    "arrow": pa.table(COLUMNS),
    "arrow batch": pa.record_batch(COLUMNS),
    "columns": COLUMNS,
    "records": RECORDS,
    "sparse records": RECORDS[:1]
    + [{name: cell for name, cell in row.items() if cell is not None} for row in RECORDS[1:]],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(form):
    table = learn(FORMS[form])
    assert [column.kind for column in table.schema.columns] == KINDS
    assert table.to_columns() == COLUMNS
    assert encode(FORMS[form], learn(RECORDS[::-1]).schema).to_columns() == COLUMNS


@pytest.mark.parametrize("convert", [list, lambda rows: np.array(rows, object), pd.DataFrame])
def test_unnamed_columns_are_matched_by_position(convert):
    rows = convert([list(row.values()) for row in RECORDS])
    assert [column.kind for column in learn(rows).schema.columns] == KINDS
    assert encode(rows, learn(COLUMNS).schema).to_columns() == COLUMNS
    with pytest.raises(TableError, match=r"2 features.* 6"):
        learn([[1, 2]], learn(rows).schema)


NULLS = [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT"), Decimal("NaN")]


@pytest.mark.parametrize("null", [*NULLS, np.ma.masked], ids=repr)
@pytest.mark.parametrize("value", ["a", 1.5, True, datetime(2020, 1, 1)])
def test_every_spelling_of_null_is_a_hole(null, value):
    assert learn([{"c": null}, {"c": value}]).to_columns() == {"c": [None, value]}


def test_nan_in_polars_and_a_mask_in_numpy_are_holes():
    assert learn(pl.DataFrame({"x0": [np.nan, 1]})).to_columns() == {"x0": [None, 1]}
    assert learn(np.ma.array([[7], [1]], mask=[[1], [0]])).to_columns() == {"x0": [None, 1]}


ORDERED = pd.DataFrame({"size": pd.Categorical(["L", "S", None], ["S", "M", "L"], ordered=True)})


@pytest.mark.parametrize(
    ("table", "kinds"),
    [
        (ORDERED, None),
        (pa.table(ORDERED), None),
        (pl.DataFrame({"size": ["L", "S", None]}, {"size": pl.Enum(["S", "M", "L"])}), None),
        ({"size": ["L", "S", None]}, {"size": ["S", "M", "L"]}),
    ],
)
def test_ordinals_are_ranked_as_declared(table, kinds):
    np.testing.assert_equal(learn(table, kinds=kinds).numbers[:, 0], [2, 0, np.nan])


def test_an_ordinal_grows_only_by_a_declared_order():
    old = learn(ORDERED)
    with pytest.raises(TableError, match="'XS', which has no place"):
        learn([{"size": "XS"}], old.schema)
    schema = learn([{"size": "XS"}], old.schema, {"size": ["XS", "S", "M", "L"]}).schema
    assert old.widened(schema).to_columns() == {"size": ["L", "S", None]}


def test_declared_kinds_and_ignored_columns():
    rows = [{"zip": 2134, "n": " 35", "on": "2020-02-03", "ok": 0, "junk": [1]}]
    kinds = {"ZIP": "nominal", "n": "numeric", 2: "date", "ok": "boolean"}
    table = learn(rows, kinds=kinds, ignore="junk")
    expected = {"zip": [2134], "n": [35], "on": [datetime(2020, 2, 3)], "ok": [False]}
    assert table.to_columns() == expected
    later = {"zip": "2134", "n": "35", "on": date(2020, 2, 3), "ok": "false"}
    assert encode(later, table.schema).to_columns() == expected


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_long_codes_stay_distinct(frame):
    table = learn(frame({"code": [2**60, 2**60 + 1]}), kinds={"code": "nominal"})
    assert table.to_columns() == {"code": [2**60, 2**60 + 1]}


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_a_time_with_a_zone_is_its_instant(frame):
    noon = datetime(2020, 1, 1, 12, tzinfo=UTC).astimezone(timezone(timedelta(hours=2)))
    assert learn(frame({"t": [noon]})).to_columns() == {"t": [datetime(2020, 1, 1, 12)]}


def test_a_column_of_holes_takes_its_kind_from_its_first_value():
    schema = learn(pd.DataFrame({"a": [1], "b": [np.nan]})).schema
    assert learn([{"a": 2, "b": "x"}], schema).to_columns() == {"a": [2], "b": ["x"]}


def test_names_and_values_match_despite_case_and_spaces():
    schema = learn([{"Colour": "Red", "n": 1}]).schema
    table = encode(pd.DataFrame({"n ": [2], "extra": [0], "colour": ["RED "]}), schema)
    assert table.to_columns() == {"Colour": ["Red"], "n": [2]}


def test_what_the_model_does_not_know_is_told():
    schema = learn([{"colour": "red", "n": 1}]).schema
    with pytest.warns(SortalWarning, match="'colour' has value 'blue'"):
        assert encode({"colour": "blue"}, schema).to_columns()["colour"] == [None]
    with pytest.warns(SortalWarning, match="'color'"):
        encode({"color": "red", "n": 1}, schema)
    with pytest.raises(TableError, match=r"lacks column 'colour'.*'color'"):
        encode(pd.DataFrame({"color": ["red"], "n": [1]}), schema)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([], {}, "no rows"),
        (pd.DataFrame({"a": []}), {}, "no rows"),
        ({"a": [None, None]}, {}, "no usable column"),
        ({"a": [1]}, {"ignore": ["a"]}, "no usable column"),
        ({"a": [1, np.inf]}, {}, "'a' has infinity in row 1"),
        ({"a": [1, 2, "two"]}, {}, "'a' holds numbers, but row 2 has 'two'"),
        ({"a": ["1", "x"]}, {"kinds": {"a": "numeric"}}, "row 1 has 'x'"),
        ({"a": [1]}, {"kinds": {"a": "real"}}, "declared 'real'"),
        ({"a": ["x"]}, {"kinds": {"a": "ordinal"}}, "values in order"),
        ({"a": [1]}, {"ignore": ["b"]}, "no column 'b'"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "Two columns are named 'a'"),
        ([[1, 2], [3]], {}, "equally long"),
        ("table.csv", {}, "read_table"),
    ],
)
def test_bad_input_names_the_cause(table, options, message):
    with pytest.raises(TableError, match=message):
        learn(table, **options)
