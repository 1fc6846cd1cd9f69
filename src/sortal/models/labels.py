"""The classes of a target column."""

import warnings
from typing import Any

import numpy as np

from sortal.arrays import Array, Ints
from sortal.errors import SortalError
from sortal.table import Value
from sortal.table.columns import from_array, plain
from sortal.table.frames import open_input

MOST_CLASSES = 1_000


def labels_of(y: Any, n_rows: int) -> tuple[Ints, list[Value]]:
    """Each row's position in a list of the distinct labels, which keep their type."""
    if y is None:
        raise SortalError("Learning rules requires y to be passed, but the target y is None.")
    is_typed = hasattr(y, "to_frame") and "f" not in getattr(y.dtype, "kind", "f")
    array = y if is_typed else np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
    array = array if is_typed else flattened(array)
    if array.shape != (n_rows,):
        raise SortalError(
            f"y should be a 1d array with a label for each of the {n_rows:,} rows, but its shape "
            f"is {array.shape}."
        )
    if array.dtype.kind in "fiuMm":
        distinct, positions = np.unique(np.asarray(array), return_inverse=True)
        cells = list(distinct)
    else:
        read = open_input(y.to_frame()).readers[0]("y") if is_typed else from_array("y", array)
        positions, cells = read.data, list(read.values)
    values = [plain(cell, "y") for cell in cells]
    if (holes := np.array([*(value is None for value in values), True])[positions]).any():
        raise SortalError(
            f"The target y contains NaN or null in {holes.sum():,} of {n_rows:,} rows, the first "
            f"being row {holes.argmax()}. Drop those rows, or give them a label."
        )
    used, positions = np.arange(len(values)), positions.astype(np.int64)
    used = used[np.bincount(positions, minlength=len(values)) > 0]
    return np.searchsorted(used, positions), [_label(values[place]) for place in used]


def flattened(y: Array, quietly: bool = False) -> Array:
    """A column vector as a flat array, with the warning that scikit-learn's users expect."""
    if y.ndim != 2 or y.shape[1] != 1:
        return y
    if not quietly:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=5)
    return y[:, 0]


def _label(value: Any) -> Value:
    if isinstance(value, float) and not value.is_integer():
        raise SortalError(
            f"Unknown label type: continuous. The target y has {value}, but rules predict "
            "classes. Cut it into ranges, or make it text."
        )
    return value if isinstance(value, Value) else str(value.isoformat())


def in_order(labels: list[Value]) -> list[Value]:
    classes = sorted(set(labels), key=lambda label: (isinstance(label, str), label))
    if len(classes) > MOST_CLASSES:
        raise SortalError(
            f"The target has {len(classes):,} classes; the limit is {MOST_CLASSES:,}. "
            "Is it an identifier or a measurement?"
        )
    return classes


def as_array(classes: list[Value]) -> Array:
    kinds = set(map(type, classes))
    array = np.array(classes, object if len(kinds) > 1 or str in kinds else None)
    return array if array.tolist() == classes else np.array(classes, object)
