"""Exact counts of rows that a finished upper tree sorts, without learning from them.

Tallies of different parts of a table can be made anywhere, and add up in any order.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal.arrays import Codes, Floats, Ints
from sortal.cobweb import paths, pruning
from sortal.cobweb.hierarchy import GROWTH, Hierarchy
from sortal.cobweb.kernels.state import NONE
from sortal.table import Schema, Table
from sortal.table.bags import member_name
from sortal.table.cells import with_values


class Tally(NamedTuple):
    """Stand-in rows, and the id of the leaf that each belongs to."""

    table: Table
    weights: Floats
    leaves: Ints
    n_rows: int


def tally(model: Hierarchy, table: Table, n_jobs: int | None) -> Tally:
    """`table` may have values that the model lacks. They count, but do not steer their rows."""
    n_known = np.array([len(a.values) for a in model.schema.coded], np.int32)
    codes: Codes = table.codes[:, : len(n_known)]
    steering = Table(
        model.schema,
        np.where(codes < n_known, codes, np.int32(NONE)),
        np.ascontiguousarray(table.numbers[:, : len(model.schema.ordered)]),
    )
    leaves = model.tree.at["id"][paths.leaves_of(model, steering, n_jobs)]
    return Tally(*pruning.stand_ins(table, np.ones(len(table)), leaves), len(table))


def summed(given: list[Tally | None]) -> Tally | None:
    if not (tallies := [t for t in given if t]):
        return None
    table, weights = (
        _stacked([t.table for t in tallies]),
        np.concatenate([t.weights for t in tallies]),
    )
    leaves = np.concatenate([t.leaves for t in tallies])
    return Tally(*pruning.stand_ins(table, weights, leaves), sum(t.n_rows for t in tallies))


def absorbed(model: Hierarchy, total: Tally) -> Hierarchy:
    """A copy of the model that also counts the tallied rows."""
    (table, weights, positions), shape = model.store.contents(), model.tree.shape()
    by_id = np.argsort(shape.ids)
    leaves = by_id[np.searchsorted(shape.ids[by_id], total.leaves)].astype(np.int32)
    contents = (
        _stacked([table, total.table]),
        np.append(weights, total.weights),
        np.append(positions, np.full(len(leaves), NONE)),
    )
    model = model.reshaped(shape._replace(leaves=np.append(shape.leaves, leaves)), contents)
    model.n_hidden += total.n_rows
    model.measure_at = max(model.measure_at, GROWTH * model.store.size)
    return model


def _stacked(tables: list[Table]) -> Table:
    """Tables whose schemas grew apart from one, under the first one's with the others' values."""
    columns, widths = (
        {a.name: a for a in tables[0].schema.columns},
        {True: tables[0].codes.shape[1], False: tables[0].numbers.shape[1]},
    )
    for a in (a for table in tables[1:] for a in table.schema.attributes):
        if a.name not in columns or columns[a.name].index < 0:
            columns[a.name] = replace(a, index=widths[a.is_coded])
            widths[a.is_coded] += 1
        columns[a.name] = with_values(columns[a.name], a.values, ranked=True)
    schema, n_rows, start = (
        Schema(tuple(columns.values()), tables[0].schema.named),
        sum(map(len, tables)),
        0,
    )
    whole = Table(
        schema,
        np.full((n_rows, widths[True]), NONE, np.int32),
        np.full((n_rows, widths[False]), np.nan),
    )
    for table in tables:
        part = whole.take(slice(start, start := start + len(table)))
        for a in table.schema.attributes:
            known, ours = table.known(a), columns[a.name]
            cells = table.column(a)[known]
            if a.values:
                cells = np.array([ours.codes[name] for name in a.codes])[cells.astype(int)]
            part.column(ours)[known] = cells
        for a in schema.ordered:
            if a.bag and a.name not in table.schema.positions:
                part.column(a)[:] = 0 * part.column(columns[member_name(a.bag)])
    return whole
