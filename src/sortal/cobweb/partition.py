"""Search for the top level of the hierarchy, starting from the concepts of a tree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sortal.arrays import Codes, Floats
from sortal.cobweb.kernels import groups
from sortal.cobweb.kernels.state import NONE, TIE, Rows
from sortal.cobweb.layout import Layout
from sortal.cobweb.membership import Likelihood, Membership, salient
from sortal.cobweb.store import select
from sortal.cobweb.tree import Tree
from sortal.parallel import in_threads, slices

STARTS = 24
FINALISTS = 4
WORTH_THREADS = 1000  # rows

# Columns are never as independent as the likelihood takes them to be. Tempering it smooths
# away optima that another sample of the rows would not have.
TEMPERATURE = 1.5

# Concepts that are merged down to find the number of groups.
FRONTIER = 48


class Mixture(NamedTuple):
    """Groups that share their rows by likelihood."""

    fit: float  # mean log-likelihood
    lines: Floats
    sizes: Floats
    labels: Codes


class Search:
    """The moves of a search over the partitions of some rows."""

    def __init__(self, layout: Layout, rows: Rows, n_jobs: int | None = 1) -> None:
        self.layout, self.rows, self.n_jobs = layout, rows, n_jobs
        self.weight = float(rows.weights.sum())

    def count(self, labels: Codes, k: int) -> tuple[Floats, Floats]:
        """The counts and the weight of each group."""

        def job(part: slice) -> Floats:
            lines = np.zeros((k, self.layout.width))
            groups.count_groups(select(self.rows, part), labels[part], lines)
            return lines

        lines, *others = in_threads(
            job, slices(len(labels), max(2**16, len(labels) // 16)), self.n_jobs
        )
        for other in others:
            groups.add_lines(self.rows, other, lines)
        return lines, np.bincount(labels + 1, self.rows.weights, k + 1)[1:].astype(float)

    def scores(self, lines: Floats) -> Floats:
        scores = np.empty(len(lines))
        groups.score_lines(self.rows, lines, 0, 0.0, scores)
        return scores

    def likelihood(self, membership: Membership, lines: Floats, sizes: Floats) -> Likelihood:
        unit = self.weight / len(self.rows.weights)
        return membership.likelihood(self.layout, self.rows, lines, sizes, unit)

    def climb(self, labels: Codes, k: int, sweeps: int) -> float:
        """Raise category utility by moving rows in place. Returns the groups' mean score a row."""
        lines = self.count(labels, k)[0]
        scores = self.scores(lines)
        sizes = np.bincount(labels + 1, minlength=k + 1)[1:].astype(np.int32)
        for _ in range(sweeps):
            if groups.climb(self.rows, labels, lines, scores, sizes) <= len(labels) // 1000:
                break
        return float(scores.sum()) / self.weight

    def mix(self, mixture: Mixture, membership: Membership, rounds: int) -> Mixture:
        """Expectation and maximisation, until the fit stops rising."""
        for _ in range(rounds):
            terms, priors = self.likelihood(membership, mixture.lines, mixture.sizes)
            labels, logs = Likelihood(terms / TEMPERATURE, priors / TEMPERATURE).assign(self.rows)
            lines, sizes = np.zeros_like(mixture.lines), np.zeros_like(mixture.sizes)
            fit = groups.share(self.rows, labels, logs, lines, sizes) / self.weight
            earlier, mixture = mixture.fit, Mixture(fit, lines, sizes, labels)
            if abs(fit - earlier) < 1e-4:
                break
        return mixture

    def merge_down(self, labels: Codes, k: int, least: int) -> Iterator[tuple[int, float, Codes]]:
        """Join the two groups that lose least, again and again.

        Yields the number of groups, their mean score a row, and where each first group now is.
        """
        lines = self.count(labels, k)[0]
        scores, both, merged = self.scores(lines), np.empty(lines.shape[1]), np.empty(k)
        losses, owners = np.full((k, k), np.inf), np.arange(k)
        alive = np.ones(k, bool)

        def compare(group: int) -> None:
            groups.score_merges(self.rows, lines, lines[group], both, merged)
            loss = np.where(alive, scores + scores[group] - merged, np.inf)
            loss[group] = np.inf
            losses[group] = losses[:, group] = loss / self.weight

        for group in range(k):
            compare(group)
        for left in range(k, least - 1, -1):
            places = (alive.cumsum() - 1)[owners].astype(np.int32)
            yield left, float(scores[alive].sum()) / self.weight, places
            if left > least:
                kept, gone = divmod(int(np.argmax(losses <= losses.min() + TIE)), k)
                lines[kept] += lines[gone]
                scores[kept] += scores[gone] - losses[kept, gone] * self.weight
                owners[owners == gone], alive[gone] = kept, False
                losses[gone] = losses[:, gone] = np.inf
                compare(kept)


def frontier(tree: Tree, size: int) -> list[int]:
    """At least `size` disjoint concepts if the tree has them, found by opening the largest."""
    nodes, at = tree.groups(), tree.at
    while len(nodes) < size:
        openable = np.where(at["child"][nodes] != NONE, at["n_rows"][nodes], 0)
        if not openable.any():
            break
        nodes += tree.children(nodes.pop(int(openable.argmax())))
    return nodes


def _best(values: list[float], n: int) -> list[int]:
    """The places of the n highest distinct values."""
    return np.unique(-np.round(values, 8), return_index=True)[1][:n].tolist()  # type: ignore[no-any-return]


def by_utility(search: Search, tree: Tree, sample: slice | Codes) -> tuple[Codes, int]:
    """The partition of highest category utility that is found, and its number of groups."""
    nodes = frontier(tree, FRONTIER)
    parts = tree.labels(nodes)[sample]
    whole = search.scores(search.count(np.zeros_like(parts), 1)[0])[0] / search.weight
    cuts = list(search.merge_down(parts, len(nodes), min(2, len(nodes))))[::-1]
    cuts = [cut for cut in cuts if cut[0] <= tree.limits.max_children]
    promising = _best([(score - whole) / k for k, score, _ in cuts], 3)
    starts = [(cuts[i][2][parts], cuts[i][0]) for i in promising]
    if len(tops := tree.groups()) <= tree.limits.max_children:
        starts.append((tree.labels(tops)[sample], len(tops)))
    utilities = [(search.climb(labels, k, 20) - whole) / k for labels, k in starts]
    if max(utilities) <= TIE:
        return np.zeros_like(parts), 1
    return starts[_best(utilities, 1)[0]]


def by_likelihood(
    search: Search,
    tree: Tree,
    sample: slice | Codes,
    k: int,
    random: np.random.Generator,
    n_jobs: int | None,
) -> tuple[Codes, Membership]:
    """A good partition into k groups, and the membership that suits it."""
    n_jobs = n_jobs if len(search.rows.weights) >= WORTH_THREADS else 1

    def begun(labels: Codes) -> Mixture:
        search.climb(labels, k, 3)
        return search.mix(Mixture(-np.inf, *search.count(labels, k), labels), Membership(), 6)

    mixtures = in_threads(begun, list(_starts(search, tree, sample, k, random)), n_jobs, "Grouping")
    finalists = [mixtures[i] for i in _best([m.fit for m in mixtures], FINALISTS)]
    finalists = in_threads(lambda m: search.mix(m, Membership(), 60), finalists, n_jobs)
    best = finalists[_best([m.fit for m in finalists], 1)[0]]
    for _ in range(3):
        membership = salient(search.layout, search.rows, best.lines)
        best = search.mix(best, membership, 15)
    return best.labels, membership


def _starts(
    search: Search, tree: Tree, sample: slice | Codes, k: int, random: np.random.Generator
) -> Iterator[Codes]:
    """Cuts of the tree merged down to k, then k of its concepts drawn as seeds."""
    for size in (k, k + min(k, 32), k + min(3 * k, 64), k + min(9 * k, 96)):
        nodes = frontier(tree, size)
        parts = tree.labels(nodes)[sample]
        *_, (_, _, places) = search.merge_down(parts, len(nodes), min(k, len(nodes)))
        yield places[parts]
    for _ in range(STARTS - 4):
        draw = random.permutation(len(nodes)).astype(np.int32)
        yield np.where(draw < k, draw, NONE)[parts]
