"""The rows that clusters are sought on, in the space of rules, and the ways to cut that space."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sortal.arrays import Array, Codes, Flags, Floats, Ints
from sortal.stars.kernels.counts import tally_groups
from sortal.stars.kernels.state import RUNS, SPANS, SUBSETS
from sortal.stars.space import Space
from sortal.table import Table

# Cuts of a number where the first groups change, and more that are evenly spread.
TELLING_CUTS, EVEN_CUTS = 32, 24

# A cut lists at most so many values, or a column of identifiers would describe any groups.
MOST_LISTED = 12


class Cuts(NamedTuple):
    """Each cuts one feature in two: a run of its bins, with the hole or without, and the rest."""

    features: Ints
    lows: Ints
    highs: Ints
    holes: Flags


class Events:
    """Distinct, weighted rows. A clustering of them is a mask for each cluster."""

    def __init__(self, table: Table, weights: Floats, groups: Codes, k: int) -> None:
        self.space = space = Space(
            table,
            groups.astype(np.int64),
            weights,
            most_cuts=TELLING_CUTS,
            even_cuts=max(EVEN_CUTS, 2 * k),
            merge=False,
        )
        self.weights, self.total = weights, float(weights.sum())
        self.bins, self.firsts = space.grid.by_row, space.starts[:-1]
        self.holes = (self.bins == self.firsts).sum(1)
        self.is_unordered = space.grid.shapes == SUBSETS
        found = np.array(list(self._cuts()), np.int64).reshape(-1, 4).T
        self.cuts = Cuts(found[0], found[1], found[2], found[3].astype(bool))
        self.everything = np.ones(space.n_bins, bool)

    def _cuts(self) -> Iterator[tuple[int, int, int, bool]]:
        for place, feature in enumerate(self.space.features):
            first, n = int(self.firsts[place]) + 1, feature.size - 1
            if feature.shape == RUNS:
                runs = [(0, end) for end in range(1, n)]
            elif feature.shape == SPANS:  # an arc across the end is the rest of another
                runs = [(low, high) for low, high in feature.spans if low < high <= n]
            else:
                runs = [(low, low + 1) for low in range(n)]
            for low, high in runs:
                yield place, first + low, first + high, False
            if feature.has_holes:
                for low, high in [*runs, (0, 0)]:
                    yield place, first + low, first + high, True

    def __len__(self) -> int:
        return len(self.weights)

    def span(self, feature: int) -> slice:
        return slice(*self.space.starts[feature : feature + 2])

    def tested(self, masks: Flags) -> Flags:
        """For one mask or each of several: whether it excludes something, by feature."""
        return ~np.logical_and.reduceat(masks, self.firsts, -1)

    def apart(self, masks: Flags, mask: Flags) -> Flags:
        """For each of the masks: whether it shares no bin with another, by feature."""
        return ~np.logical_or.reduceat(masks & mask, self.firsts, -1)

    def failures(self, mask: Flags) -> Array:
        """How many of the mask's tests each row fails."""
        failed = np.zeros(len(self), np.int32)
        for feature in np.flatnonzero(self.tested(mask)):
            failed += (~mask).take(self.space.grid.by_feature[feature])
        return failed

    def covered(self, mask: Flags) -> Flags:
        return np.asarray(self.failures(mask) == 0)

    def labels(self, masks: Flags) -> Codes:
        """Each row's cluster, or -1."""
        labels = np.full(len(self), -1, np.int32)
        for cluster, mask in enumerate(masks):
            labels[self.covered(mask)] = cluster
        return labels

    def histogram(self, rows: Ints, groups: Codes | None = None, k: int = 1) -> Floats:
        """The weight of these rows in each bin and group."""
        counts = np.zeros((self.space.n_bins, k))
        groups = np.zeros(len(rows), np.int32) if groups is None else groups
        tally_groups(self.bins, self.weights, rows, groups, counts)
        return counts

    def enclosing(self, rows: Flags) -> Flags:
        """The narrowest mask of these rows: gaps are closed, and taxonomies climbed."""
        mask = self.histogram(np.flatnonzero(rows))[:, 0] > 0
        for place in np.flatnonzero(~self.is_unordered).tolist():
            self.space.put(
                mask, place, self.space.features[place].closed(self.space.get(mask, place))
            )
        return mask

    def inside(self, counts: Floats) -> Floats:
        """From a histogram, the weight on the first side of each cut."""
        cuts, sums = self.cuts, np.zeros((len(counts) + 1, counts.shape[1]))
        counts.cumsum(0, out=sums[1:])
        inside: Floats = sums[cuts.highs] - sums[cuts.lows]
        inside[cuts.holes] += counts[self.firsts[cuts.features[cuts.holes]]]
        return inside

    def side(self, cut: int) -> tuple[int, Flags]:
        """A cut's feature, and which of that feature's bins lie on its first side."""
        feature, low, high, has_hole = (int(part[cut]) for part in self.cuts)
        first, side = self.firsts[feature], np.zeros(self.space.features[feature].size, bool)
        side[low - first : high - first], side[0] = True, has_hole
        return feature, side

    def narrowed(self, mask: Flags, feature: int, side: Flags) -> Flags:
        mask = mask.copy()
        mask[self.span(feature)] &= side
        return mask
