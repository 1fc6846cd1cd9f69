"""Conditions, rules and numbers in plain words, with whatever is rare left unsaid."""

import math
import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sortal.logic import Condition, Constructed, Interval, Members, Rule, ValueSet
from sortal.reporting.discretion import Care, Recollection
from sortal.table import Attribute, Value
from sortal.table.schema import value_name
from sortal.table.wording import amount, spelled

_SIGNS = {"≥": "at least ", ">": "over ", "<": "under ", "≤": "at most ", "=": ""}


class Phrase(NamedTuple):
    """Reads as "subject predicate". It is whole if nothing was withheld."""

    subject: str
    predicate: str
    is_whole: bool = True
    signs: str = ""

    @property
    def terse(self) -> str:
        """The predicate for a tight place."""
        return self.signs or self.predicate

    def __str__(self) -> str:
        return f"{self.subject} {self.predicate}".strip()


def count(weight: float) -> str:
    whole = amount(weight)
    return (
        f"{whole:,}"
        if isinstance(whole, int)
        else f"{whole:,.1f}"
        if whole >= 1
        else f"{whole:.2g}"
    )


def counted(weight: float, noun: str) -> str:
    return f"{count(weight)} {noun}{'s' * (amount(weight) != 1)}"


def rounded(attribute: Attribute, number: float, spread: float) -> str:
    """A mean, to about a hundredth of its column's spread."""
    if attribute.kind == "date":
        moment = attribute.decode(number)
        assert isinstance(moment, datetime)
        return moment.date().isoformat() if spread > 864_000 else moment.isoformat(" ", "minutes")
    digits = 2 - math.floor(math.log10(spread or abs(number) or 1))
    if digits > 8 or abs(number) >= 1e15:
        return f"{number:.6g}"
    return f"{round(number, max(digits, 0)) + 0.0:,.{max(digits, 0)}f}".replace(
        ",", "," * (abs(number) >= 10_000)
    )


def series(words: Sequence[str], joint: str) -> str:
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else "".join(words)


def phrase(c: Condition, care: Care) -> Phrase:
    a, is_whole = c.attribute, True

    def named(values: Sequence[Value]) -> list[str]:
        nonlocal is_whole
        names = list(map(value_name, values))
        if a.kind in ("nominal", "set"):  # the values of the other kinds were declared
            names = [n for n in names if care.is_common(a, n)]
        names = [f"“{name}”" if re.search(r"[\s,]|^$", name) else name for name in names]
        if n_rare := len(values) - len(names):
            is_whole = False
            names.append("a rare value" if n_rare == 1 else f"{n_rare:,} rare values")
        return names

    if not care.may_name(a):
        return Phrase(a.bag, "meets a test of a rare member", False)
    if isinstance(a, Constructed):
        return Phrase("", str(c))
    if c.admits_all or c.admits_none:
        return Phrase(a.name, str(c).removeprefix(f"{c.subject} "))
    if isinstance(c, Interval):
        limits = []
        for sign, number in c.bounds:
            is_allowed = care.allows(a, number)
            limits.append(
                _SIGNS[sign] + (spelled(a, number) if is_allowed else "a withheld number")
            )
            is_whole &= is_allowed
        text = f"is {' and '.join(limits)}"
        if is_whole and not c.missing:
            signs = ", ".join(f"{sign} {spelled(a, number)}" for sign, number in c.bounds)
            return Phrase(a.name, text, True, signs)
    elif isinstance(c, Members):
        parts = (("has", c.has), ("lacks", c.lacks))
        text = " but ".join(f"{verb} {series(named(own), 'and')}" for verb, own in parts if own)
    else:
        assert isinstance(c, ValueSet)
        text = _values(c, named(c.values))
    # "is not red or missing" would read as "is neither".
    is_plain = not (isinstance(c, Members) or getattr(c, "negated", False) or " and " in text)
    hole = " or missing" if is_plain else ", or is missing"
    return Phrase(a.name, text + hole * c.missing, is_whole)


def _values(c: ValueSet, names: list[str]) -> str:
    if c.attribute.kind == "ordinal" and len(names) > 2 and not c.negated:
        ranks = [c.attribute.codes.get(name, -2) for name in names]
        if ranks == list(range(ranks[0], ranks[0] + len(ranks))):
            return f"is from {names[0]} to {names[-1]}"
    if c.negated and len(names) > 1:
        return f"is {'neither' if len(names) == 2 else 'none of'} " + series(
            names, "nor" if len(names) == 2 else "and"
        )
    return f"is {'not ' * c.negated}{series(names, 'or')}"


def phrases(rule: Rule, care: Care) -> list[Phrase]:
    def suited(c: Condition) -> Care:
        """A list that is longer than the rule's rows can fill must have rare values in it."""
        if isinstance(care, Recollection) and isinstance(c, ValueSet) and not c.negated:
            is_thin = rule.support is not None and len(c.values) * care.least > rule.support
            return Recollection(care.least, is_tight=True) if is_thin else care
        return care

    return [phrase(c, suited(c)) for c in rule.conditions] or [Phrase("", "any row")]


def all_whole(alternatives: list[list[Phrase]]) -> bool:
    return all(p.is_whole for own in alternatives for p in own)
