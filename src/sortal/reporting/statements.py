"""A trait as a condition, so that it can be tested on other rows than its own concept's."""

import math
from datetime import datetime

from sortal.cobweb.traits import Trait
from sortal.logic import Condition, Interval, ValueSet
from sortal.logic.words import after
from sortal.table import Attribute
from sortal.table.schema import seconds


def condition_of(trait: Trait, attribute: Attribute) -> Condition | None:
    """A trait is true exactly as printed, and saved as text. None if it names an unknown value."""
    text, name = trait.text, attribute.name
    if attribute.kind in ("numeric", "date"):
        return _interval(text, attribute)
    sign, _, rest = text.removeprefix(f"{name} ").partition(" ")
    codes, negated = _codes(rest, attribute, " or "), False
    if sign != "is":
        codes = codes and list(
            range(codes[0], len(attribute.values)) if sign == "≥" else range(codes[0] + 1)
        )
    elif not codes and attribute.kind == "ordinal":
        ends = _codes(rest, attribute, " to ")
        codes = ends and list(range(ends[0], ends[-1] + 1))
    elif not codes:
        codes, negated = _codes(rest.removeprefix("not "), attribute, " or "), True
    return (
        ValueSet(attribute, tuple(attribute.values[c] for c in codes), negated) if codes else None
    )


def _codes(text: str, attribute: Attribute, joint: str) -> list[int]:
    """The values that were joined, which may have the joint in their own names."""
    parts = text.split(joint)
    found: dict[int, list[int]] = {len(parts): []}
    for start in reversed(range(len(parts))):
        for end in sorted(found):
            if (code := attribute.codes.get(joint.join(parts[start:end]))) is not None:
                found[start] = [code, *found[end]]
    return found.get(0, [])


def _interval(text: str, attribute: Attribute) -> Interval:
    def number(word: str) -> float:
        return seconds(datetime.fromisoformat(word)) if attribute.kind == "date" else float(word)

    head, sign, last = max(
        (text.rpartition(s) for s in (" is ", " ≥ ", " < ")), key=lambda p: len(p[0])
    )
    if sign != " < ":
        return Interval(
            attribute, number(last), after(number(last)) if sign == " is " else math.inf
        )
    low = -math.inf if head == attribute.name else number(head.partition(" ≤ ")[0])
    return Interval(attribute, low, number(last))
