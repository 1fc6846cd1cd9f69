"""Read a target's distribution off the concepts that a search has weighed."""

import math

from sortal.arrays import Array, Codes, Floats
from sortal.cobweb.kernels.lanes import LANES, across, filled, load, sqrt, store
from sortal.cobweb.kernels.links import skip
from sortal.cobweb.kernels.search import GROWTH, OPENED, SIZE, TOP, weigh
from sortal.cobweb.kernels.state import NONE, Nodes
from sortal.compiled import inlined, kernel

# For a column whose values share counters, larger concepts stand for the whole table.
MOST_ROWS_READ = 512

# Keeps one hopeless row from deciding the weights.
FLOOR = 1e-3

WEIGHT, MEAN, SPREAD = range(3)


@inlined
def kept(slots: Array, slot: int, smoothing: float) -> float:
    """The share that falls on a concept's own rows. The rest passes to its parent."""
    it = slots[slot]
    share: float = it.share * it.known / (it.known + smoothing)
    slots[it.above].share += it.share - share
    return share


@inlined
def add_rows(
    nodes: Nodes, codes: Array, weights: Floats, top: int, share: float, out: Floats
) -> None:
    at, node = nodes.at, top
    while node != NONE:
        if at[node].child != NONE:
            node = at[node].child
            continue
        row = at[node].last_row
        for _ in range(at[node].n_rows):
            row = nodes.next_row[row]
            if codes[row] >= 0:
                out[codes[row]] += share * weights[row]
        node = skip(at, node, top)


@kernel
def frequencies(
    nodes: Nodes,
    codes: Codes,
    weights: Floats,
    column: int,
    start: int,
    overall: Floats,
    smoothing: float,
    flat: float,
    slots: Array,
    lengths: Codes,
    own_codes: Codes,
    out: Floats,
) -> None:
    """Each value's probability. The counters begin at `start`, or are shared if that is NONE."""
    n_values = out.shape[1]
    for row in range(len(lengths)):
        found, chances, common = slots[row], out[row], 0.0
        found[0].share = 0.0
        for slot in range(lengths[row] - 1, 0, -1):
            it, share = found[slot], kept(found, slot, smoothing if slot > TOP else flat)
            if start == NONE and nodes.at[it.node].n_rows > MOST_ROWS_READ:
                common += share
                continue
            if start == NONE or nodes.at[it.node].line == NONE:
                add_rows(nodes, codes[:, column], weights, it.node, share / it.known, chances)
            else:
                counts = nodes.counts[nodes.at[it.node].line, start:]
                for value in range(n_values):
                    chances[value] += share / it.known * counts[value]
            if own_codes[row] >= 0:
                chances[own_codes[row]] -= share / it.known * it.own
        for value in range(n_values):
            chances[value] += common * overall[value] + found[0].share / n_values


@inlined
def below(parts: Floats, length: int, z: float) -> float:
    """The mixture's cumulative probability. Each part is Student's t of two degrees."""
    total = filled(0.0)
    for i in range(0, length, LANES):
        gap = z - load(parts[MEAN], i)
        total += load(parts[WEIGHT], i) * gap / sqrt(load(parts[SPREAD], i) + gap * gap)
    return 0.5 + 0.5 * across(total)  # type: ignore[no-any-return]


@kernel
def quantiles(
    slots: Array,
    lengths: Codes,
    smoothing: float,
    levels: Floats,
    seen: Floats,
    parts: Floats,
    out: Floats,
) -> None:
    """For each row: the quantiles at `levels`, then the mean, then the level of `seen`."""
    for row in range(len(lengths)):
        found, n, mean, low, high = slots[row], 0, 0.0, 1e300, -1e300
        for slot in range(lengths[row] - 1, 0, -1):
            it, share = found[slot], kept(found, slot, smoothing if slot > TOP else 0.0)
            centre = it.total / it.known
            mean += share * centre
            if share > 1e-5:
                variance = it.squares / it.known - centre * centre
                variance = variance if variance > 1e-12 else 1e-28  # equal rows are a point
                parts[WEIGHT, n], parts[MEAN, n], parts[SPREAD, n] = share, centre, variance
                reach = 20 * math.sqrt(variance)
                low, high, n = min(low, centre - reach), max(high, centre + reach), n + 1
        store(parts[WEIGHT], n, filled(0.0))
        store(parts[SPREAD], n, filled(1.0))
        for i in range(len(levels)):
            left, right = low, high
            for _ in range(32):
                middle = (left + right) / 2
                left, right = (
                    (middle, right) if below(parts, n, middle) < levels[i] else (left, middle)
                )
            out[row, i] = left
            for part in range(n):  # land on a point exactly
                if left - 1e-9 <= parts[MEAN, part] <= right + 1e-9:
                    out[row, i] = parts[MEAN, part]
        out[row, len(levels)] = mean
        out[row, len(levels) + 1] = below(parts, n, seen[row])


@kernel
def loss(
    slots: Array,
    terms: Floats,
    lengths: Codes,
    chances: Floats,
    row_weights: Floats,
    weights: Floats,
    gradient: Floats,
) -> float:
    """Add up the rows' log loss, given each slot's chance of their target, and its gradient."""
    result = 0.0
    for row in range(len(lengths)):
        found, mine, length, chance = slots[row], terms[row], lengths[row], 0.0
        weigh(found, mine, length, weights)
        for slot in range(TOP, length):
            chance += found[slot].share * chances[row, slot]
        result -= row_weights[row] * math.log(chance + FLOOR)
        for slot in range(TOP, length):
            it = found[slot]
            if it.share > 1e-6:
                pull = (
                    row_weights[row] * it.share * (chance - chances[row, slot]) / (chance + FLOOR)
                )
                gradient[SIZE] += 0.0 if it.is_leaf else pull * it.scale
                gradient[OPENED] += pull * (0 < it.opened < length)
                pull *= it.factor
                gradient[GROWTH] += pull * it.scale * it.evidence
                for i in range(0, mine.shape[1], LANES):
                    evidence = load(mine[slot], i) - load(mine[TOP], i)
                    store(gradient, i, load(gradient, i) + pull * evidence)
    return result
