"""What makes a whole clustering good. Each criterion is worked out only when it is asked for."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sortal.arrays import Codes, Flags, Floats, Ints
from sortal.clustering.events import Events
from sortal.clustering.seeds import Likeness
from sortal.clustering.stability import adjusted_rand

# Whether more of each is better. Each is a property of `Clustering`.
_SIGNS = {
    "agreement": 1,
    "category_utility": 1,
    "sparseness": -1,
    "projected_sparseness": -1,
    "simplicity": -1,
    "commonality": 1,
    "difference": 1,
    "balance": 1,
    "coverage": 1,
}
CRITERIA = {name: (place, sign) for place, (name, sign) in enumerate(_SIGNS.items())}


@dataclass(eq=False)
class Clustering:
    """Disjoint masks over some events. `groups` are those that likeness alone would make."""

    events: Events
    likeness: Likeness
    groups: Codes
    masks: Flags

    @cached_property
    def labels(self) -> Codes:
        return self.events.labels(self.masks)

    @cached_property
    def sizes(self) -> Floats:
        sizes = np.bincount(self.labels + 1, self.events.weights, len(self.masks) + 1)
        return sizes[1:].astype(float)

    @cached_property
    def coverage(self) -> float:
        """The share of the rows that lie in some cluster."""
        return 1 - float(self.events.weights[self.labels < 0].sum()) / self.events.total

    @cached_property
    def agreement(self) -> float:
        """The adjusted Rand index with the groups. Rows that are left out agree with no other."""
        width = len(self.masks) + 1
        pairs = self.groups * width + self.labels + 1
        counts = np.bincount(pairs, self.events.weights, (self.groups.max() + 1) * width)
        scale = len(self.events) / self.events.total  # pairs are counted among rows, not weights
        return adjusted_rand(counts.reshape(-1, width).astype(float) * scale, has_strays=True)

    @cached_property
    def category_utility(self) -> float:
        return self.likeness.category_utility(self.labels, len(self.masks))

    @cached_property
    def simplicity(self) -> float:
        """The mean number of conditions."""
        return float(self._by_column(self.events.tested(self.masks)).sum(1).mean())

    @cached_property
    def balance(self) -> float:
        """The entropy of the sizes, over that of equal ones."""
        shares = self.sizes[self.sizes > 0] / self.sizes.sum()
        return float(-shares @ np.log(shares)) / math.log(max(len(self.masks), 2))

    @cached_property
    def shrunk(self) -> Flags:
        """Each cluster's narrowest mask."""
        return np.array([self.events.enclosing(self.labels == c) for c in range(len(self.masks))])

    @cached_property
    def _whole(self) -> Flags:
        return self.events.enclosing(np.ones(len(self.events), bool))

    @cached_property
    def commonality(self) -> float:
        """The mean number of columns in which a cluster's rows span less than the table's."""
        narrower = self.events.tested(self.shrunk | ~self._whole)
        return float(self._by_column(narrower).sum(1).mean())

    @cached_property
    def _apart(self) -> Flags:
        """For each pair of clusters, the features in which their rows have nothing in common."""
        masks = self.shrunk
        return np.vstack([self.events.apart(masks[:c], masks[c]) for c in range(len(masks))])

    @cached_property
    def difference(self) -> float:
        """The mean number of columns that tell two clusters apart on their own."""
        return float(self._by_column(self._apart).sum()) / max(len(self._apart), 1)

    @cached_property
    def sparseness(self) -> float:
        """The logarithm of one more than `empty_points`."""
        return math.log(1 + self.empty_points(np.arange(len(self.events.firsts))))

    @cached_property
    def projected_sparseness(self) -> float:
        """The same, in the features that tell some two clusters apart."""
        return math.log(1 + self.empty_points(np.flatnonzero(self._apart.any(0))))

    def empty_points(self, features: Ints) -> int:
        """The points of the shrunk rules at which there is no row, counted exactly.

        Leaving rows out would always lower that, so they are charged their share of the space.
        """
        events = self.events

        def points(mask: Flags) -> int:
            return math.prod(np.add.reduceat(mask, events.firsts, dtype=int)[features].tolist())

        keys = events.space.grid.keys[events.bins[:, features]].sum(1)
        seen = sum(len(np.unique(keys[self.labels == c])) for c in range(len(self.masks)))
        charge = points(self._whole) * round((1 - self.coverage) * 10**9) // 10**9
        return sum(map(points, self.shrunk)) - seen + charge

    def _by_column(self, flags: Flags) -> Flags:
        """The members of a set are features of one column."""
        firsts = np.unique(self.events.space.grid.columns)
        return np.asarray(np.logical_or.reduceat(flags, firsts, 1))
