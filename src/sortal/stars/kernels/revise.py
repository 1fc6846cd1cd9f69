"""Reconsider each condition of a finished rule in the light of all the others."""

import numpy as np

from sortal.arrays import Flags, Floats
from sortal.compiled import helper, kernel
from sortal.stars.kernels.beam import score_candidate
from sortal.stars.kernels.conditions import SLACK, propose
from sortal.stars.kernels.counts import ONE, derive, length_of, lowest, measure, narrow, popcount
from sortal.stars.kernels.state import LENGTH, QUALITY, RUNS, Aim, Candidates, Grid, Task


@kernel
def near_misses(grid: Grid, task: Task, mask: Flags, work: Candidates, sample: int) -> int:
    """For each feature that the rule tests, the histogram of the rows that pass its other tests.

    It is estimated if those rows are more than `sample`. Lists the features in `work.used`, and
    returns their number.
    """
    n_used = measure(grid, task, mask, work.scores[0], work.used)
    covered, near, passed = work.rows[0], work.rows[1], work.rows[2]
    for w in range(len(near)):
        covered[w] = near[w] = task.roles[0, w] | task.roles[1, w] | task.roles[2, w]
    for place in range(n_used):
        narrow(grid, mask, work.used[place], near, passed)
        for w in range(len(near)):  # `near` has the rows that fail at most one test so far
            near[w] = covered[w] | passed[w]
            covered[w] &= passed[w]
    n_words = n_taken = n_near = 0
    for w in range(len(near)):
        n_near += popcount(near[w])
        if n_taken < sample:
            n_words, n_taken = w + 1, n_near
    near, passed, scale = near[:n_words], passed[:n_words], n_near / max(n_taken, 1)
    for role in range(3):
        for b in range(len(mask)):
            work.histogram[role, b] = 0.0
    for place in range(n_used):
        bins = grid.by_feature[work.used[place]]
        narrow(grid, mask, work.used[place], near, passed)
        for role in range(3):
            histogram = work.histogram[role]
            for w in range(len(near)):
                word = (covered[w] | near[w] & ~passed[w]) & task.roles[role, w]
                while word:
                    row = np.uint64(64 * w + lowest(word))
                    histogram[np.uint32(bins[row])] += task.weights[row] * scale
                    word &= word - ONE
    return n_used


@helper
def rate(
    grid: Grid, feature: int, aim: Aim, work: Candidates, mask: Flags, length: float, line: Floats
) -> float:
    score_candidate(grid, feature, work, mask, mask, line)
    line[LENGTH] = length + length_of(grid, mask, feature)
    derive(aim, line)
    return line[QUALITY]  # type: ignore[no-any-return]


@kernel
def improve(grid: Grid, task: Task, aim: Aim, mask: Flags, work: Candidates, n_used: int) -> bool:
    """Drop or redraw the condition that gains most by it, if any. Call `near_misses` first."""
    line, best = work.scores[1], work.masks[1, 0]
    loosened, trial = work.masks[0, 0], work.masks[0, 1]
    chosen, most = -1, SLACK
    for place in range(n_used):
        feature = work.used[place]
        start, end = grid.starts[feature], grid.starts[feature + 1]
        length = work.scores[0, LENGTH] - length_of(grid, mask, feature)
        before = rate(grid, feature, aim, work, mask, length, line)
        for way in range(3):  # no condition; a new one from either side
            is_run = way > 0 and grid.shapes[feature] == RUNS
            is_kept_side = way == 1
            for i in range(1, end - start):  # a new bound leaves the opposite one in place
                b = start + i if way == 1 else end - i
                is_kept_side = (i == 1 or is_kept_side) and not mask[b]
                loosened[b] = trial[b] = not (is_run and is_kept_side)
            loosened[start] = trial[start] = True
            if way and not propose(
                grid, feature, aim, task.required, loosened, length, work, way - 1, trial
            ):
                continue
            gain = rate(grid, feature, aim, work, trial, length, line) - before
            if gain + (2 * SLACK if way == 0 else 0.0) > most:
                chosen, most = feature, max(gain, SLACK)
                for b in range(start, end):
                    best[b] = trial[b]
    if chosen >= 0:
        for b in range(grid.starts[chosen], grid.starts[chosen + 1]):
            mask[b] = best[b]
    return chosen >= 0
