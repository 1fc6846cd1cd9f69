"""A cluster's rule in its short form and its full one. Both cover the same rows of the table."""

import math
from dataclasses import replace

import numpy as np

from sortal.arrays import Flags, Floats
from sortal.logic import Condition, Interval, Rule, ValueSet
from sortal.logic.narrowing import enclosing
from sortal.table import Attribute, Table
from sortal.table.reader import Reader
from sortal.table.wording import roundest

# A condition that this share of all rows passes says nothing of a cluster.
NEARLY_ALL = 0.95


def discriminating(rule: Rule, reader: Reader, rows: Flags) -> Rule:
    """Without holes that none of its rows has, and with the shorter way to list values."""
    conditions = []
    for condition in rule.conditions:
        seen = enclosing(condition.attribute, reader, rows)
        is_listed = isinstance(condition, ValueSet) and condition.attribute.kind == "nominal"
        if is_listed and len(seen.values) <= len(condition.values):  # type: ignore[attr-defined]
            condition = seen
        conditions.append(replace(condition, missing=seen.missing))
    return Rule(tuple(conditions))


def characteristic(rule: Rule, table: Table, reader: Reader, rows: Flags, weights: Floats) -> Rule:
    """With all else that its rows have in common and that some other rows lack."""
    tested, more = {condition.column for condition in rule.conditions}, []
    for attribute in table.schema.attributes:
        condition = _rounded(enclosing(attribute, reader, rows), attribute, reader)
        share = weights[condition.covers(reader)].sum() / weights.sum()
        if attribute.name in tested or share < NEARLY_ALL:
            more.append(condition)
    return rule & Rule(tuple(more))


def _rounded(condition: Condition, attribute: Attribute, reader: Reader) -> Condition:
    """An interval widened to round numbers short of the next rows, or to no bound if none."""
    if not isinstance(condition, Interval) or condition.admits_none:
        return condition
    cells = reader.numbers(attribute)
    below, above = cells[cells < condition.low], cells[cells >= condition.high]
    last = float(np.nextafter(condition.high, -math.inf))
    low = roundest(attribute, float(below.max()), condition.low) if len(below) else -math.inf
    high = roundest(attribute, last, float(above.min())) if len(above) else math.inf
    return replace(condition, low=low, high=high)
