"""A short cut for streams: what the conditions say of every kind of cell, asked once."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np

from sortal.arrays import Array
from sortal.logic.conditions import Condition, Interval
from sortal.logic.constructed import Constructed
from sortal.table import Schema
from sortal.table.reader import Reader
from sortal.table.table import LARGEST


class Lookup:
    """A line for each known value, each stretch between two cuts, and each column's hole."""

    def __init__(self, rules: Sequence[Sequence[Condition]], schema: Schema) -> None:
        tests: dict[str, list[tuple[int, Condition]]] = {}
        for place, conditions in enumerate(rules):
            for condition in conditions:
                tests.setdefault(condition.column, []).append((place, condition))
        self._names = schema.by_name.keys() | schema.positions.keys()
        self._columns: list[tuple[str, int, list[float], dict[str, int] | None]] = []
        self._is_usable = all(
            not isinstance(c.attribute, Constructed) and c.attribute.kind not in ("set", "date")
            for conditions in rules
            for c in conditions
        )
        blocks = [np.zeros((0, len(rules)), np.uint8)]
        for name, own in tests.items() if self._is_usable else ():
            attribute = schema.attribute(name)
            ends = {end for _, c in own if isinstance(c, Interval) for end in (c.low, c.high)}
            cuts = [-LARGEST, *sorted(end for end in ends if abs(end) < LARGEST)]
            codes = None if attribute.kind == "numeric" else attribute.codes
            self._columns.append((name, sum(map(len, blocks)), cuts, codes))
            cells = Reader({name: [None, *(cuts if codes is None else attribute.values)]})
            blocks.append(np.zeros((cells.n_rows, len(rules)), np.uint8))
            for place, condition in own:
                blocks[-1][:, place] += condition.covers(cells)
        self._lines = np.vstack(blocks)

    def passed(self, row: Any) -> Array | None:
        """How many conditions of each rule one dict passes, in a column.

        It is None unless the row has nothing but plain numbers and known values under known names.
        """
        if not (type(row) is dict and row and self._is_usable and row.keys() <= self._names):
            return None
        if not _PLAIN.issuperset(map(type, row.values())):
            return None
        lines = []
        for name, hole, cuts, codes in self._columns:
            cell = row.get(name)
            if cell is None or cell != cell:
                lines.append(hole)
            elif codes is None and type(cell) in (float, int) and abs(cell) < LARGEST:
                lines.append(hole + bisect_right(cuts, float(cell)))
            elif codes and type(cell) is not float and (code := codes.get(str(cell))) is not None:
                lines.append(hole + 1 + code)
            else:
                return None
        return np.add.reduce(self._lines.take(lines, 0), 0, np.intp)[:, None]  # type: ignore[no-any-return]


_PLAIN = frozenset({str, bool, int, float, type(None)})
