"""Write the rows of a source again, with results beside them."""

import errno
import gzip
import io
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import polars as pl
from polars.io.plugins import register_io_source

from sortal.errors import TableError
from sortal.files.atomic import replacing
from sortal.files.batches import TableFile
from sortal.files.columns import Reading, as_text, stripped
from sortal.files.numerals import ANY_NUMBER
from sortal.files.options import fold
from sortal.files.source import Source
from sortal.text import printable

_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".jsonl", ".ndjson", ".xlsx")
_ISO_DATE = r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?$"
_BATCH = 100_000

# A batch, the columns to add to it, and some of its own with a value for each hole to fill.
Result = tuple[Source, pl.DataFrame, pl.DataFrame | None]


def output_format(path: str | os.PathLike[str]) -> str:
    """The suffix that decides the format. Call it early to refuse a bad name before the work."""
    name = os.fspath(path).lower()
    suffix = Path(name.removesuffix(".gz")).suffix or ".csv"
    if suffix not in _SUFFIXES or (name.endswith(".gz") and suffix in (".parquet", ".xlsx")):
        raise TableError(
            f"{printable(os.fspath(path))}: a table cannot be written in this format. "
            "End the name in .csv, .tsv or .jsonl, any of those and .gz, .parquet or .xlsx."
        )
    return suffix


def added_names(source: Source, added: pl.DataFrame) -> list[str]:
    """The names that `added` gets in the output: a second `cluster` is `cluster_2`."""
    taken, names = {fold(name) for name in source.raw.columns}, []
    for stem in added.columns:
        name, count = stem, 1
        while fold(name) in taken:
            count += 1
            name = f"{stem}_{count}"
        taken.add(fold(name))
        names.append(name)
    return names


def write_batches(path: str | os.PathLike[str], file: TableFile, results: Iterable[Result]) -> None:
    """Write every row and column of a file as it was typed, and then the added columns.

    The suffix chooses the format; "-" is CSV on standard output. A file is replaced in one step,
    or not at all. Only one batch is in memory at a time.
    """
    suffix = output_format(path)
    batches = (_Batch.of(*result) for result in results)
    if os.fspath(path) == "-":
        for number, batch in enumerate(batches):
            _print(_text_frame(*batch, suffix)[bool(number) :], _separator(file.first, suffix))
        return
    with replacing(path) as stream:
        if os.fspath(path).lower().endswith(".gz"):
            # Without a name or a time inside, the same table gives the same bytes.
            with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
                _write(packed, suffix, file, batches, Path(path))  # type: ignore[arg-type]
        else:
            _write(stream, suffix, file, batches, Path(path))


class _Batch(NamedTuple):
    source: Source
    added: pl.DataFrame
    fills: dict[str, pl.Series]

    @classmethod
    def of(cls, source: Source, added: pl.DataFrame, replaced: pl.DataFrame | None) -> "_Batch":
        fills = {column.name: column for column in (() if replaced is None else replaced)}
        if any(len(column) != source.raw.height for column in (*added, *fills.values())):
            raise ValueError("added and replaced must have one row for each row of the source")
        if unknown := fills.keys() - set(source.raw.columns):
            raise ValueError(f"replaced has columns that the source lacks: {sorted(unknown)}")
        fills = {
            name: pl.select(pl.when(source.table[name].is_null()).then(fill).alias(name))[name]
            for name, fill in fills.items()
        }
        added = added.rename(dict(zip(added.columns, added_names(source, added), strict=True)))
        return cls(source, added, {name: fill for name, fill in fills.items() if fill.count()})


def _write(
    stream: BinaryIO, suffix: str, file: TableFile, batches: Iterator[_Batch], path: Path
) -> None:
    # Polars writes to memory and Python to the file, so that a full disk is an OSError with its
    # number, and Ctrl-C is heard between batches.
    if suffix == ".xlsx":
        from sortal.files.workbook import check_size, write_workbook

        check_size(file.n_rows, file.first.raw.width)
        write_workbook(stream, map(_sheet_columns, batches))
    elif suffix == ".parquet":
        _write_parquet(stream, _typed_frames(file, batches), file.is_large, path)
    elif suffix in (".jsonl", ".ndjson"):
        for frame in _typed_frames(file, batches):
            frame = frame.with_columns(as_text(c) for c in frame if c.dtype == pl.Binary)
            for rows in frame.iter_slices(_BATCH):
                stream.write(rows.write_ndjson().encode())
    else:
        if file.first.origin.marked:
            stream.write(b"\xef\xbb\xbf")
        for number, batch in enumerate(batches):
            for rows in _text_frame(*batch, suffix)[bool(number) :].iter_slices(_BATCH):
                stream.write(_csv(rows, _separator(file.first, suffix)).encode())


def _sheet_columns(batch: _Batch) -> list[tuple[str, pl.Series, pl.Series | None]]:
    source, added, fills = batch
    titles = zip(source.header, source.raw.columns, strict=True)
    own = [(title, *_cells(source, name, fills.get(name))) for title, name in titles]
    return own + [(column.name, column, None) for column in added]


def _typed_frames(file: TableFile, batches: Iterator[_Batch]) -> Iterator[pl.DataFrame]:
    """For a format that has one type a column: typed if that loses nothing in any batch."""
    raw, table = file.first.raw, file.first.table
    parsed = {c.name for c in raw if c.dtype == pl.String != table[c.name].dtype}
    for source in file.sources("Choosing types") if parsed else ():
        parsed = {name for name in parsed if _loses_nothing(source, name)}
    for source, added, fills in batches:
        columns = [_typed(source, name, fills.get(name), name in parsed) for name in raw.columns]
        yield pl.DataFrame([*columns, *added])


def _write_parquet(
    stream: BinaryIO, frames: Iterator[pl.DataFrame], is_large: bool, path: Path
) -> None:
    def packed(frame: pl.DataFrame) -> memoryview:
        frame.write_parquet(buffer := io.BytesIO())
        return buffer.getbuffer()

    if not is_large:
        stream.write(packed(next(frames)))
        return
    # A late fill may widen a column's type, so the batches are joined once all are known.
    beside = path.resolve().parent if path.is_file() or not path.exists() else None
    with tempfile.TemporaryDirectory(prefix=".sortal-", dir=beside) as folder:
        parts, schemas = [], []
        for number, frame in enumerate(frames):
            parts.append(Path(folder, f"{number}.parquet"))
            parts[-1].write_bytes(packed(frame))
            schemas.append(frame.clear())
        schema = pl.concat(schemas, how="vertical_relaxed").schema

        def read(*_: object) -> Iterator[pl.DataFrame]:
            for part in parts:
                yield pl.read_parquet(part.read_bytes()).cast(schema)
                part.unlink()

        joined = register_io_source(read, schema=schema)
        try:
            joined.sink_parquet(stream, row_group_size=_BATCH)
        except pl.exceptions.ComputeError as error:  # how polars passes on a failed write
            raise OSError(errno.EIO, str(error).splitlines()[0]) from error


def _csv(batch: pl.DataFrame, separator: str) -> str:
    return batch.write_csv(include_header=False, separator=separator)


def _print(frame: pl.DataFrame, separator: str) -> None:
    if sys.stdout.isatty():
        frame = pl.DataFrame(
            pl.Series(column.name, [cell and printable(cell) for cell in column], pl.String)
            for column in frame
        )
    sys.stdout.flush()
    for batch in frame.iter_slices(_BATCH):
        if hasattr(sys.stdout, "buffer"):  # UTF-8 and the cells' own line ends, in any locale
            sys.stdout.buffer.write(_csv(batch, separator).encode())
        else:
            sys.stdout.write(_csv(batch, separator))
    sys.stdout.flush()


def _separator(source: Source, suffix: str) -> str:
    """A file with semicolons came from a spreadsheet that expects them back."""
    return "\t" if suffix == ".tsv" else ";" if source.origin.separator == ";" else ","


def _text_frame(
    source: Source, added: pl.DataFrame, fills: dict[str, pl.Series], suffix: str
) -> pl.DataFrame:
    """Every cell as text, with the header as the first row, since its names may repeat."""
    commas = any(reading.decimal == "," for reading in source.readings.values())
    style = Reading("float", decimal="," if commas else ".")
    columns = [_text(source, name, fills.get(name)) for name in source.raw.columns]
    columns += [_spelled(column, style) for column in added]
    return pl.DataFrame(
        _guarded(pl.Series(column.name, [title or None], pl.String).append(column))
        for title, column in zip(source.header + added.columns, columns, strict=True)
    )


def _guarded(text: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run. Reading takes it off again."""
    risky = text.str.contains(r"^ *[=+\-@\t\r]")
    if not risky.any():
        return text
    cell = pl.first()
    harmless = cell.str.strip_chars().str.contains(rf"{ANY_NUMBER}|^[+-]*$")
    guarded = pl.when(risky & ~harmless).then("'" + cell).otherwise(cell)
    return text.to_frame().select(guarded.alias(text.name)).to_series()


def _spelled(values: pl.Series, reading: Reading) -> pl.Series:
    """Write new values the way their column writes its own."""
    if values.dtype in (pl.Date, pl.Datetime) and reading.formats:
        format = reading.formats[0].replace("%#z", "+00:00").replace("%B", "%b")
        return values.cast(pl.Datetime("us")).dt.to_string(format)
    if not values.dtype.is_numeric():
        return as_text(values)
    text = (values.fill_nan(None) if values.dtype.is_float() else values).cast(pl.String)
    if reading.kind == "integer":
        text = text.str.strip_suffix(".0")
    text = text.str.replace(".", reading.decimal, literal=True)
    return text + "%" if reading.unit == "%" else text


def _text(source: Source, name: str, fill: pl.Series | None) -> pl.Series:
    text = as_text(source.raw[name])
    return text if fill is None else _spelled(fill, source.readings[name]).fill_null(text)


def _filled(column: pl.Series, fill: pl.Series | None) -> pl.Series:
    """Fill a typed column, widening its type only if a new value needs that."""
    if fill is None:
        return column
    if column.dtype.is_numeric() != fill.dtype.is_numeric() or column.dtype.is_nested():
        return as_text(fill).fill_null(as_text(column))
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        fill = fill.cast(pl.Datetime("us")).dt.replace_time_zone("UTC")
    narrow = fill.cast(column.dtype, strict=False)
    if column.dtype.is_integer() and not narrow.eq_missing(fill).all():
        return fill.cast(pl.Float64).fill_null(column.cast(pl.Float64))
    if narrow.count() < fill.count():
        return as_text(fill).fill_null(as_text(column))
    return narrow.zip_with(narrow.is_not_null(), column)


def _is_faithful(source: Source, name: str) -> pl.Series:
    """The text cells whose typed value says all that they do: 12.5, but not $12.50 or 007."""
    text, typed = stripped(source.raw[name]), source.table[name]
    if typed.dtype.is_numeric():
        same = text.cast(typed.dtype, strict=False) == typed
        return (same & ~text.str.contains(r"^0[0-9]")).fill_null(False)
    if typed.dtype == pl.Boolean:
        return text.str.to_lowercase().is_in(["true", "false"]).fill_null(False)
    return text.str.contains(_ISO_DATE).fill_null(False) & typed.is_not_null()


def _loses_nothing(source: Source, name: str) -> bool:
    holes = source.readings[name].holes.among(stripped(source.raw[name])).fill_null(True)
    return (holes | _is_faithful(source, name)).all()


def _typed(source: Source, name: str, fill: pl.Series | None, parsed: bool = False) -> pl.Series:
    raw = source.raw[name]
    if raw.dtype == pl.Duration and fill is not None:
        fill = (fill * 1e6).cast(pl.Int64).cast(pl.Duration("us"))
    if raw.dtype != pl.String:
        return _filled(raw, fill)
    return _filled(source.table[name], fill) if parsed else _text(source, name, fill)


def _cells(source: Source, name: str, fill: pl.Series | None) -> tuple[pl.Series, pl.Series | None]:
    """A column for a sheet: typed values, and text for the cells that have none."""
    raw, typed = source.raw[name], source.table[name]
    if raw.dtype != pl.String or typed.dtype == pl.String:
        return _typed(source, name, fill), None
    return _filled(typed.set(~_is_faithful(source, name), None), fill), raw
