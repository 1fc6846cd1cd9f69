"""Limits on a table. Each is far above real use: past it, the file is almost surely misread."""

from collections.abc import Iterable

import polars as pl

from sortal.errors import TableError
from sortal.text import quoted

MAX_COLUMNS = 50_000
MAX_CELL_BYTES = 1_000_000
MAX_DISTINCT = 1_000_000
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_SPARSE_CELLS = 5_000_000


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


def check_sheet(name: str, title: str, area: int, filled: int, corners: list[str]) -> None:
    if area > max(MAX_SPARSE_CELLS, 50 * filled):
        raise TableError(
            f"{name}, sheet {quoted(title)} reaches to {' and '.join(corners)}: {area:,} cells, "
            f"of which {filled:,} are filled. The limit for so empty a sheet is "
            f"{MAX_SPARSE_CELLS:,}. Delete the stray cell, or save the table as CSV."
        )


def check_distinct(name: str, batches: Iterable[pl.DataFrame]) -> None:
    """Refuse a text column with too many values to learn from.

    Call this on the columns that will be used: a long table may well carry a long identifier.
    """
    seen: dict[str, pl.Series] = {}
    for batch in batches:
        for column in batch.select(pl.col(pl.String)):
            hashes = column.drop_nulls().hash()
            seen[column.name] = hashes.append(seen.get(column.name, hashes.clear())).unique()
            if len(seen[column.name]) > MAX_DISTINCT:
                raise TableError(
                    f"{name}: column {quoted(column.name)} has more different values than the "
                    f"limit of {MAX_DISTINCT:,}. Leave it out with --ignore."
                )
