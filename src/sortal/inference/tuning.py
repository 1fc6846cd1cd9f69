"""Choose a recipe from the data: each sampled row is predicted with its own counts left out."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats
from sortal.cobweb.kernels import mixture
from sortal.cobweb.scales import spread_sample
from sortal.inference.engine import Engine, Mixture, Query
from sortal.inference.minimise import minimise
from sortal.inference.recipe import Recipe, Weights


class Effort(NamedTuple):
    rows: int
    budget: int
    rounds: int
    smoothings: tuple[float, ...]
    noises: tuple[float, ...] = ()  # to try beside the usual one


# For a model that is about one column, and for each of a table's columns.
THOROUGH = Effort(1500, 128, 2, (0.5, 2.0, 8.0), (1e-4,))
QUICK = Effort(300, 48, 1, (1.0, 4.0))

# The search leans further toward large concepts than the mixture does, or it would dig one hole.
BREADTH = 0.75

# How firmly a column's log weight is held to its first guess, and then size, growth, the bonus
# of opened concepts and the common factor of all columns.
HOLD_COLUMN = 6.0
HOLD = np.array([1.0, 1.0, 0.3, 0.5])
START = np.array([0.5, 0.0, -0.5, 0.0])  # an opened concept is partly spoken for by its children
UNITS = np.array([1.0, 0.2, 2.0])  # that make the first three about equally steep

STEPS = 20

# A smaller budget is taken if its loss is within this many nats a row.
CLOSE = 0.003

# Floats of log-likelihood that tuning may hold at once.
MOST_TERMS = 16_000_000


def tune(engine: Engine, stored: Query, first_guess: dict[str, float], effort: Effort) -> Recipe:
    """`stored` are rows of the tree, and `first_guess` has a weight for each other column."""
    rows = np.flatnonzero(stored.table.known(stored.table.schema.by_name[engine.target.name]))
    most = min(effort.rows, max(50, MOST_TERMS // (engine.n_slots(effort.budget) * engine.n_lanes)))
    query = stored.take(rows[spread_sample(len(rows), most)])
    mix = Weights({name: 0.7 * weight for name, weight in first_guess.items()})
    recipe = Recipe(_broad(mix), mix, budget=effort.budget, step=_step(engine))
    if len(rows) < 3:
        return recipe
    guess, point = (
        np.array(list(first_guess.values())),
        np.append(START, np.zeros(len(first_guess))),
    )
    # A numeric target's own density would reward less noise for its own sake.
    noises = effort.noises if engine.target.is_coded and stored.table.numbers.size else ()
    for round_ in range(effort.rounds, 0, -1):
        trials = []
        # The mixture is fitted to what the earlier weights find, and the search keeps those.
        changes = [{"smoothing": smoothing} for smoothing in effort.smoothings]
        if round_ > 1:
            changes = [{"noise": noise} for noise in (recipe.noise, *noises)]
        for change in changes:
            trial = replace(recipe, guide=_broad(recipe.mix), **change)  # type: ignore[arg-type]
            fit = _Fit(engine, engine.explore(query, trial, True), list(first_guess), guess)
            value, point = fit.best(point)
            trial = replace(
                trial, mix=fit.weights(point), budget=fit.least_budget(point, effort.budget)
            )
            trials.append((round(value, 8), point, trial))
        _, point, best = min(trials, key=lambda trial: trial[0])
        recipe = best if round_ == 1 else replace(best, budget=effort.budget)
    return _calibrated(engine, query, recipe)


def _broad(weights: Weights) -> Weights:
    return replace(weights, size=weights.size + BREADTH)


class _Fit:
    """The loss of a point: size, growth, bonus, common factor, and each column's log factor."""

    def __init__(self, engine: Engine, mixed: Mixture, names: list[str], guess: Floats) -> None:
        self._engine, self._mixed, self._names, self._guess = engine, mixed, names, guess
        self._lanes = np.array([engine.lanes[name] for name in names], int)
        self._chances = np.exp(mixed.terms[:, :, engine.lane])
        self._row_weights = mixed.query.weights / mixed.query.weights.mean()
        self._hold = np.append(HOLD, np.full(len(names), HOLD_COLUMN))
        self._start = np.append(START, np.zeros(len(names)))

    def _vector(self, point: Floats) -> Floats:
        vector = np.zeros(self._engine.n_lanes + 3)
        vector[self._lanes] = self._guess * np.exp(point[3] + point[4:])
        vector[-3:] = point[:3] * UNITS
        return vector

    def weights(self, point: Floats) -> Weights:
        vector = self._vector(point)
        columns = dict(zip(self._names, vector[self._lanes].tolist(), strict=True))
        return Weights(columns, *vector[-3:].tolist())

    def _loss(self, point: Floats, n_slots: int = 2**30) -> tuple[float, Floats]:
        mixed, vector, away = self._mixed, self._vector(point), point - self._start
        lengths, gradient = np.minimum(mixed.lengths, n_slots), np.zeros_like(vector)
        value = mixture.loss(
            mixed.slots, mixed.terms, lengths, self._chances, self._row_weights, vector, gradient
        )
        columns = gradient[self._lanes] * vector[self._lanes]
        slope = (
            np.concatenate([gradient[-3:] * UNITS, [columns.sum()], columns]) + self._hold * away
        )
        return (value + (self._hold * away**2).sum() / 2) / len(lengths), slope / len(lengths)

    def best(self, point: Floats) -> tuple[float, Floats]:
        return minimise(self._loss, point, STEPS)

    def least_budget(self, point: Floats, most: int) -> int:
        losses = {
            b: self._loss(point, self._engine.n_slots(b))[0] for b in (most // 4, most // 2, most)
        }
        return next(budget for budget, value in losses.items() if value <= losses[most] + CLOSE)


def _calibrated(engine: Engine, query: Query, recipe: Recipe) -> Recipe:
    mixed = engine.explore(query, recipe)
    recipe = replace(
        recipe, usual=float(np.median(-np.log(np.nan_to_num(mixed.chances, nan=1) + 1e-300)))
    )
    if engine.target.is_coded:
        return recipe
    # Flat levels stand in for rows that a small sample lacks.
    fell = np.append(np.nan_to_num(engine.quantiles(mixed, ())[2], nan=0.5), np.linspace(0, 1, 9))
    return replace(recipe, levels=tuple(np.quantile(fell, np.linspace(0, 1, 41)).round(6).tolist()))


def _step(engine: Engine) -> float:
    """The coarsest of the usual steps that every known value of the target is a multiple of."""
    if engine.target.is_coded:
        return 0.0
    table = engine.model.store.table
    cells = table.column(engine.target)[table.known(engine.target)]
    steps = (
        (86_400.0, 1.0)
        if engine.target.kind == "date"
        else (1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6)
    )
    for step in steps:
        if (np.abs(cells - (cells / step).round() * step) <= 1e-12 * np.abs(cells)).all():
            return step
    return 0.0
