"""Turn one column into the codes or numbers of one attribute."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time
from typing import Any

import numpy as np

from sortal.arrays import Array, Floats
from sortal.errors import TableError
from sortal.table.columns import Column, factorised, plain
from sortal.table.schema import Attribute, Kind, Value, loose, seconds, value_name
from sortal.table.table import LARGEST

_HOLES = {"", "?", "na", "n/a", "nan", "nat", "null", "none"}


def kind_of(column: Column) -> Kind:
    """The kind that the column's own type and content declare."""
    if column.kind in ("numeric", "date"):
        return "empty" if np.isnan(column.data).all() else column.kind
    values = [plain(value, column.name) for value in column.values]
    first: dict[Kind, int] = {}
    for position, value in enumerate(values):
        if value is not None:
            first.setdefault(_kind_of_value(value), position)
    if not first:
        return "empty"
    if column.kind == "ordinal":
        return "ordinal"
    if len(first) == 1 and (column.kind == "objects" or "boolean" in first):
        return next(iter(first))
    if column.kind == "nominal" or first.keys() == {"nominal", "boolean"}:
        return "nominal"
    if first.keys() == {"numeric", "boolean"}:
        return "numeric"
    kind: Kind = "date" if "date" in first else "numeric"
    odd = min(position for other, position in first.items() if other != kind)
    raise _unreadable(column, kind, odd)


def _kind_of_value(value: Any) -> Kind:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, str):
        return "nominal"
    return "date" if isinstance(value, date) else "numeric"


def _unreadable(column: Column, kind: Kind, position: int) -> TableError:
    row = int(np.argmax(column.data == position))
    return TableError(
        f"Column {column.name!r} holds {'dates' if kind == 'date' else 'numbers'}, but row {row} "
        f"has {column.values[position]!r}. Correct the cell, make it null, or declare the column "
        "nominal."
    )


def numbers_of(column: Column, kind: Kind) -> Floats:
    """The cells of a numeric or date attribute. Text is parsed; a hole is NaN."""
    if column.kind == kind:
        numbers = column.data
    elif column.kind in ("numeric", "date"):
        if not np.isnan(column.data).all():
            raise TableError(f"Column {column.name!r} should be of kind {kind}, not {column.kind}.")
        numbers = column.data
    else:
        parsed = [_parse(plain(value, column.name), kind) for value in column.values]
        if None in parsed:
            raise _unreadable(column, kind, parsed.index(None))
        numbers = np.array([*parsed, np.nan])[column.data]
    if (huge := np.abs(numbers) > LARGEST).any():
        row = int(huge.argmax())
        raise TableError(
            f"Column {column.name!r} has {'infinity' if np.isinf(numbers[row]) else numbers[row]} "
            f"in row {row}. Numbers must lie within ±{LARGEST:g}; make the cell null if unknown."
        )
    return numbers


def _parse(value: Any, kind: Kind) -> float | None:
    if value is None or (isinstance(value, str) and loose(value) in _HOLES):
        return math.nan
    with suppress(ValueError, TypeError, OverflowError):
        if kind == "numeric":
            return float(value)
        return seconds(value if isinstance(value, date) else datetime.fromisoformat(value.strip()))
    return None


def listed(column: Column) -> tuple[Array, list[Value | None]]:
    """The column as positions in a list of nominal values, in which None is a hole."""
    if column.kind not in ("numeric", "date"):
        return column.data, [as_value(value, column.name) for value in column.values]
    positions, numbers = factorised(column.data)
    decode = Attribute(column.name, column.kind).decode
    return positions, [as_value(decode(x), column.name) if x == x else None for x in numbers]


def as_value(cell: Any, name: str) -> Value | None:
    value = plain(cell, name)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def with_values(attribute: Attribute, values: Sequence[Value | None], ranked: bool) -> Attribute:
    """The attribute with those of `values` that it lacks. If `ranked`, they come in order."""
    given = {value_name(value): value for value in values if value is not None}
    new = [value for name, value in given.items() if name not in attribute.codes]
    if attribute.kind == "boolean":
        new = [v for v in new if loose(value_name(v)) not in attribute.loose_codes]
    if not new:
        return attribute
    if attribute.kind in ("cyclic", "taxonomy", "set"):
        strays = [v for v in new if value_name(v) not in attribute.branches]
        if strays and attribute.kind != "set":
            raise TableError(
                f"Column {attribute.name!r} has {strays[0]!r}, which has no place in its "
                f"{'cycle' if attribute.kind == 'cyclic' else 'taxonomy'}. Declare it there."
            )
        return replace(attribute, values=(*attribute.values, *new))
    if attribute.kind != "ordinal":
        merged = (*attribute.values, *new)
        is_boolean = all(isinstance(value, bool) for value in merged)
        return replace(attribute, kind="boolean" if is_boolean else "nominal", values=merged)
    if ranked and [name for name in given if name in attribute.codes] == list(attribute.codes):
        return replace(attribute, values=tuple(given.values()))
    raise TableError(
        f"Column {attribute.name!r} has {new[0]!r}, which has no place in its order "
        f"{list(attribute.values)}. Declare the whole order, with that value in it."
    )


def codes_of(attribute: Attribute, values: Sequence[Value | None]) -> list[int]:
    """The code of each value, or -1 for a hole or a value that the attribute lacks."""
    codes = []
    for value in values:
        code = -1 if value is None else attribute.codes.get(name := value_name(value))
        codes.append(attribute.loose_codes.get(loose(name), -1) if code is None else code)
    return codes
