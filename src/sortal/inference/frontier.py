"""Frontier pruning (Fisher 1996): keep only the concepts that help to predict held-out rows."""

import numpy as np

from sortal.arrays import Flags
from sortal.cobweb import paths, pruning
from sortal.cobweb.hierarchy import Hierarchy
from sortal.cobweb.kernels.state import ROOT
from sortal.inference.engine import Engine
from sortal.inference.predictor import hidden
from sortal.table import Table


def prune(model: Hierarchy, validation: Table) -> Hierarchy:
    """A copy that ends at the lowest of the columns' frontiers, and remembers each frontier."""
    tree = model.tree
    preorder = tree.walk(ROOT)[0]
    parents = tree.at["parent"][preorder].clip(ROOT)
    engines = (Engine(model, attribute) for attribute in model.schema.attributes)
    above = {e.target.name: _above_frontier(e, validation) for e in engines if e.is_known}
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


def _above_frontier(engine: Engine, validation: Table) -> Flags:
    """By node: whether the column is guessed better by going further down."""
    model, target, n_nodes = engine.model, engine.target, len(engine.model.tree.at)
    table, opened = validation.take(validation.known(target)), np.zeros(n_nodes, bool)
    if not len(table):
        return opened
    upward = paths.ancestry(model.tree, paths.leaves_of(model, hidden(table, target)))
    depths, rows = (upward != ROOT).sum(1), np.arange(len(table))
    here, errors, levels = np.zeros(n_nodes), np.zeros(len(table)), []
    for depth in range(depths.max() + 1):
        rows = rows[depths[rows] >= depth]
        nodes = upward[rows, depths[rows] - depth]
        levels.append(np.unique(nodes))
        mixed = engine.single(table.take(rows), nodes)
        speaks = (
            mixed.slots["known"][:, 1] > 0
        )  # a concept without the column guesses as its parent
        truth, mixed = (
            table.column(target)[rows[speaks]],
            engine.single(table.take(rows[speaks]), nodes[speaks]),
        )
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
