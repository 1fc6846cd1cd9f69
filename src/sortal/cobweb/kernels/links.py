"""The shape of the tree: making, linking, walking and freeing nodes. No recursion anywhere."""

from sortal.arrays import Array, Codes
from sortal.cobweb.kernels.state import FREE_NODE, N_FREE_LINES, N_NODES, NEXT_ID, NONE, Nodes
from sortal.compiled import helper, inlined, kernel


@helper
def new_node(nodes: Nodes) -> int:
    node: int = nodes.tally[FREE_NODE]
    if node == NONE:
        node = nodes.tally[N_NODES]
        nodes.tally[N_NODES] += 1
    else:
        nodes.tally[FREE_NODE] = nodes.at[node].sibling
    it = nodes.at[node]
    it.parent = it.child = it.sibling = it.line = it.last_row = NONE
    it.n_rows = it.weight = it.score = 0
    it.id = nodes.tally[NEXT_ID]
    nodes.tally[NEXT_ID] += 1
    return node


@inlined
def free_line(nodes: Nodes, node: int) -> None:
    if nodes.at[node].line != NONE:
        nodes.free_lines[nodes.tally[N_FREE_LINES]] = nodes.at[node].line
        nodes.tally[N_FREE_LINES] += 1
        nodes.at[node].line = NONE


@inlined
def free_node(nodes: Nodes, node: int) -> None:
    free_line(nodes, node)
    nodes.at[node].id = NONE
    nodes.at[node].sibling = nodes.tally[FREE_NODE]
    nodes.tally[FREE_NODE] = node


@helper
def append(at: Array, parent: int, first: int) -> None:
    """Make a node, and the siblings that follow it, the last children of `parent`."""
    if at[parent].child == NONE:
        at[parent].child = first
    else:
        last = at[parent].child
        while at[last].sibling != NONE:
            last = at[last].sibling
        at[last].sibling = first
    while first != NONE:
        at[first].parent = parent
        first = at[first].sibling


@helper
def detach(at: Array, node: int) -> None:
    before = at[at[node].parent].child
    if before == node:
        at[at[node].parent].child = at[node].sibling
    else:
        while at[before].sibling != node:
            before = at[before].sibling
        at[before].sibling = at[node].sibling
    at[node].parent = at[node].sibling = NONE


@inlined
def join_rows(nodes: Nodes, leaf: int, last_row: int) -> None:
    """Splice a ring of rows into a leaf's own."""
    own, ring = nodes.at[leaf].last_row, nodes.next_row
    if own != NONE:
        ring[own], ring[last_row] = ring[last_row], ring[own]
    nodes.at[leaf].last_row = last_row


@helper
def dissolve(nodes: Nodes, node: int) -> None:
    """Hand a node's children, or a leaf's rows, to its parent, and free it."""
    it, parent = nodes.at[node], nodes.at[node].parent
    detach(nodes.at, node)
    if it.child == NONE:
        join_rows(nodes, parent, it.last_row)
    else:
        append(nodes.at, parent, it.child)
    free_node(nodes, node)


@inlined
def skip(at: Array, node: int, top: int) -> int:
    """The node that follows `node`'s whole subtree in a preorder walk of `top`."""
    while node != top and at[node].sibling == NONE:
        node = at[node].parent
    return NONE if node == top else at[node].sibling


@inlined
def depth_of(at: Array, node: int) -> int:
    depth = 0
    while at[node].parent != NONE:
        node, depth = at[node].parent, depth + 1
    return depth


@kernel
def fold_below(nodes: Nodes, top: int, max_depth: int) -> None:
    """Turn the concepts of a subtree that lie at `max_depth` into leaves."""
    at, node = nodes.at, top
    while node != NONE:
        if at[node].child != NONE and depth_of(at, node) < max_depth:
            node = at[node].child
        else:
            while at[node].child != NONE:
                dissolve(nodes, at[node].child)
            node = skip(at, node, top)


@kernel
def walk(nodes: Nodes, top: int, order: Codes, rows: Codes) -> int:
    """List a subtree's nodes in preorder and its rows leaf by leaf. Returns how many nodes."""
    at, node, n_nodes, n_rows = nodes.at, top, 0, 0
    while node != NONE:
        order[n_nodes] = node
        n_nodes += 1
        if at[node].child != NONE:
            node = at[node].child
            continue
        row = at[node].last_row
        for _ in range(at[node].n_rows):
            rows[n_rows] = row = nodes.next_row[row]
            n_rows += 1
        node = skip(at, node, top)
    return n_nodes


@kernel
def link(nodes: Nodes, parents: Codes, leaves: Codes) -> None:
    """Build a tree from each node's parent, which comes before it, and each row's leaf."""
    at = nodes.at
    for _ in range(len(parents)):
        new_node(nodes)
    for row in range(len(leaves)):
        nodes.next_row[row] = row
        join_rows(nodes, leaves[row], row)
        at[leaves[row]].n_rows += 1
    for node in range(len(parents) - 1, 0, -1):
        parent = at[parents[node]]
        at[node].parent, at[node].sibling = parents[node], parent.child
        parent.child = node
        parent.n_rows += at[node].n_rows
