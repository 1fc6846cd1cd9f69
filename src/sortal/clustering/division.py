"""Disjoint rules by division: cut the space in two, and again, until there are k parts.

Such rules leave no row out, and exist whenever the rows have k distinct points.
"""

from typing import NamedTuple

import numpy as np

from sortal.arrays import Codes, Flags, Floats, Ints
from sortal.clustering.events import MOST_LISTED, Events

# The best few unordered features have whole sets of values tried, not just one against the rest.
WITH_SETS = 3


class Cut(NamedTuple):
    gain: float
    feature: int
    side: Flags


def divided(events: Events, groups: Codes, k: int, by_entropy: bool, least: float) -> Flags:
    """Masks of k parts, each time cutting where the rows' groups are sorted best.

    A part weighs less than `least` only if no other cut is left.
    """
    divider = _Divider(events, groups, by_entropy, least)
    parts = [(events.everything, np.arange(len(events)))]
    cuts = [divider.best(parts[0][1])] if k > 1 else []
    while len(parts) < k:
        place = int(np.argmax([cut.gain for cut in cuts]))
        (mask, rows), (_, feature, side) = parts.pop(place), cuts.pop(place)
        passed = side[events.bins[rows, feature] - events.firsts[feature]]
        for own, own_rows in ((side, rows[passed]), (~side, rows[~passed])):
            parts.append((events.narrowed(mask, feature, own), own_rows))
        if len(parts) < k:
            cuts += [divider.best(own_rows) for _, own_rows in parts[-2:]]
    return np.array([mask for mask, _ in parts])


class _Divider:
    def __init__(self, events: Events, groups: Codes, by_entropy: bool, least: float) -> None:
        self.events, self.groups, self.by_entropy, self.least = events, groups, by_entropy, least

    def _purity(self, counts: Floats) -> Floats:
        sizes = np.maximum(counts.sum(-1), 1e-300)
        if not self.by_entropy:
            return np.asarray(np.einsum("...i,...i", counts, counts) / sizes)
        logs = np.log(np.maximum(counts, 1e-300))
        return np.asarray(np.einsum("...i,...i", counts, logs) - sizes * np.log(sizes))

    def _gains(self, inside: Floats, whole: Floats, lightest: float) -> Floats:
        gains = self._purity(inside) + self._purity(whole - inside) - self._purity(whole)
        smaller = np.minimum(size := inside.sum(1), whole.sum() - size)
        # Where no cut sorts the groups, the most even is taken.
        gains = (gains / self.events.total).round(9) + 1e-9 * (smaller / whole.sum()).round(4)
        gains[smaller < self.least] -= 100
        return np.where(smaller > lightest / 2, gains, -np.inf)

    def best(self, rows: Ints) -> Cut:
        events = self.events
        if len(rows) < 2:
            return Cut(-np.inf, 0, events.everything)
        present, groups = np.unique(self.groups[rows], return_inverse=True)
        counts = events.histogram(rows, groups.astype(np.int32), len(present))
        whole, lightest = counts[events.span(0)].sum(0), events.weights[rows].min()
        gains = self._gains(events.inside(counts), whole, lightest)
        ties = np.flatnonzero(gains == gains.max())
        ties = ties[events.cuts.features[ties] == events.cuts.features[ties[0]]]
        ties = ties[events.cuts.holes[ties] == events.cuts.holes[ties[0]]]
        best = Cut(gains.max(), *events.side(ties[len(ties) // 2]))  # the middle of a gap

        several = events.is_unordered & (np.diff(events.space.starts) > 4)
        ranked = np.argsort(-gains, kind="stable")
        ranked = ranked[several[events.cuts.features[ranked]] & np.isfinite(gains[ranked])]
        firsts = np.sort(np.unique(events.cuts.features[ranked], return_index=True)[1])
        for cut in ranked[firsts[:WITH_SETS]]:
            start = Cut(gains[cut], *events.side(cut))
            found = self._with_more_values(start, counts[events.span(start.feature)], lightest)
            best = found if found.gain > best.gain else best
        return best

    def _with_more_values(self, cut: Cut, counts: Floats, lightest: float) -> Cut:
        """Move each value to the side that it is more like, while that gains."""
        whole, sizes = counts.sum(0), counts.sum(1, keepdims=True)
        shares = counts / np.maximum(sizes, 1e-300)
        while True:
            first = counts[cut.side].sum(0)
            lean = first / first.sum() - (whole - first) / (whole - first).sum()
            leans = shares @ lean
            if (sizes > 0).sum() > 2 * MOST_LISTED:  # only the ends can be listed: let size count
                leans = (leans - whole @ lean / whole.sum()) * sizes[:, 0] / whole.sum()
            order = np.argsort(-leans.round(9), kind="stable")
            order = order[sizes[order, 0] > 0]
            gains = self._gains(counts[order].cumsum(0), whole, lightest)
            gains[MOST_LISTED : -MOST_LISTED - 1] = -np.inf
            if gains.max() <= cut.gain:
                return cut
            side = np.zeros_like(cut.side)
            side[order[: gains.argmax() + 1]] = True
            if 2 * side.sum() > len(order):  # values that no row has join the longer list
                side |= sizes[:, 0] == 0
            cut = Cut(gains.max(), cut.feature, side)
