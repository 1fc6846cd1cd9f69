"""The arguments of the rule learner that can be checked only against the rows."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from sortal.arrays import Array, Floats
from sortal.covering.learner import Examples
from sortal.errors import SortalError
from sortal.logic import Rule, RuleSet
from sortal.table import Value
from sortal.table.encoding import listing
from sortal.table.schema import value_name


def starting_rules(text: Any, examples: Examples) -> list[Rule]:
    given = () if text is None else text
    parts = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    classes = {value_name(label): label for label in examples.classes}
    found = []
    for rule in RuleSet.parse("\n".join(map(str, parts)), examples.table.schema):
        if rule.label is None or value_name(rule.label) not in classes:
            raise SortalError(
                f"The starting rule '{rule}' must end in 'then' and one of the target's "
                f"{listing(examples.classes, 'value')}."
            )
        found.append(Rule(rule.conditions, classes[value_name(rule.label)]))
    return found


def class_weights(given: Any, classes: list[Value], totals: Array) -> Floats:
    if isinstance(given, str) and given == "balanced":
        return np.asarray(totals.max() / np.where(totals > 0, totals, totals.max()))
    if not isinstance(given, Mapping | None):
        raise SortalError(f"class_weight must be 'balanced', a dict or None, not {given!r}.")
    weights = dict.fromkeys(map(value_name, classes), 1.0)
    for label, weight in (given or {}).items():
        if value_name(label) not in weights:
            raise SortalError(
                f"class_weight names {label!r}, but the target has {listing(classes, 'value')}."
            )
        if not (isinstance(weight, Real) and 0 < float(weight) < math.inf):
            raise SortalError(f"The weight of class {label!r} must be above 0, not {weight!r}.")
        weights[value_name(label)] = float(weight)
    return np.array(list(weights.values()))
