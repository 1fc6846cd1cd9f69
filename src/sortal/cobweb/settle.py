"""Reassign rows until each lies in the group that would be predicted for it."""

from dataclasses import replace

import numpy as np

from sortal import progress
from sortal.arrays import Codes
from sortal.cobweb.membership import Membership
from sortal.cobweb.partition import Search
from sortal.errors import SortalError

MOST_ROUNDS = 2000
MOST_RESEEDS = 3


def settle(search: Search, start: Codes, k: int, preferred: Membership) -> tuple[Codes, Membership]:
    """Exactly k stable groups, largest first, and the membership under which they are stable.

    Where k is more than the data plainly holds, large or blurred groups swallow the others.
    Then size stops counting, and after that the blur is taken away step by step.
    """
    level = replace(preferred, by_size=False)
    sharper = (Membership(blur, by_size=False) for blur in (0.3, 0.03, 1e-3, 1e-5))
    for membership in (preferred, level, *sharper):
        labels = _stable(search, start, k, membership)
        if labels is not None:
            sizes = np.bincount(labels, search.rows.weights, k) / search.weight
            ranks = np.argsort(np.argsort(-sizes.round(12), kind="stable")).astype(np.int32)
            labels = _stable(search, ranks[labels], k, membership)  # ties follow the order
        if labels is not None:
            return labels, membership
    raise SortalError(
        f"Cannot keep {k} groups apart: too many of the rows differ only in their holes, or by "
        "next to nothing beside a column's spread. Ask for fewer groups."
    )


def _stable(search: Search, labels: Codes, k: int, membership: Membership) -> Codes | None:
    """Each round raises the likelihood, so this ends. None if a group cannot be kept."""
    first = np.bincount(labels, minlength=k)
    reseeds = 0 if membership.by_size else MOST_RESEEDS
    for _ in range(MOST_ROUNDS):
        lines, sizes = search.count(labels, k)
        moved, logs = search.likelihood(membership, lines, sizes).assign(search.rows, search.n_jobs)
        left = np.bincount(moved, minlength=k)
        progress.advance("Settling", int((moved == labels).sum()), len(labels))
        if membership.by_size and (left < first / 2).any():
            return None
        if not left.all():
            if (reseeds := reseeds - 1) < 0:
                return None
            _reseed(search, moved, logs[np.arange(len(moved)), moved], left)
        elif np.array_equal(moved, labels):
            return labels
        labels = moved
    return None


def _reseed(search: Search, labels: Codes, fits: np.ndarray, sizes: np.ndarray) -> None:
    """Give each empty group a row that fits its own group much worse than the best one does."""
    best = np.full(len(sizes), -np.inf)
    np.maximum.at(best, labels, fits)
    cells, numbers = search.rows.cells, np.nan_to_num(search.rows.numbers, nan=np.inf)
    misfit = (best[labels] - fits).round(8)
    for group in np.flatnonzero(sizes == 0):
        while (misfit > -np.inf).any():
            row = misfit.argmax()
            twins = (cells == cells[row]).all(1) & (numbers == numbers[row]).all(1)
            misfit[twins] = -np.inf
            if twins.sum() < (labels == labels[row]).sum():
                labels[twins] = group
                break
