"""From the number of conditions that rows pass in each rule, to the rule that decides each."""

from collections.abc import Sequence

import numpy as np

from sortal.arrays import Array, Flags, Ints

# Counts that are looked at in one step, so that they stay in the cache.
CELLS = 2**17


class Decider:
    def __init__(self, votes: Sequence[Sequence[int]], classes: list[list[int]]) -> None:
        """Each rule has its `votes` by conditions passed, and each class its rules' places.

        Without classes there is no flexible matching.
        """
        self._lengths = np.array([len(own) - 1 for own in votes], np.intp)[:, None]
        self._order = np.array([place for places in classes for place in places], np.intp)
        self._firsts = np.cumsum([0, *map(len, classes)])[:-1]
        self._owners = np.repeat(np.arange(len(classes)), list(map(len, classes)))[:, None]
        self._votes = np.array([vote for own in votes for vote in own], np.int64)
        self._starts = np.cumsum([0, *map(len, votes)])[self._order, None]

    def __call__(self, passed: Array) -> tuple[Ints, Flags]:
        """`passed` has a line for each rule, and a column for each row."""
        n_rules, n_rows = passed.shape
        if not n_rules:
            return np.full(n_rows, -1), np.zeros(n_rows, bool)
        if n_rows > (step := max(CELLS // n_rules, 1)):
            parts = [self(passed[:, at : at + step]) for at in range(0, n_rows, step)]
            return np.concatenate([p[0] for p in parts]), np.concatenate([p[1] for p in parts])
        covers = passed == self._lengths
        deciding, covered = covers.argmax(0), np.logical_or.reduce(covers, 0)
        if len(uncovered := (~covered).nonzero()[0]):
            deciding[uncovered] = self._nearest(passed[:, uncovered]) if len(self._order) else -1
        return deciding, covered

    def _nearest(self, passed: Array) -> Ints:
        votes = self._votes.take(passed.take(self._order, 0) + self._starts)
        totals = np.add.reduceat(votes, self._firsts, 0)
        givers = (votes * (self._owners == totals.argmax(0))).argmax(0)
        return np.where(np.logical_or.reduce(totals, 0), self._order.take(givers), -1)
