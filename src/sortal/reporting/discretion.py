"""Which values and numbers are shared by enough rows to be shown."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats
from sortal.logic.constructed import listed, numbers
from sortal.table import Attribute
from sortal.table.reader import Reader
from sortal.table.schema import value_name
from sortal.table.sets import members

# Stand-ins count in fractions of a row, whose sums are a little off.
SLACK = 1e-6


class Range(NamedTuple):
    """From the least-th smallest number of a column to its least-th greatest."""

    low: float
    high: float

    @property
    def fences(self) -> tuple[float, float]:
        """Beyond these a number stands out enough to point at its owner."""
        if self.low > self.high:
            return math.inf, -math.inf
        margin = (self.high - self.low) / 2
        return self.low - margin, self.high + margin


class Discretion:
    """`heads` is how many of the user's rows each row stands for. Weights play no part."""

    def __init__(self, reader: Reader, heads: Floats, least: int) -> None:
        self.reader, self.heads, self.least = reader, heads, least
        self._common: dict[str, frozenset[str]] = {}
        self._ranges: dict[str, Range] = {}

    def is_enough(self, heads: float) -> bool:
        return heads >= self.least - SLACK

    def common(self, attribute: Attribute) -> frozenset[str]:
        """The names of the values that may be shown; for a set, of its members too."""
        if attribute.name not in self._common:
            positions, values = listed(self.reader, attribute)
            totals = np.bincount(positions % len(values), self.heads, len(values))
            counts: Counter[str] = Counter()
            for value, total in zip(values, totals.tolist(), strict=True):
                if value is not None:
                    for item in [value, *(members(value) if attribute.kind == "set" else ())]:
                        counts[value_name(item)] += total
            found = frozenset(name for name, n in counts.items() if self.is_enough(n))
            self._common[attribute.name] = found
        return self._common[attribute.name]

    def range(self, attribute: Attribute) -> Range:
        if attribute.name not in self._ranges:
            cells = numbers(self.reader, attribute)
            known = ~np.isnan(cells)
            cells, heads = cells[known], self.heads[known]
            self._ranges[attribute.name] = Range(
                self._inner_end(cells, heads), -self._inner_end(-cells, heads)
            )
        return self._ranges[attribute.name]

    def _inner_end(self, cells: Floats, heads: Floats) -> float:
        if len(cells) > self.least and heads.min() >= 1:  # spares sorting a long column
            near = cells <= np.partition(cells, self.least - 1)[self.least - 1]
            cells, heads = cells[near], heads[near]
        order = np.argsort(cells)
        place = np.searchsorted(heads[order].cumsum(), self.least - SLACK)
        return float(cells[order[place]]) if place < len(cells) else math.inf

    def allows(self, attribute: Attribute, number: float) -> bool:
        low, high = self.range(attribute).fences
        return self.least == 1 or low <= number <= high
