"""COBWEB itself: sort a unit down the tree, by the operator of highest category utility.

A unit is a detached node: a leaf with one new row, or a whole subtree that is redistributed.
"""

from typing import Any, NamedTuple

import numpy as np

from sortal.arrays import Codes
from sortal.cobweb.kernels.concepts import count, line_of, refresh, take_line
from sortal.cobweb.kernels.counts import (
    add_row,
    combine,
    copy,
    score_merged,
    score_of,
    score_of_pair,
    score_with,
)
from sortal.cobweb.kernels.links import (
    append,
    depth_of,
    detach,
    dissolve,
    fold_below,
    free_node,
    join_rows,
    new_node,
)
from sortal.cobweb.kernels.state import (
    EMPTY,
    MERGED,
    N_FREE_LINES,
    NONE,
    ROOT,
    SCRATCH,
    TIE,
    UNIT,
    UNLIMITED,
    Limits,
    Nodes,
    Rows,
)
from sortal.compiled import helper, inlined, kernel, spliced

HOST, NEW, MERGE, SPLIT = range(4)

# `sort_in` returns for more lines when fewer than this are free.
SPARE_LINES = 32

# Sorted rows build chains of concepts in which one child has nearly all, and time would turn
# quadratic. Past so many such links on its path, a row shortens the chain as it goes.
LOPSIDED, LONGEST_CHAIN = 0.75, 12


class Host(NamedTuple):
    node: int
    line: int  # NONE for a single row that has met a single row
    weight: float
    gain: float  # in the node's score, if it takes the unit


@inlined
def score_with_unit(nodes: Nodes, rows: Rows, line: int, unit: int) -> float:
    it = nodes.at[unit]
    if it.n_rows == 1:
        return score_with(rows, nodes.counts[line], it.last_row, it.weight)
    combine(rows, nodes.counts[line], nodes.counts[UNIT], nodes.counts[MERGED])
    return score_of(rows, nodes.counts[MERGED])


@inlined
def add_unit(nodes: Nodes, rows: Rows, node: int, unit: int, score: float) -> None:
    """Count a unit into a node, before it is linked anywhere beneath."""
    it, added = nodes.at[node], nodes.at[unit]
    if it.line == NONE and take_line(nodes, node, it.n_rows + added.n_rows):
        count(nodes, rows, node, nodes.counts[it.line])
    if it.line != NONE:
        line = nodes.counts[it.line]
        if added.n_rows == 1:
            add_row(rows, line, added.last_row, added.weight)
        else:
            combine(rows, line, nodes.counts[UNIT], line)
    it.n_rows += added.n_rows
    it.weight += added.weight
    it.score = score


@inlined
def beats(host: Host, other: Host, tie: float) -> bool:
    """Tied hosts go by least weight, which keeps the tree shallow, and then by position."""
    margin = -tie if host.weight < other.weight * (1 - TIE) else tie
    return host.gain > other.gain + margin


@inlined
def spare_line(best: Host, second: Host) -> int:
    scratch = SCRATCH
    while scratch == best.line or scratch == second.line:
        scratch += 1
    return scratch


@inlined
def score_of_merge(nodes: Nodes, rows: Rows, best: Host, second: Host, unit: int) -> float:
    """The score of two hosts and the unit together."""
    counts, it = nodes.counts, nodes.at[unit]
    if best.line == NONE:
        best, second = second, best
    if second.line == NONE:
        other = nodes.at[second.node]
        if best.line == NONE:
            count(nodes, rows, best.node, counts[MERGED])
        else:
            copy(counts[best.line], counts[MERGED])
        add_row(rows, counts[MERGED], other.last_row, other.weight)
    elif it.n_rows == 1:
        return score_merged(rows, counts[best.line], counts[second.line], it.last_row, it.weight)
    else:
        combine(rows, counts[best.line], counts[second.line], counts[MERGED])
    return score_with_unit(nodes, rows, MERGED, unit)


@inlined
def best_hosts(nodes: Nodes, rows: Rows, node: int, unit: int, tie: float) -> tuple[Host, Host]:
    best = second = Host(np.int64(NONE), np.int64(NONE), 0.0, -1e300)  # type: ignore[arg-type]
    child: Any = np.int64(nodes.at[node].child)
    added = nodes.at[unit]
    while child != NONE:
        it = nodes.at[child]
        line: Any = np.int64(NONE)
        if it.n_rows == added.n_rows == 1 and it.child == NONE:  # it may have lost a second row
            hosted = score_of_pair(rows, it.last_row, added.last_row)
        else:
            line = line_of(nodes, rows, child, spare_line(best, second))
            hosted = score_with_unit(nodes, rows, line, unit)
        host = Host(child, line, it.weight, hosted - it.score)
        leads = beats(host, best, tie)
        second = best if leads else host if beats(host, second, tie) else second
        best = host if leads else best
        child = it.sibling
    return best, second


@inlined
def partition(nodes: Nodes, node: int) -> tuple[int, float]:
    """The number of a node's children, and the sum of their scores."""
    size, total, child = 0, 0.0, nodes.at[node].child
    while child != NONE:
        size, total = size + 1, total + nodes.at[child].score
        child = nodes.at[child].sibling
    return size, total


@inlined
def category_utility(children: float, parent: float, weight: float, size: int) -> float:
    """Fisher's measure, from the summed scores of `size` children and that of their parent."""
    return (children - parent) / (weight * size)


@inlined
def choose(
    nodes: Nodes,
    rows: Rows,
    limits: Limits,
    node: int,
    unit: int,
    score: float,
    may_merge: bool,
    may_split: bool,
) -> tuple[int, Host, Host, float]:
    """The best operator at a node that has yet to count the unit; with it, it scores `score`.

    Ties go to the operator that changes least: host, then new, merge and split. Also gives the
    two best hosts, and the score of the child that would then have the unit.
    """
    at = nodes.at
    weight = at[node].weight + at[unit].weight
    best, second = best_hosts(nodes, rows, node, unit, TIE * weight)
    hosted = at[best.node].score + best.gain
    if node == ROOT and limits.fixed_groups:
        return HOST, best, second, hosted
    size, total = partition(nodes, node)
    n_below, below = partition(nodes, best.node)
    operator, highest = HOST, category_utility(total + best.gain, score, weight, size)

    if size < limits.max_children:
        utility = category_utility(total + at[unit].score, score, weight, size + 1)
        if utility > highest + TIE:
            operator, highest = NEW, utility

    if may_merge and size > 2:
        united = max(n_below, 1) + max(partition(nodes, second.node)[0], 1) if limits.union else 2
        if united <= limits.max_children:
            merged = score_of_merge(nodes, rows, best, second, unit)
            others = total - at[best.node].score - at[second.node].score
            utility = category_utility(others + merged, score, weight, size - 1)
            if utility > highest + TIE:
                operator, highest, hosted = MERGE, utility, merged

    if may_split and n_below > 0 and size - 1 + n_below <= limits.max_children:
        promoted = total - at[best.node].score + below  # scored without the unit
        utility = category_utility(promoted, at[node].score, at[node].weight, size - 1 + n_below)
        if utility > highest + TIE:
            operator = SPLIT
    return operator, best, second, hosted


@helper
def merge(nodes: Nodes, rows: Rows, limits: Limits, first: int, second: int) -> int:
    """Replace two siblings by a node over them or, in a union, over their children."""
    at, merged = nodes.at, new_node(nodes)
    append(at, at[first].parent, merged)
    for host in (first, second):
        detach(at, host)
        append(at, merged, host)
        if limits.union and at[host].child != NONE:  # a leaf counts as its own child
            dissolve(nodes, host)
    refresh(nodes, rows, merged)
    if limits.max_depth < UNLIMITED:
        fold_below(nodes, merged, limits.max_depth)
    return merged


@helper
def shorten(nodes: Nodes, rows: Rows, limits: Limits, node: int, heavy: int) -> None:
    """Split a child whatever the utility, and nest the closest pairs until the children fit."""
    at, counts = nodes.at, nodes.counts
    nesting = Limits(False, limits.cutoff, limits.max_depth, limits.max_children, False)
    dissolve(nodes, heavy)
    while partition(nodes, node)[0] > limits.max_children:
        first, pair, least = at[node].child, (at[node].child, at[at[node].child].sibling), 1e300
        while first != NONE:
            line, second = line_of(nodes, rows, first, SCRATCH), at[first].sibling
            while second != NONE:
                combine(
                    rows,
                    counts[line],
                    counts[line_of(nodes, rows, second, SCRATCH + 1)],
                    counts[MERGED],
                )
                loss = at[first].score + at[second].score - score_of(rows, counts[MERGED])
                is_light = at[first].n_rows + at[second].n_rows <= LOPSIDED * at[node].n_rows
                if is_light and loss < least - TIE * at[node].weight:
                    pair, least = (first, second), loss
                second = at[second].sibling
            first = at[first].sibling
        merge(nodes, rows, nesting, pair[0], pair[1])


@helper
def fork(nodes: Nodes, leaf: int) -> None:
    """Make a leaf the parent of its old content. The concept keeps its id."""
    old, it = new_node(nodes), nodes.at[leaf]
    nodes.at[old].last_row, nodes.at[old].n_rows = it.last_row, it.n_rows
    nodes.at[old].weight, nodes.at[old].score = it.weight, it.score
    if it.line != NONE and take_line(nodes, old, it.n_rows):
        copy(nodes.counts[it.line], nodes.counts[nodes.at[old].line])
    it.last_row = NONE
    append(nodes.at, leaf, old)


@inlined
def absorbs(nodes: Nodes, limits: Limits, leaf: int, unit: int, score: float) -> bool:
    """Whether a leaf takes a unit in, since nothing is gained by keeping the two apart."""
    at = nodes.at
    if limits.max_depth < UNLIMITED and depth_of(at, leaf) >= limits.max_depth:
        return True
    if at[unit].child != NONE:
        return False
    weight = at[leaf].weight + at[unit].weight
    utility = category_utility(at[leaf].score + at[unit].score, score, weight, 2)
    return bool(utility <= TIE + (0.0 if leaf == ROOT else limits.cutoff))


@spliced
def sort(nodes: Nodes, rows: Rows, limits: Limits, unit: int, node: int, reshape: bool) -> int:
    """Sort a unit down from a node, and return the node that received it.

    Without `reshape` there is no merging or splitting.
    """
    at = nodes.at
    score = score_with_unit(nodes, rows, line_of(nodes, rows, node, SCRATCH), unit)
    may_merge = may_split = reshape
    lopsided = 0
    while at[node].child != NONE:
        operator, best, second, hosted = choose(
            nodes, rows, limits, node, unit, score, may_merge, may_split
        )
        is_link = at[best.node].n_rows > LOPSIDED * at[node].n_rows and at[best.node].child != NONE
        if is_link and may_split and lopsided >= LONGEST_CHAIN and operator != NEW:
            shorten(nodes, rows, limits, node, best.node)
            may_merge = may_split = False
            continue
        if operator == SPLIT:
            dissolve(nodes, best.node)
            continue
        if operator == NEW:
            break
        host = best.node
        if operator == MERGE:
            host = merge(nodes, rows, limits, best.node, second.node)
            if limits.union:  # start again here, where a split could now undo this for ever
                may_split = False
                continue
        add_unit(nodes, rows, node, unit, score)
        node, score, lopsided = host, hosted, lopsided + is_link
        may_merge = may_split = reshape

    if at[node].child == NONE and absorbs(nodes, limits, node, unit, score):
        add_unit(nodes, rows, node, unit, score)
        while at[unit].child != NONE:
            dissolve(nodes, at[unit].child)
        join_rows(nodes, node, at[unit].last_row)
        free_node(nodes, unit)
        return node
    if at[node].child == NONE:
        fork(nodes, node)
    add_unit(nodes, rows, node, unit, score)
    append(at, node, unit)
    return node


@helper
def leaf_of(nodes: Nodes, rows: Rows, row: int) -> int:
    """A new unit of one row."""
    leaf = new_node(nodes)
    it = nodes.at[leaf]
    it.last_row = nodes.next_row[row] = row
    it.n_rows, it.weight = 1, rows.weights[row]
    it.score = score_with(rows, nodes.counts[EMPTY], row, it.weight)
    return leaf


@helper
def take_out(nodes: Nodes, rows: Rows, limits: Limits, unit: int) -> int:
    """Make a subtree a unit, and return the node to sort it from; NONE if it must stay.

    Where the groups are fixed, it stays within its group.
    """
    at, above = nodes.at, ROOT if limits.fixed_groups else NONE
    top: int = at[unit].parent
    if at[unit].id == NONE or top <= above or partition(nodes, top)[0] < 2:
        return NONE
    detach(at, unit)
    refresh(nodes, rows, top)
    while at[top].parent != above:
        top = at[top].parent
        refresh(nodes, rows, top)
    count(nodes, rows, unit, nodes.counts[UNIT])
    return top


@kernel
def sort_in(nodes: Nodes, rows: Rows, limits: Limits, items: Codes, are_rows: bool) -> int:
    """Learn rows in the order given, while lines are to spare, and return how many.

    Or else take each of some subtrees out and sort it again whole (Fisher 1996), and return how
    many moved. One kernel does both, so that `sort` is compiled only once.
    """
    at, n_placed = nodes.at, 0
    for item in items:
        if are_rows and nodes.tally[N_FREE_LINES] < SPARE_LINES:
            break
        unit = leaf_of(nodes, rows, item) if are_rows else item
        parent = at[unit].parent
        top = ROOT if are_rows else take_out(nodes, rows, limits, unit)
        if top == NONE or unit == ROOT:  # the first row is the whole tree
            n_placed += are_rows
            continue
        n_placed += sort(nodes, rows, limits, unit, top, are_rows) != parent
        if not are_rows and partition(nodes, parent)[0] == 1:
            dissolve(nodes, at[parent].child)
        if not are_rows and limits.max_depth < UNLIMITED and at[unit].id != NONE:
            fold_below(nodes, unit, limits.max_depth)
    return n_placed
