"""The counts of a probabilistic concept, and the score that category utility is made of.

A concept's score is its weight times the number of attributes that one expects to guess right
in it. Each attribute is scored over the rows that know it, so a hole says nothing.
"""

import math

from numba import uint32, uint64

from sortal.arrays import Floats
from sortal.cobweb.kernels.lanes import (
    LANES,
    Lanes,
    across,
    at_least,
    at_most,
    filled,
    is_number,
    load,
    load_until,
    sqrt,
    store,
)
from sortal.cobweb.kernels.state import HOLE, Rows
from sortal.compiled import inlined

# A normal density's integral of squares, at a deviation of one.
PEAK = 1 / (2 * math.sqrt(math.pi))

# Deviations from the centre beyond which sums of squares would lose their digits.
FARTHEST = 1e4

TINY = 1e-200


@inlined
def standardised(rows: Rows, row: int, column: int) -> tuple[Lanes, Lanes]:
    """For the numbers from `column` on: 1 and the deviations from the centre, or 0 for a hole."""
    x = load_until(rows.numbers[uint64(row)], column, rows.numbers.shape[1])
    z = (x - load(rows.scales[0], column)) * load(rows.scales[1], column)
    present = is_number(x)
    return present, present * at_least(at_most(z, FARTHEST), -FARTHEST)


@inlined
def moments(rows: Rows, line: Floats, column: int) -> tuple[Lanes, Lanes, Lanes]:
    """The known weights, sums and sums of squares of the numbers from `column` on."""
    width, end = rows.scales.shape[1], len(line) + column
    return load(line, end - 3 * width), load(line, end - 2 * width), load(line, end - width)


@inlined
def moments_with(
    rows: Rows, line: Floats, row: int, weight: float, column: int
) -> tuple[Lanes, Lanes, Lanes]:
    present, z = standardised(rows, row, column)
    known, total, squares = moments(rows, line, column)
    return known + weight * present, total + weight * z, squares + weight * z * z


@inlined
def numeric_score(known: Lanes, total: Lanes, squares: Lanes, acuity: float) -> Lanes:
    """CLASSIT's known / deviation, with the acuity added to the deviation in quadrature.

    The score of a constant is taken off, so that a column without spread counts for nothing.
    """
    spread = at_least(known * squares - total * total, TINY)
    blurred = sqrt(spread + acuity * acuity * known * known)
    return PEAK * known * (known / blurred - 1 / acuity)


@inlined
def counter(rows: Rows, row: int, column: int) -> int:
    return uint32(rows.cells[uint64(row), uint64(column)])  # type: ignore[no-any-return]


@inlined
def matches(rows: Rows, line: Floats, row: int, column: int, end: int) -> float:
    """The summed counts of a row's values in a range of columns."""
    result = 0.0
    while column + 4 <= end:  # by fours, so that the additions need not wait for each other
        a, b = line[counter(rows, row, column)], line[counter(rows, row, column + 1)]
        c, d = line[counter(rows, row, column + 2)], line[counter(rows, row, column + 3)]
        result += (a + b) + (c + d)
        column += 4
    for rest in range(3):
        if column + rest < end:
            result += line[counter(rows, row, column + rest)]
    return result


@inlined
def block_with(
    rows: Rows, line: Floats, row: int, weight: float, block: int
) -> tuple[float, float]:
    """A block's known weight and its sum of squared counts, were the row counted in."""
    first, end, start = columns_of(rows, block)
    known, guesses = line[start], line[start + uint32(1)]
    if rows.cells[uint64(row), first] != HOLE:
        known += weight
        guesses += weight * (2 * matches(rows, line, row, first, end) + weight * (end - first))
    return known, guesses


@inlined
def columns_of(rows: Rows, block: int) -> tuple[int, int, int]:
    """A block's range of columns, and its place in a line."""
    this, following = rows.blocks[uint64(block)], rows.blocks[uint64(block + 1)]
    return uint32(this[0]), uint32(following[0]), uint32(this[1])


@inlined
def clear(line: Floats) -> None:
    for i in range(0, len(line), LANES):
        store(line, i, filled(0.0))


@inlined
def add_row(rows: Rows, line: Floats, row: int, weight: float) -> None:
    """Count a row into a line, or with a negative weight out of it."""
    for block in range(len(rows.blocks) - 1):
        first, end, start = columns_of(rows, block)
        if rows.cells[uint64(row), first] != HOLE:
            matched = 0.0
            for column in range(first, end):
                place = counter(rows, row, column)
                matched += line[place]
                line[place] += weight
            line[start] += weight
            line[start + uint32(1)] += weight * (2 * matched + weight * (end - first))
    width = rows.scales.shape[1]
    for column in range(0, width, LANES):
        known, total, squares = moments_with(rows, line, row, weight, column)
        store(line, len(line) + column - 3 * width, known)
        store(line, len(line) + column - 2 * width, total)
        store(line, len(line) + column - width, squares)


@inlined
def score_with(rows: Rows, line: Floats, row: int, weight: float) -> float:
    """The score that a line would have after `add_row`; at weight 0, the score that it has."""
    score = 0.0
    for block in range(len(rows.blocks) - 1):
        known, guesses = block_with(rows, line, row, weight, block)
        if known > 1e-9 * abs(weight):  # less is what rounding leaves of a removed row
            score += rows.emphasis[uint64(block)] * guesses / known
    if rows.scales.shape[1]:
        scores = filled(0.0)
        for column in range(0, rows.scales.shape[1], LANES):
            n, total, squares = moments_with(rows, line, row, weight, column)
            scores += load(rows.scales[2], column) * numeric_score(n, total, squares, rows.acuity)
        score += across(scores)
    return score


@inlined
def score_of(rows: Rows, line: Floats) -> float:
    return score_with(rows, line, 0, 0.0)


@inlined
def combine(rows: Rows, first: Floats, second: Floats, both: Floats) -> None:
    """Write the counts of two concepts together into `both`, which may be one of them."""
    for i in range(0, len(both), LANES):
        store(both, i, load(first, i) + load(second, i))
    for block in range(len(rows.blocks) - 1):
        start, end = rows.blocks[block, 1], rows.blocks[block + 1, 1]
        guesses = filled(0.0)
        for i in range(start + 2, end, LANES):
            counts = load_until(both, i, end)
            guesses += counts * counts
        both[uint32(start + 1)] = across(guesses)
