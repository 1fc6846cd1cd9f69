"""Judge each rule in its place in the list, by the errors that it saves and by its length."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.covering.cover import Found, Temper, small_table_discount, tidied
from sortal.stars.kernels.state import LENGTH, NEW
from sortal.stars.search import Search
from sortal.stars.space import Space, packed


class Charge(NamedTuple):
    """The share of a condition's full description length that it must repay."""

    to_stay: float  # in a list
    compared: float  # when whole lists are


# Among more classes a rule is less often right by chance, and the default takes fewer rows.
OF_TWO_CLASSES, OF_MORE = Charge(0.8, 0.35), Charge(0.6, 0.2)

NO_CLASS = -1


class Draft(NamedTuple):
    """A list of rules. With flexible matching the default is not counted on."""

    space: Space
    rules: Sequence[Found]
    default: int
    flexible: bool

    def first_covering(self) -> Ints:
        """The place of the first rule that covers each row; past the last if none does."""
        first = np.full(len(self.space), len(self.rules))
        for place in reversed(range(len(self.rules))):
            first[self.rules[place].rows] = place
        return first

    def fallback(self) -> Ints:
        return np.full(len(self.space), NO_CLASS if self.flexible else self.default)

    def errors(self) -> float:
        """Flexible matching is taken to be right half of the time."""
        first, space = self.first_covering(), self.space
        given = np.array([*(rule.label for rule in self.rules), self.default])[first]
        wrong = np.where(self.flexible & (first == len(self.rules)), 0.5, given != space.labels)
        return float((space.weights * wrong).sum())

    def surprise(self) -> float:
        """The nats that it takes to name one more exception and its class: high on clean tables."""
        wrong, total = self.errors(), self.space.weights.sum()
        return math.log(max((total - wrong + 1) * self._n_others() / (wrong + 1), 1.5))

    def price(self) -> float:
        """The errors that a condition must save."""
        return self._charge().to_stay * self._condition_nats() / self.surprise()

    def description_length(self) -> float:
        total = self.space.weights.sum() + 1
        wrong = min(self.errors() + 0.5, total * self._n_others() / (self._n_others() + 1))
        exceptions = wrong * math.log(total * self._n_others() / wrong)
        exceptions += (total - wrong) * math.log(total / (total - wrong))
        length = sum(rule.length for rule in self.rules)
        return float(exceptions + self._charge().compared * self._condition_nats() * length)

    def _charge(self) -> Charge:
        return OF_MORE if self._n_others() > 1 else OF_TWO_CLASSES

    def _condition_nats(self) -> float:
        return math.log(self.space.n_bins) * small_table_discount(float(self.space.weights.sum()))

    def _n_others(self) -> int:
        return max(int(np.count_nonzero(np.bincount(self.space.labels))) - 1, 1)

    def gains(self, price: float) -> Iterator[tuple[int, float]]:
        """From the last rule up, each that pays for its length, and what it gains beyond that."""
        space, first, given = self.space, self.first_covering(), self.fallback()
        for place in reversed(range(len(self.rules))):
            rule = self.rules[place]
            rows = rule.rows[first[rule.rows] == place]
            labels, weights = space.labels[rows], space.weights[rows]
            gain = weights[labels == rule.label].sum() - weights[labels == given[rows]].sum()
            if gain >= 0 if rule.given else gain > price * rule.length:
                given[rule.rows] = rule.label
                yield place, math.inf if rule.given else float(gain - price * rule.length)

    def truncated(self, price: float) -> "Draft":
        return self._replace(rules=[self.rules[place] for place, _ in self.gains(price)][::-1])

    def limited(self, most: int) -> "Draft":
        """Drop the rules that save least, a few at a time, since each changes the others' worth."""
        draft = self
        while len(draft.rules) > most:
            ranked = sorted(draft.gains(0), key=lambda pair: (-pair[1], pair[0]))
            kept = ranked[: most + max(len(ranked) - most, 0) * 3 // 4]
            draft = draft._replace(rules=[draft.rules[place] for place, _ in sorted(kept)])
        return draft

    def refitted(self, search: Search, price: float, least_support: Floats) -> "Draft":
        """Redraw each rule for the rows whose fate it decides, given the rules before and after."""
        space, first, given = self.space, self.first_covering(), self.fallback()
        all_rows, rules = packed(np.ones(len(space), bool)), []
        # With so much caution, quality ranks as right less wrong less the price of the length.
        caution = 1e3 * float(space.weights.sum())
        search.aim = search.aim._replace(
            caution=caution, prior=0.5, toll=price / 2, reuse=0.0, min_support=0.0
        )
        for place in reversed(range(len(self.rules))):
            rule, is_free = self.rules[place], first >= place
            is_own, is_right = space.labels == rule.label, given == space.labels
            spoilable = ~is_own & (is_right | (given == NO_CLASS))
            search.pose(packed(is_free & is_own & ~is_right), packed(is_free & spoilable))
            if not rule.given and (old := search.assess(rule.mask)).scores[NEW]:
                new = search.revised(old)
                new = search.best([new, *search.star(False, new.mask, 1, new, True)]) or new
                if new is not old:
                    new = search.assess(tidied(space, new.mask), all_rows)
                    other = Found(rule.label, new.mask, new.cover, float(new.scores[LENGTH]))
                    support = space.weights[other.rows][is_own[other.rows]].sum()
                    rule = other if other.length and support >= least_support[rule.label] else rule
            given[rule.rows] = rule.label
            rules.append(rule)
        return self._replace(rules=rules[::-1])


def by_quality(space: Space, rules: Sequence[Found], temper: Temper) -> list[Found]:
    """A person's rules first, and then the most reliable, so that they settle any conflict."""
    totals = np.bincount(space.labels, space.weights, max((r.label for r in rules), default=0) + 1)

    def quality(rule: Found) -> float:
        weights, m = space.weights[rule.rows], temper.caution(totals[rule.label])
        right = weights[space.labels[rule.rows] == rule.label].sum()
        return float((right + m * totals[rule.label] / totals.sum()) / (weights.sum() + m))

    return sorted(rules, key=lambda rule: -math.inf if rule.given else -round(quality(rule), 12))
