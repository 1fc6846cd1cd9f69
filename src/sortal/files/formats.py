"""Excel, Parquet, JSON Lines and ARFF: one library each."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError

import polars as pl

from sortal.errors import TableError
from sortal.files import limits, sheets
from sortal.files.delimited import to_utf8
from sortal.files.options import ReadOptions, fold
from sortal.files.source import Origin
from sortal.text import printable, quoted

if TYPE_CHECKING:
    from fastexcel import ExcelReader, ExcelSheet

Loaded = tuple[pl.DataFrame, Origin]

_COVER_CELLS = 20


def _reason(error: BaseException) -> str:
    return printable(str(error).strip().partition("\n")[0][:200].rstrip("."))


def _counted(n_rows: int, before: int = 0) -> Callable[[], pl.Series]:
    return cache(lambda: pl.int_range(before + 1, before + n_rows + 1, eager=True))


def read_excel(name: str, data: bytes, options: ReadOptions, notes: list[str]) -> Loaded:
    """Return one sheet as a grid of text, since a column's cells need not share a type."""
    import fastexcel

    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        if archive:
            limits.check_unpacked(name, sum(member.file_size for member in archive.infolist()))
        book = fastexcel.read_excel(data)
        sheet, errors = _table_sheet(name, book, archive, options.sheet)
        title = sheet.name
        grid = sheet.to_polars()
        exact = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="float").to_polars()
    except (
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
        zlib.error,
        ParseError,
        KeyError,
    ) as error:
        raise TableError(
            f"{name} is not a workbook that can be opened: {_reason(error)}. "
            "Save it again, without a password."
        ) from None
    if options.sheet is None and len(book.sheet_names) > 1:
        others = ", ".join(quoted(other) for other in book.sheet_names if other != title)
        notes.append(f"Read sheet {quoted(title)}; --sheet chooses among the others: {others}.")
    cells = []
    for column in grid.columns:
        # As text, fastexcel rounds a number to nine decimals and gives every date a time
        # and every time a date.
        rounded = pl.col(column).cast(pl.Float64, strict=False) != exact[column]
        cell = pl.when(rounded).then(exact[column].cast(pl.String)).otherwise(pl.col(column))
        cell = cell.str.replace(r"^1899-12-31 (\d\d:\d\d:\d\d(?:\.\d+)?)$", "$1")
        cells.append(cell.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1").alias(column))
    grid = grid.select(cells)
    for place, texts in errors.items():
        grid.replace_column(place, grid.to_series(place).scatter([*texts], [*texts.values()]))
    return grid, Origin("excel", _counted(grid.height))


def _table_sheet(
    name: str, book: "ExcelReader", archive: zipfile.ZipFile | None, wanted: str | int | None
) -> tuple["ExcelSheet", sheets.Errors]:
    """The first visible sheet, unless it is a few cells of cover before a far larger one."""
    best, size = None, 0
    for title in _sheets(name, book.sheet_names, wanted):
        errors = sheets.surveyed(name, archive, title) if archive else {}
        sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
        cells = sheet.width * sheet.height
        if cells > 10 * size and (wanted is not None or sheet.visible == "visible"):
            best, size = (sheet, errors), cells
        if size > _COVER_CELLS:
            break
    if best is None:
        raise TableError(f"{name} has no cells to read. Check --sheet.")
    return best


def _sheets(name: str, titles: list[str], wanted: str | int | None) -> list[str]:
    if wanted is None:
        return titles
    if named := [
        title for title in titles if isinstance(wanted, str) and fold(title) == fold(wanted)
    ]:
        return named
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(titles):
        return [titles[int(wanted) - 1]]
    raise TableError(
        f"{name} has no sheet {quoted(str(wanted))}. "
        f"--sheet takes one of {', '.join(map(quoted, titles))}."
    )


def read_parquet(name: str, data: bytes, options: ReadOptions, notes: list[str]) -> Loaded:
    with parquet_errors(name):
        limits.check_columns(name, len(pl.read_parquet_schema(io.BytesIO(data))))
        frame = pl.read_parquet(data)
    return frame, parquet_origin(frame)


def parquet_origin(frame: pl.DataFrame, rows_before: int = 0) -> Origin:
    kinds = dict.fromkeys(frame.columns, "nominal")
    return Origin("parquet", _counted(frame.height, rows_before), kinds=kinds)


@contextmanager
def parquet_errors(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise TableError(
            f"{name} is not a whole Parquet file: {_reason(error)}. Export it again."
        ) from None


def read_jsonl(name: str, data: bytes, options: ReadOptions, notes: list[str]) -> Loaded:
    text = to_utf8(name, data, options.encoding, notes)[:]
    if re.match(rb"\s*\[", text):
        raise TableError(f"{name} is a JSON array. Save one object on each line, as JSON Lines.")
    if b"\n" not in text:
        text = text.replace(b"\r", b"\n")
    if b"NaN" in text:  # not JSON, but what Python writes for a hole
        text = re.sub(rb'("(?:[^"\\\n]|\\.)*+")|\bNaN\b', lambda found: found[1] or b"null", text)
    try:
        frame = pl.read_ndjson(text, infer_schema_length=None)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise TableError(_json_complaint(name, text, error)) from None

    @cache
    def lines() -> pl.Series:
        return pl.Series([n for n, line in enumerate(text.split(b"\n"), 1) if line.strip()])

    return frame, Origin("jsonl", lines)


def _json_complaint(name: str, text: bytes, error: BaseException) -> str:
    """Polars does not say which line it refused."""

    def refuse(constant: str) -> None:
        raise ValueError(constant)

    for number, line in enumerate(text.split(b"\n"), 1):
        try:
            if not line.strip() or isinstance(json.loads(line, parse_constant=refuse), dict):
                continue
        except (ValueError, RecursionError):
            pass
        return (
            f"{name}, line {number}: {quoted(line.decode(errors='replace'))} is not a JSON "
            "object. JSON Lines has one whole object on each line, and null for a hole."
        )
    return f"{name}: {_reason(error)}. Give each key one type of value."


_ATTRIBUTE = r"""(?im)^([ \t]*@attribute\s+(?:'[^'\n]*'|"[^"\n]*"|\S+)\s+)"""


def read_arff(name: str, data: bytes, options: ReadOptions, notes: list[str]) -> Loaded:
    import arff

    try:
        text = re.sub(r"\r\n?", "\n", to_utf8(name, data, options.encoding, notes)[:].decode())
    except UnicodeDecodeError as error:
        raise TableError(f"{name}: {error}. Name its encoding with --encoding.") from None
    # liac-arff knows neither dates nor ranges, and truncates a fraction in an integer column.
    dated = [bool(date) for _, date in re.findall(_ATTRIBUTE + r"(date\b)?", text)]
    text = re.sub(_ATTRIBUTE + r"date\b.*", r"\1string", text)
    text = re.sub(_ATTRIBUTE + r"(?:integer|real|numeric)\b.*", r"\1real", text)
    text = re.sub(r"(?im)^[ \t]*(@attribute|@relation)[ \t]+", r"\1 ", text)
    try:
        content = arff.loads(text)
    except (arff.ArffException, ValueError, IndexError) as error:
        raise TableError(
            f"{name}: {_reason(error)}. Correct that line; row weights and relational "
            "attributes are not read."
        ) from None
    limits.check_columns(name, len(content["attributes"]))
    columns, kinds = [], {}
    for position, (title, declared) in enumerate(content["attributes"]):
        values = [row[position] for row in content["data"]]
        if declared == "REAL":
            column = pl.Series(title, values, pl.Float64)
            whole = ((column == column.floor()) & (column.abs() < 2**53)).all()
            columns.append(column.cast(pl.Int64) if whole else column)
        else:
            columns.append(pl.Series(title, values, pl.String))
            if not any(dated[position : position + 1]):
                kinds[title] = "nominal"

    @cache
    def lines() -> pl.Series:
        stripped = [line.strip().lower() for line in text.split("\n")]
        start = next(n for n, line in enumerate(stripped, 1) if line.startswith("@data"))
        rows = enumerate(stripped[start:], start + 1)
        return pl.Series([n for n, line in rows if line and not line.startswith("%")])

    return pl.DataFrame(columns), Origin("arff", lines, kinds=kinds)
