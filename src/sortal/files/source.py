"""A table together with the file that it came from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import polars as pl

from sortal.files.columns import Reading
from sortal.files.limits import MAX_COLUMNS


@dataclass(frozen=True)
class Origin:
    """What a file was like, apart from its cells."""

    format: str
    lines: Callable[[], pl.Series]
    """The line on which each record starts. Counted on demand, since most runs never ask."""
    separator: str | None = None
    marked: bool = False
    """The text was not plain UTF-8, so the program that wrote it may need a byte-order mark."""
    kinds: Mapping[str, str] = field(default_factory=dict)
    """The kinds that the file declares for its text columns."""
    fields: Callable[[int], int] = lambda record: MAX_COLUMNS
    """How many fields one of the first records has, empty ones included."""

    @property
    def unit(self) -> str:
        return "row" if self.format in ("excel", "parquet") else "line"

    def place(self, record: int) -> str:
        return f"{self.unit} {self.lines()[record]}"


@dataclass(frozen=True)
class Source:
    """`table` and `raw` have the same rows and the same column names."""

    name: str
    table: pl.DataFrame
    """Typed columns, with null for a hole."""
    raw: pl.DataFrame
    """The cells as they were typed."""
    notes: list[str]
    """What was assumed or left out."""
    header: list[str]
    """The column names as they were typed."""
    readings: Mapping[str, Reading]
    origin: Origin
    records: pl.Series
    """For each row of the table, its position among the file's records."""

    def line(self, row: int) -> int:
        """The file's line, from 1, on which `table[row]` starts. In a sheet, its row."""
        return int(self.origin.lines()[self.records[int(row)]])

    def place(self, row: int) -> str:
        """Where `table[row]` is, for a message: "line 12", or "row 12" in a sheet."""
        return self.origin.place(self.records[int(row)])
