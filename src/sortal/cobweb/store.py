"""The rows that a tree has learned, kept both as they came and as the kernels count them."""

from sortal.arrays import Array, Floats, Ints, with_room
from sortal.cobweb.kernels.state import Rows
from sortal.cobweb.layout import Layout
from sortal.table import Table


class RowStore:
    """Arrays with room to grow. `positions` numbers each row as the user gave it."""

    def __init__(self, table: Table, weights: Floats, positions: Ints) -> None:
        self.size = len(table)
        self._table, self._weights, self._positions = table, weights, positions
        self.layout = Layout.of(table)
        self._cells = self.layout.cells(table.codes)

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

    def rows(self, scales: Floats, acuity: float) -> Rows:
        cells, numbers = self._cells[: self.size], self._table.numbers[: self.size]
        return Rows(cells, numbers, self.weights, self.layout.blocks, scales, float(acuity))

    def append(self, table: Table, weights: Floats, positions: Ints) -> None:
        """Add rows, whose schema may extend the stored one. The layout may change."""
        old, new = self._table.schema, table.schema
        same_shape = old is new or (len(old.coded), old.ordered) == (len(new.coded), new.ordered)
        stored = self._table if same_shape else self.table.widened(new)
        layout = Layout.of(table, self.layout)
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
        self.layout, self.size = layout, self.size + len(table)


def select(rows: Rows, which: slice | Array) -> Rows:
    return rows._replace(
        cells=rows.cells[which], numbers=rows.numbers[which], weights=rows.weights[which]
    )
