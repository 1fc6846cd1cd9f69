"""From an encoded table to clusters: the rows to search on, their number, and their hierarchy."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal.arrays import Flags, Floats, Ints
from sortal.clustering import wording
from sortal.clustering.clusters import Cluster
from sortal.clustering.criteria import CRITERIA, Clustering
from sortal.clustering.search import Searcher
from sortal.clustering.seeds import Likeness
from sortal.clustering.settings import Settings
from sortal.cobweb.fitting import Means
from sortal.cobweb.traits import Contrast
from sortal.errors import SortalError
from sortal.logic import Rule
from sortal.table import Table
from sortal.table.reader import Reader

# The search looks at so many distinct rows, or 40 for each cluster. Counts use all.
SEARCHED_ROWS = 5_000

# Without n_clusters, k rises to this, or until so many in a row were no better than the best.
MOST_CLUSTERS, PATIENCE = 12, 3

# The power of k that is set against what k clusters explain.
PENALTY = 0.8

MOST_TRAITS = 5


class Level(NamedTuple):
    """Disjoint rules for some rows, the largest first, and the rows that each covers."""

    rules: list[Rule]
    covers: list[Flags]
    chosen: Clustering | None = None


class TooFewRows(SortalError):
    """The rows cannot be divided as asked."""


def learn_clusters(
    table: Table, weights: Floats, settings: Settings, means: Means
) -> tuple[Cluster, dict[str, float]]:
    """The root of the hierarchy, and how its children score. All weights must be above zero."""
    reader, everything = Reader(table), np.arange(len(table))
    columns = tuple(a for a in table.schema.columns if a.kind != "set")
    plain = replace(table, schema=replace(table.schema, columns=columns))
    contrast = Contrast(plain, weights, np.ones(len(table), bool), everything)

    def parts(rule: Rule, rows: Ints, level: Level, depth: int) -> tuple[Cluster, ...]:
        found = []
        for label, (own, covered) in enumerate(zip(level.rules, level.covers, strict=True)):
            own, own_rows = rule & own, rows[covered]
            if settings.descriptions == "characteristic":
                own = wording.characteristic(own, table, reader, own.covers(reader), weights)
            size = float(weights[own_rows].sum())
            own = Rule(own.conditions, label, support=size, precision=1.0, alone=size)
            traits = tuple(contrast.traits(own_rows, MOST_TRAITS))
            found.append(Cluster(own, len(own_rows), beneath(own, own_rows, depth - 1), traits))
        return tuple(found)

    def beneath(rule: Rule, rows: Ints, depth: int) -> tuple[Cluster, ...]:
        if depth == 0:
            return ()
        try:
            level = one_level(table.take(rows), weights[rows], settings, means)
        except TooFewRows:
            return ()
        return parts(rule, rows, level, depth) if len(level.rules) > 1 else ()

    top = one_level(table, weights, settings, means)
    root = Rule(support=float(weights.sum()))
    scores = {name: float(getattr(top.chosen, name)) for name in CRITERIA} if top.chosen else {}
    return Cluster(root, len(table), parts(root, everything, top, settings.depth)), scores


def one_level(table: Table, weights: Floats, settings: Settings, means: Means) -> Level:
    k = settings.n_clusters
    rows, merged = _distinct(table, weights)
    if k and len(rows) < k:
        raise TooFewRows(
            f"Cannot make {k} clusters: the table has only {len(rows)} distinct "
            f"row{'s' * (len(rows) > 1)} (n_samples={len(table)}). Ask for at most {len(rows)}."
        )
    best, most = Level([Rule()], [np.ones(len(table), bool)]), 1e-9
    if k == 1 or len(rows) == 1:
        return best
    drawn, scaled = _sampled(merged, max(SEARCHED_ROWS, 40 * (k or 0)), means.random)
    likeness = Likeness(table.take(rows[drawn]), scaled)
    for n in [int(k)] if k else range(2, min(MOST_CLUSTERS, len(rows)) + 1):
        searcher = Searcher(likeness, n, settings, means, is_sample=len(drawn) < len(rows))
        searcher.run()
        level = _within_limits(searcher, table, weights)
        if k and level is None:
            raise TooFewRows(
                f"Found no {k} clusters of at least {settings.min_size:,} rows each. "
                "Lower min_size, or ask for fewer clusters."
            )
        if level and level.chosen:
            merit = _merit(level.chosen)
            best, most = (level, merit) if k or merit > most else (best, most)
        if n >= len(best.rules) + PATIENCE:
            break
    return best


def _merit(clustering: Clustering) -> float:
    """For the choice of k. Category utility alone stops early, even among well-parted clusters.

    The logarithm of what is left to explain falls steeply when the last of those are parted.
    """
    k, most = len(clustering.masks), max(clustering.likeness.most_gain, 1e-9)
    explained = min(clustering.category_utility * k / most, 1)
    return round(-math.log(1 - 0.99 * explained) / math.pow(k, PENALTY), 9)


def _distinct(table: Table, weights: Floats) -> tuple[Ints, Floats]:
    """One of each set of equal rows, in order of content, and the weight of the set."""
    _, rows, places = np.unique(table.sort_keys(), return_index=True, return_inverse=True)
    return rows, np.bincount(places, weights).astype(float)


def _sampled(weights: Floats, most: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Priority sampling: a heavy row is always drawn, and light ones stand for those left."""
    priorities = weights / (1 - random.random(len(weights)))
    if len(weights) <= most:
        drawn = random.permutation(len(weights))
        return drawn, weights[drawn]
    *drawn_first, threshold = np.argsort(-priorities, kind="stable")[: most + 1]
    drawn = random.permutation(np.array(drawn_first))
    scaled = np.maximum(weights[drawn], priorities[threshold])
    return drawn, scaled * (weights.sum() / scaled.sum())


def _within_limits(searcher: Searcher, table: Table, weights: Floats) -> Level | None:
    """The best clustering that keeps the limits on all the rows, not just on those searched."""
    reader, settings, space = Reader(table), searcher.settings, searcher.events.space
    for clustering in searcher.ranking():
        rules = [space.rule(mask) for mask in clustering.masks]
        covers = [rule.covers(reader) for rule in rules]
        sizes = np.array([weights[covered].sum() for covered in covers])
        left_out = weights[~np.logical_or.reduce(covers)].sum() / weights.sum()
        if left_out <= settings.max_left_out and sizes.min() >= (settings.min_size or 0):
            order = np.argsort(-(sizes / sizes.sum()).round(12), kind="stable")
            rules = [wording.discriminating(rules[c], reader, covers[c]) for c in order]
            return Level(rules, [covers[c] for c in order], clustering)
    return None
