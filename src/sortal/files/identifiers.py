"""Find the columns that name or annotate rows rather than describe them."""

import re

import polars as pl

_FEWEST_ROWS = 20  # below this, values that all differ prove nothing
_KEY = {"id", "uuid", "guid", "key", "pk", "identifier", "idx", "rowid", "rownum", "rownames"}
_SERIAL = {"index", "row", "no", "nr", "num", "number", "serial", "record", "obs", "case", "seq"}
_NUMBERED = (
    r"(?:row|line|record|serial|case|sample|order|invoice|account|customer|ticket|phone|patient"
    r"|employee|member|policy|reference|ref|card|s|sr|sl|code) (?:no|nr|num|number)$"
    r"|^(?:phone|telephone|mobile|ssn|isbn|ean|sku|barcode)$"
)
_CODE = r"^\S*[0-9@]\S*$"


def identifier_columns(table: pl.DataFrame) -> dict[str, str]:
    """Map each identifier, row number or free-text column to a short reason.

    Numbers that all differ are not suspect, since measurements do too: a numeric column is
    caught only by its name, or by counting the rows.
    """
    found = {}
    for position, column in enumerate(table):
        values = column.drop_nulls()
        if len(values) < 3:
            continue
        if column.dtype.is_numeric():
            reason = _numeric(values, position == 0 and not column.has_nulls())
        elif column.dtype in (pl.String, pl.Categorical):
            reason = _textual(values.cast(pl.String))
        else:
            continue
        if reason:
            found[column.name] = reason
    return found


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _is_key_name(words: list[str]) -> bool:
    joined = re.fullmatch(
        r"(?:user|customer|cust|order|item|patient|session|emp)id", "".join(words)
    )
    return bool(words) and bool(
        words[-1] in _KEY or words[0] == "id" or joined or re.search(_NUMBERED, " ".join(words))
    )


def _numeric(values: pl.Series, leading: bool) -> str | None:
    words = _words(values.name)
    keyed = _is_key_name(words)
    unnamed = bool(re.fullmatch(r"column_1|Unnamed: 0|\.\.\.1|__index_level_0__|", values.name))
    serial = unnamed or words == ["#"] or (bool(words) and set(words) <= _SERIAL)
    if not (keyed or serial or leading):
        return None
    if values.dtype.is_float() and not (values == values.floor()).all():
        return None
    distinct = values.n_unique()
    counts = distinct == len(values) and values[0] in (0, 1) and (values.diff() == 1).all()
    # A first column x, day or dose that counts up may be the very thing that is studied.
    if counts and (keyed or serial):
        return "row number"
    if keyed and (distinct == len(values) or _are_many(distinct, len(values))):
        return "identifier"
    if serial and not unnamed and distinct == len(values) >= _FEWEST_ROWS:
        return "row number" if values.is_sorted() or values.max() == len(values) else None
    if counts and len(values) >= _FEWEST_ROWS and _names_a_row(words):
        return "row number"
    return None


def _names_a_row(words: list[str]) -> bool:
    things = "customer|client|patient|subject|respondent|participant|person|user|sample|item|order"
    return bool(re.fullmatch(rf"(?:{things}|student|employee|instance|entry)", " ".join(words)))


def _are_many(distinct: int, rows: int) -> bool:
    """Too many for categories, such as the stores that store_id names."""
    return distinct >= _FEWEST_ROWS and 3 * distinct > rows


def _textual(values: pl.Series) -> str | None:
    distinct, rows = values.n_unique(), len(values)
    if _is_key_name(_words(values.name)) and (distinct == rows or _are_many(distinct, rows)):
        return "identifier"
    if 2 * distinct <= rows:
        return None
    sample = values.head(1000)
    words = int(sample.str.count_matches(r"\S+").sum()) / len(sample)
    length = int(sample.str.len_chars().sum()) / len(sample)
    if distinct >= 8 and (words >= 5 or (length >= 50 and words > 1)):
        return "free text"
    if rows >= _FEWEST_ROWS and 10 * distinct >= 9 * rows:
        return "different in every row" if distinct == rows else "different in nearly every row"
    coded = sample.str.contains(_CODE).all() and length >= 4
    if (coded and distinct >= 50) or (distinct == rows and "name" in _words(values.name)):
        return "identifier"
    return None
