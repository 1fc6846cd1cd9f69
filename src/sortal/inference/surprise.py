"""How surprising each cell of a row is, given the row's other cells."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sortal.arrays import Array, Floats, Ints
from sortal.inference.engine import Query
from sortal.inference.predictor import Predictor
from sortal.table import Attribute
from sortal.table.wording import spelled

UNSEEN, EXTREME, RARE = "unseen value", "extreme value", "rare combination"


class Surprises:
    """`unseen` has, for a column, the text of each value that the model lacks, or None."""

    def __init__(self, predictor: Predictor, query: Query, unseen: Mapping[str, Array]) -> None:
        self._predictor, self._query, self._unseen = predictor, query, unseen
        stored = predictor.model.store.table
        self._columns = [a for a in stored.schema.attributes if stored.known(a).any()]
        self._columns.sort(key=lambda attribute: attribute.name)
        predictor.recipes(self._columns)
        self.totals = np.full(len(query.table), -np.inf)
        self._worst, highest = np.zeros(len(query.table), int), self.totals.copy()
        for place, attribute in enumerate(self._columns):
            cells = self._cells(attribute).round(9)
            self.totals = np.logaddexp(self.totals, cells)
            self._worst[cells > highest] = place
            highest = np.maximum(highest, cells)
        self._is_empty = np.isinf(self.totals)
        self.totals[self._is_empty] = 0

    def _cells(self, attribute: Attribute) -> Floats:
        """In nats beyond the column's usual surprise; minus infinity for a hole."""
        predictor, query = self._predictor, self._query
        model, known = predictor.model, query.table.known(attribute)
        chances, usual = np.full(len(known), np.inf), predictor.recipe(attribute).usual
        if known.any():
            chances[known] = predictor.read(
                query if known.all() else query.take(known),
                attribute,
                "mixture",
                lambda m: [m.chances],
            )[0]
        n_rows = model.store.size + model.n_hidden
        if attribute.values:
            # Good and Turing: values seen once show how often a new one comes.
            novelty = ((self._counts(attribute) == 1).sum() + 0.02) / (n_rows + 1)
            chances[self._is_unseen(attribute)] = novelty
            if attribute.is_coded:  # no count can make a value much less likely than a new one
                chances = np.maximum(chances, 0.02 / (n_rows + 1))
                usual = min(usual, -np.log(novelty))
        elif not model.tree.rows.scales[1, attribute.index]:  # a constant has no scale to be off by
            constant = np.nanmedian(model.store.table.column(attribute))
            chances[known & (query.table.column(attribute) != constant)] = 0.02 / (n_rows + 1)
        return np.asarray(-np.log(chances + 1e-300) - usual)

    def _counts(self, attribute: Attribute) -> Ints:
        model = self._predictor.model
        table, weights, positions = model.store.contents()
        known, rows = table.known(attribute), np.where(positions < 0, weights / model.unit, 1)
        counts = np.bincount(
            table.column(attribute)[known].astype(int), rows[known], len(attribute.values)
        )
        return np.asarray(np.ceil(counts - 1e-6), np.int64)

    def _is_unseen(self, attribute: Attribute) -> Array:
        """Where a cell has a value that no other learned row has."""
        query, known = self._query, self._query.table.known(attribute)
        unseen = np.zeros(len(known), bool)
        if attribute.is_coded:
            others = self._counts(attribute)[query.table.column(attribute)[known]] - (
                query.leaves[known] >= 0
            )
            unseen[known] = others == 0
        if attribute.name in self._unseen:
            unseen |= np.not_equal(self._unseen[attribute.name], None)  # type: ignore[call-overload]
        return unseen

    def ranked(self, n: int | None) -> tuple[Ints, dict[str, Any]]:
        """The n most surprising rows and, as the columns of a frame, what is odd about each."""
        rows = np.argsort(-self.totals.round(8), kind="stable")
        rows = rows[~self._is_empty[rows]][:n]
        report = {
            name: np.full(len(rows), "", object) for name in ("column", "value", "expected", "kind")
        }
        for place in np.unique(self._worst[rows]):
            here, attribute = self._worst[rows] == place, self._columns[place]
            query = self._query.take(rows[here])
            guesses = self._predictor.guess(query, attribute, confident=False).values
            report["column"][here] = attribute.name
            report["expected"][here] = [spelled(attribute, guess) for guess in guesses]
            unseen = self._unseen.get(attribute.name, np.full(len(self.totals), None))[rows[here]]
            cells = zip(unseen, query.table.column(attribute), strict=True)
            report["value"][here] = [
                spelled(attribute, cell) if text is None else text for text, cell in cells
            ]
            report["kind"][here] = self._kinds(attribute, rows[here])
        return rows, {"surprise": self.totals[rows]} | {
            name: cells.tolist() for name, cells in report.items()
        }

    def _kinds(self, attribute: Attribute, rows: Ints) -> Array:
        if attribute.values:
            return np.where(self._is_unseen(attribute)[rows], UNSEEN, RARE)
        # Extreme is three deviations from the mean, or past all but the outermost learned value.
        model, cells = self._predictor.model, self._query.table.column(attribute)[rows]
        centre, inverse, _ = model.tree.rows.scales[:, attribute.index]
        extreme = np.abs(cells - centre) * inverse > 3 if inverse else cells != centre
        real = self._predictor.stored.table
        if len(seen := np.sort(real.column(attribute)[real.known(attribute)])) > 2:
            extreme |= (cells < seen[1]) | (cells > seen[-2])
        return np.where(extreme, EXTREME, RARE)
