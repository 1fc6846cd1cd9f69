"""Flat partitions of rows: one line of counts a group."""

import math

from sortal.arrays import Codes, Floats
from sortal.cobweb.kernels.concepts import count
from sortal.cobweb.kernels.counts import (
    add_row,
    combine,
    matches,
    moments,
    score_of,
    score_with,
    standardised,
)
from sortal.cobweb.kernels.lanes import LANES, across, filled
from sortal.cobweb.kernels.state import NONE, TIE, Nodes, Rows
from sortal.compiled import inlined, kernel

# A row this much less likely in a group than in its best one, in logs, has no share in it.
NEGLIGIBLE = -9.0


@kernel
def count_groups(rows: Rows, labels: Codes, lines: Floats) -> None:
    for row in range(len(labels)):
        if labels[row] != NONE:
            add_row(rows, lines[labels[row]], row, rows.weights[row])


@kernel
def add_lines(rows: Rows, more: Floats, lines: Floats) -> None:
    for group in range(len(lines)):
        combine(rows, more[group], lines[group], lines[group])


@kernel
def score_lines(rows: Rows, lines: Floats, row: int, weight: float, scores: Floats) -> None:
    for group in range(len(lines)):
        scores[group] = score_with(rows, lines[group], row, weight)


@kernel
def score_merges(rows: Rows, lines: Floats, other: Floats, both: Floats, scores: Floats) -> None:
    for group in range(len(lines)):
        combine(rows, lines[group], other, both)
        scores[group] = score_of(rows, both)


@kernel
def climb(rows: Rows, labels: Codes, lines: Floats, scores: Floats, sizes: Codes) -> int:
    """Move each row in turn to the group where it raises category utility most.

    Rows without a group get one, and no group is emptied. Returns how many rows moved.
    """
    moved = 0
    for row in range(len(labels)):
        home, weight = labels[row], rows.weights[row]
        best, highest, without = home, -math.inf, 0.0
        if home != NONE:
            if sizes[home] == 1:
                continue
            without = score_with(rows, lines[home], row, -weight)
            highest = scores[home] - without
        for group in range(len(lines)):
            if group != home:
                gain = score_with(rows, lines[group], row, weight) - scores[group]
                if gain > highest + TIE * weight * len(labels):
                    best, highest = group, gain
        if best != home:
            if home != NONE:
                add_row(rows, lines[home], row, -weight)
                scores[home] = without
                sizes[home] -= 1
            add_row(rows, lines[best], row, weight)
            scores[best] += highest
            sizes[best] += 1
            labels[row] = best
            moved += 1
    return moved


@inlined
def log_likelihood(rows: Rows, terms: Floats, row: int) -> float:
    """A row's log-likelihood, which is linear in what the row would add to a line of counts."""
    result = matches(rows, terms, row, 0, rows.cells.shape[1])
    logs = filled(0.0)
    for column in range(0, rows.scales.shape[1], LANES):
        present, z = standardised(rows, row, column)
        constant, linear, quadratic = moments(rows, terms, column)
        logs += present * constant + z * (linear + z * quadratic)
    return result + across(logs)  # type: ignore[no-any-return]


@kernel
def assign(rows: Rows, terms: Floats, priors: Floats, labels: Codes, logs: Floats) -> None:
    """Each row's likeliest group, the first if tied, and its log-likelihood in every group."""
    for row in range(len(labels)):
        best = 0
        for group in range(len(terms)):
            logs[row, group] = priors[group] + log_likelihood(rows, terms[group], row)
            if logs[row, group] > logs[row, best] + 10 * TIE:
                best = group
        labels[row] = best


@kernel
def share(rows: Rows, labels: Codes, logs: Floats, lines: Floats, sizes: Floats) -> float:
    """Count each row into the groups by its chance of being theirs. Returns the log-likelihood."""
    result = 0.0
    for row in range(len(labels)):
        chances, total = logs[row], 0.0
        highest = chances[labels[row]]
        for group in range(len(lines)):
            gap = chances[group] - highest
            chances[group] = math.exp(gap) if gap > NEGLIGIBLE else 0.0
            total += chances[group]
        for group in range(len(lines)):
            if chances[group] > 0:
                weight = rows.weights[row] * chances[group] / total
                add_row(rows, lines[group], row, weight)
                sizes[group] += weight
        result += rows.weights[row] * (highest + math.log(total))
    return result


@kernel
def descend(
    nodes: Nodes, rows: Rows, probe: Rows, least: int, most: int, scratch: Floats, reached: Codes
) -> None:
    """Move each row from its concept by best hosts of `least` rows or more, down to `most` rows."""
    at = nodes.at
    for row in range(len(reached)):
        best, weight = reached[row], probe.weights[row]
        while best != NONE:
            reached[row], child, best, highest = best, at[best].child, NONE, -math.inf
            while child != NONE and at[reached[row]].n_rows > most:
                if at[child].n_rows >= least:
                    line = scratch if at[child].line == NONE else nodes.counts[at[child].line]
                    if at[child].line == NONE:
                        count(nodes, rows, child, line)
                    gain = score_with(probe, line, row, weight) - at[child].score
                    if gain > highest + TIE * at[reached[row]].weight:
                        best, highest = child, gain
                child = at[child].sibling
