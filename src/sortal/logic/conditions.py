"""A condition tests one attribute. It also admits a hole, or does not."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from sortal.arrays import Flags
from sortal.logic.constructed import MEASURED, Constructed, bare, listed, numbers
from sortal.logic.words import after, bound, braces, number_word, word
from sortal.table import Attribute, Value
from sortal.table.reader import Reader
from sortal.table.schema import value_name
from sortal.table.sets import members

# The sign for each set of outcomes of a comparison.
SIGNS = {"<": "<", "=": "=", ">": ">", "<=": "≤", "=>": "≥", "<>": "≠"}


@dataclass(frozen=True)
class Condition(ABC):
    attribute: Attribute
    missing: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        self._set(attribute=bare(self.attribute))

    def _set(self, **fields: Any) -> None:
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    @property
    def column(self) -> str:
        return self.attribute.name

    @property
    def subject(self) -> str:
        return self.column if isinstance(self.attribute, Constructed) else word(self.column)

    @property
    @abstractmethod
    def admits_all(self) -> bool:
        """Whether every value passes, holes aside."""

    @property
    @abstractmethod
    def admits_none(self) -> bool:
        """Whether no value passes, holes aside."""

    @property
    def is_empty(self) -> bool:
        return self.admits_none and not self.missing

    @abstractmethod
    def covers(self, X: Any) -> Flags:
        """Whether each row of a table passes."""

    @abstractmethod
    def __and__(self, other: Self) -> Self:
        """The condition that passes what both do. They must test the same attribute."""

    @abstractmethod
    def _text(self) -> str: ...

    def implies(self, other: Self) -> bool:
        return self & other == self & self

    def __str__(self) -> str:
        if self.admits_none and self.missing:
            return f"{self.subject} is missing"
        if self.admits_all and not self.missing:
            return f"{self.subject} is not missing"
        text = f"{self.subject} in {{}}" if self.admits_none else self._text()
        text = f"{self.subject} is not missing" if self.admits_all else text
        return f"({text} or missing)" if self.missing else text

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"


def _distinct(values: Iterable[Value]) -> tuple[Value, ...]:
    named = {value_name(value): value for value in values}
    return tuple(named[name] for name in sorted(named))


@dataclass(frozen=True, repr=False)
class ValueSet(Condition):
    """One of the values or, if `negated`, any other value, even one never seen.

    A run of an ordinal, an arc of a cycle and a branch of a taxonomy are sets of values too.
    """

    values: tuple[Value, ...] = ()
    negated: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        places, values = self.attribute.codes, _distinct(self.values)
        self._set(values=tuple(sorted(values, key=lambda v: places.get(value_name(v), -1))))
        if isinstance(self.attribute, Constructed):  # a comparison has no unseen outcome
            passed = [v for v in self.attribute.values if (v in values) != self.negated]
            is_all = len(passed) == len(places)
            self._set(values=() if is_all else tuple(passed), negated=is_all)

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(map(value_name, self.values))

    @property
    def admits_all(self) -> bool:
        return self.negated and not self.values

    @property
    def admits_none(self) -> bool:
        return not (self.negated or self.values)

    def admits(self, value: Value | None) -> bool:
        return self.missing if value is None else (value_name(value) in self.names) != self.negated

    def covers(self, X: Any) -> Flags:
        positions, values = listed(Reader.of(X), self.attribute)
        return np.array([self.admits(value) for value in values]).take(positions)

    def __and__(self, other: Self) -> Self:
        negated = self.negated and other.negated
        values = (*self.values, *other.values)
        kept = tuple(v for v in values if negated or (self.admits(v) and other.admits(v)))
        return replace(self, values=kept, negated=negated, missing=self.missing and other.missing)

    def _text(self) -> str:
        a, name, values = self.attribute, self.subject, self.values
        if isinstance(a, Constructed):
            left, right = (word(operand.name) for operand in a.operands)
            if a.operands[0].kind in MEASURED:
                return f"{left} {SIGNS[''.join(map(str, values))]} column({right})"
            return f"{left} is {'' if values == ('=',) else 'not '}column({right})"
        if len(values) == 1:
            return f"{name} is {'not ' * self.negated}{word(values[0])}"
        if not self.negated and (shorter := self._structured()):
            return shorter
        return f"{name} {'not ' * self.negated}in {braces(values)}"

    def _structured(self) -> str | None:
        a, name = self.attribute, self.subject
        for branch in a.branches.values():
            if len(branch) == len(self.values) and self.names.issuperset(map(value_name, branch)):
                return f"{name} under {word(branch[0])}"
        if not self.names < a.codes.keys():
            return None
        places, n = {a.codes[value] for value in self.names}, len(a.values)
        firsts = [
            p for p in places if (p - 1 if a.kind == "ordinal" else (p - 1) % n) not in places
        ]
        if len(firsts) > 1:
            return None
        first, last = firsts[0], (firsts[0] + len(places) - 1) % n
        low, high = word(a.values[first]), word(a.values[last])
        if a.kind == "cyclic":
            return f"{name} from {low} to {high}"
        if first == 0:
            return f"{name} ≤ {high}"
        return f"{name} ≥ {low}" if last == n - 1 else f"{low} ≤ {name} ≤ {high}"


@dataclass(frozen=True, repr=False)
class Interval(Condition):
    """low ≤ x < high, for numbers and for dates in seconds. x ≤ 5 has the float after 5 as high."""

    low: float = -math.inf
    high: float = math.inf

    def __post_init__(self) -> None:
        super().__post_init__()
        low, high = (0, 0) if self.admits_none else (self.low, self.high)
        self._set(low=float(low), high=float(high))

    @property
    def admits_all(self) -> bool:
        return self.low == -math.inf and self.high == math.inf

    @property
    def admits_none(self) -> bool:
        return not self.low < self.high

    @property
    def bounds(self) -> list[tuple[str, float]]:
        """What a value must be, as pairs such as ("≥", 2.0) and ("<", 5.0)."""
        if self.high == after(self.low) and math.isfinite(self.low):
            return [("=", self.low)]
        found = []
        for cut, signs in ((self.low, "≥>"), (self.high, "<≤")):
            if math.isfinite(cut):
                number, is_after = bound(self.attribute, cut)
                found.append((signs[is_after], number))
        return found

    def covers(self, X: Any) -> Flags:
        cells = numbers(Reader.of(X), self.attribute)
        passed = (cells >= self.low) & (cells < self.high)
        return passed | np.isnan(cells) if self.missing else passed

    def __and__(self, other: Self) -> Self:
        low, high = max(self.low, other.low), min(self.high, other.high)
        return replace(self, low=low, high=high, missing=self.missing and other.missing)

    def _text(self) -> str:
        parts = [(sign, number_word(self.attribute, number)) for sign, number in self.bounds]
        lower = f"{parts[0][1]} {'≤' if parts[0][0] == '≥' else '<'} " if len(parts) == 2 else ""
        return f"{lower}{self.subject} {' '.join(parts[-1] if parts else ())}"


@dataclass(frozen=True, repr=False)
class Members(Condition):
    """A set-valued cell that has all of some members and lacks all of some others."""

    has: tuple[Value, ...] = ()
    lacks: tuple[Value, ...] = ()
    possible: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(has=_distinct(self.has), lacks=_distinct(self.lacks))
        if not self.possible or set(map(value_name, self.has)) & set(map(value_name, self.lacks)):
            self._set(has=(), lacks=(), possible=False)

    @property
    def admits_all(self) -> bool:
        return self.possible and not (self.has or self.lacks)

    @property
    def admits_none(self) -> bool:
        return not self.possible

    def covers(self, X: Any) -> Flags:
        has, lacks = set(map(value_name, self.has)), set(map(value_name, self.lacks))

        def admits(value: Value) -> bool:
            names = set(map(value_name, members(value)))
            return self.possible and has <= names and not lacks & names

        positions, values = Reader.of(X).listed(self.attribute)
        return np.array([self.missing if v is None else admits(v) for v in values]).take(positions)

    def __and__(self, other: Self) -> Self:
        return replace(
            self,
            has=self.has + other.has,
            lacks=self.lacks + other.lacks,
            possible=self.possible and other.possible,
            missing=self.missing and other.missing,
        )

    def _text(self) -> str:
        parts = [
            f"{verb} {word(values[0]) if len(values) == 1 else braces(values)}"
            for verb, values in (("has", self.has), ("lacks", self.lacks))
            if values
        ]
        return " ".join([self.subject, *parts])


def on_holes(attribute: Attribute, missing: bool) -> Condition:
    """The condition that the cell is a hole, or that it is not."""
    if attribute.kind in MEASURED:
        return Interval(attribute, 0, 0, missing=True) if missing else Interval(attribute)
    if attribute.kind == "set":
        return Members(attribute, possible=not missing, missing=missing)
    return ValueSet(attribute, negated=not missing, missing=missing)
