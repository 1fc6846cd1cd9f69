"""The counts of a probabilistic concept, and the score that category utility is made of.

A concept's score is its weight times the number of attributes that one expects to guess right
in it. Each attribute is scored over the rows that know it, so a hole says nothing.
"""

import math

from numba import uint32, uint64

from sortal.arrays import Codes, Floats
from sortal.cobweb.kernels.lanes import (
    LANES,
    Lanes,
    across,
    at_least,
    at_most,
    equal_until,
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
def numeric_score(rows: Rows, column: int, known: Lanes, total: Lanes, squares: Lanes) -> Lanes:
    """CLASSIT's known / deviation, with the acuity added to the deviation in quadrature.

    The score of a constant is taken off, so that a column without spread counts for nothing.
    """
    spread = at_least(known * squares - total * total, TINY)
    blurred = sqrt(spread + rows.acuity * rows.acuity * known * known)
    return PEAK * load(rows.scales[2], column) * known * (known / blurred - 1 / rows.acuity)


@inlined
def block_score(rows: Rows, block: int, known: float, guesses: float, weight: float) -> float:
    """Less than a trace of a row's `weight` is what rounding leaves of its removal."""
    return rows.emphasis[uint64(block)] * guesses / known if known > 1e-9 * abs(weight) else 0.0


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
def copy(line: Floats, to: Floats) -> None:
    for i in range(0, len(line), LANES):
        store(to, i, load(line, i))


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
        score += block_score(rows, block, known, guesses, weight)
    if rows.scales.shape[1]:
        scores = filled(0.0)
        for column in range(0, rows.scales.shape[1], LANES):
            n, total, squares = moments_with(rows, line, row, weight, column)
            scores += numeric_score(rows, column, n, total, squares)
        score += across(scores)
    return score


@inlined
def score_of(rows: Rows, line: Floats) -> float:
    return score_with(rows, line, 0, 0.0)


@inlined
def shared(first: Floats, second: Floats, start: int, end: int) -> float:
    """The sum of the products of two lines' counts, in a range."""
    total = filled(0.0)
    while start + LANES < end:
        total += load(first, start) * load(second, start)
        start += LANES
    return across(total + load_until(first, start, end) * load_until(second, start, end))  # type: ignore[no-any-return]


@inlined
def score_merged(rows: Rows, first: Floats, second: Floats, row: int, weight: float) -> float:
    """As `score_with` for two lines combined, without writing their sum."""
    score = 0.0
    for block in range(len(rows.blocks) - 1):
        column, end, start = columns_of(rows, block)
        known, guesses = block_with(rows, first, row, weight, block)
        across_both = shared(first, second, start + 2, rows.blocks[uint64(block + 1), 1])
        if rows.cells[uint64(row), column] != HOLE:
            across_both += weight * matches(rows, second, row, column, end)
        known, guesses = known + second[start], guesses + second[start + uint32(1)]
        score += block_score(rows, block, known, guesses + 2 * across_both, weight)
    scores = filled(0.0)
    for column in range(0, rows.scales.shape[1], LANES):
        a, b = moments_with(rows, first, row, weight, column), moments(rows, second, column)
        scores += numeric_score(rows, column, a[0] + b[0], a[1] + b[1], a[2] + b[2])
    return score + across(scores)  # type: ignore[no-any-return]


@inlined
def score_of_pair(rows: Rows, first: int, second: int) -> float:
    """The score of a concept of two rows, which needs no line."""
    score, a, b = 0.0, rows.weights[uint64(first)], rows.weights[uint64(second)]
    left, right = rows.cells[uint64(first)], rows.cells[uint64(second)]
    for block in range(len(rows.blocks) - 1):
        column, end, _ = columns_of(rows, block)
        x, y = a * (left[column] != HOLE), b * (right[column] != HOLE)
        guesses = (x * x + y * y) * (end - column) + 2 * x * y * n_equal(left, right, column, end)
        score += block_score(rows, block, x + y, guesses, 0.0)
    scores = filled(0.0)
    for column in range(0, rows.scales.shape[1], LANES):
        (p, u), (q, v) = standardised(rows, first, column), standardised(rows, second, column)
        scores += numeric_score(rows, column, a * p + b * q, a * u + b * v, a * u * u + b * v * v)
    return score + across(scores)  # type: ignore[no-any-return]


@inlined
def n_equal(left: Codes, right: Codes, column: int, end: int) -> int:
    total = 0
    for at in range(column, end, LANES):
        total += equal_until(left, right, at, end)
    return total


@inlined
def combine(rows: Rows, first: Floats, second: Floats, both: Floats) -> None:
    """Write the counts of two concepts together into `both`, which may be one of them."""
    for i in range(0, len(both), LANES):
        store(both, i, load(first, i) + load(second, i))
    for block in range(len(rows.blocks) - 1):
        start, end = rows.blocks[block, 1], rows.blocks[block + 1, 1]
        both[uint32(start + 1)] = shared(both, both, start + 2, end)
