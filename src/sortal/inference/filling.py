"""Guesses for the holes of a table, and a test of them on cells that are hidden for the purpose."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sortal.arrays import Array, Flags, Floats
from sortal.inference.engine import Query
from sortal.inference.predictor import Predictor
from sortal.parallel import in_threads
from sortal.table import Attribute, Table


class Fills(NamedTuple):
    attribute: Attribute
    rows: Array
    values: Array  # codes, or numbers
    confidence: Floats


def fills(
    predictor: Predictor, query: Query, holes: Mapping[str, Flags], confident: bool
) -> list[Fills]:
    """For each column with holes that some learned row knows."""
    stored = predictor.model.store.table
    columns = [a for a in stored.schema.attributes if holes[a.name].any() and stored.known(a).any()]
    predictor.recipes(columns)

    def fill(attribute: Attribute) -> Fills:
        rows = np.flatnonzero(holes[attribute.name])
        return Fills(attribute, rows, *predictor.guess(query.take(rows), attribute, confident)[:2])

    # Long columns are shared among the threads by `guess` itself.
    return in_threads(
        fill, columns, predictor.n_jobs if len(query.table) < 10_000 else 1, "Filling"
    )


class MaskedTest(NamedTuple):
    """Errors are shares of wrong values, or mean absolute errors in the column's unit."""

    column: str
    kind: str
    cells: int
    error: float
    plain_error: float  # of the column's mode or median


def masked_test(predictor: Predictor, table: Table, most: int = 1000) -> list[MaskedTest]:
    """Hide known cells one at a time and guess them. A learned row is left out of its own guess."""
    stored, results = predictor.model.store.table, []
    columns = [a for a in table.schema.attributes if table.known(a).any() and stored.known(a).any()]
    predictor.recipes(columns)
    for a in columns:
        rows = np.flatnonzero(table.known(a))
        cells = table.column(a)[rows]
        rows = np.random.default_rng(0).permutation(rows)[:most]
        truth = table.column(a)[rows]
        guessed = predictor.guess(predictor.recognised(table.take(rows)), a, confident=False).values
        if a.values:
            plain = np.bincount(cells.astype(int)).argmax()
            errors = [float(np.mean(guess != truth)) for guess in (guessed, plain)]
        else:
            errors = [
                float(np.mean(np.abs(guess - truth))) for guess in (guessed, np.median(cells))
            ]
        results.append(MaskedTest(a.name, a.kind, len(rows), *errors))
    return results
