"""Undo the effect of row order on a tree, as in Fisher (1996)."""

import numpy as np

from sortal import progress
from sortal.arrays import Codes
from sortal.cobweb.kernels import operators, rearrange
from sortal.cobweb.kernels.state import ROOT, TIE, Limits, Rows
from sortal.cobweb.tree import Tree, slice_length

MOST_REBUILDS = 3
MOST_SWEEPS = 4

# Redistribution costs as much for a leaf as for a large concept, and the large ones matter.
MOST_UNITS = 1024


def dissimilarity_order(tree: Tree) -> Codes:
    preorder, rows = tree.walk(ROOT)
    rearrange.interleave(tree.at, preorder, rows, np.empty_like(rows))
    return rows


def grow_in_good_order(rows: Rows, limits: Limits) -> Tree:
    """Grow a tree, and again from its dissimilarity ordering while category utility rises."""
    best = Tree(rows, limits)
    best.insert(np.arange(len(rows.weights), dtype=np.int32), "Ordering")
    for _ in range(MOST_REBUILDS):
        tree = Tree(rows, limits)
        tree.insert(dissimilarity_order(best), "Ordering")
        if tree.category_utility(ROOT) <= best.category_utility(ROOT) + TIE:
            break
        best = tree
    return best


def redistribute(tree: Tree, nodes: Codes) -> None:
    """Sort the largest of these concepts again as wholes, from the top down, until none moves."""
    step = max(1, slice_length(tree.rows) // 8)
    units = nodes[np.argsort(-tree.at["n_rows"][nodes], kind="stable")[:MOST_UNITS]]
    for sweep in range(MOST_SWEEPS):
        moved = sum(
            operators.sort_in(tree.nodes, tree.rows, tree.limits, units[at : at + step], False)
            for at in range(0, len(units), step)
        )
        progress.advance("Redistributing", sweep + 1, MOST_SWEEPS)
        if not moved:
            break
