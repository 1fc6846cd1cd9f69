"""A target as the first column of a table."""

from dataclasses import replace
from typing import Any

import numpy as np

from sortal.arrays import Array
from sortal.errors import TableError
from sortal.models.labels import flattened
from sortal.table import Attribute, Schema, Table
from sortal.table.columns import from_array, plain


def target_column(y: Any, n_rows: int | None, kind: str) -> Array:
    """y as a flat array without holes. Fractions are refused as classes."""
    if y is None:
        raise TableError("This estimator requires y to be passed, but the target y is None.")
    cells = np.asarray(y)
    if cells.dtype.kind == "U" and isinstance(y, list | tuple) and set(map(type, y)) != {str}:
        cells = np.array(y, object)  # or a NaN beside words would become the word "nan"
    cells = flattened(cells, quietly=n_rows is None)
    if cells.ndim != 1 or len(cells) != (len(cells) if n_rows is None else n_rows):
        raise TableError(f"y must have one value for each row of X, but has shape {cells.shape}.")
    if not len(cells):
        return cells
    column = from_array("y", cells)
    if column.kind == "objects":
        values = [plain(value, "y") for value in column.values]
        holes = np.array([value is None for value in values] + [True])[column.data]
        fractions = any(isinstance(value, float) and value % 1 for value in values)
    else:
        holes = ~np.isfinite(column.data)
        fractions = bool((column.data[~holes] % 1).any())
    if holes.any():
        raise TableError(
            f"y is null, NaN or infinity in row {holes.argmax()}. Drop such rows, or label them."
        )
    if fractions and kind == "nominal":
        raise TableError("Unknown label type: y is continuous. Use a regressor, or make y text.")
    return cells


def _shifted(attribute: Attribute, target: Attribute, by: int) -> Attribute:
    is_behind = attribute.index >= 0 and attribute.is_coded == target.is_coded
    return replace(attribute, index=attribute.index + by) if is_behind else attribute


def joined(target: Table, features: Table, schema: Schema | None = None) -> Table:
    """The one column of `target`, then the features. Pass their `schema` if it is at hand."""
    if schema is None:
        first = target.schema.columns[0]
        if first.name in features.schema.positions:
            raise TableError(f"Column {first.name!r} has the name of the target. Rename it.")
        others = (_shifted(column, first, 1) for column in features.schema.columns)
        schema = Schema((first, *others), features.schema.named)
    codes = np.concatenate((target.codes, features.codes), 1)
    return Table(schema, codes, np.concatenate((target.numbers, features.numbers), 1))


def without_target(schema: Schema) -> Schema:
    first, *others = schema.columns
    return Schema(tuple(_shifted(column, first, -1) for column in others), schema.named)
