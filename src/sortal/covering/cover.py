"""Cover one class: pick a seed, build its bounded star, keep the best rule, and repeat."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sortal.arrays import Codes, Flags
from sortal.covering.settings import Settings
from sortal.stars.features import HOLE
from sortal.stars.kernels.state import CONDITIONS, LENGTH, NEGATIVE, NEW, POSITIVES, Aim, Bits
from sortal.stars.search import UNLIMITED, PartialStar, Search
from sortal.stars.space import Space, packed, unpacked

# Conditions are proposed from so many rows of each role. A rule's counts are always exact.
SAMPLE = 1_000

# In the tolerant mode: what a positive counts for once another rule covers it,
REUSE = 0.2
# the nats of evidence that a rule needs for each condition,
EVIDENCE = 0.5
# the share of all rows that it must add, which keeps a huge table's rules few,
LEAST_SHARE = 2e-4
# and the seeds in a row that may give nothing before a class is left.
MOST_FAILURES = 3
MOST_STRICT_FAILURES = 500

# A rule with more rows than this keeps them only as a bitset.
MOST_LISTED = 50_000


class Temper(NamedTuple):
    """How far the search trusts small, pure rules. Clean tables want more trust than noisy ones."""

    least: float
    growth: float
    toll: float

    def caution(self, positives: float) -> float:
        """The m of the m-estimate. It grows with the class, or large tables get tiny rules."""
        return float(self.least + self.growth * math.sqrt(positives))


WARY, STEADY, BOLD = Temper(20, 4, 1.0), Temper(10, 1.5, 0.5), Temper(2, 0.05, 0.15)
BRISK, STRICT = Temper(4, 0.3, 0.3), Temper(8, 0.25, 0.0)


@dataclass
class Found:
    """A rule of the cover, in the space's terms. It is `given` if it stems from a person."""

    label: int
    mask: Flags
    cover: Bits
    length: float
    given: bool = False
    _rows: Codes | None = None

    @property
    def rows(self) -> Codes:
        if (rows := self._rows) is None:
            rows = np.flatnonzero(unpacked(self.cover, 64 * len(self.cover))).astype(np.int32)
            self._rows = rows if len(rows) <= MOST_LISTED else None
        return rows


def first_row(bits: Bits) -> int:
    word = int((bits != 0).argmax())
    return 64 * word + (int(bits[word]) & -int(bits[word])).bit_length() - 1


def small_table_discount(total: float) -> float:
    """In a handful of rows no rule is significant, yet people expect the evident ones."""
    return min(1.0, total / 50) ** 2


def tidied(space: Space, mask: Flags) -> Flags:
    """The same rule on every row seen, in the shorter of "in" and "not in"."""
    mask = mask.copy()
    for place, feature in space.tested(mask):
        start, end = space.starts[place], space.starts[place + 1]
        if feature.is_open:
            mask[end - 1] = 2 * np.count_nonzero(mask[start + 1 : end - 1]) > len(feature.values)
        if not feature.has_holes:
            mask[start] = mask[start + 1 : end].all()
    return mask


class ClassCover:
    """The covering of one class. In a disjoint cover its rules must not meet the `rivals`."""

    def __init__(
        self,
        search: Search,
        settings: Settings,
        temper: Temper,
        label: int,
        positives: Bits,
        negatives: Bits,
        least_support: float,
        rivals: Sequence[Found] = (),
    ) -> None:
        self.search, self.settings, self.label = search, settings, label
        self.positives, self.negatives, self.new = positives, negatives, positives.copy()
        self.rivals = np.array([rival.mask for rival in rivals])
        self.all_rows = packed(np.ones(len(search.space), bool))
        for rival in rivals:
            self.new &= ~rival.cover
        search.pose(self.new, negatives)
        whole = search.assess(search.everything).scores
        self.total = float(whole[NEW] + whole[NEGATIVE])
        self.least_new = LEAST_SHARE * min(self.total, 50 * float(whole[NEW]))
        self.discount = small_table_discount(self.total)
        search.aim = Aim(
            caution=temper.caution(whole[NEW]),
            prior=float(whole[NEW] / max(self.total, 1e-300)),
            toll=temper.toll * self.discount,
            reuse=0.0 if settings.is_strict else REUSE,
            min_support=least_support,
            max_conditions=min(int(settings.max_conditions or UNLIMITED), UNLIMITED),
            sample=UNLIMITED if least_support or settings.lef is not None else SAMPLE,
            strict=settings.is_strict,
            equality=False,
        )
        self.left, self.excluded = float(whole[NEW]), float(whole[NEGATIVE])

    def rules(self, starts: Sequence[tuple[Flags, bool]] = ()) -> Iterator[Found]:
        """First the starting rules, narrowed where the rows speak against them; then new ones."""
        for mask, given in starts:
            self._pose()
            if rule := self._from_start(mask, given):
                yield self._accept(rule, given)
        seeds, failures = self.new.copy(), 0
        while self._pose() and (seeds := seeds & self.new).any():
            # A quick descent that no seed constrains shows where a good seed lies.
            scout = None if failures else self._best(False, width=1)
            if scout and not (scout.cover & seeds).any():
                scout = None
            seed = first_row(scout.cover & seeds if scout else seeds)
            rule = self._from_seed(seed, scout)
            if rule and (self.settings.is_strict or self._is_significant(rule)):
                failures = 0
                yield self._accept(rule)
                continue
            failures += 1
            if failures >= (MOST_STRICT_FAILURES if self.settings.is_strict else MOST_FAILURES):
                return
            seeds[seed // 64] &= ~np.uint64(1 << seed % 64)

    def _pose(self) -> bool:
        self.search.pose(self.new, self.negatives, self.positives & ~self.new)
        return bool(self.new.any())

    def _best(
        self,
        required: Flags | bool,
        start: Flags | None = None,
        width: int | None = None,
        rival: PartialStar | None = None,
    ) -> PartialStar | None:
        star = self.search.star(required, start, width, rival, best_only=True)
        return self.search.best([rival, *star] if rival else star)

    def _from_seed(self, seed: int, scout: PartialStar | None) -> PartialStar | None:
        search = self.search
        if not (rule := self._best(search.space.bins_of([seed]), rival=scout)):
            return None
        if self.settings.is_strict:
            return self._finished(tidied(search.space, search.widened(rule.mask)))
        return self._finished(tidied(search.space, search.revised(rule).mask))

    def _from_start(self, mask: Flags, given: bool) -> PartialStar | None:
        start = self.search.assess(mask, self.all_rows)
        if not start.scores[NEW]:  # what a person knows need not show in the rows
            is_idle = given and not start.scores[NEGATIVE]
            is_apart = not len(self.rivals) or not self.search.space.meets(self.rivals, mask).any()
            return start if is_idle and is_apart else None
        if not (rule := self._best(False, mask)):
            return None
        if self.settings.is_strict and not given and start.scores[NEGATIVE]:
            return self._finished(tidied(self.search.space, self.search.widened(rule.mask)))
        return self._finished(rule.mask)

    def _finished(self, mask: Flags) -> PartialStar | None:
        """The rule with all the rows that it covers, unless it breaks a limit."""
        rule = self.search.assess(mask, self.all_rows)
        if len(self.rivals) and rule.scores[NEW]:
            mask = self._parted(mask, first_row(rule.cover & self.new))
            rule = self.search.assess(mask, self.all_rows)
        is_allowed = (
            rule.scores[NEW] > 0
            and rule.scores[POSITIVES] >= self.search.aim.min_support
            and rule.scores[CONDITIONS] <= self.search.aim.max_conditions
        )
        return rule if is_allowed else None

    def _parted(self, mask: Flags, seed: int) -> Flags:
        """Specialise until the rule meets no rival, keeping the seed and most positives."""
        search, space = self.search, self.search.space
        required = space.bins_of([seed])
        for rival in self.rivals[space.meets(self.rivals, mask)]:
            if not space.meets(rival, mask):
                continue
            options = []
            for place, feature in space.tested(rival | ~required):
                own = space.get(mask, place)
                blocked = feature.full & ~own | space.get(rival, place)
                blocked |= 0 if feature.has_holes else HOLE
                for bits in feature.widest(space.get(required, place), blocked):
                    space.put(option := mask.copy(), place, bits)
                    options.append(search.assess(option))
            most = search.aim.max_conditions
            mask = max(
                options,
                key=lambda o: (o.scores[CONDITIONS] <= most, o.scores[NEW], -o.scores[LENGTH]),
            ).mask
        return mask

    def _is_significant(self, rule: PartialStar) -> bool:
        """Whether the rows that the rule adds repay its length, by their log-likelihood ratio."""
        right, wrong = float(rule.scores[NEW]), float(rule.scores[NEGATIVE])
        if not self.excluded:
            return True
        prior, precision = self.left / (self.left + self.excluded), right / (right + wrong)
        if precision <= prior or right < self.least_new:
            return False
        evidence = right * math.log(precision / prior)
        evidence += wrong and wrong * math.log(wrong / (right + wrong) / max(1 - prior, 1e-300))
        return bool(evidence > EVIDENCE * rule.scores[LENGTH] * self.discount)

    def _accept(self, rule: PartialStar, given: bool = False) -> Found:
        self.new &= ~rule.cover
        self.left = max(self.left - rule.scores[NEW], 1e-300)
        return Found(self.label, rule.mask, rule.cover, float(rule.scores[LENGTH]), given)
