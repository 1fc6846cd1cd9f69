"""What sets some rows apart from a wider set: one checkable statement for each column."""

from bisect import insort
from dataclasses import dataclass

import numpy as np

from sortal.arrays import Array, Flags, Floats
from sortal.table import Attribute, Table
from sortal.table.wording import percent, roundest, spelled

MOST_VALUES = 3

# A longer statement must be this much better than a shorter one.
WORTH_A_WORD = 1.15

# A trait this much weaker than the best one is noise beside it.
FAINT = 0.25


@dataclass(frozen=True)
class Trait:
    """A statement that is true of more of a concept's rows than of the wider set's.

    Shares are of all rows, by weight. A hole makes every statement false.
    """

    column: str
    text: str
    coverage: float  # the share of the concept that it is true of
    baseline: float  # the share of the wider set that it is true of
    precision: float  # of the rows that it is true of, the share that lie in the concept

    def __str__(self) -> str:
        return f"{self.text} ({percent(self.coverage)} against {percent(self.baseline)})"


class Contrast:
    """A wider set of a table's rows, prepared once for comparison with any of its subsets."""

    def __init__(self, table: Table, weights: Floats, exact: Flags, rows: Array) -> None:
        """Numbers and dates are judged on the `exact` rows alone."""
        self._rows = np.sort(rows)
        everything, measured = weights[self._rows], (weights * exact)[self._rows]
        self._columns = []
        for attribute in sorted(table.schema.attributes, key=lambda a: a.name):
            counted = measured if attribute.kind in ("numeric", "date") else everything
            known = table.known(attribute)[self._rows] & (counted > 0)
            cells = table.column(attribute)[self._rows][known]
            values, places = np.unique(cells, return_inverse=True)
            bins = np.full(len(rows), len(values), np.int32)  # holes come last
            bins[known] = places
            wider = np.bincount(bins, counted, len(values) + 1)
            self._columns.append((attribute, values, bins, counted, wider[:-1], wider.sum()))

    def traits(self, rows: Array, limit: int | None = None) -> list[Trait]:
        """The strongest first."""
        members, hopes = np.searchsorted(self._rows, rows), []
        for column in self._columns:
            _, values, bins, counted, wider, whole = column
            inside = np.bincount(bins[members], counted[members], len(values) + 1)
            if (size := inside.sum()) > inside[-1]:
                most = np.maximum(inside[:-1] / size - wider / whole, 0).sum()
                hopes.append((most, column, inside[:-1], size))
        found: list[Trait] = []
        # Wording is the dear part, so it stops where no statement could be among the strongest.
        for most, column, inside, size in sorted(hopes, key=lambda hope: -hope[0]):
            if limit and len(found) >= limit and most < _strength(found[limit - 1]) - 1e-9:
                break
            attribute, values, _, _, wider, whole = column
            excess = (inside / inside.sum() - wider / wider.sum()).round(12)
            state = _value_set if attribute.is_coded else _interval
            if excess.max() > 0:
                chosen, text = state(attribute, values, excess)
                own, anywhere = float(inside[chosen].sum()), float(wider[chosen].sum())
                shares = float(own / size), float(anywhere / whole), own / anywhere
                if _strength(trait := Trait(attribute.name, text, *shares)) > 0:
                    insort(found, trait, key=lambda t: (-_strength(t), t.column))
        return found[:limit]


def strongest(traits: list[Trait], limit: int | None) -> list[Trait]:
    """With a limit, faint ones are left out too."""
    if limit is None:
        return traits
    return [t for t in traits[:limit] if _strength(t) >= FAINT * _strength(traits[0])]


def _strength(trait: Trait) -> float:
    return round(trait.coverage - trait.baseline, 9)


def _value_set(attribute: Attribute, codes: Array, excess: Floats) -> tuple[Array, str]:
    names = [spelled(attribute, code) for code in codes]
    ranked = np.lexsort((np.array(names), -excess))
    gains, n = excess[ranked].cumsum(), 1
    while n < min(MOST_VALUES, len(codes)) and gains[n] > WORTH_A_WORD * gains[n - 1]:
        n += 1
    if -excess[ranked[-1]] > WORTH_A_WORD * gains[n - 1]:
        return ranked[:-1], f"{attribute.name} is not {names[ranked[-1]]}"
    return ranked[:n], f"{attribute.name} is {' or '.join(names[i] for i in ranked[:n])}"


def _interval(attribute: Attribute, values: Floats, excess: Floats) -> tuple[slice, str]:
    """The run of values with the most excess, open at one end if that is nearly as good."""
    before = np.append(0, excess.cumsum()).round(9)
    end = int((before - np.minimum.accumulate(before)).argmax())
    start = end - int(before[end::-1].argmin())
    if WORTH_A_WORD * max(before.max(), -before.min()) >= before[end] - before[start]:
        low_is_better = before.max() >= -before.min() and before.max() > 0
        start, end = (
            (0, int(before.argmax())) if low_is_better else (int(before.argmin()), len(values))
        )
    name, low, high = (
        attribute.name,
        spelled(attribute, values[start]),
        spelled(attribute, values[end - 1]),
    )

    def cut(place: int) -> str:
        return spelled(attribute, roundest(attribute, values[place - 1], values[place]))

    if end - start == 1 and (attribute.kind == "ordinal" or len(low) <= 10):
        text = f"{name} is {low}"
    elif end == len(values):
        text = f"{name} ≥ {cut(start) if start else low}"
    elif attribute.kind == "ordinal":
        text = f"{name} is {low} to {high}" if start else f"{name} ≤ {high}"
    else:
        text = f"{cut(start)} ≤ {name} < {cut(end)}" if start else f"{name} < {cut(end)}"
    return slice(start, end), text
