"""Cut each attribute into the bins that the search works on."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from sortal.arrays import Array, Flags, Floats, Ints
from sortal.errors import TableError
from sortal.logic import Condition, Interval, Members, ValueSet
from sortal.logic.constructed import MEASURED, bare, listed, numbers
from sortal.stars.features import Feature
from sortal.table import Attribute, Value
from sortal.table.reader import Reader
from sortal.table.schema import value_name
from sortal.table.sets import members

# Each member of a set-valued column takes eight bytes a row.
MOST_MEMBER_CELLS = 250_000_000


def binned(
    reader: Reader,
    attribute: Attribute,
    labels: Ints,
    most_cuts: int | None,
    apart: Flags | None,
    given: Sequence[Condition],
    even_cuts: int = 0,
) -> Iterator[tuple[Feature, Array]]:
    """The attribute's features, each with the bin of every row.

    Different values of the rows `apart` never share a bin, and the `given` conditions can be
    said exactly.
    """
    attribute = bare(attribute)
    if attribute.kind in MEASURED:
        intervals = [c for c in given if isinstance(c, Interval) and not c.admits_none]
        fixed = np.unique([cut for c in intervals for cut in (c.low, c.high) if math.isfinite(cut)])
        cells = numbers(reader, attribute)
        yield _intervals(attribute, cells, labels, most_cuts, apart, fixed, even_cuts)
        return
    positions, values = listed(reader, attribute)
    present = np.zeros(len(values), bool)
    present[positions] = True
    seen = [v for v, used in zip(values, present, strict=True) if used and v is not None]
    if attribute.kind == "set":
        named = [m for c in given if isinstance(c, Members) for m in c.has + c.lacks]
        yield from _members(attribute, positions, values, seen, named)
        return
    if attribute.kind == "taxonomy":
        branches, children = attribute.branches, {value_name(c) for c, _ in attribute.parents}
        order = tuple(v for root in sorted(branches.keys() - children) for v in branches[root])
    elif attribute.kind == "boolean":
        order = (False, True)
    else:
        named = [value for c in given if isinstance(c, ValueSet) for value in c.values]
        order = attribute.values or _by_name([*named, *seen])
    places = {value_name(value): place for place, value in enumerate(order, 1)}
    bins = np.array([0 if v is None else places.get(value_name(v), 0) for v in values], np.int32)
    yield Feature(attribute, order), bins.take(positions)


def _by_name(values: Sequence[Value]) -> tuple[Value, ...]:
    named = {value_name(value): value for value in values}
    return tuple(named[name] for name in sorted(named))


def _members(
    attribute: Attribute,
    positions: Array,
    values: Sequence[Value | None],
    seen: Sequence[Value],
    named: Sequence[Value],
) -> Iterator[tuple[Feature, Array]]:
    # With no member at all, a stand-in still lets a rule tell empty sets from holes.
    every = _by_name([*named, *(member for value in seen for member in members(value))]) or ("",)
    if len(every) * len(positions) > MOST_MEMBER_CELLS:
        raise TableError(
            f"Column {attribute.name!r} has {len(every):,} different members in {len(positions):,} "
            f"rows. The limit on their product is {MOST_MEMBER_CELLS:,}: drop the rare members."
        )
    holders: dict[str, list[int]] = {}
    for position, value in enumerate(values):
        for member in () if value is None else members(value):
            holders.setdefault(value_name(member), []).append(position)
    known = np.array([value is not None for value in values], np.int8)
    for member in every:
        bins = known.copy()
        bins[holders.get(value_name(member), [])] = 2
        yield Feature(attribute, member=member), bins.take(positions)


def _intervals(
    attribute: Attribute,
    cells: Floats,
    labels: Ints,
    most_cuts: int | None,
    apart: Flags | None,
    fixed: Floats,
    even_cuts: int,
) -> tuple[Feature, Array]:
    known = np.flatnonzero(~np.isnan(cells))
    rows = known[np.argsort(cells[known])]
    rising = cells[rows]
    gaps = np.flatnonzero(rising[1:] != rising[:-1]) + 1  # the first row above each gap
    if most_cuts is not None and len(gaps) > most_cuts + even_cuts:
        even = gaps[np.arange(1, even_cuts + 1) * len(gaps) // (even_cuts + 1)]
        gaps = np.union1d(_telling(gaps, labels[rows], most_cuts), even)
        if apart is not None:
            needed = np.searchsorted(rising, np.unique(rising[apart[rows]])[1:])
            gaps = np.union1d(gaps, needed)
    gaps = np.setdiff1d(gaps, np.searchsorted(rising, fixed))  # a given cut stands for its gap
    highs = np.concatenate([rising[gaps], fixed])
    lows = np.concatenate([rising[gaps - 1], np.nextafter(fixed, -np.inf)])
    order = np.argsort(highs)
    sizes = np.diff([0, *np.searchsorted(rising, highs[order]), len(rows)])
    bins = np.zeros(len(cells), np.int32)
    bins[rows] = np.repeat(np.arange(1, len(sizes) + 1, dtype=np.int32), sizes)
    least = float(rising[0]) if len(rising) else 0.0
    return Feature(attribute, lows=lows[order], highs=highs[order], least=least), bins


def _telling(gaps: Ints, labels: Ints, most: int) -> Ints:
    """Of the gaps where the class changes: the ends of the longest runs, and an even spread."""
    starts = np.append(0, gaps)
    least, greatest = np.minimum.reduceat(labels, starts), np.maximum.reduceat(labels, starts)
    changes = gaps[np.minimum(least[1:], least[:-1]) != np.maximum(greatest[1:], greatest[:-1])]
    if len(changes) <= most:
        return np.asarray(changes)
    runs = np.diff(changes, prepend=0, append=len(labels))
    beside = np.maximum(runs[1:], runs[:-1])
    longest = changes[beside > np.partition(beside, -most // 4)[-most // 4]]
    return np.union1d(longest, changes[np.linspace(0, len(changes) - 1, most * 3 // 4, dtype=int)])
