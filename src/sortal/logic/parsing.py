"""Read rules as they are printed, and as people write them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

from sortal.errors import SortalError
from sortal.logic.conditions import SIGNS, Condition, Members, ValueSet, on_holes
from sortal.logic.constructed import MEASURED, comparison, count
from sortal.logic.plain import bounded
from sortal.logic.rules import Rule, RuleSet
from sortal.logic.tokens import Tokens
from sortal.table import Attribute, Kinds, Schema, Value
from sortal.table.cells import as_value
from sortal.table.declarations import declared_attribute
from sortal.table.schema import Kind, loose, seconds, value_name
from sortal.text import quoted

_SIGNS = ("<", "≤", ">", "≥", "=", "≠")
_MIRRORED = {"<": ">", "≤": "≥", ">": "<", "≥": "≤"}


def parse(text: str, schema: Schema | None, kinds: Kinds | None) -> RuleSet:
    if not isinstance(text, str):
        raise SortalError(f"Rules to parse must be text, not a {type(text).__name__}.")
    declared = {str(name): declared_attribute(str(name), k) for name, k in (kinds or {}).items()}
    lines = []
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        with _naming(tokens := Tokens(line.strip(), number)):
            if tokens.take("where"):
                name = str(tokens.value())
                tokens.expect(":")
                declared[name] = declared_attribute(name, json.loads(tokens.line[tokens.at :]))
            elif tokens.peek().kind != "end":
                lines.append(tokens)
    rules, default, flexible, is_closed = [], None, False, False
    for tokens in lines:
        with _naming(tokens):
            parser = _Parser(tokens, schema, declared)
            if is_closed:
                raise SortalError("nothing can follow 'otherwise'.")
            if is_closed := bool(tokens.take("otherwise")):
                flexible = bool(tokens.take("nearest"))
                default = parser.value() if not flexible or tokens.take("or") else None
            else:
                rules.append(parser.rule())
            tokens.finish()
    return RuleSet(tuple(rules), default, flexible, schema)


@contextmanager
def _naming(tokens: Tokens) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        place = f"Line {tokens.number} of the rules, {quoted(tokens.line)}"
        raise SortalError(f"{place}: {error}") from None


class _Parser:
    """Without a schema or a declaration, a column's kind is the one that its first test implies."""

    def __init__(self, tokens: Tokens, schema: Schema | None, known: dict[str, Attribute]) -> None:
        self.tokens, self.schema, self.known = tokens, schema, known

    def rule(self) -> Rule:
        tokens, conditions, label, strength = self.tokens, [], None, 1
        tokens.take("if")
        if not tokens.take("always"):
            conditions.append(self.condition())
            while tokens.take("and"):
                conditions.append(self.condition())
        if tokens.take("then"):
            label = self.value()
        if tokens.take("("):
            if tokens.value() != "strength":
                raise tokens.error("(strength N)")
            strength = tokens.value()  # type: ignore[assignment]
            tokens.expect(")")
        return Rule(tuple(conditions), label, strength)

    def condition(self) -> Condition:
        is_bracketed = self.tokens.take("(")
        condition = self.test()
        if self.tokens.take("or"):
            if not self.tokens.take("missing"):
                raise self.tokens.error("'missing'; for a choice write in {a, b}, or two rules")
            condition = replace(condition, missing=True)
        if is_bracketed:
            self.tokens.expect(")")
        return condition

    def test(self) -> Condition:
        tokens, first = self.tokens, None
        if self._is_range():
            first = tokens.value(), _MIRRORED[tokens.expect(*_MIRRORED)]
        subject = self.subject()
        if sign := tokens.take(*_SIGNS):
            if tokens.call("column"):
                return self.compared(subject, sign, "numeric")
            condition = self.signed(subject, sign, tokens.value())
            return condition & self.signed(subject, first[1], first[0]) if first else condition
        verb = tokens.expect("is", "in", "not", "under", "from", "has", "lacks", *_SIGNS)
        negated = verb == "not" or (verb == "is" and bool(tokens.take("not")))
        if verb == "is":
            if tokens.take("missing"):
                return on_holes(self.attribute(subject, None), not negated)
            if tokens.call("column"):
                return self.compared(subject, "≠" if negated else "=", "nominal")
            return self.among(subject, [tokens.value()], negated)
        if verb == "not":
            tokens.expect("in")
        if verb in ("in", "not"):
            return self.among(subject, self.values(), negated)
        if verb in ("has", "lacks"):
            has = self.values() if verb == "has" else []
            lacks = self.values() if verb == "lacks" or tokens.take("lacks") else []
            a = self.attribute(subject, "set", "set")
            return Members(a, *(tuple(self.own(a, v) for v in part) for part in (has, lacks)))  # type: ignore[arg-type]
        if verb == "under":
            a = self.attribute(subject, None, "taxonomy")
            return ValueSet(a, a.branches[value_name(self.own(a, tokens.value()))])
        a = self.attribute(subject, None, "cyclic", "ordinal")
        start = self.place(a, tokens.value())
        tokens.expect("to")
        end = self.place(a, tokens.value())
        end += len(a.values) if end < start and a.kind == "cyclic" else 0
        return ValueSet(a, (a.values * 2)[start : end + 1])

    def _is_range(self) -> bool:
        """Whether the test has the form low ≤ x < high."""
        peek = self.tokens.peek
        if peek(1).kind != "mark" or peek(1).text not in _MIRRORED:
            return False
        is_count = peek(2)[:2] == ("word", "count") and peek(3).text == "("
        return is_count or (peek(3).kind == "mark" and peek(3).text in _MIRRORED)

    def subject(self) -> str | Attribute:
        tokens = self.tokens
        if tokens.call("count"):
            value = self.value()
            tokens.expect("in")
            kind: Kind = "boolean" if isinstance(value, bool) else "nominal"
            columns = [self.attribute(self.name(), kind)]
            while tokens.take(","):
                columns.append(self.attribute(self.name(), kind))
            tokens.expect(")")
            own = next(
                (a.values[a.codes[n]] for a in columns if (n := str(value)) in a.codes), value
            )
            return count(own, columns)
        if tokens.call("compare"):
            left, _, right = self.name(), tokens.expect(","), self.name()
            tokens.expect(")")
            return comparison(self.attribute(left, "nominal"), self.attribute(right, "nominal"))
        return self.name()

    def name(self) -> str:
        return value_name(self.value())

    def value(self) -> Value:
        value = as_value(self.tokens.value(), "a rule")
        assert value is not None
        return value

    def values(self) -> list[Any]:
        if not self.tokens.take("{"):
            return [self.tokens.value()]
        found: list[Any] = []
        while not self.tokens.take("}"):
            if found:
                self.tokens.expect(",", "}")
            found.append(self.tokens.value())
        return found

    def attribute(self, subject: str | Attribute, implied: Kind | None, *allowed: str) -> Attribute:
        if isinstance(subject, Attribute):
            a = subject
        elif self.schema:
            a = self.schema.attribute(subject)
        elif implied is None:
            a = self.known.get(subject, Attribute(subject, "nominal"))
        else:
            a = self.known.setdefault(subject, Attribute(subject, implied))
        if a.kind == "ignored" or (allowed and a.kind not in allowed):
            raise SortalError(
                f"this test needs a column that is {' or '.join(allowed) or 'in use'}, but "
                f"{a.name!r} is {a.kind}. Change the test, or declare the column's kind."
            )
        return a

    def compared(self, subject: str | Attribute, sign: str, implied: Kind) -> Condition:
        left = self.attribute(subject, implied)
        a = comparison(left, self.attribute(self.name(), left.kind))
        self.tokens.expect(")")
        if left.kind in MEASURED:
            return ValueSet(a, next(tuple(o) for o in SIGNS if SIGNS[o] == sign))
        if sign not in a.values:
            raise SortalError(f"{left.name!r} is {left.kind}: compare it by 'is' or 'is not'.")
        return ValueSet(a, (sign,))

    def signed(self, subject: str | Attribute, sign: str, value: Any) -> Condition:
        implied = _implied(value, "numeric")
        if sign == "≠" or (sign == "=" and self.attribute(subject, implied).kind not in MEASURED):
            return self.among(subject, [value], sign == "≠")
        a = self.attribute(subject, implied, *MEASURED, "ordinal")
        if a.kind != "ordinal":
            return bounded(a, sign, _number(a, value))
        ranks = bounded(a, sign, self.place(a, value))
        return ValueSet(a, tuple(v for r, v in enumerate(a.values) if ranks.low <= r < ranks.high))

    def among(self, subject: str | Attribute, values: list[Any], negated: bool) -> Condition:
        a = self.attribute(subject, _implied(values[0], "nominal") if values else None)
        if not values:
            return on_holes(a, False) if negated else on_holes(a, False) & on_holes(a, True)
        if a.kind in MEASURED and len(values) == 1 and not negated:
            return bounded(a, "=", _number(a, values[0]))
        if a.kind in (*MEASURED, "set"):
            remedy = "has or lacks" if a.kind == "set" else "one interval, or write two rules"
            raise SortalError(f"{a.name!r} is {a.kind}: test it with {remedy}.")
        return ValueSet(a, tuple(self.own(a, value) for value in values), negated)

    def own(self, a: Attribute, given: Any) -> Value:
        """A value as the attribute has it. Only nominal values and members may be new."""
        value = as_value(given, a.name)
        assert value is not None
        name = value_name(value)
        if a.kind == "boolean":
            a = replace(a, values=(False, True))
        if name in a.branches:
            return a.branches[name][0]
        code = a.codes.get(name, a.loose_codes.get(loose(name)))
        if code is not None and a.kind != "set":
            return a.values[code]
        if a.kind not in ("nominal", "set"):
            raise SortalError(f"{value!r} is not among the declared values of {a.name!r}.")
        return value

    def place(self, a: Attribute, value: Any) -> int:
        return a.codes[value_name(self.own(a, value))]


def _implied(value: Any, by_number: Kind) -> Kind:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, datetime):
        return "date"
    return "nominal" if isinstance(value, str) else by_number


def _number(a: Attribute, value: Any) -> float:
    if a.kind == "date" and isinstance(value, str | datetime):
        return seconds(datetime.fromisoformat(value) if isinstance(value, str) else value)
    if a.kind == "numeric" and type(value) in (int, float):
        return float(value)
    raise SortalError(f"{a.name!r} is {a.kind}, and cannot be compared with {value!r}.")
