"""One column of input, in a form that no longer depends on the library it came from."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from sortal.arrays import Array
from sortal.errors import CellTypeError, TableError


class Column(NamedTuple):
    """Numeric and date columns hold floats. The others hold positions in `values`, or -1.

    An ordinal's values are in their order, and the rest in order of arrival. "objects" are
    Python values whose kind is still to be decided.
    """

    name: str
    kind: Literal["numeric", "date", "nominal", "ordinal", "objects"]
    data: Array
    values: Sequence[Any] = ()


def plain(value: Any, name: str) -> Any:
    """A cell as a built-in str, bool, int, float or date; None for every spelling of null."""
    if type(value) in (str, int, bool) or value is None:
        return value
    pandas = sys.modules.get("pandas")
    if value is np.ma.masked or (pandas and value is pandas.NA):
        return None
    if isinstance(value, np.datetime64):
        return plain(value.astype("datetime64[us]").item(), name)
    if isinstance(value, np.timedelta64):
        return plain(value.astype("timedelta64[us]").item(), name)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, complex):
        raise TableError(f"Complex data not supported: column {name!r} holds {value}.")
    if value != value:
        return None
    if isinstance(value, float | Decimal):
        return float(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, dict | list | set | frozenset | tuple):
        raise _no_value(value, name)
    if isinstance(value, time) or not isinstance(value, int | date):
        return str(value)
    return value


def _no_value(value: Any, name: str) -> CellTypeError:
    kind = "list or set" if isinstance(value, frozenset) else type(value).__name__
    return CellTypeError(
        f"Column {name!r} holds a {kind}. Each cell of the table argument must "
        "be a string, a number, a boolean, a date or null. Convert the column, or ignore it."
    )


class Counted(frozenset[Any]):
    """A set that remembers how often it had each member."""

    counts: Mapping[Any, float]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Counted) and self.counts == other.counts

    __hash__ = frozenset.__hash__


def _as_set(cell: Any, name: str) -> Counted:
    counts: Mapping[Any, float] | None = None
    if isinstance(cell, list | set | np.ndarray):
        with suppress(TypeError):
            counts = Counter(cell)
    elif isinstance(cell, dict) and all(isinstance(n, Real | None) for n in cell.values()):
        counts = {member: n for member, n in cell.items() if n}
    if counts is None:
        raise _no_value(cell, name)
    found = Counted(counts)
    found.counts = counts
    return found


def from_objects(name: str, cells: Iterable[Any]) -> Column:
    positions: dict[Any, int] = {}
    codes = []
    for cell in cells:
        try:
            codes.append(positions.setdefault(cell, len(positions)))
        except TypeError:
            if cell is np.ma.masked:
                codes.append(-1)
            else:
                codes.append(positions.setdefault(_as_set(cell, name), len(positions)))
    return Column(name, "objects", np.array(codes, np.int32), list(positions))


def from_array(name: str, array: Array) -> Column:
    if isinstance(array, np.ma.MaskedArray):
        return from_objects(name, array)
    if array.dtype.kind in "fiu":
        if array.dtype.kind != "f" and max(-int(array.min()), int(array.max())) > 2**53:
            return from_objects(name, array.tolist())  # long codes stay distinct if nominal
        return Column(name, "numeric", array.astype(np.float64, copy=False))
    if array.dtype.kind == "M":
        elapsed = array.astype("datetime64[us]") - np.datetime64(0, "us")
        return Column(name, "date", elapsed / np.timedelta64(1, "s"))
    if array.dtype.kind == "m":
        return Column(name, "numeric", array / np.timedelta64(1, "s"))
    return from_objects(name, array.tolist())


def factorised(data: Array) -> tuple[Array, Array]:
    """The position of each item among the distinct ones, and those, in order of arrival."""
    distinct, first, codes = np.unique(data, return_index=True, return_inverse=True)
    arrival = np.argsort(first)
    return np.argsort(arrival)[codes], distinct[arrival]
