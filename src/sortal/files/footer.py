"""Which of a table's rows are totals or footnotes rather than data."""

import re
from collections.abc import Callable, Iterable
from itertools import chain

import polars as pl

from sortal.files.columns import stripped
from sortal.files.header import Row, is_amount
from sortal.files.holes import Holes
from sortal.files.numerals import parse_numbers
from sortal.files.options import fold

_SUMMARY = re.compile(
    r"(?:grand |sub-?|overall )?(?:totals?|totale|totaal|sum|summe|gesamt|insgesamt|somme|suma"
    r"|average|avg|mean|median|count|min|max|\u5408\u8a08|\u5408\u8ba1|\u0438\u0442\u043e\u0433\u043e)"
    r"(?: ?\(.*\))? ?:?"
)
_SUBTOTAL = r"(?i)\b(?:sub-?)?total\b|summe\b"
_LONGEST_REPORT = 100_000
_FOOTNOTE = re.compile(
    r"(?:sources?|notes?|quelle) ?:|(?:generated|exported|printed|created) (?:on|at|by)\b"
    r"|\(?\d+ (?:rows?|records?)\b|end of (?:report|file|data)|```|[*#\u00a9] |copyright\b"
)

# Gives a column's cells in the earlier pieces of a long file.
Earlier = Callable[[int], Iterable[pl.Series]]


def is_footnote(row: Row, amounts: list[int], after_gap: bool) -> bool:
    """A lone first cell, set apart by a gap or by its wording."""
    if len(row) < 2 or not row[0] or any(row[1:]) or is_amount(row[0]):
        return False
    sentence = len(row[0].split()) >= 3
    return bool(_FOOTNOTE.match(fold(row[0]))) or (sentence and (after_gap or 0 in amounts))


def is_totals(
    row: Row, above: pl.DataFrame, amounts: list[int], holes: Holes, earlier: Earlier
) -> bool:
    """Whether a last row sums up those above it. The label is not enough: Total is a firm."""

    def sums_up(column: int, or_mean: bool = False) -> bool:
        return _sums_up(row[column], lambda: chain(earlier(column), [above[:, column]]), or_mean)

    words = [c for c, cell in enumerate(row) if cell not in holes and not is_amount(cell)]
    numbers = [c for c in amounts if is_amount(row[c])]
    labels = [c for c in words if _SUMMARY.fullmatch(fold(row[c]))]
    textual = len(row) - len(amounts)
    if not numbers or above.height < 2:
        return False
    if len(words) > max(1, len(labels)):
        return bool(labels) and all(sums_up(c) for c in numbers)
    if not words:
        sums = (sums_up(c) for c in numbers)
        return (
            above.height > 2
            and textual > 0
            and not any(row[c] for c in range(len(row)) if c not in amounts)
            and all(sums)
        )
    if not labels:
        named = re.search(r"\b(?:totals?|all)\b", fold(row[words[0]]))
        return bool(named) and all(sums_up(c) for c in numbers)
    label = labels[0]
    if (stripped(above.to_series(label).head(-6)) == row[label]).any():
        return False
    if label in amounts or textual > len(labels):
        return True
    return any(sums_up(c, True) for c in numbers)


def subtotals(grid: pl.DataFrame, first: int, amounts: list[int]) -> set[int]:
    """The rows, before the last, that say "total" and add up the rows since the one before."""
    if grid.height > _LONGEST_REPORT or not amounts:
        return set()
    labels = pl.any_horizontal(pl.nth(range(min(3, grid.width))).str.contains(_SUBTOTAL))
    found, start, misses = set[int](), first, 0
    for record in grid.select(labels).to_series().head(-1).arg_true():
        if record <= start:
            continue
        row = [(cell or "").strip() for cell in grid.row(record)]
        block = grid.slice(start, record - start)
        numbers = [c for c in amounts if is_amount(row[c])]
        # A lone row and its equal prove little, so the first group needs two.
        fewest = 1 if found else 2
        if numbers and all(
            _sums_up(row[c], block[:, [c]].get_columns, False, fewest) for c in numbers
        ):
            found.add(record)
        elif (misses := misses + 1) > 2:
            return set()  # the word is a value here, and any sum was chance
        start = record + 1
    return found if len(found) > misses else set()


def is_labelled_total(row: Row) -> bool:
    return any(_SUMMARY.fullmatch(fold(cell)) for cell in row if cell)


def _sums_up(
    cell: str, column: Callable[[], Iterable[pl.Series]], or_mean: bool, fewest: int = 2
) -> bool:
    for decimal in ".,":
        claimed = parse_numbers(pl.Series([cell]), decimal)[0]
        if claimed is None:
            continue
        total, count = 0.0, 0
        for part in column():
            values = parse_numbers(stripped(part), decimal)
            total, count = total + float(values.sum()), count + values.count()
        if count < fewest:
            continue
        # A sum of rounded cells is a little off the rounded sum.
        if total and abs(claimed - total) <= 0.005 * abs(total):
            return True
        places = len(re.sub(r"\D", "", cell.partition(decimal)[2]))
        if or_mean and abs(claimed - total / count) <= 0.51 * 10.0**-places:
            return True
    return False
