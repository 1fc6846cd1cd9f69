"""Predictions of any column from one hierarchy: recipes on demand, rows in threads."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sortal.arrays import Array, Floats
from sortal.cobweb import paths
from sortal.cobweb.hierarchy import Hierarchy
from sortal.cobweb.kernels.state import NONE
from sortal.cobweb.layout import MOST_COUNTERS
from sortal.errors import SortalError
from sortal.inference.association import Associations
from sortal.inference.engine import Engine, Mixture, Query
from sortal.inference.recipe import Recipe, Weights
from sortal.inference.tuning import QUICK, THOROUGH, Effort, tune
from sortal.parallel import in_threads, slices
from sortal.table import Attribute, Table

METHODS = ("mixture", "basic", "leaf")

# Rows for one call of a kernel: few enough for their slots to stay in the cache.
ROWS = 256

# In a table of over twice as many columns, each is predicted from this many of the others.
BEST_COLUMNS = 63


class Guess(NamedTuple):
    """For each row. An ordered column's confidence is the chance of being near the value."""

    values: Array  # codes, or numbers
    confidence: Floats
    seen: Floats  # the probability or density of the value that the row has


class Predictor:
    """Valid until the hierarchy learns again; `of` sees to that."""

    def __init__(self, model: Hierarchy) -> None:
        self.model, self.n_jobs = model, None
        saved = model.kept.get("recipes", {})
        if model.lasting.get("recipes", (None,))[0] is not saved:
            model.lasting["recipes"] = saved, {n: Recipe.from_dict(r) for n, r in saved.items()}
        self._recipes: dict[str, Recipe] = dict(model.lasting["recipes"][1])
        self._engines: dict[str, Engine] = {}

    n_jobs: int | None

    @classmethod
    def of(cls, model: Hierarchy, n_jobs: int | None) -> "Predictor":
        if "predictor" not in model.cache:
            model.cache["predictor"] = cls(model)
        self: Predictor = model.cache["predictor"]
        self.n_jobs = n_jobs
        return self

    def engine(self, target: Attribute, recipe: Recipe | None = None) -> Engine:
        """For the target's recipe, or for the one given."""
        if recipe is None and (engine := self._engines.get(target.name)):
            return engine
        schema = self.model.schema
        columns = [
            name for name in (recipe or self.recipe(target)).mix.columns if name in schema.by_name
        ]
        is_wide = 2 * max(len(columns), BEST_COLUMNS) < len(schema.attributes)
        engine = Engine(self.model, target, columns if is_wide else ())
        if not engine.is_known:
            raise SortalError(f"No learned row has a value in column {target.name!r}.")
        if recipe is None:  # a narrow engine has counts of its own, so few are kept
            self._engines = {
                **({} if is_wide and len(self._engines) > 8 else self._engines),
                target.name: engine,
            }
        return engine

    @cached_property
    def stored(self) -> Query:
        """The tree's own rows, without the stand-ins for rows that it no longer holds."""
        store = self.model.store
        query = Query(store.table, self.model.tree.leaves(), store.weights)
        return query if (store.positions >= 0).all() else query.take(store.positions >= 0)

    @cached_property
    def _associations(self) -> Associations:
        return Associations(self.stored.table if len(self.stored.table) else self.model.store.table)

    def tuned(self, target: Attribute, effort: Effort) -> Recipe:
        first_guess = self._associations.weights(target.name)
        if effort is not THOROUGH and len(first_guess) >= 2 * BEST_COLUMNS:
            best = sorted(first_guess, key=first_guess.__getitem__, reverse=True)[:BEST_COLUMNS]
            first_guess = {name: first_guess[name] for name in best}
        engine = self.engine(target, Recipe(Weights(first_guess), Weights(first_guess)))
        return tune(engine, self.stored, first_guess, effort)

    def tuned_again(self, target: Attribute) -> Recipe:
        """For the tree as it is now, and as thoroughly as before."""
        if not len(self.stored.table):
            return self.recipe(target)
        return self.tuned(target, THOROUGH if target.name in self._recipes else QUICK)

    def recipes(self, targets: Iterable[Attribute]) -> dict[str, Recipe]:
        lacking = [target for target in targets if target.name not in self._recipes]
        tuned = in_threads(lambda target: self.tuned(target, QUICK), lacking, self.n_jobs, "Tuning")
        self._recipes |= {
            target.name: recipe for target, recipe in zip(lacking, tuned, strict=True)
        }
        return self._recipes

    def recipe(self, target: Attribute) -> Recipe:
        return self._recipes.get(target.name) or self.recipes([target])[target.name]

    def adopt(self, name: str, recipe: Recipe) -> None:
        """Use this recipe, also after more learning and in a saved model."""
        self._recipes[name] = recipe
        self._engines.pop(name, None)
        recipes = self.model.kept.get("recipes", {}) | {name: recipe.to_dict()}
        self.model.kept = self.model.kept | {"recipes": recipes}

    @cached_property
    def _index(self) -> tuple[Array, Array]:
        keys = self.stored.table.sort_keys()
        order = np.argsort(keys, kind="stable")
        return keys[order], order

    def recognised(self, table: Table) -> Query:
        """The rows as a query, in which one that equals a learned row is taken to be that row."""
        query, (keys, order) = Query.of(table), self._index
        if len(keys):
            own = table.sort_keys()
            places = np.searchsorted(keys, own).clip(max=len(keys) - 1)
            found = keys[places] == own
            query.leaves[found] = self.stored.leaves[order[places[found]]]
            query.weights[found] = self.stored.weights[order[places[found]]]
        return query

    def read(
        self,
        query: Query,
        target: Attribute,
        method: str,
        read: Callable[[Mixture], Sequence[Array]],
    ) -> list[Any]:
        """Apply `read` to the mixtures of slices of the rows, and join what it gives."""
        if method not in METHODS:
            raise SortalError(f"method must be one of {', '.join(METHODS)}, not {method!r}.")
        engine = self.engine(target)
        recipe = self.recipe(target) if method == "mixture" else None

        def job(part: slice) -> Sequence[Array]:
            if recipe:
                return read(engine.explore(query.take(part), recipe))
            return read(self._one_concept(query.table.take(part), engine, method))

        step = max(1, min(ROWS, 4_000_000 // (1 + len(target.values))))
        results = in_threads(job, slices(len(query.table), step), self.n_jobs, "Predicting")
        return (
            list(results[0])
            if len(results) == 1
            else [np.concatenate(parts) for parts in zip(*results, strict=True)]
        )

    def _one_concept(self, table: Table, engine: Engine, method: str) -> Mixture:
        """Each row's leaf, frontier or basic level, or the next above that knows the target."""
        tree, table = self.model.tree, hidden(table, table.schema.by_name[engine.target.name])
        upward, rows = (
            paths.ancestry(tree, paths.leaves_of(self.model, table)),
            np.arange(len(table)),
        )
        frontier = self.model.kept.get("frontiers", {}).get(engine.target.name, [])
        places = np.isin(tree.at["id"][upward], frontier).argmax(1)
        if method == "basic":
            places = paths.basic_levels(tree, upward)
        while True:
            mixed = engine.single(table, upward[rows, places])
            if not (silent := mixed.slots["known"][:, 1] <= 0).any():
                return mixed
            places += silent

    def frequencies(self, query: Query, target: Attribute, method: str = "mixture") -> Floats:
        read = self.engine(target).frequencies
        return self.read(query, target, method, lambda mixed: [read(mixed)])[0]  # type: ignore[no-any-return]

    def mean(self, query: Query, target: Attribute, method: str = "mixture") -> Floats:
        read = self.engine(target).quantiles
        return self.read(query, target, method, lambda mixed: [read(mixed, ())[1]])[0]  # type: ignore[no-any-return]

    def summary(self, query: Query, target: Attribute, level: float, method: str) -> dict[str, Any]:
        """A column's distribution for each row, as the columns of a frame."""
        if target.is_coded and len(target.values) > MOST_COUNTERS and method == "mixture":
            codes, chances, _ = self.guess(query, target)
            return {"value": [target.values[code] for code in codes], "probability": chances}
        if target.is_coded:
            chances = self.frequencies(query, target, method).round(12)
            best = {
                "value": [target.values[c] for c in chances.argmax(1)],
                "probability": chances.max(1),
            }
            return best | {
                f"P({name})": chances[:, code] for name, code in sorted(target.codes.items())
            }
        low, value, high = self.rounded(self.interval(query, target, level, method), target).T
        ends = {"value": value, "low": low, "high": high}
        if target.kind == "numeric":
            return ends
        return {
            name: [target.decode(number) for number in numbers] for name, numbers in ends.items()
        }

    def interval(
        self, query: Query, target: Attribute, level: float, method: str = "mixture"
    ) -> Floats:
        """An ordered column's low end, median and high end, in rows of three."""
        if not 0 < level < 1:
            raise SortalError(f"level must lie between 0 and 1, not {level!r}.")
        engine, tails = self.engine(target), np.array([1 - level, 1 + level]) / 2
        if method == "mixture":  # the levels at which true values fell that often
            fell = self.recipe(target).levels
            tails = np.interp(tails, np.linspace(0, 1, len(fell)), fell)
        levels = (min(tails[0], 0.5), 0.5, max(tails[1], 0.5))
        ends = self.read(query, target, method, lambda m: engine.quantiles(m, levels)[:1])[0]
        return np.asarray(ends.clip(*self._range(target)))

    def _range(self, target: Attribute) -> tuple[float, float]:
        """What has been seen, where the rows are there to say."""
        if target.kind == "ordinal":
            return 0, len(target.values) - 1
        if self.model.kept.get("shareable"):
            return -np.inf, np.inf
        low, high = self.model.store.range[:, target.index]
        return low, high

    def rounded(self, numbers: Floats, target: Attribute) -> Floats:
        """To the column's own precision: whole numbers stay whole, and days stay days."""
        step = self.recipe(target).step
        if step >= 1:
            return np.asarray((numbers / step).round() * step + 0.0)
        return np.asarray(numbers.round(round(-np.log10(step))) + 0.0) if step else numbers

    def guess(self, query: Query, target: Attribute, confident: bool = True) -> Guess:
        """The likeliest value or the median. Near is within half a deviation, or the same rank."""
        engine = self.engine(target)

        def likeliest(mixed: Mixture) -> Sequence[Array]:
            chances = engine.frequencies(mixed).round(12)
            return chances.argmax(1), chances.max(1), mixed.chances

        if target.is_coded:
            return Guess(*self.read(query, target, "mixture", likeliest))
        limits, fell = self._range(target), self.recipe(target).levels
        inverse = self.model.tree.rows.scales[1, target.index]
        near = 0.5 if target.kind == "ordinal" or not inverse else 0.5 / inverse

        def median(mixed: Mixture) -> Sequence[Array]:
            def fresh() -> Mixture:
                return mixed._replace(slots=mixed.slots.copy()) if confident else mixed

            values = self.rounded(engine.quantiles(fresh(), [0.5])[0][:, 0].clip(*limits), target)
            confidence = np.ones(len(values))
            if confident and inverse:
                ends = [engine.quantiles(fresh(), (), values + side)[2] for side in (-near, near)]
                confidence = np.diff(np.interp(ends, fell, np.linspace(0, 1, len(fell))), axis=0)[0]
            return values, confidence, mixed.chances

        return Guess(*self.read(query, target, "mixture", median))


def hidden(table: Table, *targets: Attribute) -> Table:
    """A copy with holes in the targets' place."""
    table = Table(table.schema, table.codes.copy(), table.numbers.copy())
    for target in targets:
        table.column(target)[:] = NONE if target.is_coded else np.nan
    return table
