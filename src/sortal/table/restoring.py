"""Go back from encoded cells to the caller's table: find its unseen values, and fill its holes."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from sortal.arrays import Array
from sortal.table.cells import codes_of, listed
from sortal.table.columns import plain
from sortal.table.encoding import match
from sortal.table.frames import library_of, open_input
from sortal.table.schema import Schema, value_name

# By column name: the rows to fill, and their values.
Patches = Mapping[str, tuple[Array, Sequence[Any]]]


def unseen_cells(X: Any, schema: Schema) -> dict[str, Array]:
    """For each column that has values which the schema lacks: their text, and None elsewhere."""
    source, found = open_input(X), {}
    listing = {a.name: a for a in schema.attributes if a.kind not in ("numeric", "date")}
    for name, read in zip(match(source, schema), source.readers, strict=True):
        if name in listing:
            positions, values = listed(read(name))
            pairs = zip(values, codes_of(listing[name], values), strict=True)
            texts = [
                None if value is None or code >= 0 else value_name(value) for value, code in pairs
            ]
            if any(text is not None for text in texts):
                found[name] = np.array([*texts, None], object)[positions]
    return found


def patched(X: Any, schema: Schema, patches: Patches) -> Any:
    """A copy of X, of the same kind and types, with some cells replaced."""
    source = open_input(X)
    places = {name: place for place, name in enumerate(match(source, schema))}
    if source.records:
        rows = [dict(row) for row in ([X] if isinstance(X, Mapping) else X)]
        keys = list({key: None for row in rows for key in row})
        for name, patch in patches.items():
            key = keys[places[name]] if name in places else name
            for row, cell in zip(rows, _cells([row.get(key) for row in rows], *patch), strict=True):
                if cell is not None:
                    row[key] = cell
        return rows[0] if isinstance(X, Mapping) else rows
    by_place = {places[name]: patch for name, patch in patches.items()}
    if isinstance(X, Mapping):
        return {k: _cells(list(X[k]), *by_place.get(i, ((), ()))) for i, k in enumerate(X)}
    if library_of(X) == "pandas":
        return _patched_pandas(X, by_place)
    if hasattr(X, "__arrow_c_stream__") or hasattr(X, "collect"):
        return _patched_arrow(X, by_place)
    array = np.array(X, object) if isinstance(X, list | tuple) else np.asanyarray(X).copy()
    for place, (rows_, values) in by_place.items():
        column = array[array.dtype.names[place]] if array.dtype.names else array[:, place]
        column[rows_] = _like(values, _example(column)) if array.dtype == object else values
    is_numbers = isinstance(X, list | tuple) and all(a.kind == "numeric" for a in schema.columns)
    return array.astype(float) if is_numbers else array


def _example(cells: Any) -> Any:
    return next((cell for cell in cells if plain(cell, "") is not None), None)


def _like(values: Sequence[Any], example: Any) -> list[Any]:
    """Decoded values in the type of a cell that the column already has."""

    def converted(value: Any) -> Any:
        if isinstance(example, str):
            return value_name(value)
        if isinstance(example, date) and isinstance(value, str):
            value = datetime.fromisoformat(value)
        if isinstance(value, datetime):
            if isinstance(example, datetime) and example.tzinfo:
                return (value if value.tzinfo else value.replace(tzinfo=UTC)).astimezone(
                    example.tzinfo
                )
            return value.date() if type(example) is date else value
        if isinstance(value, bool | str):
            return value
        if isinstance(example, timedelta):
            return timedelta(seconds=value)
        if isinstance(example, Decimal):
            return round(Decimal(repr(value)), max(0, -int(example.as_tuple().exponent)))
        return round(value) if isinstance(example, int | np.integer) and value % 1 == 0 else value

    return [converted(value) for value in values]


def _cells(cells: list[Any], rows: Any, values: Sequence[Any]) -> list[Any]:
    for row, value in zip(rows, _like(values, _example(cells)), strict=True):
        cells[row] = value
    return cells


def _patched_pandas(X: Any, patches: Mapping[int, tuple[Array, Sequence[Any]]]) -> Any:
    import pandas as pd

    X = X.copy()
    for place, (rows, decoded) in patches.items():
        column = X.iloc[:, place].copy()
        values = _like(decoded, _example(column))
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.cat.add_categories(
                [v for v in dict.fromkeys(values) if v not in column.cat.categories]
            )
        try:
            column.iloc[rows] = pd.array(values, dtype=column.dtype)
        except (TypeError, ValueError):  # such as words for a column of nothing but NaN
            column = pd.Series(_cells(column.tolist(), rows, values), X.index)
        X.isetitem(place, column)
    return X


def _patched_arrow(X: Any, patches: Mapping[int, tuple[Array, Sequence[Any]]]) -> Any:
    import polars as pl

    frame = X.collect() if isinstance(X, pl.LazyFrame) else pl.DataFrame(X)
    for place, (rows, decoded) in patches.items():
        column = frame.to_series(place)
        values = pl.Series(_like(decoded, _example(column)), strict=False)
        cast = values.cast(column.dtype, strict=False)
        # A type that cannot hold the values gives way: no hole stays, and no fraction is cut off.
        is_cut = column.dtype.is_integer() and values.dtype.is_float() and (cast != values).any()
        is_blank = column.is_null().all() and values.dtype.is_numeric() != column.dtype.is_numeric()
        values = values if cast.has_nulls() or is_cut or is_blank else cast
        spread = pl.Series(np.full(len(column), -1)).scatter(rows, np.arange(len(rows)))
        filled = (
            pl.when(spread >= 0).then(values.gather(spread)).otherwise(column.cast(values.dtype))
        )
        frame = frame.with_columns(filled.alias(column.name))
    if library_of(X) != "pyarrow":
        return frame.lazy() if isinstance(X, pl.LazyFrame) else frame
    import pyarrow as pa

    for place in patches:
        field, column = X.schema.field(place), frame.to_series(place)
        kept = column.dtype == pl.DataFrame(X.select([place])).dtypes[0]
        cells = pa.array(column.to_list(), field.type if kept else None)
        X = X.set_column(place, field.with_type(cells.type), cells)
    return X
