"""How a column is to be read, and reading it so.

A `Reading` is decided once, in `kinds`, and can then be applied to any batch of the column.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from sortal.files.dates import parse_dates, template_of
from sortal.files.holes import Holes
from sortal.files.numerals import is_number, narrowed, plain_digits
from sortal.files.options import flag

TRUE = ("true", "yes", "y", "t", "1", "1.0", "wahr", "vrai")
FALSE = ("false", "no", "n", "f", "0", "0.0", "falsch", "faux")
_PADDING = " \t\r\n\x00\x1a\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"
_GUARD = r"^'( *[=+\-@\t\r])"  # the apostrophe that keeps a spreadsheet from running text


class MisfitError(Exception):
    """A cell that cannot be read. Whoever knows the file adds its name and the line."""

    def __init__(self, value: str, problem: str) -> None:
        super().__init__(problem)
        self.value = value


@dataclass(frozen=True)
class Reading:
    kind: Literal["nominal", "boolean", "integer", "float", "date", "datetime", "stored"]
    """A column is "stored" if the file gives it a type that needs no parsing."""
    holes: Holes = field(default_factory=Holes)
    spellings: Mapping[str, str] = field(default_factory=dict)
    """The rarer spellings of a nominal value, each with the usual one."""
    decimal: str = "."
    unit: str = ""
    formats: tuple[str, ...] = ()
    lenient: bool = False
    """A word among the numbers is a hole."""


def stripped(raw: pl.Series) -> pl.Series:
    text = raw.str.strip_chars(_PADDING)
    if text.str.starts_with("'").any():
        text = text.str.replace(_GUARD, "$1").str.strip_chars(_PADDING)
    if text.str.len_bytes().sum() != text.str.len_chars().sum():
        text = text.str.normalize("NFC")
    return text


def _distinct(raw: pl.Series) -> pl.DataFrame:
    counts = raw.to_frame("raw").lazy().group_by("raw").len("count").drop_nulls().collect()
    return counts.with_columns(text=stripped(counts["raw"]))


def _are_keys(raw: pl.Series) -> bool:
    start = raw.head(1000).drop_nulls()
    if start.n_unique() < 500 or any(is_number(cell) or template_of(cell) for cell in start[:50]):
        return False
    # In one letter case and with a digit, no two are the same value and none is a hole.
    shapes = (rf"^[{letters}_-]*[0-9][0-9{letters}_.@-]*$" for letters in ("A-Z", "a-z"))
    return any(start.str.contains(s).all() and raw.str.contains(s).all() for s in shapes)


class Cells:
    """A text column with the costly views of it that deciding and applying share.

    Most cells of a numeric column are `plain`: a cast reads them. Everything else is worked
    out once for each different value, in frames of `raw`, `count` and stripped `text`.
    """

    def __init__(self, raw: pl.Series, counts: pl.DataFrame | None = None) -> None:
        """With `counts` of its values, `raw` only stands for a longer column."""
        self.raw = raw
        self.plain = self._cast()
        self._all = None if counts is None else counts.with_columns(text=stripped(counts["raw"]))
        self.keys = self.plain is None and _are_keys(raw)
        """A long column of codes with nothing to tidy, whose values need not be counted."""
        self.odd: pl.DataFrame | None = None
        """Beside plain cells, the values that are not plain; None if there are none."""
        if self.plain is not None and self.plain.null_count() > raw.null_count():
            self.odd = _distinct(raw.filter(self.plain.is_null()))

    def _cast(self) -> pl.Series | None:
        start = self.raw.head(1000)
        numbers = start.cast(pl.Float64, strict=False).count()
        if not numbers:
            return None
        if start.cast(pl.Int64, strict=False).count() == numbers:
            whole = self.raw.cast(pl.Int64, strict=False)
            if whole.null_count() == self.raw.null_count():
                return whole
            if (
                not self.raw.filter(whole.is_null())
                .cast(pl.Float64, strict=False)
                .is_finite()
                .any()
            ):
                return whole
        floats = self.raw.cast(pl.Float64, strict=False)
        return floats.fill_nan(None) if floats.is_nan().any() else floats

    def distinct(self) -> pl.DataFrame:
        if self._all is None:
            self._all = _distinct(self.raw)
        return self._all

    def first(self, values: pl.DataFrame) -> str:
        """Of these values, the one that comes first in the column."""
        return str(self.raw.filter(self.raw.is_in(values["raw"].implode()))[0])


def apply_reading(reading: Reading, cells: Cells) -> pl.Series:
    """Type a text column. Raises `MisfitError` for a cell that the reading does not allow."""
    if reading.kind in ("integer", "float"):
        return _numbers(reading, cells)
    if (
        reading.kind == "nominal"
        and cells.keys
        and not (reading.spellings or reading.holes.numbers)
    ):
        return cells.raw
    values = cells.distinct()
    holes = reading.holes.among(values["text"])
    if reading.kind == "nominal":
        new = values["text"].replace(dict(reading.spellings)).set(holes, None)
        changed = new.ne_missing(values["raw"])
        if not changed.any():
            return cells.raw
        return cells.raw.replace(values["raw"].filter(changed), new.filter(changed))
    values = values.filter(~holes)
    if reading.kind == "boolean":
        truth = dict.fromkeys(TRUE, True) | dict.fromkeys(FALSE, False)
        lower = values["text"].str.to_lowercase()
        new = lower.replace_strict(truth, default=None, return_dtype=pl.Boolean)
        _require(cells, values.filter(new.is_null()), "true or false")
        truths = cells.raw.is_in(values["raw"].filter(new).implode())
        if holes.any():
            return truths.set(~cells.raw.is_in(values["raw"].implode()).fill_null(False), None)
        return truths
    new = parse_dates(narrowed(values["text"]), reading.formats)
    _require(cells, values.filter(new.is_null()), "a date like the others, or like 2024-01-31")
    return _mapped(cells.raw, values["raw"], new.cast(pl.Date) if reading.kind == "date" else new)


def _mapped(raw: pl.Series, old: pl.Series, new: pl.Series) -> pl.Series:
    if old.is_empty():
        return pl.repeat(None, len(raw), dtype=new.dtype, eager=True).rename(raw.name)
    # As a lazy query the lookup runs on every core.
    lookup = pl.first().replace_strict(old, new, default=None, return_dtype=new.dtype)
    return raw.to_frame().lazy().select(lookup).collect().to_series()


def _numbers(reading: Reading, cells: Cells) -> pl.Series:
    dtype = pl.Int64() if reading.kind == "integer" else pl.Float64()
    plain = cells.plain
    if (
        plain is not None
        and plain.dtype.is_float()
        and (reading.decimal == "," or dtype == pl.Int64)
    ):
        plain = None  # to the cast, the point in 1.200 was a decimal one
    if reading.holes.numbers:
        plain = None  # a hole such as -999 was a number to the cast
    values = cells.distinct() if plain is None else cells.odd
    if values is not None:
        values = values.filter(~reading.holes.among(values["text"]))
    if plain is not None and (values is None or values.is_empty()):
        return plain.cast(dtype)
    assert values is not None
    new = plain_digits(values["text"], reading.decimal).cast(dtype, strict=False)
    if not reading.lenient:
        _require(cells, values.filter(new.is_null()), "a number like the others")
    mapped = _mapped(cells.raw, values["raw"], new)
    return mapped if plain is None else plain.cast(dtype).fill_null(mapped)


def _require(cells: Cells, misfits: pl.DataFrame, expected: str) -> None:
    if misfits.height:
        value = cells.first(misfits)
        raise MisfitError(
            value,
            f"is not {expected}. Correct it, or make it a hole with "
            f"{flag('missing', value.strip())}.",
        )


def standard(column: pl.Series) -> pl.Series:
    """Bring a column that the file has typed to one of the types that `read_table` returns."""
    dtype = column.dtype
    if dtype in (pl.String, pl.Boolean, pl.Int64, pl.Date):
        return column
    if dtype.is_integer():
        whole = column.cast(pl.Int64, strict=False)
        return whole if whole.count() == column.count() else column.cast(pl.String)
    if dtype.is_numeric():
        # Through text, the single-precision 0.1 stays 0.1.
        exact = column if dtype == pl.Float64 else column.cast(pl.String).cast(pl.Float64)
        return exact.fill_nan(None)
    if isinstance(dtype, pl.Datetime):
        utc = column.dt.convert_time_zone("UTC") if dtype.time_zone else column
        return utc.dt.replace_time_zone(None).dt.cast_time_unit("us")
    if dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    return as_text(column)


def as_text(column: pl.Series) -> pl.Series:
    """Spell out a column of any type; nested values become JSON."""
    if column.dtype.is_nested():
        values = [
            None if value is None else json.dumps(value, ensure_ascii=False, default=str)
            for value in column.to_list()
        ]
        return pl.Series(column.name, values, pl.String)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    return column.cast(pl.String)
