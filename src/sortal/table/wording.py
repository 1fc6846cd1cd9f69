"""Numbers and values as people read them."""

import math
from datetime import datetime, time

from sortal.table.schema import Attribute, seconds, value_name


def roundest(attribute: Attribute, low: float, high: float) -> float:
    """The roundest value above `low` and at most `high`: a threshold that prints as it tests."""
    if attribute.kind == "ordinal":
        return high
    if attribute.kind == "date":
        moment = attribute.decode(high)
        assert isinstance(moment, datetime)
        fields = moment.timetuple()[:6]
        starts = (datetime(*fields[:n], *(1, 1, 1)[n:]) for n in range(1, 7))  # type: ignore[arg-type]
        return next((seconds(start) for start in starts if seconds(start) > low), high)
    if low < 0 <= high:
        return 0.0
    coarsest = -math.floor(math.log10(max(abs(low), abs(high))))
    for digits in range(coarsest, coarsest + 17):
        for candidate in (round((low + high) / 2, digits), round(high, digits)):
            if low < candidate <= high:
                return float(candidate)
    return high


def spelled(attribute: Attribute, number: float) -> str:
    """A code or a number in full."""
    value = attribute.decode(number)
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    return repr(value) if isinstance(value, float) and abs(value) >= 1e16 else value_name(value)


def percent(share: float) -> str:
    """A whole percentage that never rounds some to none, or most to all."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"


def amount(weight: float) -> int | float:
    """A weight, as a whole number if it is one."""
    return round(weight) if math.isclose(weight, round(weight), rel_tol=1e-12) else float(weight)
