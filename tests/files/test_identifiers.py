import numpy as np
import polars as pl
import pytest

from sortal.files.identifiers import identifier_columns

ROWS = 100
COUNT = np.arange(1, ROWS + 1)
SHUFFLED = np.random.default_rng(0).permutation(COUNT)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("PassengerId", COUNT, "row number"),
        ("column_1", COUNT - 1, "row number"),
        ("No.", COUNT * 1.0, "row number"),
        ("respondent", COUNT, "row number"),
        ("customer_id", SHUFFLED * 37, "identifier"),
        ("Order Number", SHUFFLED // 2 + 9000, "identifier"),
        ("who", [f"u{n}@example.org" for n in COUNT], "different in every row"),
        ("remark", [f"the parcel came {n} days too late" for n in COUNT], "free text"),
        ("name", ["Ann", "Bo", "Cy"], "identifier"),
        ("x", COUNT, None),
        ("year", COUNT + 1900, None),
        ("income", SHUFFLED * 1013, None),
        ("number of visits", SHUFFLED, None),
        ("refractive index", SHUFFLED / 7, None),
        ("index", SHUFFLED * 3, None),
        ("acid", COUNT, None),
        ("paid", COUNT, None),
        ("store_id", COUNT % 5, None),
        ("key", COUNT % 12, None),
        ("colour", ["red", "green", "blue"], None),
        ("answer", ["I do not agree with this at all", "I agree with it in part"] * 50, None),
        ("empty", [None] * 5, None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_identifiers_and_not_measurements(name, values, reason):
    assert identifier_columns(pl.DataFrame({name: values})).get(name) == reason
