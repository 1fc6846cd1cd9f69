"""Read a table file: load its cells, find the table among them, and type each column."""

import difflib
import gzip
import io
import mmap
import os
import re
import sys
import unicodedata
import zlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import polars as pl

from sortal.errors import TableError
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
    `TableError`, naming the option that settles it. `read_source` also tells what was assumed.

    >>> read_table("sales.csv", decimal=",", nominal=["store"])  # doctest: +SKIP
    """
    return read_source(source, ReadOptions(**options)).table


def read_source(
    source: Readable, options: ReadOptions = _DEFAULTS, known: Mapping[str, str] | None = None
) -> Source:
    """Read a table, keeping its cells as typed, their lines, and notes on what was assumed.

    `known` gives a model's columns their kinds: nominal, ordinal, boolean, numeric or date.
    """
    notes: list[str] = []
    name, data = _load(source)
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if suffix == ".tsv" and options.separator is None and b"\t" in data[:65536]:
        options = replace(options, separator="\t")
    format = options.format or _format(suffix, data)
    if format == "csv":
        frame, origin = delimited.read_grid(name, data, options, notes)
    else:
        frame, origin = _LOADERS[format](name, data[:], options, notes)
    del data
    if origin.format in ("csv", "excel"):
        body = find_body(name, frame, origin, options, {fold(k) for k in known or ()}, notes)
    else:
        body = Body(frame, frame.columns, pl.int_range(frame.height, eager=True))
    limits.check_columns(name, body.cells.width)
    if body.cells.is_empty():
        raise TableError(f"{name} has no rows of data.")
    names = _column_names(body.header, notes)
    raw = body.cells.rename(dict(zip(body.cells.columns, names, strict=True)))
    declared = {new: origin.kinds.get(old) for new, old in zip(names, body.header, strict=True)}
    wanted = _wanted(name, names, options, known or {})
    context = Context(raw, options, origin.separator)

    def read(column: pl.Series) -> tuple[pl.Series, Reading, list[str]]:
        try:
            return _read_column(column, context, wanted.get(column.name), declared[column.name])
        except MisfitError as misfit:
            raise _located(name, origin, body.records, column, misfit) from None

    pool = ThreadPoolExecutor(pl.thread_pool_size())
    try:
        columns, readings, remarks = zip(*pool.map(read, raw.get_columns()), strict=True)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C need not wait
    notes += _column_notes(names, remarks)
    header = [
        old if old.strip() or any(body.header) else new
        for new, old in zip(names, body.header, strict=True)
    ]
    by_name = dict(zip(names, readings, strict=True))
    return Source(name, pl.DataFrame(columns), raw, notes, header, by_name, origin, body.records)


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
    if data[:2] == b"\x1f\x8b":
        data = _gunzip(name, data[:])
    if not re.search(rb"\S", data):
        raise TableError(f"{name} is empty.")
    return name, data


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
        raise TableError(f"{name} is not a whole gzip file: {error}. Copy it again.") from None
    return unpacked.getvalue()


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


def _read_column(
    raw: pl.Series, context: Context, wanted: str | None, declared: str | None
) -> tuple[pl.Series, Reading, list[str]]:
    notes: list[str] = []
    column = standard(raw)
    if column.dtype != pl.String:
        stored = "numeric" if column.dtype.is_numeric() else "date"
        stored = "boolean" if column.dtype == pl.Boolean else stored
        fits = wanted in (None, stored) or (wanted, stored) == ("forced", "numeric")
        if fits and not (context.options.missing and stored == "numeric"):
            return column, Reading("stored"), notes
        wanted = wanted or stored
        column = _spelled(column)
    elif raw.dtype != pl.String:
        declared = "nominal"
    if (column.str.len_bytes().max() or 0) > limits.MAX_CELL_BYTES:  # type: ignore[operator]
        raise MisfitError(
            column.filter(column.str.len_bytes() > limits.MAX_CELL_BYTES)[0],
            f"is longer than the limit of {limits.MAX_CELL_BYTES:,} bytes for a cell. "
            "Look for a misplaced quote, or remove the column.",
        )
    cells = Cells(column)
    reading = decide(cells, context, wanted or declared, notes)
    return apply_reading(reading, cells).rename(raw.name), reading, notes


def _spelled(column: pl.Series) -> pl.Series:
    """A code that holes turned into 12.0 is 12 again."""
    text = as_text(column)
    whole = column.dtype.is_float() and (column == column.floor()).all()
    return text.str.strip_suffix(".0") if whole else text


def _located(
    name: str, origin: Origin, records: pl.Series, column: pl.Series, misfit: MisfitError
) -> TableError:
    row = _spelled(standard(column)).index_of(misfit.value) or 0
    return TableError(
        f"{name}, {origin.place(records[row])}, column {quoted(column.name)}: "
        f"{quoted(misfit.value.strip())} {misfit}"
    )


def _column_notes(names: list[str], remarks: Sequence[list[str]]) -> list[str]:
    """Say each thing once, however many columns it is true of."""
    columns: dict[str, list[str]] = {}
    for name, said in zip(names, remarks, strict=True):
        for remark in said:
            columns.setdefault(remark, []).append(quoted(name))
    return [
        f"Column{'s' * (len(found) > 1)} {', '.join(found[:6])}"
        + (f" and {len(found) - 6:,} more" if len(found) > 6 else "")
        + f": {remark}."
        for remark, found in columns.items()
    ]
