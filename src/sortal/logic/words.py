"""Names, values and bounds as rules spell them. The parser reads all of these back."""

import json
import math
import re
from collections.abc import Iterable
from datetime import datetime, time

from sortal.table import Attribute, Value
from sortal.table.schema import seconds
from sortal.text import printable

WORD = r"[^\W\d][\w.\-]*"
KEYWORDS = frozenset(
    {"if", "then", "and", "or", "not", "is", "in", "missing", "has", "lacks", "under", "from"}
    | {"to", "always", "otherwise", "where", "nearest", "true", "false"}
)


def word(value: Value) -> str:
    """Bare if that cannot be misread, and otherwise a JSON string that is safe to show."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if not isinstance(value, str):
        return repr(value)
    if re.fullmatch(WORD, value) and value.lower() not in KEYWORDS:
        return value
    return safe_json(value)


def safe_json(data: object) -> str:
    text = json.dumps(data, ensure_ascii=False)
    return text if printable(text) == text else json.dumps(data).replace("\x7f", r"\u007f")


def braces(values: Iterable[Value]) -> str:
    return "{" + ", ".join(map(word, values)) + "}"


def after(number: float) -> float:
    return math.nextafter(number, math.inf)


def bound(attribute: Attribute, cut: float) -> tuple[float, bool]:
    """A cut as people would name it, and whether it lies just after that number.

    No float lies between 5 and `after(5)`, so x < after(5) is exactly x ≤ 5.
    """
    before = math.nextafter(cut, -math.inf)
    if attribute.kind == "date":
        moment = attribute.decode(cut)
        assert isinstance(moment, datetime)
        is_after = seconds(moment) != cut
    else:
        is_after = len(repr(before)) < len(repr(cut))
    return (before, True) if is_after else (cut, False)


def number_word(attribute: Attribute, number: float) -> str:
    value = attribute.decode(number)
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat()
    return word(value)
