"""The centre, deviation and weight of each numeric column, which take its unit out of play."""

import numpy as np

from sortal.arrays import Flags, Floats, Ints
from sortal.cobweb.kernels.intake import centre_and_spread
from sortal.cobweb.kernels.lanes import padded

# A number this many deviations out shows that the scales are stale.
REACH = 32.0

# Rows that are compared to see how often a column repeats itself.
SAMPLE = 512

GOLDEN = (5**0.5 - 1) / 2


def measure(numbers: Floats, weights: Floats, real: Flags) -> Floats:
    """The scales as `Rows.scales` holds them. A column without spread has only its centre."""
    if not numbers.shape[1]:
        return unmeasured(0)
    scales, sums = unmeasured(numbers.shape[1]), np.zeros((3, numbers.shape[1]))
    centre_and_spread(np.ascontiguousarray(numbers), weights, sums, scales)
    sample = np.flatnonzero(real if real.sum() >= SAMPLE else np.ones_like(real))
    variety = _variety(numbers[sample[spread_sample(len(sample), SAMPLE)]])
    scales[2, : len(variety)] = variety * (scales[1, : len(variety)] > 0)
    return scales


def unmeasured(n_columns: int) -> Floats:
    scales = np.zeros((3, padded(n_columns)))
    scales[0] = np.nan
    return scales


def widened(scales: Floats, n_columns: int) -> Floats:
    """With room for columns that have come since."""
    if scales.shape[1] >= n_columns:
        return scales
    return np.hstack([scales, unmeasured(n_columns - scales.shape[1])])


def spread_sample(length: int, most: int) -> Ints:
    """Up to `most` positions that are evenly spread, and in step with no period in the data."""
    if length <= most:
        return np.arange(length)
    return np.asarray((np.arange(most) + np.arange(most) * GOLDEN % 1) * length / most, np.int64)


def _variety(numbers: Floats) -> Floats:
    """The chance that two rows differ in each column.

    As the column's weight, it keeps a two-valued or mostly-zero number, which one split makes
    constant, from counting for more than the same column would as a nominal one.
    """
    columns = np.sort(numbers.T.copy(), axis=1)
    places = np.arange(1, len(numbers))
    run_starts = np.maximum.accumulate((columns[:, 1:] != columns[:, :-1]) * places, axis=1)
    equal_pairs = places.sum() - run_starts.sum(1)
    known = (columns == columns).sum(1)
    variety: Floats = 1 - equal_pairs / (known * (known - 1) / 2 + 1)
    return variety
