"""Cover every class, and choose among the lists that different tempers give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from sortal import progress
from sortal.arrays import Flags, Floats
from sortal.covering.cover import BOLD, BRISK, STEADY, STRICT, WARY, ClassCover, Found, Temper
from sortal.covering.settings import Settings
from sortal.covering.truncation import Draft, by_quality
from sortal.parallel import listed_in_threads
from sortal.stars.search import Search
from sortal.stars.space import packed

# Up to so many cells, every temper is tried. Beyond, a wary list's surprise picks one more.
SMALL_TABLE = 150_000
NOISY, CLEAN = 2.2, 3.3

# From so many cells, classes whose covers do not depend on each other are covered side by side.
THREADED_TABLE = 50_000

# A class and a mask, and whether a person gave it.
Start = tuple[int, Flags, bool]


@dataclass
class Drafter:
    search: Search
    settings: Settings
    least_support: Floats  # for each class, in the space's weights
    classes: Sequence[int]  # those that some row has
    only: int | None = None  # the one class to cover, if not all

    def best(self, given: Sequence[Start], earlier: Sequence[Start]) -> Draft:
        """The list with the shortest description. Revised `earlier` rules win a tie."""
        space = self.search.space
        if self.settings.is_strict:
            return self._draft(STRICT, [*given, *earlier])
        tempers: tuple[Temper, ...]
        drafts = {WARY: self._draft(WARY, given)}
        surprise = drafts[WARY].surprise()
        if len(space) * len(space.features) <= SMALL_TABLE:
            tempers = (STEADY, BOLD) if surprise > NOISY else (STEADY,)
        else:
            tempers = (BRISK,) if surprise > CLEAN else ()
        drafts |= {temper: self._draft(temper, given) for temper in tempers}
        temper = min(drafts, key=lambda temper: _length(drafts[temper]))
        revised = [self._draft(temper, [*given, *earlier])] if earlier else []
        return min([*revised, drafts[temper]], key=_length)

    def _draft(self, temper: Temper, starts: Sequence[Start]) -> Draft:
        space, settings = self.search.space, self.settings
        totals = np.bincount(space.labels, space.weights, len(self.least_support))
        order = sorted(self.classes, key=lambda label: (label != self.only, totals[label], -label))
        is_ordered = settings.cover == "ordered" or self.only is not None
        flexible = settings.uncovered == "nearest" or (
            settings.uncovered == "auto" and len(order) > 2 and not is_ordered
        )
        rules = self._cover(temper, order[: -1 if is_ordered else None], starts)
        draft = Draft(
            space, rules if is_ordered else by_quality(space, rules, temper), order[-1], flexible
        )
        if settings.is_strict:  # a rule goes only if other rules do all its work
            draft = draft._replace(flexible=not is_ordered).truncated(0)._replace(flexible=flexible)
            return draft.limited(settings.max_rules or len(rules))
        # Of two classes, the rarer may be the one that is better left undescribed.
        defaults = order[::-1] if len(order) == 2 and not (flexible or is_ordered) else order[-1:]
        return min((self._pruned(draft._replace(default=d)) for d in defaults), key=_length)

    def _cover(self, temper: Temper, order: Sequence[int], starts: Sequence[Start]) -> list[Found]:
        search, settings = self.search, self.settings
        space = search.space
        rules: list[Found] = []
        left, total = packed(np.ones(len(space), bool)), int(space.weights.sum())
        # Far more rules than may stay are no use to choose from.
        most = settings.max_rules and min(10 * int(settings.max_rules) + 20, 2**31)
        is_apart = settings.cover == "intersecting" and not search.lef.functions
        is_apart &= len(space) * len(space.features) >= THREADED_TABLE

        def cover_of(label: int) -> Iterator[tuple[Found, float]]:
            own, least = packed(space.labels == label), float(self.least_support[label])
            rivals = tuple(rules) if settings.cover == "disjoint" else ()
            room = search.twin() if is_apart else search
            cover = ClassCover(
                room, settings, temper, label, left & own, left & ~own, least, rivals
            )
            search.aim = room.aim  # refitting keeps its limits, which all classes share
            before = cover.left
            for rule in islice(cover.rules([s[1:] for s in starts if s[0] == label]), most):
                yield rule, before - cover.left
                before = cover.left

        search.pose(left, left)
        search.assess(search.everything, functions=False)  # a thread could not say that it compiles
        done = 0.0
        for rule, weight in listed_in_threads(cover_of, order, settings.n_jobs if is_apart else 1):
            rules.append(rule)
            if settings.cover == "ordered":
                left = left & ~rule.cover
            progress.advance("Covering", int(done := done + weight), total)
        return rules

    def _pruned(self, draft: Draft) -> Draft:
        # The price rises as rules go and the errors that they hid come to light.
        for _ in range(2):
            draft = draft.truncated(price := draft.price())
        draft = draft.limited(self.settings.max_rules or len(draft.rules))
        # Refitting would undo disjointness, and overrule a LEF of the user's own.
        if self.settings.cover != "disjoint" and self.settings.lef is None:
            draft = draft.refitted(self.search, price, self.least_support)
        return draft.truncated(draft.price())


def _length(draft: Draft) -> float:
    return round(draft.description_length(), 9)
