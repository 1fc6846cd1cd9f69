"""Exact counts of a finished rule set on a table in parts. They add up in any order."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.covering.outcomes import chances, outcome_of
from sortal.logic import RuleSet
from sortal.table import Value
from sortal.table.reader import Reader


class Tally(NamedTuple):
    covered: Counter[tuple[int, Value]]  # rows by rule and class
    alone: Counter[int]
    decided: Counter[tuple[int, bool, Value]]  # by deciding rule, whether it covers, and class
    values: dict[str, set[Value]]  # of the nominal columns that rules test

    @property
    def sizes(self) -> Counter[Value]:
        sizes = Counter[Value]()
        for (_, _, label), rows in self.decided.items():
            sizes[label] += rows
        return sizes


def tally(rules: RuleSet, reader: Reader, labels: Ints, classes: list[Value]) -> Tally:
    found = summed([])
    hits, last = np.zeros((2, len(labels)), np.int64)
    for place, rule in enumerate(rules):
        covers = rule.covers(reader)
        hits += covers
        last[covers] = place
        found.covered.update({(place, classes[c]): n for c, n in _counts(labels[covers])})
    found.alone.update(dict(_counts(last[hits == 1])))
    deciding, covered = rules.decide(reader)
    for key, rows in _counts((2 * deciding + covered) * len(classes) + labels):
        outcome, label = divmod(key, len(classes))
        found.decided[outcome // 2, bool(outcome % 2), classes[label]] = rows
    for a in rules.columns:
        if a.kind == "nominal":
            positions, values = reader.listed(a)
            seen = (values[position] for position in np.unique(positions))
            found.values[a.name] = {value for value in seen if value is not None}
    return found


def _counts(keys: Ints) -> list[tuple[int, int]]:
    distinct, counts = np.unique(keys, return_counts=True)
    return list(zip(distinct.tolist(), counts.tolist(), strict=True))


def summed(tallies: list[Tally]) -> Tally:
    total = Tally(Counter(), Counter(), Counter(), {})
    for part in tallies:
        total.covered.update(part.covered)
        total.alone.update(part.alone)
        total.decided.update(part.decided)
        for name, values in part.values.items():
            total.values.setdefault(name, set()).update(values)
    return total


def recounted(
    rules: RuleSet, total: Tally, classes: list[Value], class_weights: Floats
) -> tuple[RuleSet, Floats]:
    """The rules with the tally's counts, and their chances. Strengths stay, as they decide rows."""
    counted = []
    for place, rule in enumerate(rules):
        by_class = {label: total.covered[place, label] for label in classes}
        support, right = sum(by_class.values()), by_class.get(rule.label, 0)  # type: ignore[arg-type]
        precision, alone = right / max(support, 1), float(total.alone[place])
        counted.append(replace(rule, support=float(support), precision=precision, alone=alone))
    places: dict[Value | None, int] = {label: place for place, label in enumerate(classes)}
    targets = np.array([*(places[rule.label] for rule in rules), places[rules.default]])
    keys = np.array([(rule, covers, places[label]) for rule, covers, label in total.decided])
    rows = np.array(list(total.decided.values()), float)
    weights = rows * class_weights[keys[:, 2]]
    outcomes = outcome_of(keys[:, 0], keys[:, 1] > 0, targets)
    shares = chances(
        outcomes, targets, keys[:, 2], weights * rows.sum() / weights.sum(), len(classes)
    )
    return replace(rules, rules=tuple(counted)), shares
