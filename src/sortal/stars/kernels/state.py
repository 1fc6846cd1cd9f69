"""The arrays of the star search.

Each feature has a run of *bins*, of which the first holds its holes. A rule is a *mask* with a
flag for every bin: it covers a row if all the row's bins are set. Sets of rows are bitsets.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal.arrays import Codes, Flags, Floats, Ints

Bits = NDArray[np.uint64]

# The shape of a feature's conditions: any set of bins, any run, or one of the listed runs.
SUBSETS, RUNS, SPANS = range(3)

# The roles of rows: positives that no rule covers yet, the other positives, and negatives.
NEW, OLD, NEGATIVE = range(3)

# A line of scores begins with the weight covered in each role. A user's criteria come last.
POSITIVES, CONDITIONS, COST, LENGTH, PRECISION, QUALITY, N_SCORES = range(3, 10)


class Grid(NamedTuple):
    """The features, and the bin of each cell."""

    starts: Ints  # (features + 1,) where each feature's bins begin
    shapes: Ints
    columns: Ints  # the members of a set are features of one column, and make one condition
    span_starts: Ints  # (features + 1,) where each feature's spans begin
    spans: Ints  # (spans, 2) first value and end; on a cycle the end may lie in a second lap
    keys: Ints  # (bins,) random numbers, whose sum over its excluded bins identifies a rule
    by_row: Codes  # (rows, features)
    by_feature: Codes  # (features, rows)
    ladder_starts: Ints  # (features,) each one's first rung; -1 if it has too many bins
    ladders: Bits  # (rungs, words) a feature's rung i has the rows in its first i bins


class Aim(NamedTuple):
    """What a good rule is. See `quality` for the first four."""

    caution: float
    prior: float
    toll: float
    reuse: float
    min_support: float
    max_conditions: int
    sample: int  # conditions are proposed from at most so many rows of each role
    strict: bool  # only consistent rules count
    equality: bool  # a condition admits the seed's own value and no other


class Task(NamedTuple):
    weights: Floats  # (rows,)
    uneven: Bits  # the rows whose weight is not 1
    roles: Bits  # (3, words)
    required: Flags  # (bins,) those of the seeds
    costs: Floats  # (features,)
    criteria: Ints  # the LEF: places in a line of scores,
    signs: Floats  # 1 where more is better and -1 where less is,
    tolerances: Floats  # and shares of the best score


class Beam(NamedTuple):
    """The partial stars of one step."""

    masks: Flags  # (rules, bins)
    covers: Bits  # (rules, words)
    scores: Floats  # (rules, scores)
    keys: Ints
    is_open: Flags  # worth extending


class Candidates(NamedTuple):
    """Two extensions of each partial star on each feature, and room to work them out."""

    masks: Flags  # (rules, 2, bins) each feature's bins hold that feature's extension
    origins: Ints  # (candidates, 4) parent, side, feature, key
    scores: Floats  # (candidates, scores)
    eligible: Flags
    shortlist: Ints
    histogram: Floats  # (3, bins)
    sums: Floats  # (5, 2 * widest feature)
    order: Ints  # (widest feature,)
    used: Ints  # (features,)
    rows: Bits  # (3, words)


class Walk(NamedTuple):
    """How far one search has come."""

    even: Beam  # the partial stars after 0, 2, 4... steps
    odd: Beam
    found: Beam  # the rules that the latest call has found
    tally: Ints
    bar: Floats  # (1,) the quality that a rule must reach
    is_bounded: bool  # whether each rule that is found raises the bar
    width: int
