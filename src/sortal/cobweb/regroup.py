"""Rebuild the top of a tree so that given groups of rows are the root's children."""

import numpy as np

from sortal.arrays import Codes
from sortal.cobweb.kernels import links, rearrange
from sortal.cobweb.kernels.state import NEXT_ID, NONE, ROOT, UNLIMITED
from sortal.cobweb.order import redistribute
from sortal.cobweb.tree import Shape, Tree


def regroup(tree: Tree, labels: Codes, fixed: bool) -> Tree:
    """Each group gets the part of the tree that holds its rows; nothing is learned again.

    A concept whose rows all fall into one group keeps its id.
    """
    rows = tree.walk(ROOT)[1]
    old_leaves = tree.leaves()[rows]
    parents, origins = [np.array([NONE], np.int32)], [np.array([ROOT], np.int32)]
    leaves, size = np.empty(len(rows), np.int32), 1
    copy_of = np.full(len(tree.at), NONE, np.int32)
    origin, parent = np.empty_like(copy_of), np.empty_like(copy_of)
    for group in range(labels.max() + 1):
        inside = labels[rows] == group
        n = rearrange.restrict(tree.at, old_leaves[inside], copy_of, origin, parent)
        leaves[rows[inside]] = size + copy_of[old_leaves[inside]]
        parents.append(np.where(parent[:n] == NONE, ROOT, size + parent[:n]).astype(np.int32))
        origins.append(origin[:n].copy())
        copy_of[origin[:n]], size = NONE, size + n

    kept, new_parents, place = without_only_children(np.concatenate(parents))
    next_id = int(tree.nodes.tally[NEXT_ID])
    shape = Shape(new_parents, next_id + np.arange(len(kept)), place[leaves], next_id + len(kept))
    new = Tree(tree.rows, tree.limits._replace(fixed_groups=True), shape)
    old = tree.at[np.concatenate(origins)[kept]]
    whole = np.flatnonzero(new.at["n_rows"][: len(kept)] == old["n_rows"])
    whole = whole[(whole == ROOT) | (old["parent"][whole] != NONE)]
    new.at["id"][whole] = old["id"][whole]
    if new.limits.max_depth < UNLIMITED:
        links.fold_below(new.nodes, ROOT, new.limits.max_depth)
    # The pieces of a concept that was torn apart may belong elsewhere in their groups.
    redistribute(new, np.flatnonzero(~np.isin(new_parents, whole)).astype(np.int32))
    new.limits = new.limits._replace(fixed_groups=fixed)
    return new


def without_only_children(parents: Codes) -> tuple[Codes, Codes, Codes]:
    """Drop each node that has one child. Gives those kept, their parents and each node's place."""
    keep = np.bincount(parents[1:], minlength=len(parents)) != 1
    keep[ROOT] = True
    above = np.maximum(parents, ROOT)
    while not keep[above].all():
        above = np.where(keep[above], above, above[above])
    place = (keep.cumsum() - 1).astype(np.int32)
    new_parents = place[above[keep]]
    new_parents[ROOT] = NONE
    return np.flatnonzero(keep).astype(np.int32), new_parents, place
