"""Set-valued cells. In a table, each distinct set is one coded value: its members as JSON."""

import json
from collections.abc import Iterable

import numpy as np

from sortal.arrays import Array
from sortal.errors import TableError
from sortal.table.cells import as_value, listed
from sortal.table.columns import Column
from sortal.table.schema import Attribute, Value, value_name


def holds_sets(column: Column) -> bool:
    return column.kind == "objects" and any(isinstance(v, frozenset | tuple) for v in column.values)


def members(value: Value) -> list[Value]:
    found: list[Value] = json.loads(str(value))
    return found


def listed_sets(column: Column, attribute: Attribute) -> tuple[Array, list[Value | None]]:
    """The column as positions in a list of encoded sets, in which None is a hole."""
    positions, cells = (column.data, column.values) if holds_sets(column) else listed(column)
    values: list[Value | None] = []
    for position, cell in enumerate(cells):
        if isinstance(cell, frozenset | tuple):
            values.append(_encoded(as_value(member, column.name) for member in cell))
        elif (value := as_value(cell, column.name)) is None:
            values.append(None)
        elif mark := attribute.separator:
            # Only what SQL can repeat: one space on either side of a separator is dropped.
            text = value_name(value).replace(f"{mark} ", mark).replace(f" {mark}", mark)
            values.append(_encoded(filter(None, text.split(mark))))
        else:
            raise TableError(
                f"Column {column.name!r} holds sets, but row {np.argmax(positions == position)} "
                f"has {value!r}. Make it a list, or declare a separator, as in {{'set': ';'}}."
            )
    return positions, values


def _encoded(items: Iterable[Value | None]) -> str:
    named = {value_name(item): item for item in items if item is not None and item != ""}
    return json.dumps([named[name] for name in sorted(named)])
