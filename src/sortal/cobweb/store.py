"""The rows that a tree has learned, kept both as they came and as the kernels count them."""

import numpy as np

from sortal.arrays import Array, Floats, Ints, with_room
from sortal.cobweb import scales
from sortal.cobweb.kernels.intake import widen
from sortal.cobweb.kernels.state import Rows
from sortal.cobweb.layout import Layout
from sortal.cobweb.settings import Settings
from sortal.table import Schema, Table


class RowStore:
    """Arrays with room to grow. `positions` numbers each row as the user gave it."""

    def __init__(self, table: Table, weights: Floats, positions: Ints, settings: Settings) -> None:
        self.size, self._settings = len(table), settings
        self._table, self._weights, self._positions = table, weights, positions
        self.layout = Layout.of(table, settings.emphasis)
        self._cells = self.layout.cells(table.codes)
        self.range = _range(table.numbers)

    @property
    def schema(self) -> Schema:
        return self._table.schema

    @property
    def table(self) -> Table:
        return self._table.take(slice(self.size))

    @property
    def weights(self) -> Floats:
        return self._weights[: self.size]

    @property
    def positions(self) -> Ints:
        return self._positions[: self.size]

    def contents(self) -> tuple[Table, Floats, Ints]:
        return self.table, self.weights, self.positions

    def rows(self, measures: Floats) -> Rows:
        cells, numbers = self._cells[: self.size], self._table.numbers[: self.size]
        blocks, emphasis = self.layout.blocks, self.layout.block_emphasis
        acuity = float(self._settings.acuity)
        return Rows(cells, numbers, self.weights, blocks, emphasis, measures, acuity)

    def measure(self, n_rows: int) -> Floats:
        """The scales of the first rows."""
        measures = scales.measure(
            self._table.numbers[:n_rows], self._weights[:n_rows], self._positions[:n_rows] >= 0
        )
        if emphasis := self._settings.emphasis:
            for attribute in self._table.schema.ordered:
                measures[2, attribute.index] *= emphasis.get(attribute.name, 1.0)
        return measures

    def renumber(self, positions: Ints) -> None:
        """Where the rows were a sample, give them their positions in the whole."""
        self._positions = np.where(self.positions < 0, -1, positions[self.positions])

    def copy(self) -> "RowStore":
        """One that shares the arrays, which only ever change beyond `size`."""
        other = object.__new__(RowStore)
        vars(other).update(vars(self))
        return other

    def faded(self, factor: float) -> "RowStore":
        other = self.copy()
        other._weights = np.maximum(self.weights * factor, 1e-30)
        return other

    def append(self, table: Table, weights: Floats, positions: Ints) -> None:
        """Add rows, whose schema may extend the stored one. The layout may change."""
        old, new = self._table.schema, table.schema
        same_shape = old is new or (len(old.coded), old.ordered) == (len(new.coded), new.ordered)
        stored = self._table if same_shape else self.table.widened(new)
        layout = self.layout
        if old is not new or np.count_nonzero((table.codes < 0) > layout.holed):
            layout = Layout.of(table, self._settings.emphasis, layout)
        cells = self._cells if layout is self.layout else layout.cells(stored.codes[: self.size])

        def extended(array: Array, more: Array) -> Array:
            array = with_room(array, self.size + len(more))
            array[self.size : self.size + len(more)] = more
            return array

        self._cells = extended(cells, layout.cells(table.codes))
        self._table = Table(
            new, extended(stored.codes, table.codes), extended(stored.numbers, table.numbers)
        )
        self._weights = extended(self._weights, weights)
        self._positions = extended(self._positions, positions)
        known = self.range if same_shape else _range(stored.numbers)
        self.range = _range(table.numbers, known)
        self.layout, self.size = layout, self.size + len(table)


def _range(numbers: Floats, earlier: Floats | None = None) -> Floats:
    """The least and the greatest number in each column; NaN if it has none."""
    ends = np.full((2, numbers.shape[1]), np.nan) if earlier is None else earlier.copy()
    widen(ends, np.ascontiguousarray(numbers))
    return ends


def select(rows: Rows, which: slice | Array) -> Rows:
    return Rows(rows.cells[which], rows.numbers[which], rows.weights[which], *rows[3:])
