"""The bounded star, by adding conditions. Rule learning and `sortal.star` both use this search."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from sortal.arrays import Flags, Floats
from sortal.errors import SortalError
from sortal.stars.features import HOLE, to_bits
from sortal.stars.kernels.beam import extend, keep_best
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
)
from sortal.stars.lef import LEF
from sortal.stars.space import Space, packed

UNLIMITED = 2**62
MOST_BYTES = 2**32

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
        n_bins, n_features, n_words = space.n_bins, len(space.features), -(-len(space) // 64)
        size = 2 * width  # consistent rules are kept beside the others
        most = 2 * size * n_features
        if size * (4 * n_bins + 16 * n_words) + 140 * most > MOST_BYTES:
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
        self._beams = [
            Beam(
                np.empty((size, n_bins), bool),
                np.empty((size, n_words), np.uint64),
                np.zeros((size, lef.n_scores)),
                np.zeros(size, np.int64),
                np.zeros(size, bool),
            )
            for _ in range(2)
        ]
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
        old, new = self._beams
        root = self.assess(self.everything if start is None else start)
        old.masks[0], old.covers[0], old.scores[0] = root
        old.keys[0], old.is_open[0] = 0, root.scores[NEGATIVE] > 0
        is_whole = not (aim.strict and old.is_open[0]) and root.scores[POSITIVES] >= aim.min_support
        found, size, depth = [root] * int(is_whole), 1, 0
        is_bounded = best_only and self.lef.leads_with(QUALITY)
        bar = float(rival.scores[QUALITY]) if rival and is_bounded else -math.inf
        while size and old.is_open[:size].any():
            # A first condition may be of use only together with a second.
            count = extend(grid, task, aim, old, size, work, not aim.strict and depth > 0)
            if self.lef.functions:
                self._apply_functions(old, count)
            size = keep_best(grid, task, aim, old, work, count, width or self.width, bar, new)
            for at, line in enumerate(new.scores[:size].tolist()):
                if not (aim.strict and line[NEGATIVE]) and line[QUALITY] >= bar:
                    parts = (new.masks[at], new.covers[at], new.scores[at])
                    found.append(PartialStar(*(part.copy() for part in parts)))
                    bar = line[QUALITY] if is_bounded else bar
            old, new, depth = new, old, depth + 1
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
