"""The bounded star, step by step: extend each partial star, and keep the best by the LEF."""

from sortal.arrays import Flags, Floats, Ints
from sortal.compiled import helper, kernel
from sortal.stars.kernels.conditions import SLACK, propose
from sortal.stars.kernels.counts import derive, length_of, measure, narrow, quality, tally, weigh
from sortal.stars.kernels.state import (
    CONDITIONS,
    COST,
    LENGTH,
    NEGATIVE,
    NEW,
    OLD,
    QUALITY,
    Aim,
    Beam,
    Candidates,
    Grid,
    Task,
    Walk,
)

PARENT, SIDE, FEATURE, KEY = range(4)

# The entries of `Walk.tally`.
SIZE, DEPTH, N_CANDIDATES, N_FOUND = range(4)


@kernel
def select(
    scores: Floats, eligible: Flags, criteria: Ints, signs: Floats, tolerances: Floats, kept: Ints
) -> int:
    """The eligible line that the LEF prefers, the first among equals; -1 if there is none."""
    count = 0
    for i in range(len(eligible)):
        if eligible[i]:
            kept[count] = i
            count += 1
    if count == 0:
        return -1
    for step in range(len(criteria)):
        place, sign = criteria[step], signs[step]
        best = sign * scores[kept[0], place]
        for i in range(1, count):
            best = max(best, sign * scores[kept[i], place])
        least, n_kept = best - abs(best) * (tolerances[step] + SLACK), 0
        for i in range(count):
            if sign * scores[kept[i], place] >= least:
                kept[n_kept] = kept[i]
                n_kept += 1
        count = n_kept
    return kept[0]  # type: ignore[no-any-return]


@helper
def score_candidate(
    grid: Grid, feature: int, work: Candidates, mask: Flags, out: Flags, scores: Floats
) -> int:
    """Fill in what the narrower rule covers. Returns what it adds to its parent's key."""
    new = old = negative = 0.0
    key = 0
    for b in range(grid.starts[feature], grid.starts[feature + 1]):
        if out[b]:
            new, old = new + work.histogram[NEW, b], old + work.histogram[OLD, b]
            negative += work.histogram[NEGATIVE, b]
        elif mask[b]:
            key += grid.keys[b]
    scores[NEW], scores[OLD], scores[NEGATIVE] = new, old, negative
    return key


@helper
def extend(
    grid: Grid, task: Task, aim: Aim, beam: Beam, size: int, work: Candidates, must_gain: bool
) -> int:
    """List the extensions of the open partial stars by one condition. Returns their number."""
    count = 0
    for parent in range(size):
        if not beam.is_open[parent]:
            continue
        mask, own, cover = beam.masks[parent], beam.scores[parent], beam.covers[parent]
        for role in range(3):
            tally(grid, task, cover, role, aim.sample, own[role], work.histogram[role])
        n_used = measure(grid, task, mask, own, work.used)
        for feature in range(len(grid.shapes)):
            is_new, length = True, own[LENGTH]
            for place in range(n_used):
                is_new &= grid.columns[work.used[place]] != grid.columns[feature]
            if not is_new:
                length -= length_of(grid, mask, feature)
            elif own[CONDITIONS] >= aim.max_conditions:
                continue
            for side in range(2):
                out, scores = work.masks[parent, side], work.scores[count]
                if not propose(grid, feature, aim, task.required, mask, length, work, side, out):
                    continue
                key = beam.keys[parent] + score_candidate(grid, feature, work, mask, out, scores)
                scores[CONDITIONS] = own[CONDITIONS] + is_new
                scores[COST] = own[COST] + is_new * task.costs[feature]
                scores[LENGTH] = length + length_of(grid, out, feature)
                derive(aim, scores)
                if not must_gain or scores[QUALITY] > own[QUALITY] + SLACK:
                    origin = work.origins[count]
                    origin[PARENT], origin[SIDE] = parent, side
                    origin[FEATURE], origin[KEY] = feature, key
                    count += 1
    return count


@helper
def realise(
    grid: Grid, task: Task, aim: Aim, old: Beam, work: Candidates, chosen: int, new: Beam, at: int
) -> None:
    """Make a candidate a partial star, with its rows and exact counts."""
    origin, mask = work.origins[chosen], new.masks[at]
    parent, feature = origin[PARENT], origin[FEATURE]
    for b in range(len(mask)):
        mask[b] = old.masks[parent, b]
    for b in range(grid.starts[feature], grid.starts[feature + 1]):
        mask[b] = work.masks[parent, origin[SIDE], b]
    for place in range(work.scores.shape[1]):
        new.scores[at, place] = work.scores[chosen, place]
    new.keys[at] = origin[KEY]
    narrow(grid, mask, feature, old.covers[parent], new.covers[at])
    weigh(task, new.covers[at], new.scores[at])
    derive(aim, new.scores[at])


@helper
def keep_best(
    grid: Grid,
    task: Task,
    aim: Aim,
    old: Beam,
    work: Candidates,
    count: int,
    width: int,
    bar: float,
    new: Beam,
) -> int:
    """Fill the next beam and return its size. Rules that cannot reach `bar` are dropped.

    A strict search keeps its consistent rules apart, so that neither kind crowds out the other.
    """
    size, eligible = 0, work.eligible[:count]
    for group in range(2 if aim.strict else 1):
        for i in range(count):
            line = work.scores[i]
            eligible[i] = (not aim.strict or (line[NEGATIVE] > 0) == (group == 1)) and (
                quality(aim, line[NEW], line[OLD], 0.0, line[LENGTH]) >= bar
            )
        for _ in range(width):
            chosen = select(
                work.scores, eligible, task.criteria, task.signs, task.tolerances, work.shortlist
            )
            if chosen < 0:
                break
            for i in range(count):  # the same rule, reached by another way
                eligible[i] &= work.origins[i, KEY] != work.origins[chosen, KEY]
            realise(grid, task, aim, old, work, chosen, new, size)
            line = new.scores[size]
            hope = quality(aim, line[NEW], line[OLD], 0.0, line[LENGTH] + 1)
            new.is_open[size] = line[NEGATIVE] > 0 and hope >= bar
            size += line[NEW] > 0 and line[NEW] + line[OLD] >= aim.min_support
    return size


@helper
def record(beam: Beam, at: int, found: Beam, place: int) -> None:
    for b in range(beam.masks.shape[1]):
        found.masks[place, b] = beam.masks[at, b]
    for w in range(beam.covers.shape[1]):
        found.covers[place, w] = beam.covers[at, w]
    for i in range(beam.scores.shape[1]):
        found.scores[place, i] = beam.scores[at, i]


@kernel
def advance(grid: Grid, task: Task, aim: Aim, work: Candidates, walk: Walk, n_halves: int) -> bool:
    """Take some half steps and list the rules found. Returns whether there is more to do.

    Between the halves of a step, a caller may score the candidates by its own criteria.
    """
    tally = walk.tally
    tally[N_FOUND] = 0
    for _ in range(n_halves):
        old, new = (walk.odd, walk.even) if tally[DEPTH] % 2 else (walk.even, walk.odd)
        if tally[N_CANDIDATES] < 0:
            # A first condition may be of use only together with a second.
            must_gain = not aim.strict and tally[DEPTH] > 0
            tally[N_CANDIDATES] = extend(grid, task, aim, old, tally[SIZE], work, must_gain)
            continue
        count, is_open = tally[N_CANDIDATES], False
        size = keep_best(grid, task, aim, old, work, count, walk.width, walk.bar[0], new)
        tally[SIZE], tally[DEPTH], tally[N_CANDIDATES] = size, tally[DEPTH] + 1, -1
        for at in range(size):
            line, is_open = new.scores[at], is_open or new.is_open[at]
            if not (aim.strict and line[NEGATIVE]) and line[QUALITY] >= walk.bar[0]:
                record(new, at, walk.found, tally[N_FOUND])
                tally[N_FOUND] += 1
                walk.bar[0] = line[QUALITY] if walk.is_bounded else walk.bar[0]
        if not is_open or tally[N_FOUND] + len(new.keys) > len(walk.found.keys):
            return is_open
    return True
