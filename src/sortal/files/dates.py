"""Dates as people write them."""

import re

import polars as pl

# In a template, {a} and {b} are the day and the month in an order that is yet to be settled.
_DAYS = [
    (r"\d{4}([-/.])\d\d?\1\d\d?", "%Y{s}%m{s}%d"),
    (r"\d\d?([-/.])\d\d?\1\d{4}", "{a}{s}{b}{s}%Y"),
    (r"\d\d?(/)\d\d?/\d\d", "{a}/{b}/%y"),
    (r"\d\d([-.])\d\d\1\d\d", "{a}{s}{b}{s}%y"),  # padded only, since 1.2.10 is a version
    (r"\d\d?([-/ ]?)(?:{month})\1\d{4}", "%d{s}%B{s}%Y"),
    (r"\d\d?([-/ ])(?:{month})\1\d\d", "%d{s}%B{s}%y"),
    (r"\d\d?(\.) (?:{month}) \d{4}", "%d. %B %Y"),
    (r"(?:{month}) \d\d?(,?) \d{4}", "%B %d{s} %Y"),
]
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}"
_TIME = (
    r"(?:(?P<gap>T|,? )\d\d?:\d\d(?P<seconds>:\d\d(?:\.\d+)?)?(?P<half> ?[AaPp][Mm])?"
    r"(?P<zone> ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?))?)?"
)
_SPELLINGS = [(re.compile(day.replace("{month}", _MONTH) + _TIME), form) for day, form in _DAYS]
_MOST_SPELLINGS = 24


def template_of(text: str) -> str | None:
    """The template of a cell that is shaped like a date."""
    for pattern, day in _SPELLINGS:
        if match := pattern.fullmatch(text):
            day = day.replace("{s}", match[1])
            if not match["gap"]:
                return day
            time = ("%I:%M" if match["half"] else "%H:%M") + ("%.f" if match["seconds"] else "")
            time = time.replace("%.f", ":%S%.f")
            if match["half"]:
                time += " %p" if match["half"][0] == " " else "%p"
            if zone := match["zone"]:
                time += zone if zone.strip() in ("Z", "UTC") else " " * (zone[0] == " ") + "%#z"
            return day + match["gap"] + time
    return None


def in_order(template: str, day_first: bool) -> str:
    return template.format(a="%d", b="%m") if day_first else template.format(a="%m", b="%d")


def parse_dates(text: pl.Series, formats: tuple[str, ...]) -> pl.Series:
    """Read each cell by the first format that fits. A time with an offset becomes UTC."""
    parsed = pl.repeat(None, len(text), dtype=pl.Datetime("us"), eager=True)
    if any("%B" in format for format in formats):
        text = text.str.replace(r"(?i)sept\b", "Sep")
    for format in formats:
        attempt = text.str.to_datetime(format, time_unit="us", strict=False, cache=False)
        attempt = attempt.dt.replace_time_zone(None)
        # %Y also takes the 24 of 31/01/24, as a year of the first century.
        parsed = parsed.fill_null(attempt.set(attempt.dt.year() < 100, None))
    return parsed


def templates_in(text: pl.Series) -> list[str]:
    """The templates that these cells use; none if they do not look like dates."""
    templates: list[str] = []
    while len(templates) < _MOST_SPELLINGS:
        found = [template for cell in text.head(50) if (template := template_of(cell))]
        new = [template for template in dict.fromkeys(found) if template not in templates]
        if not new:
            break
        templates += new
        formats = {in_order(template, order) for template in new for order in (True, False)}
        text = text.filter(parse_dates(text, tuple(formats)).is_null())
    return templates


def evident_order(text: pl.Series, templates: list[str]) -> bool | None:
    """True if these cells prove that the day comes first, False for the month, else None."""
    open_ones = [template for template in templates if "{a}" in template]
    day, month = (
        parse_dates(text, tuple(in_order(template, order) for template in open_ones)).count()
        for order in (True, False)
    )
    return None if day == month else day > month
