"""How stable the groups are, and how an outcome differs between them."""

from typing import Any

import numpy as np

from sortal.arrays import Ints
from sortal.clustering import stability
from sortal.clustering.appraisal import Appraised
from sortal.clustering.outcome import Outcome, outcome_column
from sortal.cobweb.distributions import Frequencies
from sortal.errors import SortalError
from sortal.reporting.groups import SOUGHT_IN, Grouping
from sortal.reporting.population import Population
from sortal.table import Table, learn
from sortal.table.schema import Schema


def add_stability(grouping: Grouping, model: Any, X: Any) -> None:
    """What the model has found, or else a new test, which leaves the model as it is."""
    if not isinstance(model, Appraised) or grouping.n_groups < 2:
        return
    if (found := model.stability_) is None:
        try:
            table, weights = model._held_rows()
        except SortalError:
            if X is None:
                return
            weights = np.ones(len(table := model._encoded(X)))
        even, random = (
            slice(None, None, -(-len(table) // SOUGHT_IN)),
            np.random.default_rng(model._seed()),
        )
        found = stability.measure(
            table.take(even),
            weights[even],
            model._numbers_of,
            model._group_numbers(),
            model._regroup,
            random,
        )
    grouping.stability = found
    for group in grouping.groups:
        if group.number in found.unstable_groups:
            group.weak_agreement = found.groups[group.number]


def add_outcome(
    grouping: Grouping, X: Any, y: Any, schema: Schema, labels: Ints, least: int
) -> None:
    column = outcome_column(X, y, schema)
    if len(column) != len(labels):
        raise SortalError(f"y has {len(column):,} values, but X has {len(labels):,} rows.")
    if not column.schema.attributes:
        raise SortalError("y has only holes, so there is no outcome to show.")
    _draw(grouping, column, np.ones(len(column)), True, labels, least)


def add_saved_outcome(grouping: Grouping, outcome: Outcome, least: int) -> None:
    """Through stand-in rows, so that it is drawn with the same care as any other column."""
    cells: list[tuple[int, Any, float]] = []
    for number, own in outcome.groups.items():
        known = outcome.rows[number] * (1 - own.missing)
        cells.append((number, None, outcome.rows[number] * own.missing))
        if isinstance(own, Frequencies):
            cells += [(number, value, known * p) for value, p in own.probabilities.items()]
        elif known:
            moments: Any = own  # two floats, or a date and a duration
            cells += [(number, moments.mean + side * moments.std, known / 2) for side in (-1, 1)]
    labels, values, heads = zip(*(cell for cell in cells if cell[2] > 0), strict=True)
    kinds = {outcome.column: "nominal"} if isinstance(outcome.overall, Frequencies) else None
    column = learn({outcome.column: list(values)}, kinds=kinds)
    _draw(grouping, column, np.array(heads), False, np.array(labels), least)


def _draw(
    grouping: Grouping, column: Table, heads: Any, is_exact: bool, labels: Ints, least: int
) -> None:
    numbers = [group.number for group in grouping.groups]
    rows, spans, whole = Population.by_label(column, heads, is_exact, labels, numbers, least)
    for group in grouping.groups:
        if group.number in spans:
            group.outcome = next(iter(rows.charts(spans[group.number], whole)), None)
