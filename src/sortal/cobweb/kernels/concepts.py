"""Keep each node's counts, weight and score true to the rows beneath it."""

from sortal.arrays import Codes, Floats
from sortal.cobweb.kernels.counts import add_row, clear, combine, score_of
from sortal.cobweb.kernels.links import free_line, skip
from sortal.cobweb.kernels.state import N_FREE_LINES, NONE, SCRATCH, SMALL, Nodes, Rows
from sortal.compiled import helper, inlined, kernel


@helper
def count(nodes: Nodes, rows: Rows, top: int, line: Floats) -> None:
    """Add up a concept's counts from the stored counts and the rows beneath it."""
    at, node = nodes.at, top
    clear(line)
    while node != NONE:
        it = at[node]
        if it.line != NONE and node != top:
            combine(rows, line, nodes.counts[it.line], line)
        elif it.child != NONE:
            node = it.child
            continue
        else:
            row = it.last_row
            for _ in range(it.n_rows):
                row = nodes.next_row[row]
                add_row(rows, line, row, rows.weights[row])
        node = skip(at, node, top)


@inlined
def line_of(nodes: Nodes, rows: Rows, node: int, scratch: int) -> int:
    """The line that holds a concept's counts: its own, or `scratch` filled for the occasion."""
    if nodes.at[node].line != NONE:
        return int(nodes.at[node].line)
    count(nodes, rows, node, nodes.counts[scratch])
    return scratch


@inlined
def take_line(nodes: Nodes, node: int, n_rows: int) -> bool:
    """Give a large node a line of its own, if one is free. Without one it is only slower."""
    if n_rows <= nodes.tally[SMALL] or nodes.tally[N_FREE_LINES] == 0:
        return False
    nodes.tally[N_FREE_LINES] -= 1
    nodes.at[node].line = nodes.free_lines[nodes.tally[N_FREE_LINES]]
    return True


@helper
def refresh(nodes: Nodes, rows: Rows, node: int) -> None:
    """Recompute a node from its children, or a leaf from its rows."""
    it = nodes.at[node]
    it.weight = 0.0
    if it.child == NONE:
        row = it.last_row
        for _ in range(it.n_rows):
            row = nodes.next_row[row]
            it.weight += rows.weights[row]
    else:
        it.n_rows, child = 0, it.child
        while child != NONE:
            it.n_rows += nodes.at[child].n_rows
            it.weight += nodes.at[child].weight
            child = nodes.at[child].sibling
    free_line(nodes, node)
    line = nodes.counts[it.line if take_line(nodes, node, it.n_rows) else SCRATCH]
    count(nodes, rows, node, line)
    it.score = score_of(rows, line)


@kernel
def recount(nodes: Nodes, rows: Rows, preorder: Codes) -> None:
    for i in range(len(preorder) - 1, -1, -1):
        refresh(nodes, rows, preorder[i])


@kernel
def gather(nodes: Nodes, rows: Rows, concepts: Codes, lines: Floats) -> None:
    for i in range(len(concepts)):
        count(nodes, rows, concepts[i], lines[i])
