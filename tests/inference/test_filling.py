from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import penguins

import sortal
from sortal import CobwebImputer

ROW = {
    "word": "a",
    "flag": True,
    "count": 3,
    "real": 0.25,
    "day": date(2020, 1, 2),
    "moment": datetime(2020, 1, 2, 3, tzinfo=UTC),
    "span": timedelta(hours=5),
    "price": Decimal("1.50"),
}
OTHER = dict(
    zip(
        ROW,
        [
            "b",
            False,
            9,
            7.5,
            date(2021, 1, 1),
            datetime(2022, 1, 1, tzinfo=UTC),
            timedelta(1),
            Decimal("9.25"),
        ],
        strict=True,
    )
)
FULL = [ROW, OTHER] * 20
HOLED = [row | {name: None} for row, name in zip(FULL, ROW, strict=False)] + FULL[8:]


def categorical(rows):
    frame = pd.DataFrame(rows).convert_dtypes().set_axis([f"r{i}" for i in range(40)])
    return frame.astype({"word": pd.CategoricalDtype(["b", "a"])})


@pytest.mark.parametrize(
    "frame",
    [
        categorical,
        lambda rows: pd.DataFrame(rows, dtype=object),
        lambda rows: pa.Table.from_pylist(rows).to_pandas(types_mapper=pd.ArrowDtype),
        pl.DataFrame,
        lambda rows: pl.DataFrame(rows).cast({"word": pl.Enum(["a", "b"]), "count": pl.UInt8}),
        pa.Table.from_pylist,
    ],
)
def test_frames_keep_their_types_and_index(frame):
    holed = frame(HOLED)
    assert CobwebImputer().fit_transform(holed).equals(frame(FULL))
    assert holed.equals(frame(HOLED))


def test_dicts_and_arrays_come_back_as_such():
    assert repr(CobwebImputer().fit_transform(HOLED)) == repr(FULL)
    array = np.array([[1, 10], [2, 20]] * 9 + [[2, np.nan]], np.float32)
    filled = CobwebImputer().fit_transform(array)
    assert (filled.dtype, filled[-1].tolist()) == (np.float32, [2, 20])


def test_eight_holes_and_two_values():
    rows = [{"a": "x"}] * 8 + [{"a": "x", "b": "y"}] * 2
    assert CobwebImputer().fit_transform(rows) == [{"a": "x", "b": "y"}] * 10


def test_a_fill_from_one_example_is_not_certain():
    rows = [{"n": 1, "colour": "red"}, {"n": 2, "colour": "blue"}, {"n": 1}]
    filled, confidence = CobwebImputer().fit(rows).transform(rows, return_confidence=True)
    assert filled[2]["colour"] == "red"
    assert 0.5 < confidence["colour"][2] < 1


def test_its_own_table_is_filled_better_than_by_mode_and_median():
    truth = penguins().dropna()
    hidden = np.random.default_rng(0).random(truth.shape) < 0.15
    holed = truth.mask(hidden)
    model = CobwebImputer().fit(holed)
    filled, confidence = model.transform(holed, return_confidence=True)
    assert filled.mask(hidden).equals(holed)
    assert filled.notna().all().all()
    assert confidence.notna().to_numpy().tolist() == hidden.tolist()
    assert (filled[["year", "body_mass_g"]] % 1 == 0).all().all()
    plain = holed.body_mass_g.fillna(holed.body_mass_g.median())
    assert (filled.body_mass_g - truth.body_mass_g).abs().sum() < 0.6 * (
        plain - truth.body_mass_g
    ).abs().sum()
    numbers = truth.select_dtypes("number")
    right = (filled == truth).assign(
        **((filled[numbers.columns] - numbers).abs() <= numbers.std() / 2)
    )
    assert np.nanmean(confidence) == pytest.approx(right.to_numpy()[hidden].mean(), abs=0.06)
    cautious = model.set_params(min_confidence=0.8).transform(holed)
    assert cautious.isna().equals(confidence < 0.8)


def test_an_unseen_value_is_kept_and_an_empty_column_is_told():
    model = CobwebImputer().fit([{"a": "x", "b": 1, "c": None}] * 3)
    with pytest.warns(sortal.SortalWarning) as told:
        assert model.transform({"a": "new"}) == {"a": "new", "b": 1}
    assert ["'new'" in str(told[0].message), "'c'" in str(told[1].message)] == [True, True]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("hole", [None, np.nan])
def test_a_column_of_nothing_but_holes_takes_words(frame, hole):
    model = CobwebImputer().fit([{"n": 1, "colour": "red"}, {"n": 5, "colour": "blue"}] * 5)
    filled = model.transform(frame({"n": [5], "colour": [hole]}))
    assert pa.table(filled)["colour"].to_pylist() == ["blue"]
