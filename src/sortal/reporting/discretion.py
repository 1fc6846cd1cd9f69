"""Which values and numbers are shared by enough rows to be shown."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from sortal.arrays import Array, Flags, Floats
from sortal.logic import Condition, Interval, Members, Rule, ValueSet
from sortal.logic.constructed import listed, numbers
from sortal.table import Attribute
from sortal.table.bags import member_name
from sortal.table.reader import Reader
from sortal.table.schema import value_name
from sortal.table.sets import members

# Stand-ins count in fractions of a row, whose sums are a little off.
SLACK = 1e-6

WIDER = 4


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


def betraying(cells: Floats, heads: Floats, owners: Array, least: int) -> Flags:
    """Which stand-ins belong to a set whose mean and deviation are those of a few extreme rows.

    Such a set is far wider than all narrower ones together, yet hardly shifted from them.
    """
    known = ~np.isnan(cells)
    if least == 1 or not known.any():
        return np.zeros(len(cells), bool)
    owners = np.unique(owners, return_inverse=True)[1]
    offsets, heads = np.where(known, cells - np.median(cells[known]), 0), heads * known
    sums = np.array([np.bincount(owners, heads * offsets**power) for power in range(3)], float)

    def moments(sums: Floats) -> tuple[Floats, Floats]:
        mean, square = sums[1:] / np.maximum(sums[0], 1e-300)
        return mean, np.sqrt(np.maximum(square - mean**2, 0))

    order = np.argsort(moments(sums)[1])
    sums = sums[:, order]
    (means, stds), (rest_means, rest_stds) = moments(sums), moments(sums.cumsum(1))
    is_extreme = (stds[1:] > WIDER * rest_stds[:-1]) & (sums[0].cumsum()[:-1] >= sums[0].sum() / 4)
    is_extreme &= (means[1:] - rest_means[:-1]) ** 2 * sums[0, 1:] < least * stds[1:] ** 2 * 2
    is_extreme[:-least] = False
    first = 1 + int(is_extreme.argmax()) if is_extreme.any() else len(order)
    return np.isin(owners, order[first:]) & known


class Care(ABC):
    """What may be said of a table's columns, when `least` rows are enough to hide in."""

    least: int

    def is_enough(self, heads: float) -> bool:
        return heads >= self.least - SLACK

    @abstractmethod
    def is_common(self, attribute: Attribute, name: str) -> bool:
        """Whether a value, or a member of a set, may be named."""

    @abstractmethod
    def allows(self, attribute: Attribute, number: float) -> bool:
        """Whether a threshold may be given."""

    def may_name(self, attribute: Attribute) -> bool:
        """Whether the column itself may be named."""
        return True


class Recollection(Care):
    """Without rows, what a model's own rules and records tell about rarity.

    What a small rule tests for is taken as rare, unless a large rule shows otherwise. If rules are
    tight, their bounds and lists are those of single rows.
    """

    def __init__(
        self,
        least: int,
        is_tight: bool,
        small: Iterable[Rule] = (),
        large: Iterable[Rule] = (),
        rare: Mapping[str, set[str]] | None = None,
    ) -> None:
        self.least, self._is_tight, self._rare = least, is_tight, rare
        self._doubted: set[tuple[str, str | float]] = set()
        proven = {c for rule in large for c in rule.conditions if not c.missing}
        for c in {c for rule in small for c in rule.conditions}:
            parts: dict[str | float, Condition] = {}
            if isinstance(c, ValueSet) and not c.negated:
                parts = {value_name(v): ValueSet(c.attribute, (v,)) for v in c.values}
            elif isinstance(c, Members):
                parts = {value_name(v): Members(c.attribute, (v,)) for v in c.has}
            elif isinstance(c, Interval):
                for side in (Interval(c.attribute, low=c.low), Interval(c.attribute, high=c.high)):
                    parts |= {number: side for _, number in side.bounds}
            others = [own for own in proven if own.column == c.column and type(own) is type(c)]
            for what, part in parts.items():
                if not any(own.implies(part) for own in others):
                    self._doubted.add((c.column, what))

    def is_common(self, attribute: Attribute, name: str) -> bool:
        if self._rare is None or attribute.kind == "set":
            return self.allows(attribute, name)
        return self.least == 1 or name not in self._rare.get(attribute.name, ())

    def allows(self, attribute: Attribute, number: float | str) -> bool:
        return self.least == 1 or not (self._is_tight or (attribute.name, number) in self._doubted)


class Discretion(Care):
    """`heads` is how many of the user's rows each row stands for. Weights play no part."""

    def __init__(self, reader: Reader, heads: Floats, least: int) -> None:
        self.reader, self.heads, self.least = reader, heads, least
        self._common: dict[str, frozenset[str]] = {}
        self._ranges: dict[str, Range] = {}

    def is_common(self, attribute: Attribute, name: str) -> bool:
        if attribute.name not in self._common:
            positions, values = listed(self.reader, attribute)
            totals = np.bincount(positions % len(values), self.heads, len(values))
            counts: Counter[str] = Counter()
            for value, total in zip(values, totals.tolist(), strict=True):
                if value is not None:
                    for item in [value, *(members(value) if attribute.kind == "set" else ())]:
                        counts[value_name(item)] += total
            found = frozenset(item for item, n in counts.items() if self.is_enough(n))
            self._common[attribute.name] = found
        return self.least == 1 or name in self._common[attribute.name]

    def range(self, attribute: Attribute) -> Range:
        if attribute.name not in self._ranges:
            cells = numbers(self.reader, attribute)
            known = np.isfinite(cells)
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

    def may_name(self, attribute: Attribute) -> bool:
        """The members of a bag are values, though each is a column."""
        if not attribute.bag or attribute.name == member_name(attribute.bag):
            return True
        return self.is_enough(self.heads.sum(where=np.abs(numbers(self.reader, attribute)) > 0))

    def allows(self, attribute: Attribute, number: float) -> bool:
        low, high = self.range(attribute).fences
        return self.least == 1 or low <= number <= high
