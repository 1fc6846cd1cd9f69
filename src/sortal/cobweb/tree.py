"""A concept hierarchy in flat arrays. It owns their memory, and drives the kernels in slices."""

import copy
from typing import NamedTuple

import numpy as np

from sortal import progress
from sortal.arrays import Array, Codes, Floats, Ints, with_room
from sortal.cobweb.kernels import concepts, links, operators
from sortal.cobweb.kernels.lanes import empty_lines
from sortal.cobweb.kernels.state import (
    FREE_NODE,
    N_FREE_LINES,
    N_NODES,
    NEXT_ID,
    NODE,
    NONE,
    RESERVED,
    ROOT,
    SMALL,
    Limits,
    Nodes,
    Rows,
)
from sortal.cobweb.layout import width_of

# Most concepts have few rows. Once counts outgrow the processor's cache, those of up to so many
# rows are quicker to add up again than to fetch, and would take most of the memory.
CACHED_BYTES, MOST_SMALL = 32 * 2**20, 10


class Shape(NamedTuple):
    """All that a tree is beyond its rows. Counts follow from these."""

    parents: Codes  # of each concept; a parent comes before its children
    ids: Ints
    leaves: Codes  # of each row
    next_id: int


def slice_length(rows: Rows) -> int:
    """How many rows to sort in one call, so that Ctrl-C is heard within about 0.1 s."""
    return max(1, 4_000_000 // (100 + int(rows.blocks[-1, 1]) + 8 * rows.numbers.shape[1]))


class Tree:
    def __init__(self, rows: Rows, limits: Limits, shape: Shape | None = None) -> None:
        self.limits = limits
        tally = np.zeros(5, np.int64)
        tally[FREE_NODE] = NONE
        empty = np.empty(0, np.int32)
        self.nodes = Nodes(np.empty(0, NODE), np.empty((0, 0)), empty, empty, tally)
        self.extend(rows)
        if shape:
            links.link(self.nodes, shape.parents, shape.leaves)
            self.at["id"][: len(shape.ids)] = shape.ids
            tally[NEXT_ID] = shape.next_id
        self.recount(rows)

    @property
    def at(self) -> Array:
        return self.nodes.at

    @property
    def n_rows(self) -> int:
        return int(self.at["n_rows"][ROOT]) if self.nodes.tally[N_NODES] else 0

    def extend(self, rows: Rows) -> None:
        """Make room for more rows, which are counted as the present ones are."""
        self.rows, n_rows = rows, len(rows.weights)
        counts_bytes = 8 * n_rows * (int(rows.blocks[-1, 1]) + 3 * rows.scales.shape[1])
        self.nodes.tally[SMALL] = min(1 + counts_bytes // CACHED_BYTES, MOST_SMALL)
        # Every concept but the root and the leaves has two children or more.
        if len(self.at) < 2 * n_rows + 4 or len(self.nodes.next_row) < n_rows:
            self.nodes = self.nodes._replace(
                at=with_room(self.at, 2 * n_rows + 4),
                next_row=with_room(self.nodes.next_row, n_rows),
            )

    def recount(self, rows: Rows) -> None:
        """Count every concept afresh, as new scales or a new layout require."""
        self.extend(rows)
        preorder = self.walk(ROOT)[0] if self.n_rows else np.empty(0, np.int32)
        self.at["line"][preorder] = NONE
        width = width_of(rows.blocks, rows.numbers.shape[1])
        small = int(self.nodes.tally[SMALL])
        large = int((self.at["n_rows"][preorder] > small).sum())
        n_lines = RESERVED + 4 * operators.SPARE_LINES + max(large, len(rows.weights) // small)
        counts = self.nodes.counts
        if counts.shape[1] != width or len(counts) < n_lines:
            counts = empty_lines(n_lines, width)
        counts[:RESERVED] = 0
        self.nodes = self.nodes._replace(counts=counts)
        self._free_lines_from(RESERVED)
        step = 16 * slice_length(rows)
        for end in range(len(preorder), 0, -step):
            concepts.recount(self.nodes, rows, preorder[max(end - step, 0) : end])

    def recounted(self, rows: Rows) -> "Tree":
        """A copy, with the same node numbers, whose rows are counted in another way."""
        other = copy.copy(self)
        at, tally = self.at.copy(), self.nodes.tally.copy()
        other.nodes = self.nodes._replace(at=at, tally=tally, counts=np.empty((0, 0)))
        other.recount(rows)
        return other

    def _free_lines_from(self, first: int, also: Array | None = None) -> None:
        n_lines = len(self.nodes.counts)
        free = np.arange(n_lines - 1, -1, -1, dtype=np.int32)
        n_free = n_lines - first
        if also is not None:
            free[n_free : n_free + len(also)] = also
            n_free += len(also)
        self.nodes = self.nodes._replace(free_lines=free)
        self.nodes.tally[N_FREE_LINES] = n_free

    def insert(self, order: Codes, stage: str = "Learning") -> None:
        """Sort stored rows into the tree, one after the other."""
        done, step = 0, slice_length(self.rows)
        while done < len(order):
            if (n_free := self.nodes.tally[N_FREE_LINES]) < operators.SPARE_LINES:
                n_lines, width = self.nodes.counts.shape
                counts = empty_lines(2 * n_lines, width)
                counts[:n_lines] = self.nodes.counts
                self.nodes = self.nodes._replace(counts=counts)
                self._free_lines_from(n_lines, self.nodes.free_lines[:n_free])
            ahead = order[done : done + step]
            done += operators.sort_in(self.nodes, self.rows, self.limits, ahead, True)
            if stage:
                progress.advance(stage, int(order[done - 1]) + 1, len(self.rows.weights))

    def children(self, node: int) -> list[int]:
        found, siblings, child = [], self.at["sibling"], int(self.at["child"][node])
        while child != NONE:
            found.append(child)
            child = int(siblings[child])
        return found

    def groups(self) -> list[int]:
        return self.children(ROOT) or [ROOT]

    def walk(self, top: int) -> tuple[Codes, Codes]:
        """A subtree's nodes in preorder, and its rows leaf by leaf."""
        rows = np.empty(self.at["n_rows"][top], np.int32)
        preorder = np.empty(2 * len(rows), np.int32)
        return preorder[: links.walk(self.nodes, top, preorder, rows)], rows

    def lines(self, nodes: list[int]) -> Floats:
        """The counts of some concepts."""
        lines = np.empty((len(nodes), self.nodes.counts.shape[1]))
        concepts.gather(self.nodes, self.rows, np.array(nodes, np.int32), lines)
        return lines

    def labels(self, nodes: list[int]) -> Codes:
        """For each stored row, which of some disjoint concepts holds it."""
        labels = np.full(len(self.rows.weights), NONE, np.int32)
        for label, node in enumerate(nodes):
            labels[self.walk(node)[1]] = label
        return labels

    def category_utility(self, node: int) -> float:
        """Of the partition of a concept into its children; 0 for a leaf."""
        children, it = self.children(node), self.at[node]
        gain = self.at["score"][children].sum() - it["score"]
        return float(gain / (it["weight"] * len(children))) if children else 0.0

    def leaves(self) -> Codes:
        """The leaf of each row."""
        preorder, rows = self.walk(ROOT)
        nodes = preorder[self.at["child"][preorder] == NONE]
        leaves = np.empty(len(rows), np.int32)
        leaves[rows] = np.repeat(nodes, self.at["n_rows"][nodes])
        return leaves

    def shape(self) -> Shape:
        preorder = self.walk(ROOT)[0]
        place = np.full(len(self.at) + 1, NONE, np.int32)  # the last entry answers for NONE
        place[preorder] = np.arange(len(preorder))
        parents, ids = place[self.at["parent"][preorder]], self.at["id"][preorder]
        return Shape(parents, ids, place[self.leaves()], int(self.nodes.tally[NEXT_ID]))
