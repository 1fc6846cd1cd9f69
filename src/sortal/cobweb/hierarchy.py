"""A learned model: the rows, their scales, the tree over them and the rule of membership."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from sortal.arrays import Codes, Floats, Ints
from sortal.cobweb import scales
from sortal.cobweb.kernels.state import ROOT, Rows
from sortal.cobweb.membership import Likelihood, Membership
from sortal.cobweb.settings import Settings
from sortal.cobweb.store import RowStore
from sortal.cobweb.tree import Shape, Tree
from sortal.table import Schema, Table, index_of, library_of

# Scales are measured again when the rows have grown by this factor.
GROWTH = 4

# Entries of `kept` that no longer hold once rows are added, or the tree is rebuilt.
OF_THE_ROWS = ("traits", "definitions", "stability", "outcome")
OF_THE_SHAPE = (*OF_THE_ROWS, "frontiers")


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
    lasting: dict[str, Any] = field(default_factory=dict)  # a cache whose users check it
    cache: dict[str, Any] = field(default_factory=dict)  # emptied whenever the tree changes

    @property
    def schema(self) -> Schema:
        return self.store.schema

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

    def reshaped(self, shape: Shape, contents: tuple[Table, Floats, Ints] | None = None) -> Self:
        """A copy with another tree, over the same rows or over others that stand for them."""
        store = RowStore(*copy.deepcopy(contents or self.store.contents()), self.settings)
        measures = scales.widened(self.tree.rows.scales, store.layout.n_numeric)
        tree = Tree(store.rows(measures), self.tree.limits, shape)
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
            lasting={},
            cache={},
        )

    def narrowed(self, names: Iterable[str]) -> Self:
        """A view that counts only some columns, in the same nodes."""
        schema, (table, weights, positions) = self.schema.narrowed(names), self.store.contents()
        store = RowStore(table.narrowed(schema), weights, positions, self.settings)
        measures = scales.unmeasured(len(schema.ordered))
        measures[:, : len(schema.ordered)] = self.tree.rows.scales[
            :, self.schema.places(schema.ordered)
        ]
        tree = self.tree.recounted(store.rows(measures))
        return replace(self, store=store, tree=tree, lasting={}, cache={})

    def probe(self, table: Table) -> Rows:
        """Other rows, in the form that the tree counts its own."""
        cells = self.store.layout.cells(table.codes)
        return Rows(cells, table.numbers, np.ones(len(cells)), *self.tree.rows[3:])

    def likelihood(self, nodes: list[int], membership: Membership) -> Likelihood:
        tree = self.tree
        lines, sizes = tree.lines(nodes), tree.at["weight"][nodes]
        return membership.likelihood(self.store.layout, tree.rows, lines, sizes, self.unit)

    def assign(self, table: Table, n_jobs: int | None = 1) -> tuple[Codes, Floats]:
        """Each row's group, and its log-likelihood in every group."""
        if "groups" not in self.cache:
            self.cache["groups"] = self.likelihood(self.tree.groups(), self.membership)
        likelihood: Likelihood = self.cache["groups"]
        return likelihood.assign(self.probe(table), n_jobs)
