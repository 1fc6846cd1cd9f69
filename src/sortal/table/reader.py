"""Single columns of any table, with the values that no model has seen left as they are."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sortal.arrays import Array, Floats
from sortal.errors import TableError
from sortal.table.cells import listed, numbers_of
from sortal.table.columns import Column
from sortal.table.encoding import listing, match
from sortal.table.frames import open_input
from sortal.table.schema import Attribute, Schema, Value, loose, loose_index, value_name
from sortal.table.sets import listed_sets
from sortal.table.table import Table

_TRUTH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}

Listed = tuple[Array, list[Value | None]]


class Reader:
    """Reads each column of an encoded `Table`, or of any other table, once and on demand.

    With a schema, the columns of an array are matched by position.
    """

    def __init__(self, X: Any, schema: Schema | None = None) -> None:
        self._read: dict[tuple[str, str], Any] = {}
        self._table = X if isinstance(X, Table) else None
        if isinstance(X, Table):
            self.n_rows = len(X)
        else:
            self._source = open_input(X)
            self._names = match(self._source, schema) if schema else self._source.names
            self._known = schema.positions if schema else {}
            self.n_rows = self._source.n_rows

    @classmethod
    def of(cls, X: Any, schema: Schema | None = None) -> "Reader":
        return X if isinstance(X, Reader) else cls(X, schema)

    def parts(self, most_rows: int) -> Iterator["Reader"]:
        """The rows, so many at a time. Each column is still read only once."""
        if self.n_rows <= most_rows:
            yield self
            return
        for start in range(0, self.n_rows, most_rows):
            yield _Part(self, slice(start, min(start + most_rows, self.n_rows)))

    def numbers(self, attribute: Attribute) -> Floats:
        """A numeric or date column, with NaN for a hole."""
        if (key := (attribute.name, attribute.kind)) not in self._read:
            if self._table is None:
                cells = numbers_of(self._column(attribute.name), attribute.kind)
            else:
                cells = self._table.column(self._table.schema.attribute(attribute.name))
            self._read[key] = np.ascontiguousarray(cells)
        numbers: Floats = self._read[key]
        return numbers

    def listed(self, attribute: Attribute) -> Listed:
        """Any other column, as positions in a list of values that ends with None for a hole."""
        if (key := (attribute.name, attribute.kind)) not in self._read:
            values: list[Value | None]
            if self._table is not None:
                own = self._table.schema.attribute(attribute.name)
                positions = np.where(self._table.known(own), self._table.column(own), -1)
                values = list(own.values)
            elif attribute.kind == "set":
                positions, values = listed_sets(self._column(attribute.name), attribute)
            else:
                positions, values = listed(self._column(attribute.name))
            if attribute.kind == "boolean":
                values = [v if v is None else _TRUTH.get(loose(value_name(v)), v) for v in values]
            self._read[key] = positions.astype(np.int32), [*values, None]
        found: Listed = self._read[key]
        return found

    def _column(self, name: str) -> Column:
        names = self._names
        position = names.index(name) if name in names else loose_index(names).get(loose(name))
        if position is not None and (names[position] == name or names[position] not in self._known):
            return self._source.readers[position](name)
        strangers = [other for other in names if other not in self._known]
        if self._source.records and not (self._known and names and strangers == names):
            return Column(name, "objects", np.full(self.n_rows, -1, np.int32))
        raise TableError(
            f"The table lacks column {name!r}, which a rule tests. It has "
            f"{listing(strangers or names)}. Rename a column, or add it with null cells."
        )


class _Part(Reader):
    def __init__(self, whole: Reader, rows: slice) -> None:
        self._whole, self._rows, self.n_rows = whole, rows, rows.stop - rows.start

    def numbers(self, attribute: Attribute) -> Floats:
        return self._whole.numbers(attribute)[self._rows]

    def listed(self, attribute: Attribute) -> Listed:
        positions, values = self._whole.listed(attribute)
        return positions[self._rows], values
