"""Cut the table out of a grid of cells, and say what was left around it."""

from collections.abc import Collection
from typing import NamedTuple

import polars as pl

from sortal.errors import TableError
from sortal.files import footer, header
from sortal.files.columns import stripped
from sortal.files.holes import Holes, holes_for
from sortal.files.options import ReadOptions
from sortal.files.source import Origin
from sortal.text import quoted

_HEAD = 200
_LONGEST_FOOTER = 12


class Body(NamedTuple):
    cells: pl.DataFrame
    header: list[str]
    records: pl.Series


def _rows(frame: pl.DataFrame) -> list[header.Row]:
    return [[(cell or "").strip(" \t\r\n\0\x1a\xa0") for cell in row] for row in frame.rows()]


def _blank(cell: pl.Series) -> pl.Series:
    return (cell.str.strip_chars(" \t\r\n\0\x1a\xa0") == "").fill_null(True)


def _blank_records(grid: pl.DataFrame) -> pl.Series:
    """Narrow the candidates column by column: the first rules out nearly all."""
    first = grid.to_series(0)
    blank = ((first < "!") | first.str.starts_with("\xa0")).fill_null(True).arg_true()
    for position in range(grid.width):
        if blank.is_empty():
            break
        blank = blank.filter(_blank(grid.to_series(position).gather(blank)))
    return blank


def _places(origin: Origin, records: Collection[int]) -> str:
    first, *others = sorted(records)
    return origin.place(first) + (f" and {len(others):,} more" if others else "")


def find_body(
    name: str,
    grid: pl.DataFrame,
    origin: Origin,
    options: ReadOptions,
    known: Collection[str],
    notes: list[str],
) -> Body:
    """Return the data rows, the names above them and their positions in `grid`."""
    holes = holes_for(options, numbers=True)
    blank = set(_blank_records(grid))
    skipped = {_record(name, origin, line, "--skip-rows") for line in options.skip_rows}
    top = next((r for r in range(grid.height) if r not in blank and r not in skipped), None)
    if top is None:
        raise TableError(f"{name} is empty.")
    if options.header_row:
        top = _record(name, origin, options.header_row, "--header-row")
    rows = _rows(grid.slice(top, _HEAD if grid.width < 500 else 30))
    rows = [[""] * grid.width if top + n in skipped else row for n, row in enumerate(rows)]
    start, named = 0, bool(options.header_row)
    if options.header_row is None:
        try:
            start, named = header.find_start(rows, holes, known)
        except header.UnclearHeaderError as unclear:
            line = origin.lines()[top + unclear.position]
            raise TableError(
                f"{name}, {origin.place(top + unclear.position)} may hold column names or values. "
                f"Say which with --header-row {line}, or --header-row 0 if there are no names."
            ) from None
        _refuse_split_column(name, origin, rows, top, start, named, holes)
        if preface := [top + n for n in range(start) if any(rows[n])]:
            title = quoted(next(filter(None, rows[0])))
            notes.append(f"Left out {_places(origin, preface)} above the table: {title}.")
        if not named:
            notes.append(
                "There is no header, so columns are named by position; "
                f"--header-row {origin.lines()[top + start]} takes the first row as names."
            )
    first = top + start + named
    names = [cell or "" for cell in grid.row(top + start)] if named else [""] * grid.width
    data = [(top + n, row) for n, row in enumerate(rows) if top + n >= first and any(row)][:31]
    sample = [row for _, row in data]
    columns = _used_columns(name, grid, origin, names, named, first, skipped, notes)

    end = grid.height
    while end - 1 in blank:
        end -= 1
    if not options.keep_rows and data:
        if named and header.is_units(sample[0], sample[1:], holes):
            notes.append(f"Left out {origin.place(data[0][0])}, which gives units.")
            first, sample = data[0][0] + 1, sample[1:]
        amounts = header.amount_columns(sample, holes)
        if named and amounts and (again := _repeats(grid, rows[start], amounts[0], first)):
            notes.append(f"Left out the repeated header on {_places(origin, again)}.")
            skipped |= again
        amounts = [place for place, column in enumerate(columns) if column in amounts]
        if sums := footer.subtotals(grid[:end, columns], first, amounts):
            notes.append(f"Left out subtotals: {_places(origin, sums)}; --keep-rows keeps them.")
            skipped |= sums
        end = _end(grid[:, columns], origin, first, end, blank | skipped, amounts, holes, notes)
    # In a table of one column, an empty row is a hole.
    gaps = {record for record in blank if first <= record < end} if len(columns) > 1 else set()
    if gaps:
        notes.append(f"Left out empty rows: {_places(origin, gaps)}.")
    records = pl.int_range(first, max(first, end), eager=True)
    cells = grid[:, columns].slice(first, len(records))
    if gaps or skipped:
        kept = ~records.is_in(list(gaps | skipped))
        cells, records = cells.filter(kept), records.filter(kept)
    if short := [r for r in records.head(1000) if origin.fields(r) <= columns[-1] and columns[1:]]:
        notes.append(f"Too few fields, so the last cells are holes: {_places(origin, short)}.")
    return Body(cells, [names[column] for column in columns], records)


def _refuse_split_column(
    name: str,
    origin: Origin,
    rows: list[header.Row],
    top: int,
    start: int,
    named: bool,
    holes: Holes,
) -> None:
    """One name straight above 1,5 and 2,5 may be a title, or the header of the only column."""
    if start != 1 or origin.separator in (None, "\t") or origin.fields(top) != 1:
        return
    if not named or (origin.fields(top + 1) == 2 and not header.amount_columns(rows[2:], holes)):
        raise TableError(
            f"{name}, {origin.place(top)}: {quoted(rows[0][0])} may be a title, or the name of a "
            "single column whose values hold the separator. "
            f"Use --skip-rows {origin.lines()[top]} for a title, or --separator tab for one column."
        )


def _record(name: str, origin: Origin, line: int, option: str) -> int:
    record = origin.lines().index_of(line) if 0 < line < 2**31 else None
    if record is None:
        raise TableError(f"{name} has no row that starts on line {line}. Check {option}.")
    return record


def _used_columns(
    name: str,
    grid: pl.DataFrame,
    origin: Origin,
    names: list[str],
    named: bool,
    first: int,
    skipped: set[int],
    notes: list[str],
) -> list[int]:
    """The columns that have a name or a value."""
    used, empty = [], []
    last_named = max((c for c, title in enumerate(names) if title.strip()), default=0)
    for position, title in enumerate(names):
        if title.strip():
            used.append(position)
            continue
        column = grid.to_series(position).slice(first)
        filled = (
            (~_blank(column)).arg_true() + first if column.count() else pl.Series(dtype=pl.Int64)
        )
        filled = filled.filter(~filled.is_in(list(skipped)))
        if filled.is_empty():
            empty.append(position)
            continue
        # The header's own separators end before this column, so some value was split in two.
        beyond = named and position > last_named and position >= origin.fields(first - 1)
        if beyond or (
            not named and position >= origin.fields(first) and 2 * len(filled) < len(column)
        ):
            raise TableError(
                f"{name}, {origin.place(filled[0])}: {quoted(grid[filled[0], position])} is past "
                "the last column. Put quotes around a value that holds the separator, name every "
                "column in the header, or check --separator and --header-row."
            )
        used.append(position)
    if count := len(empty) - (origin.format == "csv" and grid.width - 1 in empty):
        notes.append(f"Left out {count} empty column{'s' * (count > 1)} without a name.")
    return used


def _repeats(grid: pl.DataFrame, names: header.Row, column: int, first: int) -> set[int]:
    """The rows that repeat the header, as they do in files joined end to end."""
    if not names[column] or header.is_amount(names[column]):
        return set()
    found = (grid.to_series(column) == grid[first - 1, column]).arg_true()
    return {r for r in found if r >= first and _rows(grid.slice(r, 1))[0] == names}


def _end(
    grid: pl.DataFrame,
    origin: Origin,
    first: int,
    end: int,
    absent: set[int],
    amounts: list[int],
    holes: Holes,
    notes: list[str],
) -> int:
    """Step back over footnotes and totals; return the position after the last data row."""
    low = max(first, end - _LONGEST_FOOTER)
    rows = dict(enumerate(_rows(grid.slice(low, max(0, end - low))), low))
    for record in reversed(range(max(low, first + 1), end)):
        if record in absent:
            continue
        row, run = rows[record], record
        while run - 1 in rows and run - 1 not in absent and not any(rows[run - 1][1:]):
            run -= 1  # to the first of several footnotes
        stop = record
        while stop - 1 in rows and (stop - 1 in absent or footer.is_labelled_total(rows[stop - 1])):
            stop -= 1  # a mean under a total is the mean of the data alone
        above = grid.slice(first, max(0, stop - first))
        if absent:
            above = above.filter(~(pl.int_range(pl.len()) + first).is_in(list(absent)))
        if footer.is_footnote(row, amounts, run - 1 in absent):
            what = "a footnote"
        elif footer.is_totals(row, above, amounts, holes):
            what = "a row of totals"
        else:
            label = next((cell for cell in row if cell), "")
            if (
                footer.is_labelled_total([label])
                and (stripped(grid.to_series(row.index(label))) == label).sum() == 1
            ):
                notes.append(
                    f"Kept {origin.place(record)}, {quoted(label)}, which does not add up the "
                    f"rows above; --skip-rows {origin.lines()[record]} leaves it out."
                )
            return record + 1
        label = quoted(next(filter(None, row)))
        notes.append(f"Left out {origin.place(record)}, {what}: {label}; --keep-rows keeps it.")
        end = record
    return end
