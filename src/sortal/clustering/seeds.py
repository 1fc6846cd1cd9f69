"""Seeds, and the rows that lie nearest to each. Likeness is COBWEB's, so it needs no scaling."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from sortal.arrays import Codes, Floats, Ints
from sortal.cobweb import fitting, partition
from sortal.cobweb.membership import Membership, salient
from sortal.cobweb.settings import Settings
from sortal.cobweb.store import RowStore
from sortal.errors import SortalError
from sortal.stars.binning import binned
from sortal.table import Attribute, Schema, Table
from sortal.table.reader import Reader

# Of a set-valued column, so many of the most evenly spread members count toward likeness.
MOST_MEMBERS = 64

# Rows that are each counted alone, to see how much there is to explain.
ALONE = 512


class Likeness:
    def __init__(self, table: Table, weights: Floats) -> None:
        self.rows, self.table, self.weights = table, _without_sets(table), weights
        store = RowStore(self.table, weights, np.arange(len(table)), Settings())
        self.search = partition.Search(store.layout, store.rows(store.measure(len(table))))
        self._whole = self._guesses(np.zeros(len(table), np.int32), 1)

    def _guesses(self, labels: Codes, k: int) -> float:
        search = self.search
        return float(search.scores(search.count(labels, k)[0]).sum()) / search.weight

    def category_utility(self, labels: Codes, k: int) -> float:
        """Rows that are left out are guessed no better than before."""
        share = self.weights[labels >= 0].sum() / self.search.weight
        return float(self._guesses(labels, k) - share * self._whole) / k

    @cached_property
    def most_gain(self) -> float:
        """What right guesses would gain if each row were alone, judged on the first rows."""
        n = min(len(self.weights), ALONE)
        labels = np.full(len(self.weights), -1, np.int32)
        labels[:n] = np.arange(n)
        share = self.weights[:n].sum() / self.search.weight
        return float(self._guesses(labels, n) / share - self._whole)

    def from_tree(self, k: int, means: fitting.Means) -> Codes:
        """The k top groups of a COBWEB tree."""
        try:
            tree = fitting.grouped(self.table, self.weights, Settings(max_depth=6), k, means)
        except SortalError:  # rules can part rows that likelihood cannot, as by their holes
            return self.around(self.drawn(k, means.random))
        return tree.assign(self.table)[0]

    def fits(self, labels: Codes, k: int, by_salience: bool = True) -> Floats:
        """Each row's log-likelihood in each group."""
        search = self.search
        lines, sizes = search.count(labels, k)
        membership = salient(search.layout, search.rows, lines) if by_salience else Membership()
        return search.likelihood(membership, lines, sizes).assign(search.rows)[1]

    def drawn(self, k: int, random: np.random.Generator) -> Ints:
        """Seeds at random, by weight."""
        return np.argsort(random.exponential(size=len(self.weights)) / self.weights)[:k]

    def around(self, seeds: Ints, steps: int = 4) -> Codes:
        """Each row's nearest seed, after the groups have settled for some steps."""
        labels = np.full(len(self.weights), -1, np.int32)
        labels[seeds] = np.arange(len(seeds))
        for step in range(steps):
            moved = self.fits(labels, len(seeds), step > 1).round(8).argmax(1).astype(np.int32)
            lost = np.bincount(moved, minlength=len(seeds)) == 0
            if lost.any():
                moved[seeds] = np.arange(len(seeds))
            labels = moved
        return labels


def _without_sets(table: Table) -> Table:
    """The table with a yes-or-no column for each member of a set."""
    if all(a.kind != "set" for a in table.schema.coded):
        return table
    columns: list[tuple[Attribute, Codes]] = []
    for a in table.schema.coded:
        if a.kind != "set":
            columns.append((a, table.column(a)))
            continue
        members = [bins for _, bins in binned(Reader(table), a, np.zeros(0, int), None, None, ())]
        members.sort(key=lambda bins: -min((bins == 1).sum(), (bins == 2).sum()))
        for place, bins in enumerate(members[:MOST_MEMBERS]):
            flag = Attribute(f"{a.name}\0{place}", "boolean", values=(False, True))
            columns.append((flag, bins.astype(np.int32) - 1))
    coded = (replace(a, index=place) for place, (a, _) in enumerate(columns))
    codes = np.column_stack([cells for _, cells in columns]).astype(np.int32)
    return Table(Schema((*coded, *table.schema.ordered)), codes, table.numbers)
