"""The bounded star, by adding conditions. Rule learning and `sortal.star` both use this search."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from sortal.arrays import Flags, Floats
from sortal.errors import SortalError
from sortal.stars.features import HOLE, to_bits
from sortal.stars.kernels.beam import DEPTH, N_CANDIDATES, N_FOUND, advance
from sortal.stars.kernels.counts import assess
from sortal.stars.kernels.revise import improve, near_misses
from sortal.stars.kernels.state import (
    NEGATIVE,
    NEW,
    OLD,
    POSITIVES,
    QUALITY,
    Aim,
    Beam,
    Bits,
    Candidates,
    Task,
    Walk,
)
from sortal.stars.lef import LEF
from sortal.stars.space import Space, packed

UNLIMITED = 2**62
MOST_BYTES = 2**32

# In one call of the kernel: cells that may be counted, so that Ctrl-C is heard, and rules found.
SLICE, SPARE_FINDS = 200_000_000, 16

# Redrawing conditions only ever raises quality, and has seldom more to give after so many.
MOST_REVISIONS = 8
REVISION_SAMPLE = 40_000

CONSISTENT = Aim(
    caution=1.0,
    prior=0.0,
    toll=0.0,
    reuse=1.0,
    min_support=0.0,
    max_conditions=UNLIMITED,
    sample=UNLIMITED,
    strict=True,
    equality=False,
)


class PartialStar(NamedTuple):
    mask: Flags
    cover: Bits
    scores: Floats


class Search:
    """Room for stars of up to `width` rules in one space. Call `pose`, then `star`."""

    def __init__(
        self, space: Space, width: int, lef: LEF, costs: Mapping[str, float] | None = None
    ) -> None:
        self.space, self.width, self.lef, self.aim = space, width, lef, CONSISTENT
        self._costs = costs
        n_bins, n_features, n_words = space.n_bins, len(space.features), -(-len(space) // 64)
        size = 2 * width  # consistent rules are kept beside the others
        most = 2 * size * n_features
        if size * (5 * n_bins + 24 * n_words) + 140 * most > MOST_BYTES:
            raise SortalError(f"Stars of {width:,} rules need over 4 GB here. Lower their size.")
        self.task = Task(
            space.weights,
            packed(space.weights != 1),
            np.zeros((3, n_words), np.uint64),
            np.zeros(n_bins, bool),
            space.costs(costs or {}),
            lef.places,
            lef.signs,
            lef.tolerances,
        )
        even, odd, found = (
            Beam(
                np.empty((n, n_bins), bool),
                np.empty((n, n_words), np.uint64),
                np.zeros((n, lef.n_scores)),
                np.zeros(n, np.int64),
                np.zeros(n, bool),
            )
            for n in (size, size, size + SPARE_FINDS)
        )
        self._beams = even, odd, found
        self._n_halves = 1 if lef.functions else 1 + SLICE // (size * len(space) * n_features)
        widest = max(feature.size for feature in space.features)
        self._work = Candidates(
            np.empty((size, 2, n_bins), bool),
            np.empty((most, 4), np.int64),
            np.zeros((most, lef.n_scores)),
            np.empty(most, bool),
            np.empty(most, np.int64),
            np.empty((3, n_bins)),
            np.empty((5, 2 * widest)),
            np.empty(widest, np.int64),
            np.empty(n_features, np.int64),
            np.empty((3, n_words), np.uint64),
        )
        self.everything = np.ones(n_bins, bool)

    def twin(self) -> "Search":
        """One with room of its own, for another thread."""
        return Search(self.space, self.width, self.lef, self._costs)

    def pose(self, new: Bits, negatives: Bits, old: Bits | None = None) -> None:
        """Set the rows to cover and to exclude, as bitsets."""
        roles = self.task.roles
        roles[NEW], roles[NEGATIVE], roles[OLD] = new, negatives, 0 if old is None else old
        self._rows = np.bitwise_or.reduce(roles)

    def assess(self, mask: Flags, rows: Bits | None = None, functions: bool = True) -> PartialStar:
        """The rule's scores, and those of the posed rows, or of `rows`, that it covers."""
        cover, scores = (self._rows if rows is None else rows).copy(), np.zeros(self.lef.n_scores)
        assess(self.space.grid, self.task, self.aim, mask, cover, scores, self._work.used)
        if functions and self.lef.functions:
            self.lef.apply_functions(self.space.rule(mask), scores)
        return PartialStar(mask, cover, scores)

    def star(
        self,
        required: Flags | bool,
        start: Flags | None = None,
        width: int | None = None,
        rival: PartialStar | None = None,
        best_only: bool = False,
    ) -> list[PartialStar]:
        """Rules within `start` that admit the `required` bins, in no order and not yet widened.

        A strict aim gives only consistent rules. With `best_only`, what cannot beat the best so
        far, or a `rival`, is left out.
        """
        grid, task, aim, work = self.space.grid, self.task, self.aim, self._work
        task.required[:] = required
        root, first = self.assess(self.everything if start is None else start), self._beams[0]
        first.masks[0], first.covers[0], first.scores[0] = root
        goes_on = bool(root.scores[NEGATIVE] > 0)
        first.keys[0], first.is_open[0] = 0, goes_on
        is_whole = not (aim.strict and goes_on) and root.scores[POSITIVES] >= aim.min_support
        is_bounded = best_only and self.lef.leads_with(QUALITY)
        bar = np.array([rival.scores[QUALITY] if rival and is_bounded else -math.inf])
        tally, found = np.array([1, 0, -1, 0], np.int64), [root] * int(is_whole)
        walk = Walk(*self._beams, tally, bar, is_bounded, width or self.width)
        while goes_on:
            goes_on = advance(grid, task, aim, work, walk, self._n_halves)
            if n_found := tally[N_FOUND]:
                found += map(PartialStar, *(part[:n_found].copy() for part in walk.found[:3]))
            if self.lef.functions and tally[N_CANDIDATES] > 0:
                self._apply_functions(self._beams[tally[DEPTH] % 2], tally[N_CANDIDATES])
        return found

    def _apply_functions(self, beam: Beam, count: int) -> None:
        work, starts = self._work, self.space.starts
        for at, (parent, side, feature, _) in enumerate(work.origins[:count]):
            mask, bins = beam.masks[parent].copy(), slice(starts[feature], starts[feature + 1])
            mask[bins] = work.masks[parent, side, bins]
            self.lef.apply_functions(self.space.rule(mask), work.scores[at])

    def ranking(self, rules: list[PartialStar]) -> Iterator[int]:
        return self.lef.ranking(np.array([rule.scores for rule in rules]))

    def best(self, rules: list[PartialStar]) -> PartialStar | None:
        return rules[next(self.ranking(rules))] if rules else None

    def widened(self, mask: Flags) -> Flags:
        """A maximally general rule that covers all that this one does, and no more negatives."""
        space, work, mask = self.space, self._work, mask.copy()
        # Conditions are dropped before any is widened, which could make the others needed.
        for may_widen in (False, True)[: 2 - self.aim.equality]:
            is_stale = True
            for place, feature in sorted(space.tested(mask), key=lambda f: -self.task.costs[f[0]]):
                if is_stale:
                    near_misses(space.grid, self.task, mask, work, UNLIMITED)
                own, bins = space.get(mask, place), slice(*space.starts[place : place + 2])
                blocked = to_bits(work.histogram[NEGATIVE, bins] > 0) & ~own
                wider = own if blocked else feature.full
                if blocked and may_widen:
                    wider = max(feature.widest(own, blocked), key=int.bit_count, default=own)
                    wider &= feature.full if feature.has_holes else ~HOLE | own
                if is_stale := wider != own:
                    space.put(mask, place, wider)
        return mask

    def revised(self, rule: PartialStar) -> PartialStar:
        """The rule with conditions dropped or redrawn while that raises its quality."""
        grid, mask = self.space.grid, rule.mask.copy()
        self.task.required[:] = False
        sample = max(self.aim.sample, REVISION_SAMPLE)
        for round in range(MOST_REVISIONS):
            n_used = near_misses(grid, self.task, mask, self._work, sample)
            if not improve(grid, self.task, self.aim, mask, self._work, n_used):
                if round == 0:
                    return rule
                break
        return self.best([self.assess(mask), rule]) or rule
