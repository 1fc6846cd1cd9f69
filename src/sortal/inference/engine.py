"""One column of one hierarchy, predicted by the compiled search."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sortal.arrays import Array, Codes, Floats
from sortal.cobweb.hierarchy import Hierarchy
from sortal.cobweb.kernels import mixture, search
from sortal.cobweb.kernels.lanes import LANES, padded
from sortal.cobweb.kernels.state import NONE, ROOT, Rows
from sortal.cobweb.layout import MOST_COUNTERS
from sortal.inference.recipe import Recipe, Weights
from sortal.table import Attribute, Table


class Query(NamedTuple):
    """Rows to predict for. One that the tree holds has its leaf and weight, and is left out."""

    table: Table
    leaves: Codes
    weights: Floats

    @classmethod
    def of(cls, table: Table) -> "Query":
        return cls(table, np.full(len(table), NONE, np.int32), np.ones(len(table)))

    def take(self, rows: Array | slice) -> "Query":
        return Query(self.table.take(rows), self.leaves[rows], self.weights[rows])


class Mixture(NamedTuple):
    """The concepts behind each row's prediction. Reading a distribution uses up the shares."""

    query: Query
    slots: Array  # (rows, budget + 1) of search.SLOT
    lengths: Codes
    terms: Floats  # (rows or 1, budget + 1, lanes)
    chances: Floats  # of the target value that each row has; NaN for a hole
    smoothing: float

    def take(self, rows: Array) -> "Mixture":
        """Some rows of a mixture of single concepts."""
        query, slots, lengths = self.query.take(rows), self.slots[rows], self.lengths[rows]
        return self._replace(query=query, slots=slots, lengths=lengths)


class Engine:
    def __init__(self, model: Hierarchy, target: Attribute, columns: Sequence[str] = ()) -> None:
        """With `columns`, only they bear on the target, and the others cost nothing."""
        self._is_narrow = bool(columns)
        if columns:
            model = model.narrowed([target.name, *columns])
            target = model.schema.by_name[target.name]
        self.model, self.target, layout = model, target, model.store.layout
        self._places, self._n_nominal = np.argsort(layout.columns), padded(len(layout.room))
        self.n_lanes = self._n_nominal + padded(layout.n_numeric)
        self.lanes = {
            a.name: int(self._places[a.index]) if a.is_coded else self._n_nominal + a.index
            for a in model.schema.attributes
        }
        self.lane = self.lanes.pop(target.name)
        if target.is_coded:
            block = np.searchsorted(layout.blocks[:, 0], self.lane, "right") - 1
            self._known_at = int(layout.blocks[block, 1])
        else:
            self._known_at = layout.width - 3 * padded(layout.n_numeric) + target.index
        n_values = np.array([len(a.values) for a in model.schema.coded])[layout.columns]
        self._flat = 1 / n_values.clip(1, MOST_COUNTERS)
        self._vectors: dict[int, tuple[Weights, Floats]] = {}
        self._work: dict[int, search.Work] = {}
        self._n_groups = len(model.tree.groups())

    def vector(self, weights: Weights) -> Floats:
        if id(weights) in self._vectors:
            return self._vectors[id(weights)][1]
        vector = np.zeros(self.n_lanes + 3)
        vector[list(self.lanes.values())] = [weights.columns.get(name, 0) for name in self.lanes]
        vector[self.n_lanes :] = weights.size, weights.growth, weights.opened
        self._vectors[id(weights)] = weights, vector
        return vector

    def own(self, table: Table) -> Table:
        """The columns that this engine looks at."""
        return table.narrowed(self.model.schema) if self._is_narrow else table

    def n_slots(self, budget: int) -> int:
        """The root and the groups are met whatever the budget."""
        return 2 + min(self._n_groups + budget, 2 * self.model.store.size)

    def _blank_work(self, n_slots: int) -> search.Work:
        if n_slots not in self._work:
            layout, n_nominal = self.model.store.layout, self._n_nominal
            work = search.Work(
                np.ones((n_slots, n_nominal)),
                np.ones((n_slots, 2 * padded(layout.n_numeric))),
                np.empty(n_slots, np.int32),
                np.empty(layout.width),
                np.zeros(n_nominal),
                np.zeros(n_nominal),
            )
            work.moments[0, : padded(layout.n_numeric)] = 0
            work.chances[0, : len(self._flat)] = self._flat
            self._work[n_slots] = work
        return self._work[n_slots]

    def explore(self, query: Query, recipe: Recipe, keep_terms: bool = False) -> Mixture:
        model = self.model
        query = Query(self.own(query.table), query.leaves, query.weights)
        n_rows, n_slots = len(query.table), self.n_slots(recipe.budget)
        work = search.Work._make(part.copy() for part in self._blank_work(n_slots))
        guide, smoothing = self.vector(recipe.guide), float(recipe.smoothing)
        question = search.Question(
            self.lane, self._known_at, guide, smoothing, float(recipe.noise), model.unit
        )
        slots, lengths = np.zeros((n_rows, n_slots), search.SLOT), np.empty(n_rows, np.int32)
        terms = np.zeros((n_rows if keep_terms else 1, n_slots, self.n_lanes))
        # Beyond the learned range no concept is likely, and the widest would win over the nearest.
        low, high = model.store.range
        numbers, chances = (
            np.minimum(np.maximum(query.table.numbers, low), high),
            np.full(n_rows, np.nan),
        )
        if self.target.is_ordered:
            numbers[:, self.target.index] = query.table.column(self.target)
        cells = model.store.layout.cells(query.table.codes)
        probe = Rows(cells, numbers, query.weights, *model.tree.rows[3:])
        tree, mix = model.tree, self.vector(recipe.mix)
        search.explore(
            tree.nodes,
            tree.rows,
            probe,
            query.leaves,
            question,
            mix,
            work,
            slots,
            terms,
            lengths,
            chances,
        )
        return Mixture(query, slots, lengths, terms, chances, smoothing)

    def single(self, table: Table, nodes: Codes) -> Mixture:
        """One given concept for each row, unsmoothed. Its `known` is 0 if it has nothing to say."""
        distinct, places = np.unique(nodes, return_inverse=True)
        lines = self.model.tree.lines(distinct.tolist())
        slots, width = (
            np.zeros((len(nodes), 2), search.SLOT),
            padded(self.model.store.layout.n_numeric),
        )
        slots["node"][:, 1], slots["share"][:, 1] = nodes, 1
        fields = ("known",) if self.target.is_coded else ("known", "total", "squares")
        for part, field in enumerate(fields):
            slots[field][:, 1] = lines[places, self._known_at + part * width]
        lengths = np.full(len(nodes), 2, np.int32)
        return Mixture(Query.of(self.own(table)), slots, lengths, np.empty(0), np.empty(0), 0.0)

    def frequencies(self, mixed: Mixture) -> Floats:
        """The probability of each of a coded target's values, for each row."""
        target, store = self.target, self.model.store
        is_wide = len(target.values) > MOST_COUNTERS
        out = np.zeros((len(mixed.lengths), len(target.values)))
        mixture.frequencies(
            self.model.tree.nodes,
            store.table.codes,
            store.weights,
            target.index,
            NONE if is_wide else int(store.layout.starts[self.lane]),
            self._overall if is_wide else np.zeros(len(target.values)),
            mixed.smoothing * self.model.unit,
            self.model.unit * (mixed.smoothing > 0),
            mixed.slots,
            mixed.lengths,
            mixed.query.table.column(target).copy(),
            out,
        )
        np.maximum(out, 0, out=out)
        return np.asarray(out / out.sum(1, keepdims=True))

    @cached_property
    def _overall(self) -> Floats:
        store, n_values = self.model.store, len(self.target.values)
        counts = np.bincount(store.table.column(self.target) + 1, store.weights, n_values + 1)[1:]
        return np.asarray(counts / counts.sum())

    def quantiles(
        self, mixed: Mixture, levels: Sequence[float], cells: Floats | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """An ordered target's quantiles and mean, and the level of `cells` or the rows' own."""
        centre, inverse, _ = self.model.tree.rows.scales[:, self.target.index]
        cells = mixed.query.table.column(self.target) if cells is None else cells
        out, parts = (
            np.empty((len(cells), len(levels) + 2)),
            np.zeros((3, mixed.slots.shape[1] + LANES)),
        )
        smoothing = min(mixed.smoothing, 1.0) * self.model.unit
        seen = (cells - centre) * inverse
        mixture.quantiles(
            mixed.slots, mixed.lengths, smoothing, np.array(levels, float), seen, parts, out
        )
        if inverse:
            values = centre + out[:, :-1] / inverse
        else:  # the column had no spread when it was last measured
            values = np.full_like(
                out[:, :-1], np.nanmedian(self.model.store.table.column(self.target))
            )
        return values[:, :-1], values[:, -1], out[:, -1]

    @property
    def is_known(self) -> bool:
        """Whether any learned row knows the target."""
        return bool(self.model.tree.lines([ROOT])[0, self._known_at] > 0)
