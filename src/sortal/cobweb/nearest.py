"""The stored rows that are nearest to others, found exactly."""

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.cobweb.hierarchy import Hierarchy
from sortal.parallel import slices
from sortal.table import Table


def nearest(model: Hierarchy, table: Table, n: int) -> tuple[Ints, Floats]:
    """For each row, the places of the n nearest real rows in the store, and their distances.

    A squared distance adds the squared differences of numbers, in deviations and weighted as in
    the tree, and 2 for each nominal value that differs. The query's holes count for nothing,
    and a stored row's as much as an ordinary difference.
    """
    real = np.flatnonzero(model.store.positions >= 0)
    stored, n = model.store.table.take(real), min(n, len(real))
    centre, inverse, weight = model.tree.rows.scales[:, : table.numbers.shape[1]]
    z = np.nan_to_num((stored.numbers - centre) * inverse)
    squares = z**2 + np.isnan(stored.numbers)
    places, distances = np.empty((len(table), n), np.int64), np.empty((len(table), n))
    for part in slices(len(table), 1 + 4_000_000 // len(real)):
        rows = table.take(part)
        own, counts = (
            np.nan_to_num((rows.numbers - centre) * inverse),
            weight * ~np.isnan(rows.numbers),
        )
        apart = (
            counts @ squares.T - 2 * (counts * own) @ z.T + (counts * own**2).sum(1, keepdims=True)
        )
        for ours, theirs in zip(rows.codes.T, stored.codes.T, strict=True):
            apart += 2 * ((ours[:, None] != theirs) & (ours[:, None] >= 0))
        apart = apart.round(9).clip(0)
        best = np.sort(np.argpartition(apart, n - 1)[:, :n])
        best = np.take_along_axis(
            best, np.argsort(np.take_along_axis(apart, best, 1), kind="stable"), 1
        )
        places[part], distances[part] = real[best], np.take_along_axis(apart, best, 1) ** 0.5
    return places, distances
