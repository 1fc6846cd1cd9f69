"""The narrowest conditions that still cover some rows."""

from typing import Any

import numpy as np

from sortal.arrays import Array
from sortal.logic.conditions import Condition, Interval, Members, ValueSet, on_holes
from sortal.logic.constructed import MEASURED, listed, numbers
from sortal.logic.words import after
from sortal.table import Attribute, Value
from sortal.table.reader import Reader
from sortal.table.schema import value_name
from sortal.table.sets import members


def enclosing(attribute: Attribute, X: Any, rows: Array | slice = slice(None)) -> Condition:
    """The rows' values, interval, shortest arc, lowest common ancestor or common members."""
    reader = Reader.of(X)
    if attribute.kind in MEASURED:
        cells = numbers(reader, attribute)[rows]
        if not len(known := cells[~np.isnan(cells)]):
            return on_holes(attribute, True)
        return Interval(attribute, known.min(), after(known.max()), missing=len(known) < len(cells))
    positions, values = listed(reader, attribute)
    present = [values[position] for position in np.unique(positions[rows])]
    seen, missing = [value for value in present if value is not None], None in present
    if not seen:
        return on_holes(attribute, True)
    if attribute.kind == "set":
        sets = [{value_name(member): member for member in members(value)} for value in seen]
        common = [m for name, m in sets[0].items() if all(name in other for other in sets)]
        return Members(attribute, tuple(common), missing=missing)
    if len(seen) > 1 and attribute.kind == "taxonomy":
        names = set(map(value_name, seen))
        above = [b for b in attribute.branches.values() if names <= set(map(value_name, b))]
        return ValueSet(attribute, min(above, key=len, default=()), not above, missing=missing)
    if attribute.kind in ("ordinal", "cyclic"):
        seen = _shortest_run(attribute, sorted(attribute.codes[value_name(v)] for v in seen))
    return ValueSet(attribute, tuple(seen), missing=missing)


def _shortest_run(attribute: Attribute, places: list[int]) -> list[Value]:
    n, first, last = len(attribute.values), places[0], places[-1]
    if attribute.kind == "cyclic":  # leave out the widest gap
        gap = int(np.diff([last - n, *places]).argmax())
        first, last = places[gap], places[gap - 1] + (n if gap else 0)
    return [attribute.values[place % n] for place in range(first, last + 1)]
