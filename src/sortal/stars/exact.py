"""The whole star, by extension against each negative in turn."""

import heapq
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from sortal.arrays import Flags
from sortal.errors import SortalError
from sortal.stars.features import HOLE, to_bits, to_flags
from sortal.stars.space import Space

MOST_RULES = 10_000
MOST_PARTIAL_STARS = 200_000

# Pairs of a feature and the bins that it admits, in order of feature.
Partial = tuple[tuple[int, int], ...]


class Extension:
    """Sets of negatives are integers here, with the negatives nearest to the seeds lowest.

    A rule that is maximal against the first k negatives is a specialisation of one that is
    maximal against the first k - 1. So each partial star is extended against the first negative
    that it covers, and kept only if every way to widen it would let in one of those so far.
    """

    def __init__(self, space: Space, required: Flags, negatives: Flags, equality: bool) -> None:
        self.space, self.equality = space, equality
        bins = space.grid.by_row[negatives]
        nearest = np.argsort((~required[bins]).sum(1), kind="stable")
        self.bins = bins[nearest] - space.starts[:-1].astype(np.int32)
        self.kept = [space.get(required, place) for place in range(len(space.features))]
        self.admitted = cache(self._admitted)
        self.steps = cache(self._steps)
        self.against = cache(self._against)
        self.work = 0

    def _admitted(self, place: int, bits: int) -> int:
        self.work += len(self.bins) // 2000
        return to_bits(to_flags(bits, self.space.features[place].size)[self.bins[:, place]])

    def _steps(self, place: int, bits: int) -> list[int]:
        feature = self.space.features[place]
        steps = [feature.full & ~bits] if self.equality else feature.steps(bits)
        return [self.admitted(place, step) for step in steps]

    def _against(self, place: int, bits: int, negative: int) -> list[int]:
        feature, kept = self.space.features[place], self.kept[place]
        if self.equality:
            return [kept] if kept.bit_count() == 1 and not kept >> negative & 1 else []
        is_later_member = (
            place > 0 and feature.attribute is self.space.features[place - 1].attribute
        )
        if is_later_member and 1 << negative == HOLE:
            return []  # the first member speaks for the holes of its column
        return feature.widest(kept, feature.full & ~bits | 1 << negative)

    def _is_maximal(self, rule: Partial, so_far: int) -> bool:
        admitted = [self.admitted(*condition) for condition in rule]
        later = [so_far]
        for rows in reversed(admitted):
            later.append(later[-1] & rows)
        earlier = so_far
        for at, condition in enumerate(rule):
            others = earlier & later[len(rule) - 1 - at]
            if not all(others & step for step in self.steps(*condition)):
                return False
            earlier &= admitted[at]
        return True

    def mask(self, rule: Partial) -> Flags:
        mask = np.ones(self.space.n_bins, bool)
        for place, bits in rule:
            self.space.put(mask, place, bits)
        return mask

    def star(
        self, rank: Callable[[Partial], tuple[float, ...]] = lambda _: ()
    ) -> Iterator[tuple[tuple[float, ...], Partial | None]]:
        """Each rank in rising order, with its rule if that is consistent.

        Specialising a rule must never lower its rank, so that a caller can stop early.
        """
        everyone = (1 << len(self.bins)) - 1
        pending: list[tuple[tuple[float, ...], int, Partial]] = [(rank(()), 0, ())]
        seen: set[Partial] = set()
        n_found = 0
        while pending:
            own_rank, _, rule = heapq.heappop(pending)
            covered = everyone
            for condition in rule:
                covered &= self.admitted(*condition)
            yield own_rank, None if covered else rule
            n_found += not covered
            if n_found > MOST_RULES or len(seen) + self.work > MOST_PARTIAL_STARS:
                raise SortalError(
                    f"This star is too large to find exactly: the limits are {MOST_RULES:,} rules "
                    f"and {MOST_PARTIAL_STARS:,} partial stars. Pass max_size, without exact=True."
                )
            if not covered:
                continue
            first, conditions = covered & -covered, dict(rule)
            for place, negative in enumerate(self.bins[first.bit_length() - 1].tolist()):
                own = conditions.get(place, self.space.features[place].full)
                for bits in self.against(place, own, negative):
                    narrower = tuple(sorted((conditions | {place: bits}).items()))
                    if narrower not in seen:
                        if self._is_maximal(narrower, 2 * first - 1):
                            seen.add(narrower)
                            heapq.heappush(pending, (rank(narrower), -len(seen), narrower))
                        else:
                            self.work += 1
