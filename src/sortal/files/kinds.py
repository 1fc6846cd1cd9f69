"""Decide what kind of attribute a text column is, and how its cells are spelled."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from sortal.files import dates, numerals
from sortal.files.columns import Cells, MisfitError, Reading, stripped
from sortal.files.holes import Holes, holes_for, na_is_a_place
from sortal.files.options import ReadOptions, flag
from sortal.text import quoted

_SAMPLE = 1000
_MOST_LEVELS = 25
_THOUSANDS_OR_DECIMAL = r"^[+-]?(?:[0-9]+|[1-9][0-9]{0,2}\.[0-9]{3})$"
_ADDRESS = (
    r"^(?:(?:25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])(?:\.|$)){4}$"  # not billions: 192.168.100.200
)
_BOOLEANS = ["true", "false", "wahr", "falsch", "vrai", "faux"]


@dataclass
class Context:
    """The rest of the file, which settles what one column leaves open."""

    frame: pl.DataFrame
    options: ReadOptions
    separator: str | None = None
    """None unless the file is delimited text. Elsewhere 1.234 is a stored number."""

    def _samples(self) -> Iterator[pl.Series]:
        holes = holes_for(self.options, numbers=True)
        for column in self.frame.head(_SAMPLE).select(pl.col(pl.String)):
            text = stripped(column.drop_nulls())
            yield text.filter(~holes.among(text))

    @cached_property
    def marks(self) -> set[str | None]:
        """The decimal marks that numeric columns prove."""
        return {
            numerals.evident_mark(text)
            for text in self._samples()
            if numerals.narrowed(text).str.contains(numerals.ANY_NUMBER).all()
        } - {None}

    @cached_property
    def orders(self) -> set[bool | None]:
        """The orders of day and month that date columns prove."""
        found = {dates.evident_order(text, dates.templates_in(text)) for text in self._samples()}
        return found - {None}


def decide(cells: Cells, context: Context, wanted: str | None, notes: list[str]) -> Reading:
    """Choose a reading. `wanted` is a kind that a model or a file declares, or "forced" numeric.

    Raises `MisfitError` where the cells allow two readings that differ.
    """
    options = context.options
    if cells.keys and wanted in (None, "nominal", "ordinal") and not options.missing:
        return Reading("nominal", holes_for(options, numbers=False))
    if wanted in ("nominal", "ordinal"):
        return _nominal(cells, options, notes)
    holes = holes_for(options, numbers=True)
    if wanted == "boolean":
        return Reading("boolean", holes)
    if wanted != "date" and _is_plain(cells, context, holes, wanted):
        assert cells.plain is not None
        _note_holes(cells.odd, holes, notes)
        return Reading("integer" if cells.plain.dtype == pl.Int64 else "float", holes)

    values = cells.distinct().filter(~holes.among(cells.distinct()["text"]))
    reading = None
    if wanted in ("numeric", "forced"):
        reading = _numeric(cells, values, context, holes, wanted, notes)
    elif wanted == "date":
        reading = _dates(cells, values, context, holes, True, notes)
    elif values.height:
        if _is_boolean(cells, options):
            reading = Reading("boolean", holes)
        else:
            reading = _dates(cells, values, context, holes, False, notes) or _numeric(
                cells, values, context, holes, None, notes
            )
    if reading is None:
        return _nominal(cells, options, notes)
    _note_holes(cells.distinct(), holes, notes)
    return reading


def _is_plain(cells: Cells, context: Context, holes: Holes, wanted: str | None) -> bool:
    """Whether a cast has read the column rightly, as it has in a clean file."""
    plain = cells.plain
    if plain is None or holes.numbers:
        return False
    if cells.odd is not None and not holes.among(cells.odd["text"]).all():
        return False
    if plain.dtype == pl.Int64:
        return wanted is not None or not ((cells.raw > "0") & (cells.raw < "1")).any()  # no 007
    if context.options.decimal == "," and context.separator:
        return False
    start = cells.raw.head(_SAMPLE).filter(plain.head(_SAMPLE).is_not_null())
    # Among whole numbers and the likes of 1.200, long codes and thousands are both possible.
    return not start.str.contains(_THOUSANDS_OR_DECIMAL).all()


def _is_boolean(cells: Cells, options: ReadOptions) -> bool:
    if cells.distinct().height > 50:
        return False
    holes = holes_for(options, numbers=False)  # "unknown" would be a third answer
    words = {text.lower() for text in cells.distinct()["text"] if text not in holes}
    if "none" not in map(str.lower, options.not_missing):
        words.discard("none")
    return words <= set(_BOOLEANS) and bool(words & {"true", "false"} or len(words) > 1)


def _nominal(cells: Cells, options: ReadOptions, notes: list[str]) -> Reading:
    values = cells.distinct()
    holes = holes_for(options, numbers=False)
    missing = holes.among(values["text"])
    if (values["text"].filter(missing) == "NA").any():
        kept = holes_for(options, numbers=False, na_is_value=True)
        if "NA" not in kept and na_is_a_place(cells.raw.name, values["text"].filter(~missing)):
            holes, missing = kept, kept.among(values["text"])
            notes.append("'NA' is a place here, not a hole; --missing NA makes it one")
    _note_holes(values.filter(missing), holes, notes)
    spellings = _spellings(values.filter(~missing), options.keep_case)
    if spellings:
        rare, usual = min(spellings.items())
        more = f", and {len(spellings) - 1:,} more like it" if len(spellings) > 1 else ""
        notes.append(f"{quoted(rare)} is read as {quoted(usual)}{more}")
    return Reading("nominal", holes, spellings)


def _spellings(values: pl.DataFrame, keep_case: bool) -> dict[str, str]:
    """Map each rarer spelling of a value to its commonest."""
    key = numerals.narrowed(values["text"])
    if key.str.contains("  ", literal=True).any():
        key = key.str.replace_all(" +", " ")
    key = key if keep_case else key.str.to_lowercase()
    if key.n_unique() == len(key):
        return {}
    pairs = (
        values.with_columns(key=key)
        .filter(key.is_duplicated())
        .group_by("key", "text")
        .agg(pl.col("count").sum())
        .sort("count", "text", descending=[True, False])
        .select("text", usual=pl.col("text").first().over("key"))
        .filter(pl.col("text") != pl.col("usual"))
    )
    return dict(pairs.iter_rows())


def _note_holes(values: pl.DataFrame | None, holes: Holes, notes: list[str]) -> None:
    if values is not None:
        found = values.filter(holes.among(values["text"]) & (values["text"] != ""))
        if found.height:
            words = ", ".join(map(quoted, sorted(set(found["text"]))))
            notes.append(f"{words} read as missing")


def _numeric(
    cells: Cells,
    values: pl.DataFrame,
    context: Context,
    holes: Holes,
    wanted: str | None,
    notes: list[str],
) -> Reading | None:
    shaped = numerals.narrowed(values["text"]).str.contains(numerals.ANY_NUMBER)
    numbers, words = values.filter(shaped), values.filter(~shaped)
    if wanted is None and not _are_amounts(cells, numbers, words, notes):
        return None
    if wanted == "forced" and words.height:
        count, example = words["count"].sum(), quoted(cells.first(words).strip())
        notes.append(f"{count:,} that are not numbers, such as {example}, read as missing")

    decimal = _decimal_mark(cells, numbers, context, notes)
    digits = numerals.plain_digits(numbers["text"], decimal)
    if digits.has_nulls():
        raise MisfitError(
            cells.first(numbers.filter(digits.is_null())),
            f"is not a number with {quoted(decimal)} as its decimal mark. Use one mark in the "
            f"column, name it with --decimal, or keep the text with "
            f"{flag('nominal', cells.raw.name)}.",
        )
    unit = "" if wanted == "forced" else _unit(cells, numbers, digits, notes)
    whole = len(digits) and not digits.cast(pl.Int64, strict=False).has_nulls()
    lenient = wanted == "forced"
    return Reading("integer" if whole else "float", holes, {}, decimal, unit, lenient=lenient)


def _are_amounts(
    cells: Cells, numbers: pl.DataFrame, words: pl.DataFrame, notes: list[str]
) -> bool:
    """Tell amounts from codes and levels that are spelled with digits."""
    amounts, others = numbers["count"].sum(), words["count"].sum()
    measured = numbers.height > _MOST_LEVELS and words.height <= 3
    if not amounts or (amounts <= others and not measured):
        if 4 * amounts >= others > 0:
            notes.append("holds both numbers and words, and is read as text")
        return False
    if all(part["text"].str.contains(_ADDRESS).all() for part in (numbers, words)):
        return False
    text, overrule = numbers["text"], flag("numeric", cells.raw.name)
    if whole := text.str.contains(r"^[+-]?[0-9]+$").all():
        padded = numbers.filter(text.str.contains(r"^0[0-9]"))
        long = numbers.filter(text.cast(pl.Int64, strict=False).is_null())
        if (codes := padded if padded.height else long).height:
            example = quoted(cells.first(codes).strip())
            notes.append(f"codes such as {example} are kept as text; {overrule} reads numbers")
            return False
    if not others:
        return True
    stray = cells.first(words)
    if _are_levels(numbers, words, whole):
        notes.append(
            f"read as text, since {quoted(stray.strip())} stands among its numbers; "
            f"{overrule} reads such words as missing"
        )
        return False
    more = f" (the first of {others:,})" if others > 1 else ""
    raise MisfitError(
        stray,
        f"is a word in a column of numbers{more}. Correct it, read such words as missing with "
        f"{overrule}, or keep the column as text with {flag('nominal', cells.raw.name)}.",
    )


def _are_levels(numbers: pl.DataFrame, words: pl.DataFrame, whole: bool) -> bool:
    """Whether the words belong there, as in 2, 4, more, or among tickets 1601 and PC 17599."""
    text = words["text"]
    if words.height >= 3 and text.str.contains(r"^[0-9]+(?:[.,][0-9]+){2,}$").all():
        return True  # versions, or lists of choices
    capitals = text.str.contains(r"^[A-Z0-9].*[0-9A-Z]$") & ~text.str.contains(r"[a-z]{2}$")
    coded = capitals & text.str.contains("[0-9]") & text.str.contains("[A-Z/-]")
    if coded.sum() >= 3 and 5 * coded.sum() >= 4 * words.height:
        return True
    if not whole or numbers.height > _MOST_LEVELS:
        return False
    usual = int(numbers["count"].sum()) / numbers.height
    open_ended = text.str.contains(r"^(?:[0-9]+ ?(?:\+|(?:or )?more|-[0-9]+)|[<>]=? ?[0-9]+)$")
    recurring = (words["count"] >= max(2, usual / 20)) & (usual >= 2)
    fitting = words["count"].filter(recurring | (open_ended & (numbers.height <= 10)))
    return 2 * fitting.sum() > words["count"].sum()


def _decimal_mark(cells: Cells, numbers: pl.DataFrame, context: Context, notes: list[str]) -> str:
    text, given = numbers["text"], context.options.decimal
    commas = text.str.contains(",", literal=True).any()
    if not commas and not context.separator:
        return "."
    if given:
        return given
    mark = numerals.evident_mark(text)
    open_ones = numbers.filter(text.str.contains(r"[0-9][.,][0-9]"))
    if mark is None and open_ones.height:
        mark = _mark_from_context(text, commas, context)
        example = cells.first(open_ones)
        if mark is None:
            raise MisfitError(
                example,
                "may have a decimal mark or a thousands separator. "
                "Name the decimal mark with --decimal . or --decimal ,",
            )
        if commas and mark == ".":
            notes.append(f"the comma in {quoted(example.strip())} separates thousands")
        elif not commas and mark == ",":
            notes.append(f"the point in {quoted(example.strip())} separates thousands")
            return mark
    if mark == ",":
        notes.append("the decimal mark is a comma")
    return mark or "."


def _mark_from_context(text: pl.Series, commas: bool, context: Context) -> str | None:
    """Settle a column in which every number is like 1,234 or 1.234."""
    continental = context.separator == ";"
    if not commas and not continental:
        return None if context.marks == {","} else "."
    if commas and (mark := numerals.grouping_mark(text)):
        return mark
    if len(context.marks) == 1 and context.separator:
        return next(iter(context.marks))
    if commas and not continental and text.str.contains("[$\u00a3\u00a5]").any():
        return "."
    return numerals.grouping_mark(text)


def _unit(cells: Cells, numbers: pl.DataFrame, digits: pl.Series, notes: list[str]) -> str:
    units = numerals.narrowed(numbers["text"]).str.extract(numerals.UNIT, 0)
    if not units.count():
        return ""
    unit = numbers.group_by(unit=units).agg(pl.col("count").sum()).drop_nulls()
    usual = str(unit.sort("count", "unit")["unit"][-1])
    other = (units != usual).fill_null(False)
    if usual == "%" and not numbers.filter(units.is_null()).is_empty():
        size = digits.cast(pl.Float64).abs()
        other |= units.is_null() & (size > 0) & (size < 1)  # 0.5 may be 50% or 0.5%
    if other.any():
        raise MisfitError(
            cells.first(numbers.filter(other)),
            f"is not in {usual} like the others. Convert it, ignore the signs with "
            f"{flag('numeric', cells.raw.name)}, or keep the text with "
            f"{flag('nominal', cells.raw.name)}.",
        )
    notes.append(f"amounts in {usual} are read without the sign")
    return usual


def _dates(
    cells: Cells, values: pl.DataFrame, context: Context, holes: Holes, sure: bool, notes: list[str]
) -> Reading | None:
    # Distinct values come in no fixed order, so the first rows choose the templates.
    start = stripped(cells.raw.drop_nulls().head(_SAMPLE))
    templates = dates.templates_in(numerals.narrowed(start.filter(~holes.among(start))))
    if not templates and not sure and values.height > _SAMPLE:
        return None
    text = numerals.narrowed(values["text"])
    shaped = text.filter(text.str.contains(r"^.{6,40}$") & text.str.contains("[0-9]{2}"))
    templates = list(dict.fromkeys(templates + dates.templates_in(shaped.sort())))
    if not templates and not sure:
        return None
    given = context.options.day_first
    order = dates.evident_order(text, templates) if given is None else given
    formats = tuple(dates.in_order(template, order is not False) for template in templates)
    parsed = dates.parse_dates(text, formats)
    fitting, total = values["count"].filter(parsed.is_not_null()).sum(), values["count"].sum()
    if not sure and 2 * fitting <= total and not (given is not None and fitting):
        return None
    if order is None and any("{a}" in template for template in templates):
        swapped = tuple(dates.in_order(template, False) for template in templates)
        differs = (dates.parse_dates(text, swapped) != parsed).fill_null(False)
        if len(context.orders) == 1:
            order = next(iter(context.orders))
        elif all("{a}." in template or "{a}" not in template for template in templates):
            order = True  # nobody puts the month first with points
        elif differs.any():
            raise MisfitError(
                cells.first(values.filter(differs)),
                "may have the day or the month first. Say which with --day-first or "
                f"--month-first, or keep the text with {flag('nominal', cells.raw.name)}.",
            )
        formats = swapped if order is False else formats
    if not sure and parsed.has_nulls():
        value = cells.first(values.filter(parsed.is_null()))
        raise MisfitError(
            value,
            f"is not a date like the others. Correct it, make it a hole with "
            f"{flag('missing', value.strip())}, or keep the column as text with "
            f"{flag('nominal', cells.raw.name)}.",
        )
    if given is None and order is not None:
        notes.append(f"dates have the {'day' if order else 'month'} first")
    if any("%#z" in format for format in formats):
        notes.append("times are converted to UTC")
    timed = any(":" in format for format in formats) and (parsed != parsed.dt.truncate("1d")).any()
    return Reading("datetime" if timed else "date", holes, formats=formats)
