"""Rule sets as plain data, for JSON and for model files. Nothing read here is trusted."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from sortal.errors import SortalError
from sortal.logic.conditions import Condition, Interval, Members, ValueSet, on_holes
from sortal.logic.constructed import MEASURED, Constructed, comparison, count
from sortal.logic.rules import Rule, RuleSet
from sortal.logic.words import after, number_word
from sortal.table import Attribute, Schema, Value
from sortal.table.declarations import declaration_of, declared_attribute
from sortal.table.schema import seconds

_BOUNDS = {"≥": "at_least", ">": "above", "<": "below", "≤": "at_most", "=": "equal"}
_COUNTS = ("support", "precision", "alone")


def to_dict(rules: RuleSet) -> dict[str, Any]:
    return {
        "rules": [
            {
                "if": [_condition_to_dict(condition) for condition in rule.conditions],
                "then": rule.label,
                "strength": rule.strength,
                **{name: getattr(rule, name) for name in _COUNTS},
            }
            for rule in rules
        ],
        "flexible": rules.flexible,
        "default": rules.default,
        "columns": [{"name": a.name, "kind": declaration_of(a)} for a in rules.columns],
    }


def _condition_to_dict(c: Condition) -> dict[str, Any]:
    a = c.attribute
    found: dict[str, Any] = {"column": a.name}
    if isinstance(a, Constructed):
        names = [operand.name for operand in a.operands]
        found = {"compare": names} if a.counted is None else {"count": a.counted, "among": names}
    if c.admits_none:
        found["in"] = []
    elif isinstance(c, ValueSet):
        found["not_in" if c.negated else "in"] = list(c.values)
    elif isinstance(c, Interval):
        for sign, number in c.bounds:
            found[_BOUNDS[sign]] = number_word(a, number) if a.kind == "date" else number
    elif isinstance(c, Members):
        found |= {"has": list(c.has), "lacks": list(c.lacks)}
    return found | {"missing": c.missing}


def from_dict(saved: Any, schema: Schema | None) -> RuleSet:
    try:
        columns = {c["name"]: declared_attribute(c["name"], c["kind"]) for c in saved["columns"]}
        for name, own in columns.items():
            known = schema.attribute(name) if schema else own
            if not isinstance(name, str) or own.kind == "ignored" or known.kind != own.kind:
                raise ValueError(f"column {name!r} has the wrong kind")
        rules = [
            Rule(
                tuple(_condition(condition, columns) for condition in rule["if"]),
                _label(rule["then"]),
                rule.get("strength", 1),
                *(None if rule.get(name) is None else _finite(rule[name]) for name in _COUNTS),
            )
            for rule in saved["rules"]
        ]
        return RuleSet(tuple(rules), _label(saved["default"]), _flag(saved["flexible"]), schema)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise SortalError(f"These are not rules as sortal writes them: {cause}.") from None


def _condition(saved: Mapping[str, Any], columns: Mapping[str, Attribute]) -> Condition:
    a: Attribute
    if "compare" in saved:
        a = comparison(*(columns[name] for name in saved["compare"]))
    elif "count" in saved:
        a = count(_values([saved["count"]])[0], (columns[name] for name in saved["among"]))
    else:
        a = columns[saved["column"]]
    missing = _flag(saved["missing"])
    tests = saved.keys() - {"column", "compare", "count", "among", "missing"}
    if tests == {"in"} and saved["in"] == []:
        return on_holes(a, True) if missing else on_holes(a, True) & on_holes(a, False)
    if a.kind in MEASURED and tests <= set(_BOUNDS.values()):
        found = Interval(a, missing=missing)
        for sign, key in _BOUNDS.items():
            if key in saved:
                value = saved[key]
                number = seconds(datetime.fromisoformat(value)) if a.kind == "date" else value
                found &= bounded(a, sign, _finite(number), missing)
        return found
    if a.kind == "set" and tests <= {"has", "lacks"}:
        has, lacks = (_values(saved.get(key, [])) for key in ("has", "lacks"))
        return Members(a, has, lacks, missing=missing)
    if a.kind not in (*MEASURED, "set") and tests in ({"in"}, {"not_in"}):
        return ValueSet(a, _values(saved[tests.pop()]), "not_in" in saved, missing=missing)
    raise ValueError(f"{sorted(tests)} cannot test the {a.kind} column {a.name!r}")


def bounded(attribute: Attribute, sign: str, number: float, missing: bool = False) -> Interval:
    """The inverse of one of `Interval.bounds`."""
    low = {"≥": number, "=": number, ">": after(number)}.get(sign, -math.inf)
    high = {"<": number, "=": after(number), "≤": after(number)}.get(sign, math.inf)
    return Interval(attribute, low, high, missing=missing)


def _finite(number: Any) -> float:
    if type(number) not in (int, float) or not math.isfinite(number):
        raise ValueError(f"{number!r} is no number")
    return float(number)


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{value!r} is neither true nor false")
    return value


def _values(values: Any) -> tuple[Value, ...]:
    if not isinstance(values, list):
        raise ValueError(f"{values!r} is no list")
    for value in values:
        if not isinstance(value, str | int):
            _finite(value)
    return tuple(values)


def _label(value: Any) -> Value | None:
    return None if value is None else _values([value])[0]
