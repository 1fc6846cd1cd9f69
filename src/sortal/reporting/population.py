"""The rows behind a page, in an order that makes each group and concept one span of them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sortal.arrays import Array, Flags, Floats
from sortal.cobweb.traits import Contrast, Trait, strongest
from sortal.logic import Condition, Interval
from sortal.reporting.charts import Chart, Column, Span
from sortal.reporting.discretion import Discretion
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


class Population:
    def __init__(
        self, table: Table, weights: Floats, exact: Flags, heads: Floats, order: Array, least: int
    ) -> None:
        """Rows that are not `exact` are stand-ins, each for `heads` of the user's rows."""
        # Column by column in memory, since that is how all figures are read.
        codes, numbers = (np.asfortranarray(a.take(order, 0)) for a in (table.codes, table.numbers))
        self.table = Table(table.schema, codes, numbers)
        self.weights, self.exact = weights[order], exact[order]
        self.discretion = Discretion(Reader(self.table), heads[order], least)
        self.columns = {
            a.name: Column(a, self.table, self.weights, self.exact, self.discretion)
            for a in table.schema.attributes
        }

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
        rows = np.arange(*wider, math.ceil((wider[1] - wider[0]) / most_rows))
        contrast = Contrast(
            self.table.take(rows), self.weights[rows], self.exact[rows], np.arange(len(rows))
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

    def charts(self, span: Span, wider: Span, but: Iterable[str] = ()) -> list[Chart]:
        """Of every column, the most distinctive first."""
        charts = (c.chart(span, wider) for name, c in self.columns.items() if name not in but)
        return sorted(filter(None, charts), key=lambda chart: -round(chart.contrast, 9))
