"""The values that so few rows have that a model to be passed on must not name them."""

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import replace

import numpy as np

from sortal.logic.conditions import Condition, Members, ValueSet
from sortal.logic.rules import Rule
from sortal.table import Schema, Table, Value
from sortal.table.schema import value_name
from sortal.table.sets import members

# By column, names of values or members.
Rare = Mapping[str, list[str]]


def rule_without(rule: Rule, rare: Rare) -> Rule:
    """With rare values taken as unseen ones."""
    conditions = (_without(c, set(rare.get(c.column, ()))) for c in rule.conditions)
    return replace(rule, conditions=tuple(conditions))


def schema_without(schema: Schema, rare: Rare) -> Schema:
    columns = []
    for a in schema.columns:  # a whole set is as telling as a row, and rules need none
        names = set(rare.get(a.name, ()))
        common = (value for value in a.values if value_name(value) not in names)
        columns.append(replace(a, values=() if a.kind == "set" else tuple(common)))
    return replace(schema, columns=tuple(columns))


def _without(condition: Condition, rare: set[str]) -> Condition:
    def common(values: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(value for value in values if value_name(value) not in rare)

    if isinstance(condition, Members):
        return replace(condition, has=common(condition.has), lacks=common(condition.lacks))
    if isinstance(condition, ValueSet):
        return replace(condition, values=common(condition.values))
    return condition


def rare_names(
    table: Table, least: int, columns: Container[str] | None = None
) -> dict[str, list[str]]:
    """By column, the values and members that fewer than so many rows have.

    The values of other kinds than these were declared, and say nothing of any row.
    """
    found = {}
    for a in table.schema.coded:
        if a.kind not in ("nominal", "set") or not (columns is None or a.name in columns):
            continue
        sizes = np.bincount(table.column(a) + 1, minlength=len(a.values) + 1)[1:].tolist()
        counts = Counter[str]()
        for value, size in zip(a.values, sizes, strict=True):
            for own in members(value) if a.kind == "set" else (value,):
                counts[value_name(own)] += size
        found[a.name] = sorted(name for name, count in counts.items() if count < least)
    return {name: names for name, names in found.items() if names}
