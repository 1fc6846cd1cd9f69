"""A short cut for streams, whose rows come as dicts, one or a few at a time."""

from typing import Any

import numpy as np

from sortal.table.schema import Schema
from sortal.table.table import LARGEST, Table

MOST_ROWS = 64


def familiar(X: Any, schema: Schema) -> Table | None:
    """The rows, if they hold nothing but plain numbers and known values under known names.

    Anything else gives None, and takes the general way, whose fixed cost for each column is many
    times that of learning a row.
    """
    rows = [X] if type(X) is dict else X
    if type(rows) is not list or not 0 < len(rows) <= MOST_ROWS:
        return None
    columns, all_codes, all_numbers = schema.by_name, [], []
    for row in rows:
        if type(row) is not dict:
            return None
        codes, numbers = [-1] * len(schema.coded), [np.nan] * len(schema.ordered)
        for name, cell in row.items():
            if (attribute := columns.get(name)) is None:
                return None
            kind, form = attribute.kind, type(cell)
            if kind == "numeric" and form in (float, int) and not abs(cell) > LARGEST:
                numbers[attribute.index] = cell
            elif kind in ("nominal", "boolean") and form in (str, bool, int):
                if (code := attribute.codes.get(str(cell))) is None:
                    return None
                codes[attribute.index] = code
            elif cell is not None and not (kind == "ignored" and form in (str, bool, int, float)):
                return None
        all_codes.append(codes)
        all_numbers.append(numbers)
    return Table(schema, np.array(all_codes, np.int32), np.array(all_numbers, np.float64))
