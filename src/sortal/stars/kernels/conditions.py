"""From the histogram of one feature, the best way to narrow a rule on it.

A proposal keeps the seeds' bins and excludes some negative. It is written to the feature's bins
in `out`; the functions return whether there is one.
"""

from sortal.arrays import Flags, Floats, Ints
from sortal.compiled import helper, inlined
from sortal.stars.kernels.counts import VALUE_LENGTH, quality
from sortal.stars.kernels.state import (
    NEGATIVE,
    NEW,
    OLD,
    RUNS,
    SUBSETS,
    Aim,
    Candidates,
    Grid,
)

# Further lines of the running sums: bins that are required, and bins that are already excluded.
REQUIRED, EXCLUDED = 3, 4

NOTHING = -1e300
SLACK = 1e-12


@inlined
def merit(aim: Aim, new: float, old: float, negative: float, limit: float, length: float) -> float:
    if negative >= limit * (1 - SLACK) or new <= 0 or new + old < aim.min_support:
        return NOTHING
    return quality(aim, new, old, negative, length)


@helper
def own_value(start: int, end: int, required: Flags, histogram: Floats, out: Flags) -> bool:
    n_required, excluded = 0, 0.0
    for b in range(start, end):
        out[b] = required[b]
        n_required += required[b]
        excluded += 0.0 if required[b] else histogram[NEGATIVE, b]
    return n_required == 1 and excluded > 0


@helper
def sort_falling(order: Ints, count: int, keys: Floats) -> None:
    """Shell's sort, which is short, needs no memory and compiles at once."""
    gap = 1
    while 3 * gap < count:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, count):
            item, j = order[i], i
            while j >= gap and keys[order[j - gap]] < keys[item]:
                order[j] = order[j - gap]
                j -= gap
            order[j] = item
        gap //= 3


@helper
def best_subset(
    start: int,
    end: int,
    aim: Aim,
    required: Flags,
    mask: Flags,
    length: float,
    work: Candidates,
    single: bool,
    out: Flags,
) -> bool:
    """The required values and the purest of the others; if `single`, the best one alone."""
    histogram, order, purity = work.histogram, work.order, work.sums[0]
    count = n_seen = n_kept = 0
    new = old = negative = limit = 0.0
    for b in range(start, end):
        out[b] = required[b]
        if mask[b]:
            limit += histogram[NEGATIVE, b]
            positive = histogram[NEW, b] + aim.reuse * histogram[OLD, b]
            n_seen += required[b] or positive + histogram[NEGATIVE, b] > 0
            if required[b]:
                new, old = new + histogram[NEW, b], old + histogram[OLD, b]
                negative, n_kept = negative + histogram[NEGATIVE, b], n_kept + 1
            elif positive > 0:
                order[count] = b - start
                count += 1
                purity[b - start] = quality(
                    aim, histogram[NEW, b], histogram[OLD, b], histogram[NEGATIVE, b], 0.0
                )
                if not single:
                    purity[b - start] = positive / (positive + histogram[NEGATIVE, b] + 1e-6)
    sort_falling(order, count, purity)
    best, n_best = NOTHING, 0
    for n in range(1 + (min(count, n_kept == 0) if single else count)):
        if n:
            b = start + order[n - 1]
            new, old = new + histogram[NEW, b], old + histogram[OLD, b]
            negative += histogram[NEGATIVE, b]
        listed = min(n_kept + n, n_seen - n_kept - n)
        score = merit(aim, new, old, negative, limit, length + 1 + VALUE_LENGTH * (listed - 1))
        if score > best + SLACK:
            best, n_best = score, n
    for n in range(n_best):
        out[start + order[n]] = True
    if 2 * (n_kept + n_best) > n_seen:  # "all but these" also admits values that no row has here
        for b in range(start + 1, end):
            if histogram[NEW, b] + aim.reuse * histogram[OLD, b] + histogram[NEGATIVE, b] == 0:
                out[b] = mask[b]
    return best > NOTHING


@helper
def accumulate(
    start: int, n_values: int, laps: int, required: Flags, mask: Flags, work: Candidates
) -> None:
    sums, histogram = work.sums, work.histogram
    new = old = negative = n_required = n_excluded = 0.0
    for i in range(laps * n_values + 1):
        sums[NEW, i], sums[OLD, i], sums[NEGATIVE, i] = new, old, negative
        sums[REQUIRED, i], sums[EXCLUDED, i] = n_required, n_excluded
        if i < laps * n_values:
            b = start + 1 + (i if i < n_values else i - n_values)
            new, old = new + histogram[NEW, b], old + histogram[OLD, b]
            negative += histogram[NEGATIVE, b]
            n_required, n_excluded = n_required + required[b], n_excluded + (not mask[b])


@helper
def best_run(
    grid: Grid,
    feature: int,
    aim: Aim,
    required: Flags,
    mask: Flags,
    length: float,
    work: Candidates,
    side: int,
    out: Flags,
) -> bool:
    """The best upper bound (side 0) or lower bound (side 1), or the best listed span."""
    start, sums, histogram = grid.starts[feature], work.sums, work.histogram
    n_values = grid.starts[feature + 1] - start - 1
    is_free = grid.shapes[feature] == RUNS
    accumulate(start, n_values, 1 if is_free else 2, required, mask, work)
    first, last = 0, n_values
    while first < last and not mask[start + 1 + first]:
        first += 1
    while first < last and not mask[start + last]:
        last -= 1
    limit = sums[NEGATIVE, n_values] + histogram[NEGATIVE, start]
    may_admit_holes = required[start] or (mask[start] and histogram[NEW, start] > 0)
    spans = grid.spans[grid.span_starts[feature] : grid.span_starts[feature + 1]]
    best, best_holes, earliest, latest = NOTHING, 0, 0, 0
    for holes in range(1 if required[start] else 0, 2 if may_admit_holes else 1):
        for i in range(last - first + 1 if is_free else len(spans)):
            if is_free:
                low, high = (first + i, last) if side else (first, first + i)
            else:
                low, high = spans[i, 0], spans[i, 1]
                if sums[EXCLUDED, high] > sums[EXCLUDED, low]:
                    continue
            if sums[REQUIRED, high] - sums[REQUIRED, low] < sums[REQUIRED, n_values]:
                continue
            score = merit(
                aim,
                sums[NEW, high] - sums[NEW, low] + holes * histogram[NEW, start],
                sums[OLD, high] - sums[OLD, low] + holes * histogram[OLD, start],
                sums[NEGATIVE, high] - sums[NEGATIVE, low] + holes * histogram[NEGATIVE, start],
                limit,
                length + 1,
            )
            if score > best + SLACK:
                best, best_holes, earliest, latest = score, holes, i, i
            elif is_free and score >= best and latest == i - 1 and holes == best_holes:
                latest = i
    if best == NOTHING:
        return False
    i = (earliest + latest) // 2  # the middle of a gap leaves both sides a margin
    if not is_free:
        low, high = spans[i, 0], spans[i, 1]
    elif side:
        low, high = first + (i if earliest else 0), last
    else:
        low, high = first, first + (i if first + latest < last else latest)
    out[start] = best_holes == 1
    for v in range(n_values):
        out[start + 1 + v] = mask[start + 1 + v] and (low <= v < high or v + n_values < high)
    return True


@helper
def propose(
    grid: Grid,
    feature: int,
    aim: Aim,
    required: Flags,
    mask: Flags,
    length: float,
    work: Candidates,
    side: int,
    out: Flags,
) -> bool:
    """`length` is that of the rule's conditions on other features."""
    start, end = grid.starts[feature], grid.starts[feature + 1]
    if aim.equality:
        return side == 0 and own_value(start, end, required, work.histogram, out)
    if grid.shapes[feature] == SUBSETS:
        return best_subset(start, end, aim, required, mask, length, work, side == 1, out)
    if side == 1 and grid.shapes[feature] != RUNS:
        return False
    return best_run(grid, feature, aim, required, mask, length, work, side, out)
