"""CLUSTER/2: seeds, their stars, disjoint rules, the LEF, and new seeds, until nothing gains."""

import heapq
from collections.abc import Iterator
from itertools import islice

import numpy as np

from sortal import progress
from sortal.arrays import Codes, Flags, Floats, Ints
from sortal.clustering.criteria import CRITERIA, Clustering
from sortal.clustering.disjoint import generalised, made_disjoint
from sortal.clustering.division import divided
from sortal.clustering.events import Events
from sortal.clustering.seeds import Likeness
from sortal.clustering.settings import Settings
from sortal.clustering.trimming import trimmed
from sortal.cobweb.fitting import Means
from sortal.logic import Rule, RuleSet
from sortal.stars.lef import LEF, checked_score
from sortal.stars.search import CONSISTENT, Search
from sortal.stars.space import packed

MOST_ROUNDS = 20

# Combinations of rules that are made disjoint in a round. That takes time in the square of k,
# so there are fewer with many clusters, and beyond MOST_STARS only divisions are tried.
COMBINATIONS, MOST_STARS = 6, 60

# In a star: the share of its group that a condition must be worth, and the rows that propose it.
TOLL, PROPOSING_ROWS, MOST_CONDITIONS = 0.01, 500, 3

# Unless a least size is given, a cluster should have this share of an average one's rows.
SMALL = 0.05


class Searcher:
    """One search for k clusters. `found` has the clusterings that are within the limits."""

    def __init__(
        self, likeness: Likeness, k: int, settings: Settings, means: Means, is_sample: bool = False
    ) -> None:
        self.likeness, self.k, self.settings, self.random = likeness, k, settings, means.random
        if settings.seeding == "cobweb":
            self.groups = likeness.from_tree(k, means)
        else:
            self.groups = likeness.around(likeness.drawn(k, means.random))
        self.events = events = Events(likeness.rows, likeness.weights, self.groups, k)
        self.least = settings.min_size or SMALL * events.total / k
        # All the rows must keep the limit too, so a sample leaves them a margin.
        self.room = settings.max_left_out * (0.8 if is_sample else 1)
        self.lef = settings.evaluation()
        self.search = Search(events.space, int(settings.star_size), LEF(("quality", "conditions")))
        self.found: list[Clustering] = []
        self._scores: list[Floats] = []
        self._seen: set[bytes] = set()

    def run(self) -> None:
        groups, best, idle = self.groups, None, 0
        seeds = self._seeds(groups, self.likeness.fits(groups, self.k), central=True)
        for round in range(MOST_ROUNDS):
            progress.advance(f"Describing {self.k} clusters", round, MOST_ROUNDS)
            for masks in self._candidates(seeds, groups):
                self._consider(masks)
                self._consider(trimmed(self.events, masks, groups, self.room))
            earlier, best = best, next(self.ranking())
            idle = idle + 1 if best is earlier else 0
            if idle >= self.settings.patience:
                return
            fits = self.likeness.fits(best.labels, self.k)
            seeds = self._seeds(best.labels, fits, central=not idle)
            assert seeds is not None  # disjoint clusters share no point
            if idle:
                groups = self.likeness.around(seeds)
            else:
                groups = fits.round(8).argmax(1).astype(np.int32)
            groups[seeds] = np.arange(self.k)

    def _seeds(self, labels: Codes, fits: Floats, central: bool) -> Ints | None:
        """Each cluster's likeliest row, or one of its least likely; None if two are one point."""
        seeds, holes = [], self.events.holes
        for cluster in range(self.k):
            if not len(rows := np.flatnonzero(labels == cluster)):
                return None
            # A hole costs no likelihood, so an empty row would be central to everything.
            rows = rows[np.lexsort((-fits[rows, cluster].round(8), holes[rows]))]
            seeds.append(rows[0 if central else -1 - self.random.integers(1 + len(rows) // 4)])
        return np.array(seeds) if len(set(self.events.space.points[seeds])) == self.k else None

    def _candidates(self, seeds: Ints | None, groups: Codes) -> Iterator[Flags]:
        events = self.events
        if seeds is not None and self.k <= MOST_STARS:
            stars = [self._star(seeds, cluster, groups) for cluster in range(self.k)]
            n = max(min(COMBINATIONS, MOST_STARS // self.k), 1)
            for ranks in islice(by_rank([len(star) for star in stars]), n):
                masks = np.array([star[rank] for star, rank in zip(stars, ranks, strict=True)])
                yield generalised(events, made_disjoint(events, masks, seeds, groups), groups)
        for by_entropy in (True, False):
            yield generalised(events, divided(events, groups, self.k, by_entropy, self.least))

    def _star(self, seeds: Ints, cluster: int, groups: Codes) -> list[Flags]:
        """Rules that cover one seed and no other, ranked by how well they fit the seed's group."""
        events, search, own = self.events, self.search, groups == cluster
        size, required = float(events.weights[own].sum()), events.space.bins_of([seeds[cluster]])
        rivals = np.zeros(len(events), bool)
        rivals[np.delete(seeds, cluster)] = True
        # With the group's size as caution, quality is half of F1.
        fitting = CONSISTENT._replace(caution=size, toll=TOLL * size, sample=PROPOSING_ROWS)
        search.aim = fitting._replace(strict=False, max_conditions=MOST_CONDITIONS)
        search.pose(packed(own), packed(~own))
        starts = search.star(required)
        starts = [starts[at] for at in islice(search.ranking(starts), search.width)]
        search.aim = fitting._replace(sample=CONSISTENT.sample)
        search.pose(packed(own), packed(rivals))
        star = [search.best(search.star(required, rule.mask, 1)) or rule for rule in starts]
        return list({rule.mask.tobytes(): rule.mask for rule in star}.values())

    def _consider(self, masks: Flags) -> None:
        if (key := b"".join(sorted(mask.tobytes() for mask in masks))) in self._seen:
            return
        self._seen.add(key)
        clustering = Clustering(self.events, self.likeness, self.groups, masks)
        if clustering.coverage < 1 - self.room or not clustering.sizes.all():
            return
        scores = np.zeros(self.lef.n_scores)
        for name, (place, _) in CRITERIA.items():
            if place in self.lef.places:
                scores[place] = round(getattr(clustering, name), 9)
        if self.lef.functions:
            rules = RuleSet(tuple(self._counted(clustering)), -1)
            scores[len(CRITERIA) :] = [checked_score(own(rules)) for own in self.lef.functions]
        self.found.append(clustering)
        self._scores.append(scores)

    def _counted(self, clustering: Clustering) -> Iterator[Rule]:
        space = self.events.space
        for label, (mask, size) in enumerate(zip(clustering.masks, clustering.sizes, strict=True)):
            yield Rule(space.rule(space.plainest(mask)).conditions, label, support=float(size))

    def ranking(self) -> Iterator[Clustering]:
        """By the LEF, but those with too small a cluster last."""
        is_large = np.array([own.sizes.min() >= self.least for own in self.found])
        for places in (np.flatnonzero(is_large), np.flatnonzero(~is_large)):
            for at in self.lef.ranking(np.array(self._scores)[places]):
                yield self.found[places[at]]


def by_rank(lengths: list[int]) -> Iterator[tuple[int, ...]]:
    """Every choice of one place in each of some lists, by rising sum of the places."""
    waiting = [(0, (0,) * len(lengths), 0)]
    while waiting:
        total, ranks, first = heapq.heappop(waiting)
        yield ranks
        for at in range(first, len(lengths)):  # raising only from `first` on reaches each once
            if ranks[at] + 1 < lengths[at]:
                heapq.heappush(
                    waiting, (total + 1, (*ranks[:at], ranks[at] + 1, *ranks[at + 1 :]), at)
                )
