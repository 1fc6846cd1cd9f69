"""The arrays of a concept hierarchy, as the kernels see them."""

from typing import NamedTuple

import numpy as np

from sortal.arrays import Array, Codes, Floats

NONE = -1
ROOT = 0

# In place of a counter. A line starts with something else, so no counter is here.
HOLE = 0

# Category utilities closer than this are tied, so that rounding never decides.
TIE = 1e-10

# Lines of `counts` that belong to no concept.
EMPTY, UNIT, MERGED, SCRATCH = 0, 1, 2, 3
RESERVED = SCRATCH + 3

NODE = np.dtype(
    [
        ("parent", np.int32),
        ("child", np.int32),  # the first
        ("sibling", np.int32),  # the next; also links the free nodes
        ("line", np.int32),  # of `counts`, or NONE
        ("last_row", np.int32),  # of a leaf's ring of rows
        ("n_rows", np.int32),
        ("id", np.int64),  # NONE once the node is freed
        ("weight", np.float64),
        ("score", np.float64),  # weight times the expected number of right guesses
    ],
    align=True,
)

# The entries of `Nodes.tally`. A concept of at most SMALL rows need store no counts.
N_NODES, FREE_NODE, N_FREE_LINES, NEXT_ID, SMALL = range(5)


class Rows(NamedTuple):
    """Rows, and how they are counted.

    A line of counts starts with blocks of nominal columns: complete columns of one emphasis
    together, then each column with holes alone. A block holds its known weight, its sum of squared
    counts and a counter for each value. The numeric columns' known weights, sums and sums of
    squares follow. Those four parts are each padded to whole lanes.
    """

    cells: Codes  # (rows, nominal columns): the place of the cell's counter in a line, or HOLE
    numbers: Floats  # (rows, numeric columns)
    weights: Floats
    blocks: Codes  # (blocks + 1, 2): the first column of each, and its place in a line
    emphasis: Floats  # of each block in the score
    scales: Floats  # (3, padded numeric columns): centre, 1 / deviation, weight in the score
    acuity: float


class Nodes(NamedTuple):
    at: Array  # of NODE
    counts: Floats  # (lines, width)
    next_row: Codes  # closes each leaf's rows into a ring
    free_lines: Codes
    tally: Array


class Limits(NamedTuple):
    union: bool
    cutoff: float
    max_depth: int
    max_children: int
    fixed_groups: bool  # the root's children may gain rows, and nothing else


UNLIMITED = 2**30
