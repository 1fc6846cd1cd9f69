"""NID: make one rule of each star disjoint from the others, and then let them take in more rows."""

from itertools import combinations

import numpy as np

from sortal.arrays import Codes, Flags, Floats, Ints
from sortal.clustering.events import MOST_LISTED, Events
from sortal.stars.features import to_bits, to_flags

# A further condition must save this share of its cluster.
TOLL = 0.02


def made_disjoint(events: Events, masks: Flags, seeds: Ints, groups: Codes) -> Flags:
    """Part each two rules that meet by the one cut that sets aside fewest of their own rows.

    Each rule keeps its seed, so no two seeds may be the same point.
    """
    masks = masks.copy()
    own = [np.flatnonzero(events.covered(m) & (groups == c)) for c, m in enumerate(masks)]
    counts = [events.histogram(rows)[:, 0] for rows in own]
    sizes = [events.weights[rows].sum() for rows in own]
    ranked = np.argsort(np.negative(sizes).round(9), kind="stable").tolist()
    # The largest are parted first, and the cuts between them often part the others as well.
    for pair in sorted(combinations(range(len(masks)), 2), key=max):
        both = [ranked[place] for place in pair]
        if events.apart(masks[both[0]], masks[both[1]]).any():
            continue
        tolls = TOLL * np.array([sizes[c] for c in both]) @ ~events.tested(masks[both])
        pair_counts = np.column_stack([counts[c] for c in both])
        feature, side = _parting(events, pair_counts, seeds[both], tolls)
        for c, allowed in zip(both, (side, ~side), strict=True):
            masks[c] = events.narrowed(masks[c], feature, allowed)
            if not (kept := masks[c][events.bins[own[c], feature]]).all():
                counts[c] = counts[c] - events.histogram(own[c][~kept])[:, 0]
                own[c] = own[c][kept]
    return masks


def _parting(events: Events, counts: Floats, seeds: Ints, tolls: Floats) -> tuple[int, Flags]:
    """The feature, and the first rule's side of it, that keep most rows of both rules."""
    lead = counts[:, 0] - counts[:, 1]
    heavy = 4 * (counts[events.span(0)].sum() + tolls.max()) + events.total * 1e-3
    lead[events.bins[seeds[0]]] += heavy
    lead[events.bins[seeds[1]]] -= heavy
    lead = (lead / heavy).round(10)
    # What a cut keeps is, but for a constant, the first rule's lead on its side.
    inside, whole = events.inside(lead[:, None])[:, 0], lead[events.span(0)].sum()
    kept = (np.maximum(inside, whole - inside) - tolls[events.cuts.features] / heavy).round(8)
    by_sets = np.add.reduceat(np.maximum(lead, 0), events.firsts) - tolls / heavy
    is_short = np.diff(events.space.starts) <= 2 * MOST_LISTED
    by_sets = np.where(events.is_unordered & is_short, by_sets.round(8), -np.inf)
    if by_sets.max() >= kept.max():
        feature = int(by_sets.argmax())
        own = lead[events.span(feature)]
        return feature, own >= 0 if (own > 0).sum() > (own < 0).sum() else own > 0
    cut = int(kept.argmax())
    feature, side = events.side(cut)
    return feature, side if 2 * inside[cut] > whole else ~side


def generalised(events: Events, masks: Flags, groups: Codes | None = None) -> Flags:
    """Offer the rows that are set aside to the rules, and refuse a growth that meets another rule.

    Conditions widen along intervals, arcs and taxonomies, or go. Growths that take in most rows
    of the rule's own group come first. In the end no rule can be widened.
    """
    masks = masks.copy()
    while True:
        offers = [
            (-gain, cluster, feature)
            for cluster in range(len(masks))
            for gain, feature in _offers(events, masks, cluster, groups)
        ]
        if not offers:
            return masks
        for _, cluster, feature in sorted(offers):
            apart = events.apart(masks, masks[cluster])
            masks[cluster, events.span(feature)] = _widest(events, masks, cluster, feature, apart)


def _offers(
    events: Events, masks: Flags, cluster: int, groups: Codes | None
) -> list[tuple[float, int]]:
    mask, found, near = masks[cluster], [], None
    apart = events.apart(masks, mask)
    for feature in np.flatnonzero(events.tested(mask)).tolist():
        wider = _widest(events, masks, cluster, feature, apart)
        if (added := wider & ~mask[events.span(feature)]).any():
            near = np.flatnonzero(events.failures(mask) == 1) if near is None else near
            rows = near[added[events.bins[near, feature] - events.firsts[feature]]]
            signs = 1 if groups is None else np.where(groups[rows] == cluster, 1, -0.5)
            gain = (events.weights[rows] * signs).sum() / events.total
            found.append((round(gain, 9) + 1e-10 * wider.all(), feature))
    return found


def _widest(events: Events, masks: Flags, cluster: int, place: int, apart: Flags) -> Flags:
    """The widest condition on one feature that keeps a rule apart from the others."""
    feature, span = events.space.features[place], events.span(place)
    blockers = apart[:, place] & (apart.sum(1) == 1)
    if not blockers.any():
        return np.ones(feature.size, bool)
    own, blocked = to_bits(masks[cluster, span]), to_bits(masks[blockers, span].max(0))
    wider = max(feature.widest(own, blocked), key=int.bit_count, default=own)
    return to_flags(wider, feature.size)
