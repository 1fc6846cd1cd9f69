"""Where each column's counters lie in a line of counts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from sortal.arrays import Array, Codes, Flags, Floats, Ints
from sortal.cobweb.kernels.intake import place
from sortal.cobweb.kernels.lanes import padded
from sortal.table import Table

# Past this many values a column's values share counters, so an identifier cannot fill memory.
# A power of two.
MOST_COUNTERS = 256


@dataclass(frozen=True)
class Layout:
    room: Ints  # counters for each nominal column
    holed: Flags  # whether it may have holes
    n_numeric: int
    emphasis: Floats  # its weight in category utility

    @classmethod
    def of(
        cls, table: Table, weights: Mapping[str, float], earlier: "Layout | None" = None
    ) -> "Layout":
        """A layout for the table, and for the earlier rows too: `earlier` itself if it serves."""
        room = np.array([len(a.values) for a in table.schema.coded], np.int64)
        room, holed = room.clip(1, MOST_COUNTERS), np.asarray((table.codes < 0).any(0))
        emphasis = np.array([weights.get(a.name, 1.0) for a in table.schema.coded])
        if earlier is None:
            return cls(room, holed, table.numbers.shape[1], emphasis)
        old = len(earlier.room)
        # Room to spare, since a stream that has brought one new value will bring more.
        outgrown = room[:old] > earlier.room
        room[:old] = np.where(outgrown, np.minimum(2 * room[:old], MOST_COUNTERS), earlier.room)
        holed[:old] |= earlier.holed
        holed[old:] = True
        layout = cls(room, holed, table.numbers.shape[1], emphasis)
        same = layout.n_numeric == earlier.n_numeric and np.array_equal(holed, earlier.holed)
        return earlier if same and not outgrown.any() else layout

    def with_holes(self) -> Self:
        """A layout that can count any row."""
        return replace(self, holed=np.ones_like(self.holed))

    @cached_property
    def columns(self) -> Ints:
        """The nominal columns in the order of their counters: the complete ones first."""
        return np.lexsort((self.emphasis * ~self.holed, self.holed))

    @cached_property
    def _block_of(self) -> Ints:
        """For each of `columns`."""
        opens = np.diff(self.emphasis[self.columns], prepend=np.inf) != 0
        return np.asarray((opens | self.holed[self.columns]).cumsum() - 1)

    @cached_property
    def starts(self) -> Codes:
        """The first counter of each of `columns`."""
        room = self.room[self.columns]
        return np.asarray(2 * (self._block_of + 1) + room.cumsum() - room, np.int32)

    @cached_property
    def blocks(self) -> Codes:
        first = np.flatnonzero(np.diff(self._block_of, prepend=-1))
        end = [len(self.room), 2 * len(first) + self.room.sum()]
        return np.vstack([np.column_stack([first, self.starts[first] - 2]), end]).astype(np.int32)

    @cached_property
    def block_emphasis(self) -> Floats:
        return self.emphasis[self.columns[self.blocks[:-1, 0]]]

    @cached_property
    def counters(self) -> Ints:
        """The place of every counter, column by column."""
        return np.arange(self.room.sum()) + self.spread(2 * (self._block_of + 1))

    @cached_property
    def width(self) -> int:
        return width_of(self.blocks, self.n_numeric)

    def cells(self, codes: Codes) -> Codes:
        """Each cell's counter, or HOLE."""
        cells = np.empty(codes.shape, np.int32)
        place(np.ascontiguousarray(codes), self.columns, self.starts, MOST_COUNTERS, cells)
        return cells

    def moments(self, lines: Floats) -> list[Floats]:
        """Views of the numeric columns' known weights, sums and sums of squares."""
        starts = (self.width - part * padded(self.n_numeric) for part in (3, 2, 1))
        return [lines[..., start : start + self.n_numeric] for start in starts]

    @cached_property
    def _offsets(self) -> Ints:
        return self.starts - 2 * (self._block_of + 1)

    def column_sums(self, counts: Floats) -> Floats:
        """From a number for each of `counters`, a sum for each of `columns`."""
        return np.add.reduceat(counts, self._offsets, axis=-1)

    def spread(self, by_column: Array) -> Array:
        """From a number for each of `columns`, that number for each of its counters."""
        return np.repeat(by_column, self.room[self.columns], axis=-1)


def width_of(blocks: Codes, n_numeric: int) -> int:
    return padded(int(blocks[-1, 1])) + 3 * padded(n_numeric)
