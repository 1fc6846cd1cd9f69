"""A short cut for streams, whose rows come as dicts, one or a few at a time."""

from typing import Any

import numpy as np

from sortal.table.schema import Schema
from sortal.table.table import LARGEST, Table

MOST_ROWS = 64

_PLAIN = (str, bool, int, float)


def familiar(X: Any, schema: Schema) -> Table | None:
    """The rows, if they hold nothing but plain numbers and known values under known names.

    Anything else gives None, and takes the general way, whose fixed cost for each column is many
    times that of learning a row.
    """
    rows = [X] if type(X) is dict else X
    if type(rows) is not list or not 0 < len(rows) <= MOST_ROWS:
        return None
    places, all_codes, all_numbers = schema.plain_places, [], []
    for row in rows:
        if type(row) is not dict:
            return None
        codes, numbers = [-1] * len(schema.coded), [np.nan] * len(schema.ordered)
        for name, cell in row.items():
            kind, index, known = places.get(name) or (None, 0, {})
            form = type(cell)
            if kind == "numeric" and (form is float or form is int) and not abs(cell) > LARGEST:
                numbers[index] = cell
            elif known and (form is str or form is bool or form is int):
                if (code := known.get(str(cell))) is None:
                    return None
                codes[index] = code
            elif cell is None or (form is float and cell != cell):
                if kind is None:
                    return None
            elif kind != "ignored" or form not in _PLAIN:
                return None
        all_codes.append(codes)
        all_numbers.append(numbers)
    return Table(schema, np.array(all_codes, np.int32), np.array(all_numbers, np.float64))
