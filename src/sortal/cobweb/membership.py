"""Which group a row belongs to: the one under whose counts it is likeliest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sortal.arrays import Codes, Floats
from sortal.cobweb.kernels import groups
from sortal.cobweb.kernels.state import Rows
from sortal.cobweb.layout import Layout
from sortal.cobweb.store import select
from sortal.parallel import in_threads, slices

# Cells times groups in one call of a kernel.
SLICE = 2_000_000

# The power of a group's size in its prior. At 1, large groups drain their small neighbours.
PRIOR = 0.75


class Likelihood(NamedTuple):
    terms: Floats  # (groups, width): what each entry of a line adds to the log-likelihood
    priors: Floats

    def assign(self, rows: Rows, n_jobs: int | None = 1) -> tuple[Codes, Floats]:
        """Each row's group, and its log-likelihood in every group."""
        n_rows, k = len(rows.weights), len(self.priors)
        labels, logs = np.empty(n_rows, np.int32), np.empty((n_rows, k))
        step = 1 + SLICE // (k * (rows.cells.shape[1] + rows.numbers.shape[1]))

        if n_rows <= step:
            groups.assign(rows, self.terms, self.priors, labels, logs)
            return labels, logs

        def job(part: slice) -> None:
            groups.assign(select(rows, part), self.terms, self.priors, labels[part], logs[part])

        in_threads(job, slices(n_rows, step), n_jobs)
        return labels, logs


@dataclass(frozen=True)
class Membership:
    """How counts become likelihoods: columns independent within a group, numbers normal.

    `blur` scales the smoothing of both kinds of column. `by_size` gives larger groups the
    larger prior. The saliences weigh the nominal and the numeric columns; absent ones weigh 1.
    """

    blur: float = 1.0
    by_size: bool = True
    nominal_salience: tuple[float, ...] = ()
    numeric_salience: tuple[float, ...] = ()

    def likelihood(
        self, layout: Layout, rows: Rows, lines: Floats, sizes: Floats, unit: float
    ) -> Likelihood:
        """For groups of these counts and weights, where an average row weighs `unit`."""
        terms = np.zeros_like(lines)
        if len(layout.room):
            counts = lines[:, layout.counters] / unit
            overall = counts.sum(0)
            # Half a row for each value, shared out as in the whole table.
            pseudo = self.blur**2 * layout.column_sums((overall > 0) / 2)
            counts += overall * layout.spread(pseudo / (layout.column_sums(overall) + 1e-300))
            chances = counts / layout.spread(layout.column_sums(counts) + 1e-300)
            salience = _padded(self.nominal_salience, len(layout.room))[layout.columns]
            logs = np.log(chances, out=np.zeros_like(chances), where=chances > 0)
            terms[:, layout.counters] = layout.spread(salience) * logs
        if layout.n_numeric:
            known, total, squares = layout.moments(lines)
            # A trace of the whole table stands in where a group knows nothing of a column.
            trace = 1e-6 * unit * self.blur**2
            mean = total / (known + trace)
            noise = (self.blur * rows.acuity / 2) ** 2
            variance = np.maximum((squares + trace) / (known + trace) - mean**2, 0) + noise
            weight = rows.scales[2, : layout.n_numeric] * _padded(
                self.numeric_salience, layout.n_numeric
            )
            constant, linear, quadratic = layout.moments(terms)
            # The row is blurred as the group is, so that each reassignment is an ascent.
            constant[:] = -weight / 2 * (np.log(variance) + (mean**2 + noise) / variance)
            linear[:] = weight * mean / variance
            quadratic[:] = -weight / 2 / variance
        return Likelihood(terms, np.log(sizes / sizes.sum() + 1e-300) * PRIOR * self.by_size)


def _padded(salience: tuple[float, ...], length: int) -> Floats:
    return np.array(salience + (1.0,) * (length - len(salience)))


def salient(layout: Layout, rows: Rows, lines: Floats) -> Membership:
    """Weigh each column by how well the groups explain it.

    Many columns that each differ a little tend to say the same thing, which independence counts
    many times over. The fourth root keeps the best column from deciding alone.
    """
    nominal = np.zeros(len(layout.room))
    if len(layout.room):
        counts = lines[:, layout.counters]
        known = layout.column_sums(counts) + 1e-300
        within = (layout.column_sums(counts**2) / known).sum(0) / known.sum(0)
        overall = layout.column_sums((counts.sum(0) / layout.spread(known.sum(0))) ** 2)
        nominal[layout.columns] = (within - overall) / (1 - overall + 1e-9)
    known, total, _ = layout.moments(lines)
    known = known + 1e-300
    between = (total**2 / known).sum(0) / known.sum(0) - (total.sum(0) / known.sum(0)) ** 2
    explained = np.append(nominal, between * rows.scales[2, : layout.n_numeric]).clip(1e-6)
    salience = ((explained / explained.max()) ** 0.25).round(6).tolist()
    return Membership(
        nominal_salience=tuple(salience[: len(nominal)]),
        numeric_salience=tuple(salience[len(nominal) :]),
    )
