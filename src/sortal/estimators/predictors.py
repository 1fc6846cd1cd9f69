"""A COBWEB hierarchy that is grown and tuned to predict one column."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from sortal.arrays import Array, Floats
from sortal.cobweb import fitting
from sortal.distributed.partitions import partitions_of
from sortal.errors import TableError
from sortal.estimators.base import by_partition
from sortal.estimators.targets import joined, target_column, without_target
from sortal.estimators.trees import TreeEstimator
from sortal.inference import explanation
from sortal.inference.association import Associations
from sortal.inference.engine import Query
from sortal.inference.explanation import Explanation
from sortal.inference.tuning import THOROUGH
from sortal.table import Attribute, Kinds, Schema, Table, encode, learn, row_weights
from sortal.table.cells import as_value
from sortal.table.schema import value_name

# The target's emphasis in category utility, against that of all other columns together. More
# would part the classes at the top, and rows that are alike would no longer share concepts.
TARGET_SHARE = 0.125


class Supervised(TreeEstimator):
    """The target is the tree's first column. The parameters are those of `Cobweb`."""

    _kind: str

    def __init__(
        self,
        *,
        merge: str = "nest",
        acuity: float = 0.5,
        cutoff: float = 0.0,
        max_depth: int | None = None,
        max_children: int | None = 16,
        max_concepts: int | None = None,
        half_life: int | None = None,
        kinds: Kinds | None = None,
        ignore: Iterable[Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self._take(locals())

    @property
    def target(self) -> Attribute:
        return self.hierarchy.schema.columns[0]

    @property
    def schema_(self) -> Schema:
        model = self.hierarchy
        if "features" not in model.cache:
            model.cache["features"] = without_target(model.schema)
        return model.cache["features"]  # type: ignore[no-any-return]

    def _labelled(self, X: Any, y: Any, started: bool) -> Table:
        features = self._batch(X, self.schema_ if started else None)
        cells = target_column(y, len(features), self._kind)
        if started:
            return joined(learn({self.target.name: cells}, Schema((self.target,))), features)
        name = str(getattr(y, "name", None) or "target")
        while name in features.schema.positions:
            name += "_"
        return joined(learn({name: cells}, kinds={name: self._kind}), features)

    def _extended(self, X: Any, y: Any) -> Table:
        return self._labelled(X, y, started=True)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Grow a tree in which columns count by what they say about the target, and tune it."""
        if self._fit_in_parts(X, y, sample_weight):
            self._tune()
            return self
        table = self._labelled(X, y, started=False).with_sorted_values()
        weights, name = row_weights(sample_weight, len(table)), table.schema.columns[0].name
        relevance = Associations(table.take(table.canonical_order(weights))).weights(name)
        # In powers of two, so that columns of one emphasis can be scored together.
        emphasis = {column: 2.0 ** round(np.log2(weight)) for column, weight in relevance.items()}
        emphasis[name] = TARGET_SHARE * sum(emphasis.values())
        settings = replace(self._settings(), emphasis=emphasis)
        self._hierarchy = fitting.ordered(table, weights, settings, self._means())
        self._hierarchy.remember(X)
        self._tune()
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Sort more rows into the tree. It is tuned again when they have grown by half."""
        started = hasattr(self, "_hierarchy")
        table, n_columns = (
            self._labelled(X, y, started),
            len(self.schema_.attributes) if started else 0,
        )
        share = TARGET_SHARE * (len(table.schema.attributes) - 1)
        emphasis = (
            self.hierarchy.settings.emphasis if started else {table.schema.columns[0].name: share}
        )
        self._sort(X, table, sample_weight, replace(self._settings(), emphasis=emphasis))
        model = self.hierarchy
        is_due = model.n_given >= 1.5 * model.kept.get("tuned_at", 0) and not model.kept.get(
            "shareable"
        )
        if is_due or len(self.schema_.attributes) > n_columns:
            self._tune()
        return self

    def _tune(self) -> None:
        predictor, model = self.predictor, self.hierarchy
        predictor.adopt(self.target.name, predictor.tuned(self.target, THOROUGH))
        model.kept = model.kept | {"tuned_at": model.n_given}

    def _encoded(self, X: Any, y: Any = None) -> Table:
        features, target = encode(X, self.schema_), self.target
        if y is not None:
            cells = {target.name: target_column(y, len(features), self._kind)}
            return joined(encode(cells, Schema((target,))), features)
        codes = np.full((len(features), int(target.is_coded)), -1, np.int32)
        numbers = np.full((len(features), int(target.is_ordered)), np.nan)
        return joined(Table(Schema(), codes, numbers), features, self.hierarchy.schema)

    def prune(self, X: Any = None, y: Any = None, *, min_size: int | None = None) -> Self:
        other = super().prune(X, y, min_size=min_size)
        if other.holds_rows:
            other._tune()
        return other

    def _targets(self) -> list[str]:
        return [self.target.name]

    def _restore(self, learned: dict[str, Any]) -> None:
        super()._restore(learned)
        if self.target.index != 0 or self.target.is_coded != (self._kind == "nominal"):
            raise ValueError("its target is of the wrong kind")


class CobwebClassifier(ClassifierMixin, Supervised):
    """Classifies a row by a mixture of the concepts that it is likeliest in.

    Examples
    --------
    >>> model = CobwebClassifier().fit([{"legs": 4}, {"legs": 2}] * 3, ["cat", "hen"] * 3)
    >>> model.predict([{"legs": 2}]).tolist()
    ['hen']
    """

    _kind = "nominal"

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        if partitions_of(X, y):  # a class may occur outside the sample alone
            super().fit(X, y, sample_weight)
            self.classes_ = np.unique(np.array(self.target.values, self.classes_.dtype.type))
            return self
        classes = _classes(y)
        super().fit(X, y, sample_weight)
        self.classes_ = classes
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:  # type: ignore[override]
        """`classes` is optional: a class may first appear at any time."""
        merged = _classes(y, classes, getattr(self, "classes_", None))
        super().partial_fit(X, y, sample_weight)
        self.classes_ = merged
        return self

    def _chances(self, table: Table, method: str = "mixture") -> Floats:
        learned = self.predictor.frequencies(Query.of(table), self.target, method)
        names = (value_name(as_value(label, "y")) for label in self.classes_.tolist())  # type: ignore[arg-type]
        # A class that was only announced has no code, and gets the zeros.
        codes = [self.target.codes.get(name, -1) for name in names]
        return np.column_stack([learned.round(12), np.zeros(len(table))])[:, codes]

    @by_partition
    def predict_proba(self, X: Any, method: str = "mixture") -> Floats:
        """The chance of each of `classes_`. `method` may also be "leaf" or "basic"."""
        return self._chances(self._encoded(X), method)

    @by_partition
    def predict(self, X: Any, method: str = "mixture") -> Array:
        likeliest = self.predict_proba(X, method).argmax(1)
        return np.asarray(self.classes_[likeliest])

    def explain(self, X: Any) -> list[Explanation]:
        """For each row, the concepts and the columns behind its class."""
        table = self._encoded(X)
        likeliest = self._chances(table).argmax(1)

        def log_odds(rows: Table) -> Floats:
            chance = self._chances(rows)[np.arange(len(rows)), likeliest].clip(1e-9, 1 - 1e-9)
            return np.asarray(np.log(chance / (1 - chance)))

        labels = self.classes_[likeliest].tolist()
        return explanation.explain(self.predictor, self.target, table, labels, log_odds)

    def shareable(self) -> Self:
        """Classes of too few rows are forgotten, as rare values are."""
        other = super().shareable()
        names = [value_name(as_value(label, "y")) for label in self.classes_.tolist()]  # type: ignore[arg-type]
        other.classes_ = self.classes_[[name in other.target.codes for name in names]]
        if not len(other.classes_):
            raise TableError("Every class has too few rows to be shared.")
        return other

    def _learned(self) -> dict[str, Any]:
        labels = [as_value(label, "y") for label in self.classes_.tolist()]
        return super()._learned() | {"classes": labels, "class_type": self.classes_.dtype.str}

    def _restore(self, learned: dict[str, Any]) -> None:
        super()._restore(learned)
        kind = np.dtype(learned["class_type"])
        self.classes_ = np.array(learned["classes"], str if kind.kind in "US" else kind)


def _classes(*labels: Any) -> Array:
    """All the labels in order, in their own type."""
    given = [target_column(y, None, "nominal") for y in labels[:1] if y is not None]
    given += [np.asarray(y) for y in labels[1:] if y is not None]
    try:
        if len({array.dtype.kind in "biuf" for array in given}) > 1:
            given = [array.astype(object) for array in given]
        return np.unique(np.concatenate(given)) if given else np.empty(0)
    except TypeError:
        raise TableError(
            "y mixes labels that cannot be sorted, such as text and numbers."
        ) from None


class CobwebRegressor(RegressorMixin, Supervised):
    """Predicts a number as its mean in a mixture of the concepts that the row is likeliest in."""

    _kind = "numeric"

    @by_partition
    def predict(self, X: Any, method: str = "mixture") -> Floats:
        """`method` may also be "leaf" or "basic"."""
        table = self._encoded(X)
        return self.predictor.mean(Query.of(table), self.target, method)

    @by_partition
    def predict_interval(self, X: Any, level: float = 0.9) -> Floats:
        """For each row, the two ends of an interval that holds the true value that often."""
        table = self._encoded(X)
        return self.predictor.interval(Query.of(table), self.target, level)[:, ::2]

    def explain(self, X: Any) -> list[Explanation]:
        """For each row, the concepts and the columns behind its value."""
        table = self._encoded(X)

        def mean(rows: Table) -> Floats:
            return self.predictor.mean(Query.of(rows), self.target)

        return explanation.explain(self.predictor, self.target, table, mean(table).tolist(), mean)
