"""What a user can say about a file to settle what the file leaves open."""

import shlex
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from sortal.errors import TableError
from sortal.text import printable

FORMATS = ("csv", "excel", "parquet", "jsonl", "arff")


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command's option of that name: `header_row` is `--header-row`.

    Rows are numbered as an editor or a spreadsheet shows them, from 1.
    """

    nominal: Sequence[str] = ()
    """Columns to keep as text."""
    numeric: Sequence[str] = ()
    """Columns to read as numbers; a word in one of them is a hole."""
    missing: Sequence[str] = ()
    """More spellings of a hole."""
    not_missing: Sequence[str] = ()
    """Usual spellings of a hole that are values in this file."""
    format: str | None = None
    separator: str | None = None
    quote: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    """A sheet's name, or its position from 1."""
    header_row: int | None = None
    """The row of column names; 0 if there is none."""
    skip_rows: Sequence[int] = ()
    keep_rows: bool = False
    """Keep the rows that look like units, totals or footnotes."""
    keep_case: bool = False
    """Keep apart the values that differ only in letter case."""
    decimal: str | None = None
    day_first: bool | None = None
    """True is `--day-first`, False is `--month-first`."""

    def __post_init__(self) -> None:
        for field in ("nominal", "numeric", "missing", "not_missing"):
            given = getattr(self, field) or ()
            given = (given,) if isinstance(given, str) else given
            object.__setattr__(self, field, tuple(map(str, given)))
        object.__setattr__(self, "skip_rows", tuple(self.skip_rows or ()))
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        for field in ("separator", "quote"):
            mark = getattr(self, field)
            if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in "\r\n"):
                raise TableError(f"--{field} takes one ASCII character, not {mark!r}.")
        if self.separator == (self.quote or '"'):
            raise TableError("--separator and --quote must differ.")
        if self.decimal not in (None, ".", ","):
            raise TableError(f"--decimal takes . or , and not {self.decimal!r}.")
        if self.format not in (None, *FORMATS):
            raise TableError(f"--format takes one of {', '.join(FORMATS)}, not {self.format!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise TableError("--header-row counts from 1; 0 says that there is no header.")


def fold(text: str) -> str:
    """What is left of a name without its case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def flag(option: str, value: str) -> str:
    """An option as the user would type it."""
    return f"--{option} {printable(shlex.quote(value[:80]))}"
