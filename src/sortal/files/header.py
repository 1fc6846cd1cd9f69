"""Which of a file's first rows names the columns, and whether a row of units follows it."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from sortal.files.dates import template_of
from sortal.files.holes import Holes
from sortal.files.numerals import is_number
from sortal.files.options import fold

Row = Sequence[str]

_DEEPEST = 60
_UNIT = re.compile(
    r"\(.*\)|\[.*\]|[%\u2030$\u20ac\u00a3#]|\u00b0.?|deg ?[cf]?|units?|count|years?|yrs?|months?"
    r"|days?|hours?|min|sec|usd|eur|gbp|ppm|ppb|mmhg|bpm|rpm|mph|psi|bar|lbs?|oz|ft|in|kcal|pcs"
    r"|[kmcn\u03bcdh]?(?:m|g|l|s|pa|hz|wh?|v|mol)[23]?(?:/\w+)?|[hkcf]|yyyy.*|dd.*yy"
)


class UnclearHeaderError(Exception):
    """The row at this position may be names or values."""

    def __init__(self, position: int) -> None:
        self.position = position


def is_amount(cell: str) -> bool:
    """Whether a cell is a number or a date."""
    return is_number(cell) or template_of(cell) is not None


def amount_columns(rows: Sequence[Row], holes: Holes) -> list[int]:
    """The columns that are mostly numbers or dates in these rows."""
    found = []
    for position, column in enumerate(zip(*rows, strict=True)):
        cells = [cell for cell in column if cell not in holes]
        if cells and 5 * sum(map(is_amount, cells)) >= 3 * len(cells):
            found.append(position)
    return found


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _below(rows: Sequence[Row], position: int, count: int = 30) -> list[Row]:
    return [row for row in rows[position + 1 :] if any(row) and row != rows[position]][:count]


def find_start(rows: Sequence[Row], holes: Holes, known: Collection[str]) -> tuple[int, bool]:
    """Return the position of the table's first row, and whether that row is a header."""
    used = [position for position, row in enumerate(rows) if any(row)]
    if known:
        hits = [len({fold(cell) for cell in rows[p]} & set(known)) for p in used[:_DEEPEST]]
        if 2 * max(hits) > len(known):
            return used[hits.index(max(hits))], True
    counts = sorted(_filled(rows[position]) for position in used[len(used) // 2 :])
    span = counts[len(counts) // 2]
    remarks = re.compile(r"#\s|```|//\s")
    wide = [
        position
        for position in used
        # An index column has no name, and its header may have only one other cell.
        if (2 * _filled(rows[position]) > span or (span == 2 and not rows[position][0]))
        and not (remarks.match(rows[position][0]) and _filled(rows[position]) != span)
        and not rows[position][0].startswith("```")
    ]
    start = wide[0] if wide else used[0]
    for position in [later for later in used if later > start][:_DEEPEST]:
        if _outranks(rows, position, start, holes):
            return position, True
    if _is_header(rows, start, holes):
        return start, True
    while start and any(map(is_amount, rows[start - 1])):
        start -= 1  # rows with many holes are no title
    return start, False


def _outranks(rows: Sequence[Row], position: int, start: int, holes: Holes) -> bool:
    """Whether a later row is the header, so that what began at `start` was only a preface."""
    row, above = rows[position], [row for row in rows[start:position] if any(row)]
    names = [cell for cell in row if cell]
    if len(set(names)) < len(names) or row == rows[start] or len(names) < 2:
        return False
    widest, after_gap = max(map(_filled, above)), not any(rows[position - 1])
    widest += bool(row[0]) and not any(earlier[0] for earlier in above)  # an unnamed index
    grouped = len(above) == 1 and len(set(filter(None, above[0]))) < _filled(above[0])
    if not (len(names) > widest or (len(names) == widest and (after_gap or grouped))):
        return False
    if any(is_amount(cell) or cell in holes for cell in names):
        return False
    below = _below(rows, position)
    if amounts := amount_columns(below, holes):
        if len(names) == widest and not grouped:  # the rows above may be a table of their own
            numbers = sum(is_amount(earlier[amounts[-1]]) for earlier in above)
            return all(row[column] for column in amounts) and 2 * numbers < len(above) + 1 < 12
        return all(row[column] for column in amounts) and not is_units(row, below, holes, True)
    return bool(below) and len(names) > widest and (after_gap or len(names) >= 2 * widest)


def _is_header(rows: Sequence[Row], start: int, holes: Holes) -> bool:
    row, below = rows[start], _below(rows, start, len(rows))
    if not below:
        return not all(is_amount(cell) for cell in row if cell)
    amounts = amount_columns(below[:30], holes)
    if any(row[c] not in holes and not is_amount(row[c]) for c in amounts):
        return True
    words = [c for c in range(len(row)) if c not in amounts and row[c] not in holes]
    values = {c: [other[c] for other in below if other[c]] for c in words}
    recurs = [c for c in words if row[c] in values[c]]
    numbered = [c for c in amounts if row[c] not in holes]
    if not numbered:
        return len(words) < 2 or 5 * len(recurs) < 4 * len(words)
    if recurs:
        return False
    # Numbers can be names too: years, wavelengths, or the positions that pandas writes.
    names = [row[c] for c in numbered]
    cells = [other[c] for other in below[:30] for c in numbered if other[c] not in holes]
    if all(map(_is_year, names)) and not any(all(_is_year(o[c]) for o in below) for c in numbered):
        return True
    if all(map(template_of, names)) and not any(map(template_of, cells)):
        return True
    if _is_ladder(names) and not any(_is_ladder([o[c] for c in numbered]) for o in below[:3]):
        if words or not all(cell.isdecimal() for cell in cells):
            return True
        raise UnclearHeaderError(start)
    categories = [c for c in words if 0 < 5 * len(set(values[c])) <= len(values[c])]
    if categories:
        raise UnclearHeaderError(start)  # its words are none of their columns' few values
    return False


def _is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"(?:19|20)\d\d", cell))


def _is_ladder(cells: list[str]) -> bool:
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(cells)}
    return cells == ["0", "1"] or (len(cells) > 2 and len(steps) == 1 and min(steps) > 0)


def is_units(row: Row, below: Sequence[Row], holes: Holes, strictly: bool = False) -> bool:
    """Whether the row under the header gives units rather than values."""
    amounts = amount_columns(below, holes)
    labels = [row[column] for column in amounts if row[column] not in holes]
    if 0 < sum(row[column] == "-" for column in amounts) == _filled(row) < len(row):
        return True  # a dash marks a number that has no unit
    if not labels or any(map(is_amount, row)):
        return False
    rest = [(c, cell) for c, cell in enumerate(row) if c not in amounts and cell not in holes]
    if any(cell == other[column] for column, cell in rest for other in below):
        return False
    if all(_UNIT.fullmatch(fold(label)) for label in labels):
        return True
    if strictly or len(set(labels)) < 2:
        return False
    return all(_UNIT.fullmatch(fold(cell)) for _, cell in rest)
