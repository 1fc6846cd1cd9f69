"""Leave out the few rows that a rule covers but that are more like another cluster's."""

import numpy as np

from sortal.arrays import Codes, Flags
from sortal.clustering.events import Events

# A condition must leave out more strangers than this many times the members that it loses,
# and the difference must be this share of the cluster.
MEMBER, TOLL = 2.0, 0.02


def trimmed(events: Events, masks: Flags, groups: Codes, max_left_out: float) -> Flags:
    """The rules with more conditions, the most telling first, as far as the limit allows."""
    masks, labels = masks.copy(), events.labels(masks)
    room = max_left_out * events.total - events.weights[labels < 0].sum()
    offers = [_best(events, masks[c], labels == c, groups, room) for c in range(len(masks))]
    while (offer := max(offers, key=lambda offer: offer[0]))[0] > 0:
        c = next(place for place, own in enumerate(offers) if own is offer)
        lost = (labels == c) & ~events.covered(offer[1])
        if (cost := events.weights[lost].sum()) <= room:
            masks[c], labels[lost], room = offer[1], -1, room - cost
        offers[c] = _best(events, masks[c], labels == c, groups, room)
    return masks


def _best(
    events: Events, mask: Flags, covered: Flags, groups: Codes, room: float
) -> tuple[float, Flags]:
    """The worth of the best further condition that leaves out at most `room`, and the new mask."""
    rows = np.flatnonzero(covered)
    if room <= 0 or not len(rows):
        return 0.0, mask
    is_stranger = groups[rows] != np.bincount(groups[rows], events.weights[rows]).argmax()
    counts = events.histogram(rows, is_stranger.astype(np.int32), 2)
    whole, inside = counts[events.span(0)].sum(0), events.inside(counts)
    lost = np.vstack([whole - inside, inside])  # by keeping each cut's first side, or its second
    worth = ((lost[:, 1] - MEMBER * lost[:, 0] - TOLL * whole.sum()) / events.total).round(9)
    worth[lost.sum(1) > room * (1 - 1e-9)] = 0
    if worth.max() <= 0:
        return 0.0, mask
    is_second, cut = divmod(int(worth.argmax()), len(inside))
    feature, side = events.side(cut)
    return float(worth.max()), events.narrowed(mask, feature, side ^ bool(is_second))
