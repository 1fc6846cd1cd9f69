"""A learned model: the rows, their scales, the tree over them and the rule of membership."""

import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from sortal.arrays import Codes, Floats, Ints
from sortal.cobweb import order, partition, scales
from sortal.cobweb.kernels.state import NEXT_ID, ROOT, Rows
from sortal.cobweb.membership import Likelihood, Membership
from sortal.cobweb.regroup import regroup
from sortal.cobweb.settings import Settings
from sortal.cobweb.settle import settle
from sortal.cobweb.store import RowStore, select
from sortal.cobweb.tree import Shape, Tree, slice_length
from sortal.errors import SortalError
from sortal.table import Schema, Table, index_of, library_of

# The costly searches look at this many rows, drawn at random. The tree holds them all.
SEARCHED_ROWS = 8192

GROWTH = 4

# Entries of `kept` that no longer hold once the tree has changed.
OF_THE_SHAPE = ("traits", "frontiers")


@dataclass(eq=False)
class Hierarchy:
    settings: Settings
    store: RowStore
    tree: Tree
    membership: Membership = field(default_factory=Membership)
    n_given: int = 0  # rows offered so far, those of weight zero included
    measured_at: int = 0  # how many rows the scales were measured on
    measure_at: int = 1  # and at how many they are due again
    library: str = "polars"  # whose frames the user gets back
    n_hidden: int = 0  # how many more rows were learned than are stored
    kept: dict[str, Any] = field(default_factory=dict)  # plain data that is saved with the tree
    index: Any = None  # of the pandas frame that it was first given
    cache: dict[str, Any] = field(default_factory=dict)  # emptied whenever the tree changes

    @property
    def schema(self) -> Schema:
        return self.store.table.schema

    @property
    def unit(self) -> float:
        """The weight of an average row."""
        return float(self.tree.at["weight"][ROOT]) / (self.store.size + self.n_hidden)

    def index_at(self, positions: Ints) -> Any:
        """The pandas index of some rows, where the model has it, or else their positions."""
        has_index = self.index is not None and len(self.index) == self.n_given
        return self.index[positions] if has_index else positions

    def remember(self, X: Any) -> None:
        self.library, self.index = library_of(X), index_of(X)

    @classmethod
    def grown(cls, table: Table, weights: Floats, settings: Settings) -> Self:
        """The plain incremental algorithm, over the rows in the order given."""
        store = RowStore(*_weighty(table, weights, 0), settings)
        rows = store.rows(scales.unmeasured(table.numbers.shape[1]))
        self = cls(settings, store, Tree(rows, settings.limits(False)), n_given=len(table))
        self._catch_up()
        return self

    def learn(self, table: Table, weights: Floats) -> None:
        """Go on with more rows. If that is interrupted, the model stays as it was."""
        tree, store = self.tree, copy.copy(self.store)
        shape = tree.shape() if len(table) > slice_length(tree.rows) else None
        before, old_rows, limits = dict(vars(self)), tree.rows, tree.limits
        store.append(*_weighty(table, weights, self.n_given))
        try:
            self._adopt(store)
            self._catch_up()
        except BaseException:
            if shape:
                vars(self).update(before, tree=Tree(old_rows, limits, shape))
            else:  # short work: finishing it is the quickest way to a sound state
                self._catch_up()
            raise
        self.n_given += len(table)
        self.kept = {name: value for name, value in self.kept.items() if name != "traits"}

    def _adopt(self, store: RowStore) -> None:
        old, self.store, self.cache = self.store, store, {}
        measures = self.tree.rows.scales
        if store.layout.n_numeric > old.layout.n_numeric:
            measures = scales.unmeasured(store.layout.n_numeric)
            measures[:, : self.tree.rows.scales.shape[1]] = self.tree.rows.scales
        rows = store.rows(measures)
        was, now = old.table.schema, store.table.schema
        reranked = was is not now and was.ordered != now.ordered[: len(was.ordered)]
        if store.layout is not old.layout or reranked:
            self.tree.recount(rows)
        else:
            self.tree.extend(rows)

    def _catch_up(self) -> None:
        """Sort the stored rows that the tree lacks.

        Scales are measured again at row counts that follow from the rows alone, so the tree
        does not depend on how they were batched: whenever the rows have grown fourfold, and
        soon after a row that they do not cover.
        """
        tree, size = self.tree, self.store.size
        while (done := tree.n_rows) < size:
            rows, ahead = tree.rows, tree.rows.numbers[done : self.measure_at - 1]
            if ahead.size and (stranger := scales.first_stranger(ahead, rows.scales)) is not None:
                soonest = max(done + stranger + 1, self.measured_at * 9 // 8)
                self.measure_at = min(self.measure_at, soonest)
            if done + 1 < self.measure_at:
                tree.insert(np.arange(done, min(size, self.measure_at - 1), dtype=np.int32))
                continue
            if rows.numbers.size:
                tree.recount(rows._replace(scales=self.store.measure(done + 1)))
            self.measured_at, self.measure_at = done + 1, GROWTH * (done + 1)

    @classmethod
    def ordered(
        cls, table: Table, weights: Floats, settings: Settings, random: np.random.Generator
    ) -> Self:
        """A hierarchy that depends on the rows and the seed, but not on the rows' order.

        The table's values must be coded in sorted order.
        """
        shuffled = random.permutation(table.canonical_order(weights))
        store = RowStore(table.take(shuffled), weights[shuffled], shuffled, settings)
        rows = store.rows(store.measure(store.size))
        tree = order.grow_in_good_order(select(rows, slice(SEARCHED_ROWS)), settings.limits(False))
        order.redistribute(tree, tree.walk(ROOT)[0])
        if store.size > SEARCHED_ROWS:
            tree.recount(rows)
            tree.insert(np.arange(SEARCHED_ROWS, store.size, dtype=np.int32))
        return cls(settings, store, tree, Membership(), len(table), store.size, GROWTH * store.size)

    @classmethod
    def fitted(
        cls,
        table: Table,
        weights: Floats,
        settings: Settings,
        k: int | None,
        random: np.random.Generator,
    ) -> "Hierarchy":
        """An ordered hierarchy whose top level is settled into k groups."""
        _require_distinct(_weighty(table, weights, 0)[0], k)
        model = cls.ordered(table, weights, settings, random)._grouped(k, random)
        model._number_concepts()
        return model

    def cut(self, k: int | None, random: np.random.Generator) -> "Hierarchy":
        """A copy with k groups at the top, or with the number that category utility prefers."""
        _require_distinct(self.store.table, k)
        return self.reshaped(self.tree.shape())._grouped(k, random)

    def reshaped(self, shape: Shape, contents: tuple[Table, Floats, Ints] | None = None) -> Self:
        """A copy with another tree, over the same rows or over others that stand for them."""
        store = RowStore(*copy.deepcopy(contents or self.store.contents()), self.settings)
        tree = Tree(store.rows(self.tree.rows.scales), self.tree.limits, shape)
        kept = {name: value for name, value in self.kept.items() if name not in OF_THE_SHAPE}
        change = store.size - self.store.size
        return replace(
            self,
            store=store,
            tree=tree,
            measured_at=max(self.measured_at + change, 0),
            measure_at=self.measure_at + change,
            n_hidden=self.n_hidden - change,
            kept=kept,
            cache={},
        )

    def _grouped(self, k: int | None, random: np.random.Generator) -> "Hierarchy":
        tree, layout, size = self.tree, self.store.layout, self.store.size
        sample: Any = slice(size)
        if size > (searched := max(SEARCHED_ROWS, 16 * (k or 0))):
            sample = random.choice(size, searched, replace=False)
        search = partition.Search(layout, select(tree.rows, sample))
        labels, membership = np.full(size, -1, np.int32), Membership()
        if k is None:
            labels[sample], n_groups = partition.by_utility(search, tree, sample)
        else:
            n_groups = k
            labels[sample], membership = partition.by_likelihood(search, tree, sample, k, random)
        if size > searched:
            likelihood = search.likelihood(membership, *search.count(labels[sample], n_groups))
            labels = likelihood.assign(tree.rows)[0]
        labels, membership = settle(
            partition.Search(layout, tree.rows), labels, n_groups, membership
        )
        tree = regroup(tree, labels, n_groups)
        tree.limits = tree.limits._replace(fixed_groups=k is not None)
        return replace(self, tree=tree, membership=membership, cache={})

    def _number_concepts(self) -> None:
        """Short ids for a new tree: the root is 0, and its children follow."""
        tree = self.tree
        preorder = tree.walk(ROOT)[0]
        is_top = tree.at["parent"][preorder] <= ROOT
        tree.at["id"][np.append(preorder[is_top], preorder[~is_top])] = np.arange(len(preorder))
        tree.nodes.tally[NEXT_ID] = len(preorder)

    def probe(self, table: Table) -> Rows:
        """Other rows, in the form that the tree counts its own."""
        return self.tree.rows._replace(
            cells=self.store.layout.cells(table.codes),
            numbers=table.numbers,
            weights=np.ones(len(table)),
        )

    def likelihood(self, nodes: list[int], membership: Membership) -> Likelihood:
        tree = self.tree
        lines, sizes = tree.lines(nodes), tree.at["weight"][nodes]
        return membership.likelihood(self.store.layout, tree.rows, lines, sizes, self.unit)

    def assign(self, table: Table) -> tuple[Codes, Floats]:
        """Each row's group, and its log-likelihood in every group."""
        if "groups" not in self.cache:
            self.cache["groups"] = self.likelihood(self.tree.groups(), self.membership)
        likelihood: Likelihood = self.cache["groups"]
        return likelihood.assign(self.probe(table))


def _weighty(table: Table, weights: Floats, first: int) -> tuple[Table, Floats, Any]:
    """The rows of positive weight, with their weights and their positions counted from `first`."""
    kept = np.flatnonzero(weights)
    if len(kept) < len(weights):
        table, weights = table.take(kept), weights[kept]
    return table, weights, first + kept


def _require_distinct(table: Table, k: int | None) -> None:
    if k is None or len(np.unique(table.take(slice(16 * k)).sort_keys())) >= k:
        return
    if (distinct := len(np.unique(table.sort_keys()))) < k:
        raise SortalError(
            f"Cannot make {k} groups: the table has only {distinct} distinct "
            f"row{'s' * (distinct > 1)} (n_samples={len(table)}). Ask for at most {distinct}."
        )
