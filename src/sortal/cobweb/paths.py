"""Follow rows down a hierarchy without learning them."""

import numpy as np

from sortal.arrays import Array, Codes
from sortal.cobweb.growing import route
from sortal.cobweb.hierarchy import Hierarchy
from sortal.cobweb.kernels.state import NONE, ROOT, TIE
from sortal.cobweb.tree import Tree
from sortal.table import Table


def descend(
    model: Hierarchy, table: Table, starts: Array, least: int = 1, n_jobs: int | None = 1
) -> Codes:
    """The last concept of at least `least` rows that each row reaches by best hosts."""
    tree, layout = model.tree, model.store.layout
    if (table.codes[:, ~layout.holed] < 0).any():  # these rows lack what every stored row has
        layout = layout.with_holes()
        if "loose" not in model.cache:
            cells, emphasis = layout.cells(model.store.table.codes), layout.block_emphasis
            rows = tree.rows._replace(cells=cells, blocks=layout.blocks, emphasis=emphasis)
            model.cache["loose"] = tree.recounted(rows)
        tree = model.cache["loose"]
    weights = np.full(len(table), model.unit)
    probe = tree.rows._replace(
        cells=layout.cells(table.codes), numbers=table.numbers, weights=weights
    )
    return route(tree, probe, starts, least, 0, n_jobs)


def leaves_of(model: Hierarchy, table: Table, n_jobs: int | None = 1) -> Codes:
    """From the root a row goes to its predicted group, and from there on to its best hosts."""
    return descend(
        model, table, np.array(model.tree.groups())[model.assign(table, n_jobs)[0]], 1, n_jobs
    )


def ancestry(tree: Tree, nodes: Codes) -> Codes:
    """For each node a row: itself, its parent and so on, with the root repeated to fill."""
    levels = [nodes]
    while (levels[-1] != ROOT).any():
        parents = tree.at["parent"][levels[-1]]
        levels.append(np.where(parents == NONE, ROOT, parents).astype(np.int32))
    return np.column_stack(levels)


def basic_levels(tree: Tree, paths: Codes) -> Array:
    """The place in each ancestry of the concept that adds most to what can be guessed."""
    score, weight = tree.at["score"], tree.at["weight"]
    gains = (score[paths] - weight[paths] * score[ROOT] / weight[ROOT])[:, ::-1]
    highest = gains >= gains.max(1, keepdims=True) - TIE * weight[ROOT]
    return np.asarray(paths.shape[1] - 1 - highest.argmax(1))
