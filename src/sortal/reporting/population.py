"""The rows behind a page, in an order that makes each group and concept one span of them."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sortal.arrays import Array, Flags, Floats, Ints
from sortal.cobweb.traits import Contrast, Trait, strongest
from sortal.logic import Condition, Interval
from sortal.reporting.charts import Chart, Column, Span
from sortal.reporting.discretion import SLACK, Discretion, betraying
from sortal.reporting.phrases import Phrase, phrase
from sortal.reporting.statements import condition_of
from sortal.table import Table
from sortal.table.reader import Reader


class Statement(NamedTuple):
    """A trait that may be shown, and the shares of a set and a wider one that it holds for."""

    condition: Condition
    phrase: Phrase
    coverage: float
    baseline: float


class Rows(NamedTuple):
    """Rows that are not `exact` are stand-ins, which carry the counts of their `owners`."""

    table: Table
    weights: Floats
    exact: Flags
    heads: Floats  # how many of the user's rows each stands for
    owners: Array


class Population:
    def __init__(self, rows: Rows, order: Array, least: int) -> None:
        # Column by column in memory, since that is how all figures are read.
        codes = np.asfortranarray(rows.table.codes.take(order, 0))
        numbers = np.asfortranarray(rows.table.numbers.take(order, 0))
        self.table = Table(rows.table.schema, codes, numbers)
        self._stored, self._order = rows.table, order
        self.weights, self.exact, heads = rows.weights[order], rows.exact[order], rows.heads[order]
        if len(made := np.flatnonzero(~self.exact)):
            for a in self.table.schema.ordered:
                cells = self.table.column(a)
                if a.kind != "ordinal":  # no hole, but beyond any fence
                    hidden = betraying(cells[made], heads[made], rows.owners[order[made]], least)
                    cells[made[hidden]] = np.inf
        self.discretion = Discretion(Reader(self.table), heads, least)
        self.columns = {
            a.name: Column(a, self.table, self.weights, self.exact, self.discretion)
            for a in self.table.schema.attributes
            if self.discretion.may_name(a)
        }

    @classmethod
    def by_label(
        cls, table: Table, heads: Floats, is_exact: bool, labels: Ints, shown: list[int], least: int
    ) -> tuple["Population", dict[int, Span], Span]:
        """The rows, the span of each shown label that has enough, and the span to compare with.

        That leaves the other rows out if they are so few that a subtraction would betray them.
        """
        members = {label: np.flatnonzero(labels == label) for label in shown}
        members = {n: own for n, own in members.items() if heads[own].sum() >= least - SLACK}
        rest = np.flatnonzero(~np.isin(labels, list(members)))
        end = 0
        spans = {label: (end, end := end + len(own)) for label, own in members.items()}
        whole = 0, len(table) if heads[rest].sum() >= least - SLACK else end
        rows = Rows(table, heads, np.full(len(table), is_exact), heads, labels)
        return cls(rows, np.concatenate([*members.values(), rest]), least), spans, whole

    def sides(self, span: Span, most: int) -> tuple[Table, Flags, Floats]:
        """At most so many real rows from within a span and from outside it, which are within, and
        weights by which they stand for all the real ones.
        """
        start, end = np.searchsorted(self._real, span).tolist()
        places, scales = [], []
        for size, skipped in ((end - start, None), (len(self._real) - end + start, end - start)):
            even = np.arange(0, size, max(math.ceil(size / most), 1))
            places.append(even + start if skipped is None else even + skipped * (even >= start))
            scales.append(np.full(len(even), size / max(len(even), 1)))
        rows = self._real[np.concatenate(places)]
        members = np.arange(len(rows)) < len(places[0])
        return self._sample(rows), members, self.weights[rows] * np.concatenate(scales)

    @cached_property
    def _real(self) -> Array:
        return np.flatnonzero(self.exact)

    def _sample(self, rows: Array) -> Table:
        """From the rows as the model keeps them, in which each lies in one piece."""
        return self._stored.take(self._order[rows])

    def shares(self, condition: Condition, *spans: Span) -> list[float | None]:
        """How often it holds in each span; None where too few real rows can tell."""
        first, last = min(start for start, _ in spans), max(end for _, end in spans)
        holds = condition.covers(self.table.take(slice(first, last)))
        found: list[float | None] = []
        for start, end in spans:
            weights, exact = self.weights[start:end], self.exact[start:end]
            if isinstance(condition, Interval) and not exact.all():
                weights = weights * exact * self.discretion.is_enough(exact.sum())
            total = weights.sum()
            held = (weights * holds[start - first : end - first]).sum()
            found.append(float(held / total) if total else None)
        return found

    def traits(self, spans: list[Span], wider: Span, most_rows: int) -> list[list[Trait]]:
        """Sought in an even sample, if the wider span is long. `statements` measures them."""
        if not spans:
            return []
        rows = np.arange(*wider, math.ceil((wider[1] - wider[0]) / most_rows))
        contrast = Contrast(
            self._sample(rows), self.weights[rows], self.exact[rows], np.arange(len(rows))
        )
        return [contrast.traits(np.arange(*np.searchsorted(rows, span))) for span in spans]

    def statements(
        self, traits: list[Trait], span: Span, wider: Span, limit: int
    ) -> list[Statement]:
        """The strongest of the traits that name nothing rare, measured on all rows."""
        allowed: dict[Trait, tuple[Condition, Phrase]] = {}
        for trait in traits:
            condition = condition_of(trait, self.table.schema.attribute(trait.column))
            if condition and (words := phrase(condition, self.discretion)).is_whole:
                allowed[trait] = condition, words
            if len(allowed) == limit:
                break
        found = []
        for trait in strongest(list(allowed), limit):
            own, anywhere = self.shares(allowed[trait][0], span, wider)
            if own is not None and anywhere is not None:
                found.append(Statement(*allowed[trait], own, anywhere))
            elif not self.exact.any():  # measured before the rows were dropped
                found.append(Statement(*allowed[trait], trait.coverage, trait.baseline))
        return [s for s in found if s.coverage > s.baseline]

    def charts(self, span: Span, wider: Span) -> list[Chart]:
        """Of every column, the most distinctive first."""
        charts = (c.chart(span, wider) for c in self.columns.values())
        return sorted(filter(None, charts), key=lambda chart: -round(chart.contrast, 9))
