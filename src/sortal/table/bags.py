"""Baskets, tags and bags of words as numbers: a count for each member, and their total.

The member "milk" of the column "items" is the numeric attribute "items[milk]", and the total
is "items[]". A member that a bag lacks counts 0; only a missing bag is a hole.
"""

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from sortal.arrays import Array, Floats
from sortal.errors import TableError
from sortal.table.cells import as_value
from sortal.table.columns import Column, Counted
from sortal.table.schema import Attribute, value_name
from sortal.table.sets import holds_sets, listed_sets, members
from sortal.table.table import LARGEST

# Further members count toward the total alone.
MOST_MEMBERS = 512


def member_name(bag: str, member: str = "") -> str:
    return f"{bag}[{member}]"


class Bags:
    """The cells of one column."""

    def __init__(self, column: Column, attribute: Attribute) -> None:
        self._name = attribute.name
        self._positions, sets = listed_sets(column, attribute)
        cells = column.values if holds_sets(column) else sets
        self._bags: list[Counter[str] | None] = []
        for cell, encoded in zip(cells, sets, strict=True):
            if isinstance(cell, Counted | tuple):
                self._bags.append(
                    self._counted(cell.counts if isinstance(cell, Counted) else Counter(cell))
                )
            else:
                self._bags.append(
                    None if encoded is None else self._counted(dict.fromkeys(members(encoded), 1))
                )

    def _counted(self, counts: Mapping[object, float]) -> Counter[str]:
        bag: Counter[str] = Counter()
        for member, count in counts.items():
            if not (math.isfinite(count) and abs(count) < LARGEST / 1e9):
                raise TableError(f"Column {self._name!r} counts {member!r} {count} times.")
            if (value := as_value(member, self._name)) not in (None, "") and count:
                bag[member_name(self._name, value_name(value))] += count  # type: ignore[assignment]
        return bag

    def names(self, commonest: bool) -> list[str]:
        """The total's, then the members': in order of arrival, or those in most rows first."""
        n_rows = np.bincount(self._positions + 1, minlength=len(self._bags) + 1)[1:].tolist()
        found: Counter[str] = Counter()
        for bag, n in zip(self._bags, n_rows, strict=True):
            found.update(dict.fromkeys(sorted(bag or ()), n))
        ranked = sorted(found, key=lambda name: (-found[name], name)) if commonest else list(found)
        return [member_name(self._name), *ranked]

    def cells(self, names: list[str]) -> dict[str, Array]:
        places = {name: place for place, name in enumerate(names)}
        counts: Floats = np.zeros((len(names), len(self._bags) + 1))
        for position, bag in enumerate([*self._bags, None]):
            if bag is None:
                counts[:, position] = np.nan
                continue
            for name, count in [*bag.items(), (member_name(self._name), bag.total())]:
                if name in places:
                    counts[places[name], position] = count
        return {name: counts[place][self._positions] for name, place in places.items()}
