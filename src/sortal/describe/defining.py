"""Learn the few short rules that best stand for some rows, by F1 against membership."""

import numpy as np

from sortal.arrays import Flags, Floats, Ints
from sortal.describe.definition import Definition
from sortal.logic import Rule
from sortal.stars.kernels.state import LENGTH, NEGATIVE, NEW, QUALITY, Bits
from sortal.stars.lef import LEF
from sortal.stars.search import CONSISTENT, PartialStar, Search
from sortal.stars.space import Space, packed
from sortal.table import Table

MOST_RULES, MOST_CONDITIONS = 3, 4
MOST_CUTS, STAR_SIZE = 64, 5

# Rules are sought on at most so many members, and as many other rows. Counts use all.
SEARCHED_ROWS = 5_000

# A condition must be worth this share of the members, and half a row unless they are very few.
TOLL, MOST_TOLL = 0.005, 0.025

# The best single rule is often too wide to be one of the best three, so covers are also begun
# with purer rules. These are the shares of caution with which a cover's rules are first drawn.
BOLDNESS = (1.0, 0.15)
PASSES = 2


def define(table: Table, members: Flags, weights: Floats) -> Definition:
    """A definition of the members against the other rows, of which there must be some."""
    return Definition.counted(rules_for(table, members, weights), table, members, weights)


def rules_for(table: Table, members: Flags, weights: Floats, least: int = 0) -> list[Rule]:
    """Each rule covers members that weigh as much as `least` average ones."""
    rows, scaled = _searched(members, weights / weights[members].mean())
    space = Space(table.take(rows), members[rows].astype(np.int64), scaled, most_cuts=MOST_CUTS)
    cover = _Cover(space, least)
    best = max((cover.grown(boldness) for boldness in BOLDNESS), key=cover.merit)
    return [space.rule(space.plainest(rule.mask)) for rule in best]


def _searched(members: Flags, weights: Floats) -> tuple[Ints, Floats]:
    """An even sample of each side, weighted to stand for the whole of it."""
    rows, scaled = [], []
    for side in (np.flatnonzero(members), np.flatnonzero(~members)):
        rows.append(side[:: -(-len(side) // SEARCHED_ROWS)])
        scaled.append(weights[rows[-1]] * (weights[side].sum() / weights[rows[-1]].sum()))
    return np.concatenate(rows), np.concatenate(scaled)


class _Cover:
    """Half of F1 is hits / (members + rows covered).

    With the other rules fixed, that is an m-estimate in one rule's own counts, so the star
    search can raise F1 directly.
    """

    def __init__(self, space: Space, least: int) -> None:
        self.search = Search(space, STAR_SIZE, LEF(("quality", "conditions")))
        self.members, self.others = packed(space.labels == 1), packed(space.labels == 0)
        self.size = float(space.weights[space.labels == 1].sum())
        toll = max(TOLL * self.size, min(0.5, MOST_TOLL * self.size))
        self.aim = CONSISTENT._replace(
            strict=False, toll=toll, max_conditions=MOST_CONDITIONS
        )._replace(min_support=float(least))

    def _counts(self, rules: list[PartialStar]) -> tuple[Bits, float, float]:
        """The rows that the rules cover, their hits less the toll, and F1's denominator."""
        search, covered = self.search, np.zeros_like(self.members)
        search.pose(self.members, self.others)
        for rule in rules:
            covered |= search.assess(rule.mask).cover
        scores = search.assess(search.everything, covered).scores
        toll = self.aim.toll * sum(rule.scores[LENGTH] for rule in rules)
        return covered, scores[NEW] - toll, self.size + scores[NEW] + scores[NEGATIVE]

    def merit(self, rules: list[PartialStar]) -> float:
        _, hits, total = self._counts(rules)
        return round(hits / total, 12)

    def _added(self, rules: list[PartialStar], boldness: float = 1.0) -> list[PartialStar]:
        """The rules and the best further one, if that is worth its length."""
        covered, hits, total = self._counts(rules)
        search = self.search
        search.aim = self.aim._replace(caution=float(total * boldness), prior=float(hits / total))
        search.pose(self.members & ~covered, self.others & ~covered)
        best = search.best(search.star(False, best_only=True))
        best = best and search.revised(best)
        return [*rules, best] if best and best.scores[QUALITY] > hits / total + 1e-12 else rules

    def grown(self, boldness: float) -> list[PartialStar]:
        rules: list[PartialStar] = []
        while len(rules) < MOST_RULES and len(more := self._added(rules, boldness)) > len(rules):
            rules = more
        for _ in range(PASSES):
            start = merit = self.merit(rules)
            for place in range(min(len(rules) + 1, MOST_RULES)):
                redrawn = self._added(rules[:place] + rules[place + 1 :])
                if (own := self.merit(redrawn)) > merit:
                    rules, merit = [*redrawn[:place], *redrawn[place:][::-1]], own
            if merit == start:
                break
        return rules
