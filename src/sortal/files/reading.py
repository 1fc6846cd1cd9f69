"""Read a table file: load its cells, find the table among them, and type each column."""

import difflib
import gzip
import io
import mmap
import os
import re
import sys
import unicodedata
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, NamedTuple

import polars as pl

from sortal.errors import SortalWarning, TableError
from sortal.files import delimited, formats, limits
from sortal.files.columns import (
    Cells,
    MisfitError,
    Reading,
    apply_reading,
    as_text,
    standard,
    stripped,
)
from sortal.files.kinds import Context, decide
from sortal.files.layout import Body, find_body
from sortal.files.options import ReadOptions, fold
from sortal.files.source import Origin, Source
from sortal.text import printable, quoted

__all__ = ["ReadOptions", "Source", "read_source", "read_table"]

Readable = str | os.PathLike[str] | IO[bytes] | IO[str]

_LOADERS = {
    "excel": formats.read_excel,
    "parquet": formats.read_parquet,
    "jsonl": formats.read_jsonl,
    "arff": formats.read_arff,
}
_SUFFIXES = {".parquet": "parquet", ".arff": "arff", ".csv": "csv", ".tsv": "csv"}
_SUFFIXES |= dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl")
_DEFAULTS = ReadOptions()


def read_table(source: Readable, **options: Any) -> pl.DataFrame:
    """Read CSV, TSV, Excel, Parquet, JSON Lines or ARFF into a frame of typed columns.

    `source` is a path, an open file, or "-" for standard input, and may be gzipped. The options
    are the fields of `ReadOptions`. Holes are null. A file that can be read in two ways raises
    `TableError`, naming the option that settles it. Rows that are left out, such as totals, and
    a guess at the encoding give a `SortalWarning`. `sortal inspect` tells all that was assumed.

    >>> read_table("sales.csv", decimal=",", nominal=["store"])  # doctest: +SKIP
    """
    found = read_source(source, ReadOptions(**options))
    for note in found.notes:
        if note.startswith(("Left out", delimited.WESTERN)) and "empty column" not in note:
            warnings.warn(f"{found.name}: {note}", SortalWarning, stacklevel=2)
    return found.table


def read_source(
    source: Readable, options: ReadOptions = _DEFAULTS, known: Mapping[str, str] | None = None
) -> Source:
    """Read a table, keeping its cells as typed, their lines, and notes on what was assumed.

    `known` gives a model's columns their kinds: nominal, ordinal, boolean, numeric or date.
    """
    return read_content(*_load(source), options, known or {})


def read_content(
    name: str, data: delimited.Data, options: ReadOptions, known: Mapping[str, str]
) -> Source:
    if not re.search(rb"\S", data):
        raise TableError(f"{name} is empty.")
    notes: list[str] = []
    options, format = format_of(name, data, options)
    if format == "csv":
        frame, origin = delimited.read_grid(name, data, options, notes)
    else:
        frame, origin = _LOADERS[format](name, data[:], options, notes)
    if origin.format in ("csv", "excel"):
        body = find_body(name, frame, origin, options, {fold(k) for k in known}, notes)
    else:
        body = Body.whole(frame)
    columns = Columns.of(name, body, origin, options, known, notes)
    raw = columns.named(body)
    context = Context(raw, options, origin.separator)
    remarks: dict[str, list[str]] = {title: [] for title in columns.names}

    def read(column: pl.Series) -> tuple[pl.Series, Reading]:
        with locating(name, [(body, origin)], columns, column.name):
            text, kind = columns.to_parse(column, options)
            if text is None:
                return standard(column), Reading("stored")
            cells = Cells(text)
            reading = decide(cells, context, kind, remarks[column.name])
            return apply_reading(reading, cells).rename(column.name), reading

    pool = ThreadPoolExecutor(pl.thread_pool_size())
    try:
        table, readings = zip(*pool.map(read, raw.get_columns()), strict=True)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C need not wait
    notes += column_notes(remarks)
    by_name = dict(zip(columns.names, readings, strict=True))
    return Source(
        name, pl.DataFrame(table), raw, notes, columns.header, by_name, origin, body.records
    )


class Columns(NamedTuple):
    """A file's columns: their tidy names, those typed, and the kinds asked for and declared."""

    names: list[str]
    header: list[str]
    wanted: dict[str, str]
    declared: dict[str, str | None]

    @classmethod
    def of(
        cls,
        name: str,
        body: Body,
        origin: Origin,
        options: ReadOptions,
        known: Mapping[str, str],
        notes: list[str],
    ) -> "Columns":
        limits.check_columns(name, body.cells.width)
        if body.cells.is_empty():
            raise TableError(f"{name} has no rows of data.")
        names = _column_names(body.header, notes)
        pairs = list(zip(names, body.header, strict=True))
        header = [old if old.strip() or any(body.header) else new for new, old in pairs]
        declared = {new: origin.kinds.get(old) for new, old in pairs}
        return cls(names, header, _wanted(name, names, options, known), declared)

    def named(self, body: Body) -> pl.DataFrame:
        return body.cells.rename(dict(zip(body.cells.columns, self.names, strict=True)))

    def to_parse(self, raw: pl.Series, options: ReadOptions) -> tuple[pl.Series | None, str | None]:
        """A column as text, or None if its stored type will do; and the kind that it must have."""
        column, wanted, declared = standard(raw), self.wanted.get(raw.name), self.declared[raw.name]
        if column.dtype != pl.String:
            stored = "numeric" if column.dtype.is_numeric() else "date"
            stored = "boolean" if column.dtype == pl.Boolean else stored
            fits = wanted in (None, stored) or (wanted, stored) == ("forced", "numeric")
            if fits and not (options.missing and stored == "numeric"):
                return None, stored
            column, declared = _spelled(column), stored
        elif raw.dtype != pl.String:
            declared = "nominal"
        if (column.str.len_bytes().max() or 0) > limits.MAX_CELL_BYTES:  # type: ignore[operator]
            raise MisfitError(
                column.filter(column.str.len_bytes() > limits.MAX_CELL_BYTES)[0],
                f"is longer than the limit of {limits.MAX_CELL_BYTES:,} bytes for a cell. "
                "Look for a misplaced quote, or remove the column.",
            )
        return column, wanted or declared


def typed(raw: pl.Series, reading: Reading) -> pl.Series:
    """Read a batch of a column in the way that was decided for all of it."""
    if reading.kind == "stored":
        return standard(raw)
    return apply_reading(reading, Cells(_spelled(standard(raw)))).rename(raw.name)


def _load(source: Readable) -> tuple[str, delimited.Data]:
    """Return a name for messages, and the unpacked bytes."""
    content: str | delimited.Data
    if source == "-":
        name, content = "standard input", sys.stdin.buffer.read()
    elif isinstance(source, str | os.PathLike):
        name = printable(os.fspath(source))
        try:
            content = _content(Path(source).expanduser())
        except OSError as error:
            raise TableError(f"{name} cannot be read: {error.strerror}.") from error
    else:
        name, content = printable(str(getattr(source, "name", "the input"))), source.read()
    data = content.encode() if isinstance(content, str) else content
    return name, _gunzip(name, data[:]) if data[:2] == b"\x1f\x8b" else data


def _content(path: Path) -> delimited.Data:
    with path.open("rb") as stream:
        if os.fstat(stream.fileno()).st_size < 2**20:  # a pipe has no size
            return stream.read()
        mapped = delimited.Mapped(stream.fileno(), 0, access=mmap.ACCESS_READ)
    mapped.path = str(path.absolute())
    return mapped


def _gunzip(name: str, data: bytes) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            while chunk := stream.read(2**24):
                limits.check_unpacked(name, unpacked.tell() + len(chunk))
                unpacked.write(chunk)
    except (OSError, EOFError, zlib.error) as error:
        raise broken_gzip(name, error) from None
    return unpacked.getvalue()


def broken_gzip(name: str, error: Exception) -> TableError:
    return TableError(f"{name} is not a whole gzip file: {error}. Copy it again.")


def format_of(name: str, data: delimited.Data, options: ReadOptions) -> tuple[ReadOptions, str]:
    """The options, with the separator that a file's name implies, and its format."""
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if suffix == ".tsv" and options.separator is None and b"\t" in data[:65536]:
        options = replace(options, separator="\t")
    return options, options.format or _format(suffix, data)


def _format(suffix: str, data: delimited.Data) -> str:
    """Go by the signature first: standard input has no suffix, and exports have wrong ones."""
    if data[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return "excel"
    if data[:4] == data[-4:] == b"PAR1":
        return "parquet"
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if re.match(rb'(?:\xef\xbb\xbf)?\s*\{\s*"', data):
        return "jsonl"
    return "arff" if re.match(rb"(?i)(?:\s|%[^\n]*+)*+@relation\s", data) else "csv"


def _column_names(header: Sequence[str], notes: list[str]) -> list[str]:
    tidy = stripped(pl.Series(header, dtype=pl.String))
    given = [unicodedata.normalize("NFC", " ".join(title.split())) for title in tidy]
    # Polars takes these names for patterns, wherever a column is used.
    given = [re.sub(r"^(?:\*|\^.*\$)$", r"[\g<0>]", title) for title in given]
    taken, names = set(given), dict[str, None]()
    for position, title in enumerate(given, 1):
        name = title
        if not title or title in names:
            name, count = title or f"column_{position}", 1
            stem = name
            while name in taken:
                count += 1
                name = f"{stem}_{count}"
            taken.add(name)
            if any(given):
                why = f"repeats the name {quoted(title)}" if title else "has no name"
                notes.append(f"Column {position} {why}, and is called {quoted(name)}.")
        names[name] = None
    return list(names)


def _wanted(
    name: str, names: list[str], options: ReadOptions, known: Mapping[str, str]
) -> dict[str, str]:
    """The kinds that a model or the user asks for, by this file's column names."""
    alike: dict[str, list[str]] = {}
    for column in names:
        alike.setdefault(fold(column), []).append(column)

    def matching(title: str) -> list[str]:
        found = alike.get(fold(title), [])
        return [title] if title in found else found

    wanted = {column: kind for title, kind in known.items() for column in matching(title)}
    said: dict[str, str] = {}
    for option, kind in (("nominal", "nominal"), ("numeric", "forced")):
        for title in getattr(options, option):
            if not matching(title):
                close = difflib.get_close_matches(title, names, 3, 0.4) or names[:10]
                raise TableError(
                    f"{name} has no column {quoted(title)}, which --{option} names. "
                    f"It has {', '.join(map(quoted, close))}."
                )
            if any(said.setdefault(column, kind) != kind for column in matching(title)):
                raise TableError(f"Column {quoted(title)} cannot be both --nominal and --numeric.")
    return wanted | said


def _spelled(column: pl.Series) -> pl.Series:
    """A code that holes turned into 12.0 is 12 again."""
    text = as_text(column)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


@contextmanager
def locating(
    name: str, pieces: Iterable[tuple[Body, Origin]], columns: Columns, title: str
) -> Iterator[None]:
    """Say where in these pieces of a file the cell is that does not fit its column."""
    try:
        yield
    except MisfitError as misfit:
        place = ""
        for body, origin in pieces:
            row = _spelled(standard(columns.named(body)[title])).index_of(misfit.value)
            if row is not None:
                place = f", {origin.place(body.records[row])}"
                break
        raise TableError(
            f"{name}{place}, column {quoted(title)}: {quoted(misfit.value.strip())} {misfit}"
        ) from None


def column_notes(remarks: Mapping[str, list[str]]) -> list[str]:
    """Say each thing once, however many columns it is true of."""
    columns: dict[str, list[str]] = {}
    for name, said in remarks.items():
        for remark in said:
            columns.setdefault(remark, []).append(quoted(name))
    return [
        f"Column{'s' * (len(found) > 1)} {', '.join(found[:6])}"
        + (f" and {len(found) - 6:,} more" if len(found) > 6 else "")
        + f": {remark}."
        for remark, found in columns.items()
    ]
