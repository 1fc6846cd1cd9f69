"""Count the rows that a rule covers, and score it."""

import numpy as np

from sortal.arrays import Codes, Flags, Floats, Ints
from sortal.compiled import helper, inlined, kernel
from sortal.stars.kernels.state import (
    CONDITIONS,
    COST,
    LENGTH,
    NEGATIVE,
    NEW,
    OLD,
    POSITIVES,
    PRECISION,
    QUALITY,
    RUNS,
    SUBSETS,
    Aim,
    Bits,
    Grid,
    Task,
)

ONE = np.uint64(1)

# What each further listed value adds to a rule's length, of which a condition has one.
VALUE_LENGTH = 0.5


@inlined
def quality(aim: Aim, new: float, old: float, negative: float, length: float) -> float:
    """The m-estimate of precision, after a toll of positives for the rule's length."""
    positive = new + aim.reuse * old
    right = positive + aim.caution * aim.prior - aim.toll * length
    return right / (positive + negative + aim.caution)


@inlined
def popcount(x: np.uint64) -> int:
    """This way to count bits compiles to one instruction."""
    x = x - ((x >> ONE) & np.uint64(0x5555555555555555))
    x = (x & np.uint64(0x3333333333333333)) + ((x >> np.uint64(2)) & np.uint64(0x3333333333333333))
    x = (x + (x >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((x * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]


@inlined
def lowest(word: np.uint64) -> int:
    """The place of the lowest set bit."""
    return popcount(~word & (word - ONE))


@helper
def narrow(grid: Grid, mask: Flags, feature: int, cover: Bits, out: Bits) -> None:
    """The rows of `cover` that pass the mask on one feature."""
    start, end, rung = grid.starts[feature], grid.starts[feature + 1], grid.ladder_starts[feature]
    if rung < 0:
        bins = grid.by_feature[feature]
        for w in range(len(cover)):
            word, kept = cover[w], np.uint64(0)
            while word:
                bit = np.uint64(lowest(word))
                kept |= np.uint64(mask[np.uint32(bins[np.uint64(64 * w) + bit])]) << bit
                word &= word - ONE
            out[w] = kept
        return
    for w in range(len(cover)):
        out[w] = cover[w]
    first = start
    for b in range(start, end + 1):
        if b == end or mask[b]:
            if first < b:  # a run of excluded bins ends here
                below, above = grid.ladders[rung + first - start], grid.ladders[rung + b - start]
                for w in range(len(out)):
                    out[w] &= ~(below[w] ^ above[w])
            first = b + 1


@helper
def weigh(task: Task, cover: Bits, scores: Floats) -> None:
    for role in range(3):
        total, count = 0.0, 0
        for w in range(len(cover)):
            word = cover[w] & task.roles[role, w]
            count += popcount(word & ~task.uneven[w])
            word &= task.uneven[w]
            while word:
                total += task.weights[np.uint64(64 * w + lowest(word))]
                word &= word - ONE
        scores[role] = total + count


@helper
def tally(
    grid: Grid, task: Task, cover: Bits, role: int, sample: int, total: float, histogram: Floats
) -> None:
    """The weight in each bin. Rows lie in no meaningful order, so the first are a fair sample."""
    for b in range(len(histogram)):
        histogram[b] = 0.0
    taken, seen = 0, 0.0
    for w in range(len(cover)):
        if taken >= sample:
            for b in range(len(histogram)):
                histogram[b] *= total / seen
            return
        word = cover[w] & task.roles[role, w]
        while word:
            row = np.uint64(64 * w + lowest(word))
            weight, bins = task.weights[row], grid.by_row[row]
            for feature in range(len(bins)):
                histogram[np.uint32(bins[feature])] += weight
            taken, seen = taken + 1, seen + weight
            word &= word - ONE


@helper
def length_of(grid: Grid, mask: Flags, feature: int) -> float:
    """How much there is to read in one feature's condition; 0 if there is none."""
    start, end = grid.starts[feature], grid.starts[feature + 1]
    admitted = 0
    for b in range(start + 1, end):
        admitted += mask[b]
    excluded = end - start - 1 - admitted
    if excluded == 0:
        return 0.0 if mask[start] else 1.0
    if grid.shapes[feature] == SUBSETS:
        return 1.0 + VALUE_LENGTH * max(min(admitted, excluded) - 1, 0)
    is_bounded_twice = grid.shapes[feature] == RUNS and not (mask[start + 1] or mask[end - 1])
    return 2.0 if is_bounded_twice and admitted > 1 else 1.0


@helper
def measure(grid: Grid, task: Task, mask: Flags, scores: Floats, used: Ints) -> int:
    """Score the form of a rule, and list the features that it tests. Returns their number."""
    n_used, column = 0, -1
    scores[CONDITIONS] = scores[COST] = scores[LENGTH] = 0.0
    for feature in range(len(grid.shapes)):
        length = length_of(grid, mask, feature)
        if length > 0:
            used[n_used] = feature
            n_used += 1
            scores[LENGTH] += length
            if grid.columns[feature] != column:
                column = grid.columns[feature]
                scores[CONDITIONS] += 1
                scores[COST] += task.costs[feature]
    return n_used


@inlined
def derive(aim: Aim, scores: Floats) -> None:
    scores[POSITIVES] = scores[NEW] + scores[OLD]
    scores[PRECISION] = scores[POSITIVES] / max(scores[POSITIVES] + scores[NEGATIVE], 1e-300)
    scores[QUALITY] = quality(aim, scores[NEW], scores[OLD], scores[NEGATIVE], scores[LENGTH])


@kernel
def assess(
    grid: Grid, task: Task, aim: Aim, mask: Flags, cover: Bits, scores: Floats, used: Ints
) -> int:
    """Narrow `cover` to the rule's rows and score it. Returns as `measure` does."""
    n_used = measure(grid, task, mask, scores, used)
    for place in range(n_used):
        narrow(grid, mask, used[place], cover, cover)
    weigh(task, cover, scores)
    derive(aim, scores)
    return n_used


@kernel
def tally_groups(by_row: Codes, weights: Floats, rows: Ints, groups: Codes, counts: Floats) -> None:
    """Add each of the rows to the (bin, group) counts of its own group."""
    for place in range(len(rows)):
        row, group = np.uint64(rows[place]), np.uint32(groups[place])
        weight, bins = weights[row], by_row[row]
        for feature in range(len(bins)):
            counts[np.uint32(bins[feature]), group] += weight
