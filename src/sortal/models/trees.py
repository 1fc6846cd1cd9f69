"""What the models that grow a COBWEB hierarchy have in common."""

from dataclasses import fields, replace
from operator import attrgetter
from typing import Any, Self

from sortal.arguments import require_count
from sortal.cobweb import learning, pruning, saving, tallies, upkeep
from sortal.cobweb.concept import Concept
from sortal.cobweb.fitting import Means
from sortal.cobweb.hierarchy import Hierarchy
from sortal.cobweb.settings import Settings
from sortal.distributed.partitions import Draw, Part, is_dask, partitions_of, sample
from sortal.errors import SortalError
from sortal.inference import frontier, sharing
from sortal.inference.predictor import Predictor
from sortal.models.base import Model, for_workers, generator
from sortal.parallel import n_threads
from sortal.table import Schema, Table, encode, learn, row_weights

# For a table that comes in parts, unless max_concepts says otherwise.
CAP = 8000

_SETTINGS = attrgetter(*(field.name for field in fields(Settings)[:-1]))


class TreeModel(Model):
    merge: str
    acuity: float
    cutoff: float
    max_depth: int | None
    max_children: int | None
    max_concepts: int | None
    half_life: int | None
    n_jobs: int | None
    _hierarchy: Hierarchy

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        raise NotImplementedError

    @property
    def hierarchy(self) -> Hierarchy:
        """The learned arrays. Not part of the stable interface."""
        if not hasattr(self, "_hierarchy"):
            raise self._not_fitted()
        return self._hierarchy

    @property
    def predictor(self) -> Predictor:
        """The inference engine over them. Not part of the stable interface."""
        return Predictor.of(self.hierarchy, self.n_jobs)

    @property
    def tree_(self) -> Concept:
        return Concept(self.hierarchy)

    @property
    def schema_(self) -> Schema:
        return self.hierarchy.schema

    @property
    def holds_rows(self) -> bool:
        return bool((self.hierarchy.store.positions >= 0).any())

    def prune(self, X: Any = None, y: Any = None, *, min_size: int | None = None) -> Self:
        """A smaller copy of the model.

        With held-out rows X, each column's frontier is found on them and the tree ends at the
        lowest (Fisher 1996). With `min_size`, no concept has fewer rows than that.
        """
        require_count("min_size", min_size)
        if X is None and min_size is None:
            raise SortalError("prune needs held-out rows X, or min_size.")
        model = self.hierarchy
        if min_size:
            model = pruning.to_least_size(model, min_size)
        if X is not None:
            model = frontier.prune(model, self._encoded(X, y))
        return self._with(model)

    def shareable(self) -> Self:
        return self._with(sharing.shareable(self.hierarchy, self._targets(), self.n_jobs))

    def _with(self, model: Hierarchy, labelled: bool = True) -> Self:
        other = self.unfitted()
        other.__dict__.update(
            {n: v for n, v in vars(self).items() if n not in vars(other)}, _hierarchy=model
        )
        return other

    def _encoded(self, X: Any, y: Any = None) -> Table:
        return encode(X, self.hierarchy.schema)

    def _targets(self) -> list[str] | None:
        """The columns that the model predicts; None for all."""
        return None

    def _settings(self, emphasis: dict[str, float] | None = None) -> Settings:
        given = _SETTINGS(self), emphasis or {}
        known = self._hierarchy.settings if hasattr(self, "_hierarchy") else None
        if known and given == (_SETTINGS(known), known.emphasis):  # as for each row of a stream
            return known
        return Settings(*given[0], emphasis=given[1])  # type: ignore[misc]

    def _means(self) -> Means:
        n_threads(self.n_jobs)
        return Means(generator(self.random_state), self.n_jobs)

    def _whole(self, X: Any) -> Table:
        return learn(X, None, self.kinds, self.ignore, commonest=True)

    def _batch(self, X: Any, schema: Schema | None) -> Table:
        """A batch of a stream, given the schema so far."""
        return learn(X, schema, self.kinds, self.ignore)

    def _extended(self, X: Any, y: Any) -> Table:
        """More rows, under the model's schema and whatever they add to it."""
        return self._batch(X, self.schema_)

    def _fit_in_parts(self, X: Any, y: Any, sample_weight: Any) -> bool:
        """If X comes in parts: learn the tree from a sample, and count all other rows into it."""
        if not (parts := partitions_of(X, y)):
            return False
        if sample_weight is not None:
            raise SortalError("sample_weight cannot be used with a table that comes in parts.")
        drawn = sample(parts, int(self._means().random.integers(2**31)))
        model = self.unfitted(max_concepts=self.max_concepts or CAP).fit(drawn.X, drawn.y)
        upper = model.hierarchy
        upper.store.renumber(drawn.positions)
        upper.n_given, upper.index = drawn.n_rows, None
        upper = upkeep.summarised(upper, len(drawn.positions))
        model = model._with(upper, labelled=False)
        shared = (for_workers(model) if is_dask(X) else model), drawn.draw
        if total := parts.reduce(_tally, tallies.summed, shared, "Counting"):
            model = model._with(tallies.absorbed(upper, total), labelled=False)
        self.__dict__.update(vars(model) | self._parameters())
        return True

    def _sort(self, X: Any, table: Table, sample_weight: Any, settings: Settings) -> None:
        """The plain incremental algorithm, on a new tree or the present one."""
        started = hasattr(self, "_hierarchy")
        weights = row_weights(sample_weight, len(table), all_zero=started)
        if not started:
            self._hierarchy = learning.begin(table, weights, settings)
            self._hierarchy.remember(X)
            return
        model = self._hierarchy
        if settings is not model.settings and settings != model.settings:
            # A cap and forgetting can be taken up at any time. A model that has a cap keeps one.
            upkeep_only = {
                "max_concepts": settings.max_concepts or model.settings.max_concepts,
                "half_life": settings.half_life,
            }
            settings = replace(settings, **upkeep_only)  # type: ignore[arg-type]
            if settings != replace(model.settings, **upkeep_only):  # type: ignore[arg-type]
                raise SortalError(f"The tree was grown with {model.settings}: call fit.")
            if settings.max_concepts != model.settings.max_concepts:
                upkeep.fold(model.tree, settings)
            model.settings = settings
        learning.learn(model, table, weights)

    def _learned(self) -> dict[str, Any]:
        return {"hierarchy": saving.to_state(self.hierarchy)}

    def _restore(self, learned: dict[str, Any]) -> None:
        self._hierarchy = saving.from_state(learned["hierarchy"])
        Predictor.of(self._hierarchy, None)  # checks the saved recipes

    def __getstate__(self) -> dict[str, Any]:
        """As saved: far smaller than the arrays, and safe to load read-only."""
        state = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        if hasattr(self, "_hierarchy"):
            state["_saved"] = self._learned(), self._hierarchy.index
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if saved := self.__dict__.pop("_saved", None):
            self._restore(saved[0])
            self._hierarchy.index = saved[1]


def _tally(shared: tuple[TreeModel, Draw], part: Part) -> tallies.Tally | None:
    model, draw = shared
    _, X, y = part.take(~draw.of(part))
    return tallies.tally(model.hierarchy, model._extended(X, y), model.n_jobs) if len(X) else None
