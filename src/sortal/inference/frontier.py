"""Frontier pruning (Fisher 1996): keep only the concepts that help to predict held-out rows."""

import numpy as np

from sortal.arrays import Codes, Flags
from sortal.cobweb import paths, pruning
from sortal.cobweb.hierarchy import Hierarchy
from sortal.cobweb.kernels.state import ROOT
from sortal.inference.engine import Engine
from sortal.inference.predictor import hidden
from sortal.table import Table

# Rows are sorted with a column hidden. In a wider table, several are hidden at once.
MOST_ROUTINGS = 64


def prune(model: Hierarchy, validation: Table) -> Hierarchy:
    """A copy that ends at the lowest of the columns' frontiers, and remembers each frontier."""
    tree = model.tree
    preorder = tree.walk(ROOT)[0]
    parents = tree.at["parent"][preorder].clip(ROOT)
    above, attributes = {}, model.schema.attributes
    for first in range(min(len(attributes), MOST_ROUTINGS)):
        targets = attributes[first::MOST_ROUTINGS]
        upward = paths.ancestry(tree, paths.leaves_of(model, hidden(validation, *targets)))
        for engine in (Engine(model, target) for target in targets):
            if engine.is_known:
                above[engine.target.name] = _above_frontier(engine, validation, upward)
    needed = np.logical_or.reduce(list(above.values()))
    needed[ROOT] = True  # the groups stay
    keep = np.zeros(len(tree.at), bool)
    keep[preorder] = needed[parents]
    pruned = model.reshaped(pruning.kept_shape(tree, keep, pruning.nearest_kept(tree, keep)))
    frontiers = {}
    for name, opened in above.items():
        stops = (opened[parents] | (preorder == ROOT)) & ~opened[preorder] & needed[preorder]
        frontiers[name] = tree.at["id"][preorder[stops]].tolist()
    pruned.kept = pruned.kept | {"frontiers": frontiers}
    return pruned


def _above_frontier(engine: Engine, validation: Table, upward: Codes) -> Flags:
    """By node: whether the column is guessed better by going further down."""
    model, target, n_nodes = engine.model, engine.target, len(engine.model.tree.at)
    table, opened = validation.take(validation.known(target)), np.zeros(n_nodes, bool)
    if not len(table):
        return opened
    upward = upward[validation.known(target)]
    depths, rows = (upward != ROOT).sum(1), np.arange(len(table))
    here, errors, levels = np.zeros(n_nodes), np.zeros(len(table)), []
    for depth in range(depths.max() + 1):
        rows = rows[depths[rows] >= depth]
        nodes = upward[rows, depths[rows] - depth]
        levels.append(np.unique(nodes))
        mixed = engine.single(table.take(rows), nodes)
        speaks = mixed.slots["known"][:, 1] > 0  # one without the column guesses as its parent
        truth, mixed = table.column(target)[rows[speaks]], mixed.take(speaks)
        if target.is_coded:
            errors[rows[speaks]] = engine.frequencies(mixed).round(12).argmax(1) != truth
        else:
            errors[rows[speaks]] = (engine.quantiles(mixed, ())[1] - truth) ** 2
        here += np.bincount(nodes, errors[rows], n_nodes)
    below, parents = np.zeros(n_nodes), model.tree.at["parent"]
    for nodes in reversed(levels):
        opened[nodes] = (model.tree.at["child"][nodes] >= 0) & (
            below[nodes] < here[nodes] * (1 - 1e-9)
        )
        if nodes[0] != ROOT:
            np.add.at(below, parents[nodes], np.where(opened[nodes], below[nodes], here[nodes]))
    for nodes in levels[1:]:
        opened[nodes] &= opened[parents[nodes]]
    return opened
