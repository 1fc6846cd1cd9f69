"""Numbers as people write them: 1.234,5  $1,200  (30)  12 %."""

import re
import unicodedata

import polars as pl

_SIGN = r"(?:US|R|A|C|NZ|HK)?[$\u00a2-\u00a5\u20a0-\u20bf]"
_CURRENCY = (
    rf"{_SIGN}"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|CZK|BRL|kr\.?|z\u0142|K\u010d"
)
UNIT = rf"%|{_CURRENCY}"


def _digits(decimal: str) -> str:
    point, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{group} '\u2019][0-9]{{3}})+"
    if decimal == ".":
        grouped += r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # lakhs and crores
    return rf"(?:(?:{grouped}|[0-9]+)(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][+-]?[0-9]+)?"


def _number(digits: str) -> str:
    # Letters need a space before the digits, since CAD100 is as likely a part number.
    before, after = rf"(?:{_SIGN}|(?:{_CURRENCY}) +)?", rf"(?: *(?:{UNIT}))?"
    signed = rf"[+-]?{before}{digits}{after}|{before}[+-]{digits}{after}|{digits}-"
    return rf"^(?:{signed}|{before}\({before}{digits}{after}\)|[+-]?(?i:inf|infinity))$"


_PATTERNS = {decimal: _number(_digits(decimal)) for decimal in ".,"}
ANY_NUMBER = _number(f"(?:{_digits('.')}|{_digits(',')})")
_ANY_NUMBER = re.compile(ANY_NUMBER)


def is_number(text: str) -> bool:
    """Whether one cell is a number under either decimal mark."""
    return bool(_ANY_NUMBER.match(unicodedata.normalize("NFKC", text).replace("\u2212", "-")))


def narrowed(text: pl.Series) -> pl.Series:
    """Bring full-width digits, no-break spaces and the minus sign down to ASCII."""
    if text.str.len_bytes().sum() == text.str.len_chars().sum():
        return text
    return text.str.normalize("NFKC").str.replace_all("\u2212", "-", literal=True)


def plain_digits(text: pl.Series, decimal: str) -> pl.Series:
    """Respell each number as a program would write it; null where a cell is no number."""
    cell = pl.first()
    group = "," if decimal == "." else r"\."
    bare = cell.str.replace_all(rf"{UNIT}|[{group} '\u2019)]", "").str.replace(
        ",", ".", literal=True
    )
    signed = bare.str.replace("(", "-", literal=True).str.replace(r"^(.*)-$", "-$1")
    valid = cell.str.contains(_PATTERNS[decimal])
    return narrowed(text).to_frame().select(pl.when(valid).then(signed)).to_series()


def parse_numbers(text: pl.Series, decimal: str) -> pl.Series:
    return plain_digits(text, decimal).cast(pl.Float64, strict=False)


def evident_mark(text: pl.Series) -> str | None:
    """The decimal mark that these cells prove, if they prove one."""
    text = narrowed(text)
    point, comma = (text.str.contains(_PATTERNS[decimal]) for decimal in ".,")
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    if points or commas:
        return "." if points >= commas else ","
    return None


def grouping_mark(text: pl.Series) -> str | None:
    """The decimal mark implied by 950 beside 1,200. Fractions would be 950,000 or 1,2."""
    if text.str.contains(r"^\D*[1-9][0-9]{1,2}\D*$").any():
        for group, decimal in ((",", "."), (".", ",")):
            if text.str.contains(rf"[{group}][0-9][0-9]0\D*$").any():
                return decimal
    return None
