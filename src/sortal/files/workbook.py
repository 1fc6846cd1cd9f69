"""Write columns to an Excel sheet."""

import datetime
import io
import math
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter

from sortal.errors import TableError
from sortal.files.columns import as_text, standard
from sortal.text import quoted

# Past Excel's own limits, XlsxWriter drops or cuts cells and only returns a code.
_ROWS, _COLUMNS, _CHARACTERS = 1_048_576, 16_384, 32_767
_INSTEAD = "Write .csv or .parquet instead."

# Its title, its values and, optionally, the text to show where a value is null.
Column = tuple[str, pl.Series, pl.Series | None]


def check_size(height: int, width: int) -> None:
    if height >= _ROWS or width > _COLUMNS:
        raise TableError(
            f"A sheet holds {_ROWS - 1:,} rows and {_COLUMNS:,} columns, and this table has "
            f"{height:,} and {width:,}. {_INSTEAD}"
        )


def write_workbook(stream: BinaryIO, batches: Iterable[Sequence[Column]]) -> None:
    buffer = io.BytesIO()
    book = xlsxwriter.Workbook(buffer, {"in_memory": True})
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    styles: dict[type, Any] = {
        datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
        datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
    }
    top = 0
    for columns in batches:
        height = len(columns[0][1])
        check_size(top + height, len(columns))
        for position, column in enumerate(columns):
            _write_column(sheet, top, position, column, styles)
        top += height
    book.close()
    stream.write(buffer.getbuffer())


def _write_column(
    sheet: Any, top: int, position: int, column: Column, styles: dict[type, Any]
) -> None:
    title, values, text = column
    if values.dtype.is_temporal():
        sheet.set_column(position, position, 19)  # a date that does not fit shows as ####
    cells = (as_text(values) if values.dtype == pl.Duration else standard(values)).to_list()
    if text is not None:
        cells = [old if new is None else new for new, old in zip(cells, text, strict=True)]
    for row, cell in [(0, title), *enumerate(cells, top + 1)]:
        if isinstance(cell, str) and len(cell) > _CHARACTERS:
            raise TableError(
                f"Row {row + 1}, column {quoted(title)}: {quoted(cell)} is longer than the "
                f"{_CHARACTERS:,} characters that a sheet's cell holds. {_INSTEAD}"
            )
        if cell is not None and cell != "":
            _write_cell(sheet, row, position, cell, styles)


def _write_cell(sheet: Any, row: int, column: int, cell: object, styles: dict[type, Any]) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, datetime.date) and cell.year > 1900:
        sheet.write_datetime(row, column, cell, styles[type(cell)])
    elif (isinstance(cell, float) and math.isfinite(cell)) or (
        isinstance(cell, int) and abs(cell) < 10**15  # Excel keeps fifteen digits
    ):
        sheet.write_number(row, column, cell)
    else:
        sheet.write_string(row, column, str(cell))  # never a formula or a link
