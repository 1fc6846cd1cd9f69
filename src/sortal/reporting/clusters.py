"""What a page says of a Star clustering, whose groups are their own definitions."""

from typing import Any

import numpy as np

from sortal.describe.definition import Definition
from sortal.logic import RuleSet
from sortal.reporting.definitions import worded
from sortal.reporting.groups import (
    CHARTS_ON_A_CARD,
    MOST_TRAITS,
    SOUGHT_IN,
    Group,
    Grouping,
    heat_map,
    largest,
    leading,
)
from sortal.reporting.options import Options
from sortal.reporting.phrases import counted
from sortal.reporting.population import Population


def cluster_summary(model: Any, X: Any, options: Options) -> Grouping:
    """Sizes are those of X if it is given, and otherwise of the rows learned from."""
    least, numbers = options.min_size, model.group_numbers_.tolist()
    rules = dict(zip(numbers, model.rules_, strict=True))
    sizes, rows = {n: rule.support or 0 for n, rule in rules.items()}, None
    total = model.size_
    if X is not None:
        table, labels = model._encoded(X), model.predict(X)
        sizes, total = {n: int((labels == n).sum()) for n in numbers}, len(labels)
        rows, spans, whole = Population.by_label(
            table, np.ones(total), True, labels, numbers, least
        )
    groups = [
        Group(n, name, sizes[n], sizes[n] / total)
        for n, name in zip(numbers, model.group_names_, strict=True)
        if sizes[n] >= least or (least == 1 and sizes[n])
    ]
    grouping = Grouping(total, model.schema_, len(numbers), largest(groups), are_rules=True)
    for group in grouping.groups:
        exact = Definition(RuleSet((rules[group.number],)), 1.0, 1.0, 0.0)
        group.definition = worded(exact, rows.discretion if rows else None, least, options.dialect)
    if n_small := len(numbers) - len(groups):
        grouping.notes.append(f"Not shown: {counted(n_small, 'group')} of under {least} rows.")
    if (rest := total - sum(sizes.values())) > 1e-9 * total:
        grouping.notes.append(f"In no group: {counted(rest, 'row')}.")
    if rows is None:
        grouping.notes.append(
            "The model keeps no rows. With the table, the report adds charts and a heat map."
        )
    elif grouping.groups:
        traits = rows.traits([spans[group.number] for group in grouping.groups], whole, SOUGHT_IN)
        for group, own in zip(grouping.groups, traits, strict=True):
            group.span = spans[group.number]
            group.statements = rows.statements(own, group.span, whole, MOST_TRAITS)
            group.charts = leading(rows.charts(group.span, whole), group.statements)[
                :CHARTS_ON_A_CARD
            ]
        grouping.heat = heat_map(grouping.groups, rows, whole)
        if whole[1] < total:
            grouping.notes.append("Comparisons leave out the few rows that are in no group shown.")
    return grouping
