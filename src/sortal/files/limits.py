"""Limits on a table. Each is far above real use: past it, the file is almost surely misread."""

import polars as pl

from sortal.errors import TableError
from sortal.text import quoted

MAX_COLUMNS = 50_000
MAX_CELL_BYTES = 1_000_000
MAX_DISTINCT = 1_000_000
MAX_UNPACKED_BYTES = 4 * 2**30


def check_columns(name: str, count: int) -> None:
    if count > MAX_COLUMNS:
        raise TableError(
            f"{name} has {count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Check --separator, or save the columns that you need."
        )


def check_unpacked(name: str, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise TableError(
            f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes. "
            "Unpack it first, or save it as Parquet."
        )


def check_distinct(name: str, table: pl.DataFrame) -> None:
    """Refuse a text column with too many values to learn from.

    Call this on the columns that will be used: a long table may well carry a long identifier.
    """
    if table.height <= MAX_DISTINCT:
        return
    for column in table.select(pl.col(pl.String)):
        if (count := column.drop_nulls().n_unique()) > MAX_DISTINCT:
            raise TableError(
                f"{name}: column {quoted(column.name)} has {count:,} different values, and the "
                f"limit is {MAX_DISTINCT:,}. Leave it out with --ignore."
            )
