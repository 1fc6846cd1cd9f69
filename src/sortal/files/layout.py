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
_SPACE = " \t\r\n\0\x1a\xa0"
_LONGEST_FOOTER = 12


class Body(NamedTuple):
    cells: pl.DataFrame
    header: list[str]
    records: pl.Series

    @classmethod
    def whole(cls, frame: pl.DataFrame) -> "Body":
        return cls(frame, frame.columns, pl.int_range(frame.height, eager=True))


class Layout(NamedTuple):
    """What the top of a file shows."""

    names: list[str]  # of every column of the grid
    columns: list[int]  # those in use
    amounts: list[int]  # those of numbers or dates
    first: int  # the first record of data


class LeftOut:
    """Rows of one kind make one note, in however many pieces of a file they are."""

    def __init__(self) -> None:
        self._found: dict[str, tuple[str, int]] = {}

    def add(self, note: str, origin: Origin, records: Collection[int]) -> None:
        if records:
            place, count = self._found.get(note) or (origin.place(min(records)), 0)
            self._found[note] = place, count + len(records)

    def say(self, note: str) -> None:
        self._found[note] = "", 0

    def notes(self) -> list[str]:
        return [
            note.format(_and_more(place, count)) if count else note
            for note, (place, count) in self._found.items()
        ]


def _rows(frame: pl.DataFrame) -> list[header.Row]:
    return [[(cell or "").strip(_SPACE) for cell in row] for row in frame.rows()]


def _blank(cell: pl.Series) -> pl.Series:
    return (cell.str.strip_chars(_SPACE) == "").fill_null(True)


def _blank_records(grid: pl.DataFrame) -> pl.Series:
    """Narrow the candidates column by column: the first rules out nearly all."""
    first = grid.to_series(0)
    blank = ((first < "!") | first.str.starts_with("\xa0")).fill_null(True).arg_true()
    for position in range(grid.width):
        if blank.is_empty():
            break
        blank = blank.filter(_blank(grid.to_series(position).gather(blank)))
    return blank


def _and_more(place: str, count: int) -> str:
    return place + (f" and {count - 1:,} more" if count > 1 else "")


def find_body(
    name: str,
    grid: pl.DataFrame,
    origin: Origin,
    options: ReadOptions,
    known: Collection[str],
    notes: list[str],
) -> Body:
    """Return the data rows, the names above them and their positions in `grid`."""
    layout, left = find_layout(name, grid, origin, options, known, notes), LeftOut()
    body = cut(name, grid, origin, options, layout, left, lambda _: (), whole=True)
    notes += left.notes()
    return body


def find_layout(
    name: str,
    grid: pl.DataFrame,
    origin: Origin,
    options: ReadOptions,
    known: Collection[str],
    notes: list[str],
) -> Layout:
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
            places = _and_more(origin.place(preface[0]), len(preface))
            notes.append(f"Left out {places} above the table: {title}.")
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
    if named and data and not options.keep_rows and header.is_units(sample[0], sample[1:], holes):
        notes.append(f"Left out {origin.place(data[0][0])}, which gives units.")
        first, sample = data[0][0] + 1, sample[1:]
    return Layout(names, columns, header.amount_columns(sample, holes), first)


def cut(
    name: str,
    grid: pl.DataFrame,
    origin: Origin,
    options: ReadOptions,
    layout: Layout,
    left: LeftOut,
    earlier: footer.Earlier | None,
    whole: bool = False,
) -> Body:
    """The data rows of a file, or of a piece of it. `earlier` is None unless the file ends here."""
    names, columns, amounts, first = layout
    blank = set(_blank_records(grid))
    skipped = {_record(name, origin, line, "--skip-rows") for line in options.skip_rows}
    end = grid.height
    while earlier and end - 1 in blank:
        end -= 1
    for position in sorted(set(range(grid.width)) - set(columns)):
        if len(filled := _filled(grid, position, first, skipped)):
            raise _past_the_last_column(name, grid, origin, filled[0], position)
    if not options.keep_rows:
        again = _repeats(grid, names, amounts[0], first) if amounts else set()
        left.add("Left out the repeated header on {}.", origin, again)
        amounts = [place for place, column in enumerate(columns) if column in amounts]
        sums = footer.subtotals(grid[:end, columns], first, amounts) if whole else set()
        left.add("Left out subtotals: {}; --keep-rows keeps them.", origin, sums)
        skipped |= again | sums
        if earlier:
            holes, absent = holes_for(options, numbers=True), blank | skipped
            end = _end(grid[:, columns], origin, first, end, absent, amounts, holes, left, earlier)
    # In a table of one column, an empty row is a hole.
    gaps = {record for record in blank if first <= record < end} if len(columns) > 1 else set()
    left.add("Left out empty rows: {}.", origin, gaps)
    body = body_of(grid, layout, first, end, gaps | skipped)
    short = [r for r in body.records.head(1000) if origin.fields(r) <= columns[-1] and columns[1:]]
    left.add("Too few fields, so the last cells are holes: {}.", origin, short)
    return body


def body_of(
    grid: pl.DataFrame, layout: Layout, first: int, end: int, absent: Collection[int]
) -> Body:
    records = pl.int_range(first, max(first, end), eager=True)
    cells = grid[:, layout.columns].slice(first, len(records))
    if absent:
        kept = ~records.is_in(list(absent))
        cells, records = cells.filter(kept), records.filter(kept)
    return Body(cells, [layout.names[column] for column in layout.columns], records)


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
        filled = _filled(grid, position, first, skipped)
        if filled.is_empty():
            empty.append(position)
            continue
        # The header's own separators end before this column, so some value was split in two.
        beyond = named and position > last_named and position >= origin.fields(first - 1)
        if beyond or (
            not named and position >= origin.fields(first) and 2 * len(filled) < grid.height - first
        ):
            raise _past_the_last_column(name, grid, origin, filled[0], position)
        used.append(position)
    if count := len(empty) - (origin.format == "csv" and grid.width - 1 in empty):
        notes.append(f"Left out {count} empty column{'s' * (count > 1)} without a name.")
    return used


def _filled(grid: pl.DataFrame, position: int, first: int, skipped: set[int]) -> pl.Series:
    column = grid.to_series(position).slice(first)
    filled = (~_blank(column)).arg_true() + first if column.count() else pl.Series(dtype=pl.Int64)
    return filled.filter(~filled.is_in(list(skipped)))


def _past_the_last_column(
    name: str, grid: pl.DataFrame, origin: Origin, record: int, position: int
) -> TableError:
    return TableError(
        f"{name}, {origin.place(record)}: {quoted(grid[record, position])} is past "
        "the last column. Put quotes around a value that holds the separator, name every "
        "column in the header, or check --separator and --header-row."
    )


def _repeats(grid: pl.DataFrame, names: list[str], column: int, first: int) -> set[int]:
    """The rows that repeat the header, as they do in files joined end to end."""
    tidy = [title.strip(_SPACE) for title in names]
    if not tidy[column] or header.is_amount(tidy[column]):
        return set()
    found = (grid.to_series(column) == names[column]).arg_true()
    return {r for r in found if r >= first and _rows(grid.slice(r, 1))[0][: len(tidy)] == tidy}


def _end(
    grid: pl.DataFrame,
    origin: Origin,
    first: int,
    end: int,
    absent: set[int],
    amounts: list[int],
    holes: Holes,
    left: LeftOut,
    earlier: footer.Earlier,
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
        elif footer.is_totals(row, above, amounts, holes, earlier):
            what = "a row of totals"
        else:
            label = next((cell for cell in row if cell), "")
            if (
                footer.is_labelled_total([label])
                and (stripped(grid.to_series(row.index(label))) == label).sum() == 1
            ):
                left.say(
                    f"Kept {origin.place(record)}, {quoted(label)}, which does not add up the "
                    f"rows above; --skip-rows {origin.lines()[record]} leaves it out."
                )
            return record + 1
        label = quoted(next(filter(None, row)))
        left.say(f"Left out {origin.place(record)}, {what}: {label}; --keep-rows keeps it.")
        end = record
    return end
