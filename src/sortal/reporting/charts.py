"""One column over some rows, drawn against a wider set, on bins that hide no one alone."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sortal.arrays import Array, Flags, Floats
from sortal.reporting.discretion import Discretion
from sortal.reporting.phrases import rounded
from sortal.table import Attribute, Table
from sortal.table.wording import spelled

MOST_BARS = 5
MOST_VALUES = 200  # that have a bin of their own
N_BINS = 16
SLIGHT = 0.06  # a share that needs no bar of its own

Span = tuple[int, int]


class Bar(NamedTuple):
    label: str
    own: float
    wider: float


class Tally(NamedTuple):
    """Shares of a set of rows. `shares` is None where too few real rows give a shape."""

    shares: Floats | None
    missing: float
    mean: float | None = None
    std: float = 0.0


@dataclass(frozen=True)
class Chart:
    """`kind` is "bars", "histogram", or "range": a mean, and a deviation either way."""

    column: str
    kind: str
    contrast: float
    bars: list[Bar]
    missing: Bar
    ticks: tuple[tuple[float, str], ...] = ()
    means: tuple[str, str] | None = None
    ranges: tuple[tuple[float, float], ...] = ()  # centre and half width, as shares of the axis
    is_trimmed: bool = False


class Column:
    """Rows are binned once. Holes come after the last bin."""

    def __init__(
        self, attribute: Attribute, table: Table, weights: Floats, exact: Flags, care: Discretion
    ) -> None:
        self.attribute, self._care, self._weights = attribute, care, weights
        self._cells, self._known = table.column(attribute), table.known(attribute)
        self.is_measured = attribute.kind in ("numeric", "date")
        self.labels: list[str] = []
        self.edges: Floats = np.empty(0)
        self.is_trimmed, self.spread = False, 0.0
        self._tallies: dict[Span, Tally] = {}
        # Stand-ins have true counts, means and deviations, but no shape.
        self._shaped = exact if self.is_measured and not exact.all() else None
        bins = self._bin_numbers(exact) if self.is_measured else self._bin_values()
        self._bins = np.where(self._known, bins, len(self.labels)).astype(np.int16)

    def _bin_values(self) -> Array:
        a, codes = self.attribute, np.where(self._known, self._cells, -1).astype(np.int32)
        totals = np.bincount(codes + 1, self._weights, len(a.values) + 1)[1:]
        order = np.argsort(-totals, kind="stable")[:MOST_VALUES]
        order = np.sort(order) if a.kind in ("ordinal", "cyclic") else order
        shown = [code for code in order if self._care.is_common(a, spelled(a, code))]
        self.labels = [*(spelled(a, code) for code in shown), "other values"]
        places = np.full(len(a.values) + 1, len(shown))
        places[shown] = np.arange(len(shown))
        return np.asarray(places[codes])

    def _bin_numbers(self, exact: Flags) -> Array:
        a, cells = self.attribute, self._cells
        low, high = self._care.range(a)
        fences = self._care.range(a).fences
        self._usual = (cells >= fences[0]) & (cells <= fences[1])
        self.is_trimmed = bool((self._known & ~self._usual).any())
        self.spread = max(high - low, 0.0)
        real = cells[self._known & exact]
        sample = real[:: max(len(real) // 20_000, 1)]
        values = np.unique(sample)
        if len(values) > MOST_BARS + 1 and low < high:
            inner = np.quantile(sample, [0.002, 0.998])
            if max(low, inner[0]) < min(high, inner[1]):
                low, high = max(low, inner[0]), min(high, inner[1])
            self.edges = _edges(a, low, high, bool((values % 1 == 0).all()))
        if len(self.edges):
            self.labels = [*(spelled(a, edge) for edge in self.edges), ""]
            return np.searchsorted(self.edges, cells, "right")
        values, sizes = np.unique(real, return_counts=True)
        values = values[sizes >= self._care.least][:MOST_VALUES]
        self.labels = [*(spelled(a, value) for value in values), "other values"]
        places = np.searchsorted(values, cells)
        return np.where(np.append(values, np.nan)[places] == cells, places, len(values))

    def tally(self, span: Span) -> Tally:
        if span not in self._tallies:
            self._tallies[span] = self._tally(slice(*span))
        return self._tallies[span]

    def _tally(self, rows: slice) -> Tally:
        weights, bins, n = self._weights[rows], self._bins[rows], len(self.labels)
        totals = np.bincount(bins, weights, n + 1)
        missing = float(totals[n] / totals.sum())
        shares: Floats | None = totals[:n] / totals.sum()
        if not self.is_measured:
            return Tally(shares, missing)
        if self._shaped is not None:
            real = self._shaped[rows] & self._known[rows]
            totals = np.bincount(bins, weights * real, n + 1)[:n]
            shares = (
                totals / totals.sum() * (1 - missing) if self._care.is_enough(real.sum()) else None
            )
        usual = self._usual[rows]
        if not self._care.is_enough(self._care.heads[rows].sum(where=usual)):
            return Tally(shares, missing)
        cells, weights = self._cells[rows][usual], weights[usual]
        mean = float(cells[0] + np.average(cells - cells[0], weights=weights))
        return Tally(
            shares, missing, mean, math.sqrt(np.average((cells - mean) ** 2, weights=weights))
        )

    def mean_text(self, mean: float) -> str:
        return rounded(self.attribute, mean, self.spread)

    def chart(self, span: Span, wider_span: Span) -> Chart | None:
        own, wider, name = self.tally(span), self.tally(wider_span), self.attribute.name
        missing, means = Bar("missing", own.missing, wider.missing), None
        if own.mean is not None and wider.mean is not None:
            means = self.mean_text(own.mean), self.mean_text(wider.mean)
        if own.shares is None or wider.shares is None:
            if own.mean is None or wider.mean is None:
                return None
            ends = [
                t.mean + side * t.std
                for t in (own, wider)
                for side in (-1, 1)
                if t.mean is not None
            ]
            low, width = min(ends), max(ends) - min(ends) or 1.0
            ranges = (
                ((own.mean - low) / width, own.std / width),
                ((wider.mean - low) / width, wider.std / width),
            )
            # The distance that two bell curves of the wider set's deviation would have.
            contrast = math.erf(abs(own.mean - wider.mean) / (wider.std or 1) / 8**0.5)
            ticks = (0.0, self.mean_text(low)), (1.0, self.mean_text(max(ends)))
            return Chart(
                name, "range", contrast, [], missing, ticks, means, ranges, self.is_trimmed
            )
        contrast = (
            float(np.abs(own.shares - wider.shares).sum() + abs(own.missing - wider.missing)) / 2
        )
        bars = list(map(Bar, self.labels, own.shares.tolist(), wider.shares.tolist()))
        if not len(self.edges):
            return Chart(
                name, "bars", contrast, _few(bars), missing, (), means, (), self.is_trimmed
            )
        return Chart(
            name, "histogram", contrast, bars, missing, self._ticks(), means, (), self.is_trimmed
        )

    def _ticks(self) -> tuple[tuple[float, str], ...]:
        n = len(self.edges)
        room = max(28 // (max(map(len, self.labels)) + 3), 2)
        least_step = max(math.ceil(n / room), 1)
        choices = [
            range(start, n, step)
            for step in (least_step, least_step + 1)
            for start in range(min(step, n))
        ]

        def clutter(places: range) -> float:
            """Round numbers make the best ticks, and one alone gives no scale."""
            digits = [self.labels[place].replace(".", "").rstrip("0") for place in places]
            return sum(len(own) - own.endswith("5") / 2 for own in digits) / len(places) + 9 * (
                len(places) < 2
            )

        places = min(choices, key=clutter)
        return tuple(((place + 1) / (n + 1), self.labels[place]) for place in places)


def _few(bars: list[Bar]) -> list[Bar]:
    """The bars that say most, in their order, and one for the rest."""
    *named, rest = bars
    named = [bar for bar in named if bar.own or bar.wider]
    ranked = sorted(named, key=lambda bar: -bar.own - abs(bar.own - bar.wider))[:MOST_BARS]
    kept = [bar for place, bar in enumerate(ranked) if place < 2 or max(bar[1:]) >= SLIGHT]
    if len(named) > len(kept) + (not rest.wider):
        left = [rest, *(bar for bar in named if bar not in kept)]
        rest = Bar(rest.label, sum(bar.own for bar in left), sum(bar.wider for bar in left))
        named = [bar for bar in named if bar in kept]
    return named + [rest] * bool(rest.wider)


def _edges(attribute: Attribute, low: float, high: float, is_whole: bool) -> Floats:
    """Round numbers above `low` and up to `high`, so both open-ended bins hold enough rows."""
    rough, unit = (high - low) / N_BINS, 1
    if attribute.kind == "date":
        unit = max(u for u in (1, 60, 3600, 86_400) if u <= max(rough, 1))
    rough = max(rough / unit, 1.0 if is_whole else 1e-300)
    power = math.floor(math.log10(rough))
    step = next(m * 10.0**power for m in (1, 2, 5, 10) if m * 10.0**power >= 0.8 * rough) * unit
    multiples = range(math.floor(low / step), math.floor(high / step) + 2)
    edges = np.unique([round(m * step, -power) for m in multiples])
    return np.asarray(edges[(edges > low) & (edges <= high)], np.float64)
