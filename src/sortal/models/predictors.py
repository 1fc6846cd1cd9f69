"""A COBWEB hierarchy that is grown and tuned to predict one column."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from sortal.arrays import Array, Floats
from sortal.cobweb import fitting
from sortal.distributed.partitions import partitions_of
from sortal.errors import TableError
from sortal.inference import explanation
from sortal.inference.association import Associations
from sortal.inference.engine import Query
from sortal.inference.explanation import Explanation
from sortal.inference.tuning import THOROUGH
from sortal.models.base import by_partition
from sortal.models.targets import joined, target_column, without_target
from sortal.models.trees import TreeModel
from sortal.table import Attribute, Kinds, Schema, Table, encode, learn, row_weights
from sortal.table.cells import as_value
from sortal.table.familiar import familiar
from sortal.table.schema import value_name

# The target's emphasis in category utility, against that of all other columns together. More
# would part the classes at the top, and rows that are alike would no longer share concepts.
TARGET_SHARE = 0.125


class Supervised(TreeModel):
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
        return self._schemas()[0]

    def _schemas(self) -> tuple[Schema, Schema]:
        """Of the features and of the target. Both last as long as the tree's schema does."""
        whole = self.hierarchy.schema
        if self._parts[0] is not whole:
            self._parts[:] = whole, without_target(whole), Schema((whole.columns[0],))
        return self._parts[1], self._parts[2]

    @property
    def _parts(self) -> list[Any]:
        return self.hierarchy.lasting.setdefault("schemas", [None])  # type: ignore[no-any-return]

    def _labelled(self, features: Table, y: Any) -> Table:
        """The first rows, with their target."""
        cells = target_column(y, len(features), self._kind)
        name = str(getattr(y, "name", None) or "target")
        while name in features.schema.positions:
            name += "_"
        return joined(learn({name: cells}, kinds={name: self._kind}), features)

    def _extended(self, X: Any, y: Any) -> Table:
        model, (features, target) = self.hierarchy, self._schemas()
        rows = self._batch(X, features)
        is_plain = type(y) is list and len(y) == len(rows) == 1 and type(y[0]) in (str, int, bool)
        cells = y if is_plain else target_column(y, len(rows), self._kind)
        cell = y[0] if is_plain else cells.item() if len(cells) == 1 else cells
        labels = learn({self.target.name: cell}, target)
        is_same = rows.schema is features and labels.schema is target
        return joined(labels, rows, model.schema if is_same else None)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Grow a tree in which columns count by what they say about the target, and tune it."""
        if self._fit_in_parts(X, y, sample_weight):
            self._tune()
            return self
        table = self._labelled(self._whole(X), y).with_sorted_values()
        weights, name = row_weights(sample_weight, len(table)), table.schema.columns[0].name
        relevance = Associations(table.take(table.canonical_order(weights))).weights(name)
        # In powers of two, so that columns of one emphasis can be scored together.
        emphasis = {column: 2.0 ** round(np.log2(weight)) for column, weight in relevance.items()}
        emphasis[name] = TARGET_SHARE * sum(emphasis.values())
        settings = self._settings(emphasis)
        self._hierarchy = fitting.ordered(table, weights, settings, self._means())
        self._hierarchy.remember(X)
        self._tune()
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Sort more rows into the tree. It is tuned again when they have grown by half."""
        if hasattr(self, "_hierarchy"):
            table, n_known = self._extended(X, y), len(self.hierarchy.schema.attributes)
            emphasis = self.hierarchy.settings.emphasis
        else:
            table, n_known = self._labelled(self._batch(X, None), y), 0
            share = TARGET_SHARE * (len(table.schema.attributes) - 1)
            emphasis = {table.schema.columns[0].name: share}
        self._sort(X, table, sample_weight, self._settings(emphasis))
        model = self.hierarchy
        tuned_at = model.kept.get("tuned_at", 0)
        is_due = model.n_given - tuned_at >= min(tuned_at / 2, 4 * (self.half_life or np.inf))
        if len(table.schema.attributes) > n_known or (is_due and not model.kept.get("shareable")):
            self._tune()
        return self

    def _tune(self) -> None:
        predictor, model = self.predictor, self.hierarchy
        predictor.adopt(self.target.name, predictor.tuned(self.target, THOROUGH))
        model.kept = model.kept | {"tuned_at": model.n_given}

    def _encoded(self, X: Any, y: Any = None) -> Table:
        target, whole = self.target, self.hierarchy.schema
        if y is None and type(X) is dict and target.name not in X and (row := familiar(X, whole)):
            return row
        features = encode(X, self.schema_)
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


class CobwebClassifier(Supervised):
    """Classifies a row by a mixture of the concepts that it is likeliest in.

    Examples
    --------
    >>> model = CobwebClassifier().fit([{"legs": 4}, {"legs": 2}] * 3, ["cat", "hen"] * 3)
    >>> model.predict([{"legs": 2}]).tolist()
    ['hen']
    """

    _kind = "nominal"
    classes_: Array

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
        known = getattr(self, "classes_", None)
        is_known = known is not None and classes is None and type(y) is list and len(y) == 1
        merged = known if is_known and y[0] in known.tolist() else _classes(y, classes, known)  # type: ignore[union-attr]
        super().partial_fit(X, y, sample_weight)
        self.classes_ = np.asarray(merged)
        return self

    def _class_names(self) -> list[str]:
        labels = self.classes_.tolist()
        return [v if type(v) is str else value_name(as_value(v, "y")) for v in labels]  # type: ignore[arg-type]

    def _chances(self, table: Table, method: str = "mixture") -> Floats:
        learned = self.predictor.frequencies(Query.of(table), self.target, method)
        codes, classes = self.target.codes, self.classes_
        known = self.hierarchy.lasting.get("classes", (None, None))
        if known[0] is not codes or known[1] is not classes:
            places = np.array([codes.get(name, -1) for name in self._class_names()])
            known = self.hierarchy.lasting["classes"] = codes, classes, places, places >= 0
        # A class that was only announced has no code, and gets zeros.
        return np.asarray(learned.round(12).take(known[2], 1) * known[3])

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
        names = self._class_names()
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


class CobwebRegressor(Supervised):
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
