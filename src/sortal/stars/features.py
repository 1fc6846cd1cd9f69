"""A feature is an attribute cut into bins, with the sets of bins that a condition may admit.

Here a set of bins is an integer: bit 0 is the hole, and bit i + 1 is the i-th value or interval.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sortal.arrays import Flags, Floats
from sortal.logic import Condition, Constructed, Interval, Members, ValueSet
from sortal.logic.words import after
from sortal.stars.kernels.state import RUNS, SPANS, SUBSETS
from sortal.table import Attribute, Value
from sortal.table.schema import value_name
from sortal.table.wording import roundest

HOLE, LACKS, HAS = 1, 2, 4


def to_bits(flags: Flags) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def to_flags(bits: int, size: int) -> Flags:
    packed = np.frombuffer(bits.to_bytes((size + 7) // 8, "little"), np.uint8)
    return np.unpackbits(packed, count=size, bitorder="little").view(bool)


def each_bit(bits: int) -> Iterator[int]:
    while bits:
        yield (lowest := bits & -bits)
        bits ^= lowest


@dataclass(eq=False)
class Feature:
    """Bins are `values`, or intervals, or say whether a set has one `member`.

    The cut between intervals i and i + 1 lies above `lows[i]` and at most at `highs[i]`.
    A nominal column has one more bin, the last, for the values that no row has.
    """

    attribute: Attribute
    values: tuple[Value, ...] = ()
    member: Value | None = None
    lows: Floats = field(default_factory=lambda: np.empty(0))
    highs: Floats = field(default_factory=lambda: np.empty(0))
    least: float = 0.0
    has_holes: bool = False
    is_pointwise: bool = False  # each interval stands for the one number in it

    @cached_property
    def is_open(self) -> bool:
        return self.attribute.kind == "nominal" and not isinstance(self.attribute, Constructed)

    @cached_property
    def size(self) -> int:
        if self.member is not None:
            return 3
        is_measured = self.attribute.kind in ("numeric", "date")
        return len(self.highs) + 2 if is_measured else 1 + len(self.values) + self.is_open

    @cached_property
    def full(self) -> int:
        return (1 << self.size) - 1

    @cached_property
    def shape(self) -> int:
        if self.attribute.kind in ("cyclic", "taxonomy"):
            return SPANS
        return RUNS if self.attribute.is_ordered else SUBSETS

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """The arcs of a cycle or the branches of a taxonomy, widest first."""
        if self.shape != SPANS:
            return []
        n, branches = len(self.values), self.attribute.branches
        if branches:
            sizes = [{1, len(branches[value_name(value)])} for value in self.values]
        else:
            sizes = [set(range(1, n))] * n
        spans = {(start, start + size) for start in range(n) for size in sizes[start]}
        return sorted(spans | {(0, n), (0, 0)}, key=lambda span: (span[0] - span[1], span[0]))

    @cached_property
    def _span_bits(self) -> list[int]:
        n = len(self.values)
        runs = ((1 << end) - (1 << start) for start, end in self.spans)
        return [((run | run >> n) << 1) & self.full for run in runs]

    def widest(self, kept: int, blocked: int) -> list[int]:
        """The maximal conditions that admit every bin of `kept` and none of `blocked`."""
        if kept & blocked:
            return []
        free = self.full & ~blocked
        if self.shape == SUBSETS:
            return [free]
        hole, free, kept = free & HOLE, free & ~HOLE, kept & ~HOLE
        found: list[int] = []
        if self.attribute.kind == "taxonomy":
            for span in self._span_bits:
                if not (span & blocked or kept & ~span or any(not span & ~f for f in found)):
                    found.append(span)
        elif kept and self.shape == RUNS:
            first = kept & -kept
            below = (~free & (first - 1)).bit_length()
            found = [(free & ~(free + first)) | (first - (1 << below))]
        else:
            while free:
                found.append(free & ~(free + (free & -free)))
                free ^= found[-1]
            if (
                self.shape == SPANS
                and len(found) > 1
                and found[0] & 2
                and 2 * found[-1] > self.full
            ):
                found = [found[0] | found[-1], *found[1:-1]]  # an arc across the end of the list
        return [run | hole for run in found or [0] if not kept & ~run]

    def closed(self, bits: int) -> int:
        """The narrowest condition that admits these bins."""
        values = bits & ~HOLE
        if self.shape == SUBSETS or not values:
            return bits
        if self.shape == RUNS:
            return bits | (1 << values.bit_length()) - (values & -values)
        return bits | next(span for span in reversed(self._span_bits) if not values & ~span)

    def steps(self, bits: int) -> list[int]:
        """For each least widening of a condition, the bins that it adds."""
        closed, values = self.full & ~bits, bits & ~HOLE
        if self.shape == SUBSETS or not values:
            return list(each_bit(closed))
        if self.attribute.kind == "taxonomy":
            above = [span for span in self._span_bits if span & closed and not values & ~span]
            return [step & closed for step in (HOLE, *above[-1:]) if step & closed]
        beside = values << 1 | values >> 1 | HOLE
        if self.shape == SPANS:
            beside |= values >> (self.size - 2) & 2 | (values & 2) << (self.size - 2)
        return list(each_bit(beside & closed))

    def condition(self, bits: int) -> Condition:
        a, missing, values = self.attribute, bool(bits & HOLE), bits >> 1
        if self.member is not None:
            has, lacks = ((self.member,) * (not bits & other) for other in (LACKS, HAS))
            return Members(a, has, lacks, has != ("",), missing=missing)  # "" is a stand-in
        if a.kind in ("numeric", "date"):
            if not values:
                return Interval(a, 0, 0, missing=missing)
            first, end = (values & -values).bit_length() - 1, values.bit_length()
            if self.is_pointwise and end == first + 1:
                point = float(self.highs[first - 1] if first else self.least)
                return Interval(a, point, after(point), missing=missing)
            low = self._cut(first - 1, False) if first else -math.inf
            high = self._cut(end - 1, True) if end < self.size - 1 else math.inf
            return Interval(a, low, high, missing=missing)
        negated = bits | HOLE == self.full or (self.is_open and 2 * bits > self.full)
        flags = to_flags(values, self.size)[: len(self.values)] != negated
        listed = tuple(self.values[place] for place in np.flatnonzero(flags))
        return ValueSet(a, listed, negated, missing=missing)

    def _cut(self, place: int, is_upper: bool) -> float:
        low, high = float(self.lows[place]), float(self.highs[place])
        if isinstance(self.attribute, Constructed):  # a count reads best as "≤ 2" or "= 2"
            return after(low) if is_upper else high
        return high if after(low) == high else roundest(self.attribute, low, high)

    def bits(self, condition: Condition) -> int:
        """The inverse of `condition`, for a condition whose cuts and values the feature has."""
        if condition.admits_none:
            return int(condition.missing)
        if isinstance(condition, Members):
            assert self.member is not None
            name = value_name(self.member)
            flags = [name not in map(value_name, part) for part in (condition.has, condition.lacks)]
        elif isinstance(condition, Interval):
            starts = np.append(-math.inf, self.highs)
            flags = ((starts >= condition.low) & (starts < condition.high)).tolist()
        else:
            assert isinstance(condition, ValueSet)
            flags = [*map(condition.admits, self.values), *[condition.negated] * self.is_open]
        return to_bits(np.array([condition.missing, *flags]))
