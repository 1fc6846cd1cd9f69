"""One look at each cell of arriving rows. NumPy would cost a single row more than learning it."""

import math

import numpy as np

from sortal.arrays import Codes, Floats, Ints
from sortal.cobweb.kernels.state import HOLE, NONE
from sortal.compiled import kernel


@kernel
def place(codes: Codes, columns: Ints, starts: Codes, n_counters: int, cells: Codes) -> None:
    """Find each cell's counter. `n_counters` is a power of two, past which values share them."""
    for row in range(len(codes)):
        for i in range(len(columns)):
            code = codes[row, columns[i]]
            cells[row, i] = starts[i] + (code & (n_counters - 1)) if code >= 0 else HOLE


@kernel
def widen(ends: Floats, numbers: Floats) -> None:
    """Let each column's least and greatest number take in these rows."""
    for row in range(len(numbers)):
        for i in range(numbers.shape[1]):
            ends[0, i] = np.fmin(ends[0, i], numbers[row, i])
            ends[1, i] = np.fmax(ends[1, i], numbers[row, i])


@kernel
def centre_and_spread(numbers: Floats, weights: Floats, sums: Floats, scales: Floats) -> None:
    """Each column's mean and inverse deviation, by West's updates. `sums` start at zero."""
    known, means, squares = sums[0], sums[1], sums[2]
    for row in range(len(numbers)):
        for i in range(numbers.shape[1]):
            is_known = numbers[row, i] == numbers[row, i]
            weight = weights[row] if is_known else 0.0
            gap = numbers[row, i] - means[i] if is_known else 0.0
            share = weight / max(known[i] + weight, 1e-300)
            squares[i] += known[i] * share * gap * gap
            means[i] += share * gap
            known[i] += weight
    for i in range(numbers.shape[1]):
        if known[i] > 0:
            scales[0, i] = means[i]
            scales[1, i] = math.sqrt(known[i] / squares[i]) if squares[i] > 0 else 0.0


@kernel
def first_stranger(numbers: Floats, scales: Floats, reach: float) -> int:
    """The first row that the scales do not cover: far out, or a column's first or second value."""
    for row in range(len(numbers)):
        for i in range(numbers.shape[1]):
            number, inverse = numbers[row, i], scales[1, i]
            is_near = abs(number - scales[0, i]) * inverse <= reach
            if number == number and not (is_near if inverse > 0 else number == scales[0, i]):
                return row
    return NONE
