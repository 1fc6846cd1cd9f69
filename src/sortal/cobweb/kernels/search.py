"""Find the concepts that bear on a row: expand the likeliest first, until the budget is spent.

Each concept that is met gets a slot. Its distributions are its own counts smoothed toward its
parent's, so they are worked out on the way down, and only for the row's own values.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import uint32

from sortal.arrays import Array, Codes, Floats
from sortal.cobweb.kernels.concepts import count
from sortal.cobweb.kernels.counts import columns_of, counter, moments, standardised
from sortal.cobweb.kernels.lanes import LANES, across, at_least, filled, load, log, store
from sortal.cobweb.kernels.state import HOLE, NONE, ROOT, Nodes, Rows
from sortal.compiled import helper, inlined, kernel

# The log of Student's density at its centre, with three degrees of freedom.
STUDENT = math.log(2 / (math.pi * math.sqrt(3)))

# Slot 0 is no concept. It holds the flat distributions that the root is smoothed toward,
# for nominal columns by one row.
TOP = 1

SLOT = np.dtype(
    [
        ("node", np.int32),
        ("above", np.int32),  # the parent's slot
        ("opened", np.int32),  # the first child's slot, or 0
        ("priority", np.float32),  # coarse, so that rounding does not reorder the search
        ("own", np.float64),  # the weight that the row itself has in the concept
        ("known", np.float64),  # the weight of the other rows that know the target
        ("scale", np.float64),  # the log of that, in average rows
        ("total", np.float64),  # and, for a numeric target, their sum
        ("squares", np.float64),
        ("is_leaf", np.bool_),
        ("evidence", np.float64),  # as last weighed
        ("factor", np.float64),  # that the evidence counts by, at this size
        ("share", np.float64),  # in the mixture
    ],
    align=True,
)

# A set of weights has one for each lane of `terms`, and then these.
SIZE, GROWTH, OPENED = -3, -2, -1


class Question(NamedTuple):
    lane: int  # the target's, in `terms`
    known_at: int  # the place of the target's known weight in a line
    guide: Floats  # the weights that steer the search
    smoothing: float  # in rows of the parent's distribution
    noise: float  # added to every variance
    unit: float  # the weight of an average row


class Work(NamedTuple):
    """A search's own scratch, so that threads can share a tree."""

    chances: Floats  # (slots, nominal lanes): of the row's values
    moments: Floats  # (slots, 2 * numeric lanes): means, then variances
    heap: Codes
    line: Floats
    known: Floats  # (nominal lanes,)
    present: Floats  # (nominal lanes,)


@inlined
def dot(weights: Floats, terms: Floats) -> float:
    result = filled(0.0)
    for i in range(0, len(terms), LANES):
        result += load(weights, i) * load(terms, i)
    return across(result)  # type: ignore[no-any-return]


@inlined
def nominal_terms(
    probe: Rows,
    row: int,
    line: Floats,
    it: Array,
    slot: int,
    question: Question,
    work: Work,
    terms: Floats,
) -> None:
    chances = work.chances[slot]
    smoothing = question.unit * (question.smoothing if slot > TOP else 1.0)
    for block in range(len(probe.blocks) - 1):
        first, end, start = columns_of(probe, block)
        for column in range(first, end):
            chances[uint32(column)] = line[counter(probe, row, column)]
            work.known[uint32(column)] = line[start]
    own, above = it["own"], work.chances[it["above"]]
    for i in range(0, len(chances), LANES):
        counted = at_least(load(chances, i) - own, 0.0) + smoothing * load(above, i)
        chance = counted / (at_least(load(work.known, i) - own, 0.0) + smoothing)
        chance = at_least(chance, 1e-100)
        store(chances, i, chance)
        store(terms, i, load(work.present, i) * log(chance))


@inlined
def numeric_terms(
    probe: Rows,
    row: int,
    line: Floats,
    it: Array,
    slot: int,
    question: Question,
    work: Work,
    terms: Floats,
) -> None:
    """Student's density, as a concept's spread is only an estimate."""
    width, unit, smoothing = (
        probe.scales.shape[1],
        question.unit,
        question.smoothing * question.unit,
    )
    own, above = it["own"], work.moments[it["above"]]
    for i in range(0, width, LANES):
        present, z = standardised(probe, row, i)
        n, total, squares = moments(probe, line, i)
        n, total, squares = at_least(n - own * present, 0.0), total - own * z, squares - own * z * z
        mean = (total + unit * load(above, i)) / (n + unit)
        scatter = at_least(squares - mean * (2.0 * total - n * mean), 0.0)
        variance = (scatter + smoothing * load(above, width + i)) / (n + smoothing)
        store(work.moments[slot], i, mean)
        store(work.moments[slot], width + i, variance)
        variance += question.noise
        tail = 1.0 + (z - mean) * (z - mean) / (3.0 * variance)
        density = STUDENT - 0.5 * log(variance * (tail * tail) * (tail * tail))
        store(terms, len(terms) - width + i, present * density)


@inlined
def target_of(probe: Rows, row: int, question: Question, work: Work) -> tuple[float, float]:
    """1 if the row knows the target, and a numeric target's value in deviations."""
    column = question.lane - len(work.present)
    if column < 0:
        return work.present[question.lane], 0.0
    z = (probe.numbers[row, column] - probe.scales[0, column]) * probe.scales[1, column]
    return (1.0, z) if z == z else (0.0, 0.0)


@inlined
def push(slots: Array, heap: Codes, length: int, slot: int) -> None:
    place = length
    while place > 0 and slots[heap[(place - 1) // 2]].priority < slots[slot].priority:
        heap[place] = heap[(place - 1) // 2]
        place = (place - 1) // 2
    heap[place] = slot


@inlined
def pop(slots: Array, heap: Codes, length: int) -> int:
    best, last, place = heap[0], heap[length - 1], 0
    while 2 * place + 2 < length:
        left = 2 * place + 1
        child = left + 1 if slots[heap[left + 1]].priority > slots[heap[left]].priority else left
        if slots[heap[child]].priority <= slots[last].priority:
            break
        heap[place], place = heap[child], child
    heap[place] = last
    return best  # type: ignore[no-any-return]


@inlined
def children_without(at: Array, node: int, leaf: int) -> tuple[int, int]:
    """A concept's first child, were a row of `leaf` taken out, and the child that holds that."""
    child, holder = at[node].child, leaf
    while holder != NONE and at[holder].parent != node:
        holder = at[holder].parent
    if holder == leaf != NONE and at[leaf].n_rows == 1:
        other = at[child].sibling if child == leaf else child
        if other != NONE and at[other].n_rows + 1 == at[node].n_rows:  # the two are one concept
            child = at[other].child
    return child, holder


@helper
def search(
    nodes: Nodes,
    rows: Rows,
    probe: Rows,
    row: int,
    leaf: int,
    question: Question,
    work: Work,
    slots: Array,
    terms: Floats,
) -> int:
    """Fill slots, and their columns' log-likelihoods, for a row. Returns how many.

    If the row lies in `leaf`, it is left out of every count. Concepts in which no row knows
    the target are passed over.
    """
    at, guide, width = nodes.at, question.guide, probe.scales.shape[1]
    own = 0.0 if leaf == NONE else probe.weights[row]
    for column in range(probe.cells.shape[1]):
        work.present[column] = probe.cells[row, column] != HOLE
    knows, z = target_of(probe, row, question, work)
    slot, waiting, above, child, holder, base = TOP, 0, 0, ROOT, ROOT, 0.0
    while slot < len(slots) and (child != NONE or waiting > 0):
        if child == NONE:
            above = pop(slots, work.heap, waiting)
            waiting -= 1
            mine = leaf if slots[above].own else NONE
            child, holder = children_without(at, slots[above].node, mine)
            continue
        it, node, child = slots[slot], child, at[child].sibling
        line = work.line if at[node].line == NONE else nodes.counts[at[node].line]
        if at[node].line == NONE:
            count(nodes, rows, node, line)
        it.node, it.above, it.opened, it.own = node, above, 0, own if node == holder else 0.0
        it.known = line[question.known_at] - it.own * knows
        if it.known < 1e-9 * question.unit:
            if slot > TOP:
                continue
            it.known = 1e-9 * question.unit
        if question.lane >= len(work.present):
            it.total = line[question.known_at + width] - it.own * z
            it.squares = line[question.known_at + 2 * width] - it.own * z * z
        nominal_terms(probe, row, line, it, slot, question, work, terms[slot])
        numeric_terms(probe, row, line, it, slot, question, work, terms[slot])
        it.scale, it.is_leaf = math.log(it.known / question.unit), at[node].child == NONE
        slots[above].opened = slots[above].opened or slot
        if at[node].child != NONE:
            evidence = dot(guide, terms[slot])
            base = evidence if slot == TOP else base
            it.priority = logit(it, guide, evidence - base)
            push(slots, work.heap, waiting, slot)
            waiting += 1
        slot += 1
    return slot


@inlined
def logit(it: Array, weights: Floats, evidence: float) -> float:
    """A concept's weight in logs. Evidence counts for more, or less, in larger concepts."""
    # Equal rows in a leaf must count as they would apart.
    scale, size = it["scale"], 1.0 if it["is_leaf"] else weights[SIZE]
    it["evidence"], it["factor"] = evidence, math.exp(weights[GROWTH] * scale) if scale else 1.0
    return evidence * it["factor"] + size * scale  # type: ignore[no-any-return]


@helper
def weigh(slots: Array, terms: Floats, length: int, weights: Floats) -> None:
    """Give the first `length` slots their shares in the mixture."""
    base, highest, total = dot(weights, terms[TOP]), -1e300, 0.0
    for slot in range(TOP, length):
        it = slots[slot]
        it.share = logit(it, weights, dot(weights, terms[slot]) - base)
        it.share += weights[OPENED] * (0 < it.opened < length)
        highest = max(highest, it.share)
    for slot in range(TOP, length):
        slots[slot].share = math.exp(slots[slot].share - highest)
        total += slots[slot].share
    for slot in range(TOP, length):
        slots[slot].share /= total


@kernel
def explore(
    nodes: Nodes,
    rows: Rows,
    probe: Rows,
    leaves: Codes,
    question: Question,
    weights: Floats,
    work: Work,
    slots: Array,
    terms: Floats,
    lengths: Codes,
    chances: Floats,
) -> None:
    """Search and weigh for each row. `terms` keeps every row's, or has room for just one's.

    `chances` gets the probability or density of the target value that the row has.
    """
    for row in range(len(leaves)):
        mine, found = terms[row % len(terms)], slots[row]
        length = lengths[row] = search(
            nodes, rows, probe, row, leaves[row], question, work, found, mine
        )
        weigh(found, mine, length, weights)
        if target_of(probe, row, question, work)[0]:
            chances[row] = chance_of(found, mine, length, question.lane)


@inlined
def chance_of(slots: Array, terms: Floats, length: int, lane: int) -> float:
    chance = 0.0
    for slot in range(TOP, length):
        chance += slots[slot].share * math.exp(terms[slot, lane])
    return chance
