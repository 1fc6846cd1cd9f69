"""Follow one row down a hierarchy without learning it."""

import numpy as np

from sortal.cobweb.hierarchy import Hierarchy
from sortal.cobweb.kernels import groups
from sortal.cobweb.kernels.state import ROOT, TIE
from sortal.table import Table


def descend(model: Hierarchy, row: Table, node: int) -> list[int]:
    """From the root a row goes to its predicted group, and from there on to its best hosts."""
    tree, layout = model.tree, model.store.layout
    loose = layout.with_holes()  # the row may lack what every stored row has
    probe = model.probe(row)._replace(cells=loose.cells(row.codes), blocks=loose.blocks)
    path = [node]
    while children := tree.children(path[-1]):
        if path[-1] == ROOT:
            path.append(children[model.assign(row)[0][0]])
            continue
        scores, weight = np.empty(len(children)), tree.at["weight"][ROOT] / tree.n_rows
        groups.score_lines(probe, loose.recast(tree.lines(children), layout), 0, weight, scores)
        gains = scores - tree.at["score"][children]
        path.append(children[int(np.argmax(gains >= gains.max() - TIE * weight))])
    return path
