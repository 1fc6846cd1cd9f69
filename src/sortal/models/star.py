"""Rule learning by the Star method."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import fields, replace
from typing import Any, Self

import numpy as np

from sortal.arrays import Array, Flags, Floats, Ints, checked
from sortal.covering.learner import Examples, learn_rules
from sortal.covering.outcomes import outcome_of
from sortal.covering.recounting import recounted
from sortal.covering.settings import Settings
from sortal.distributed.partitions import Partitions, partitions_of, sample
from sortal.errors import SortalError, SortalWarning
from sortal.logic import Rule, RuleSet
from sortal.models.base import Model, by_partition, generator
from sortal.models.labels import as_array, in_order, labels_of
from sortal.models.star_arguments import class_weights, starting_rules
from sortal.models.star_parts import counted_on
from sortal.models.star_sharing import Telling
from sortal.stars.lef import Criteria
from sortal.table import (
    Kinds,
    Schema,
    Table,
    Value,
    frame_like,
    index_of,
    learn,
    library_of,
    row_weights,
)
from sortal.table.encoding import listing
from sortal.table.reader import Reader
from sortal.table.schema import value_name


class NotUpdatableError(SortalError, AttributeError):
    """An AttributeError too, so that `hasattr(model, "partial_fit")` tells the truth."""


class StarClassifier(Model):
    """Michalski's AQ: each class is covered by the best rules of bounded stars.

    Parameters
    ----------
    mode : "tolerant" or "consistent"
        Let rules make errors where that pays; or cover every row and make none.
    cover : "intersecting", "ordered" or "disjoint"
        The most reliable rule settles a conflict; classes are taken in turn, the commonest being
        the default; or no possible row passes rules of two classes.
    trim : "general", "minimal" or "specific"
        Leave rules as found; narrow their conditions to the values seen; or do so on every column.
    uncovered : "auto", "nearest" or "default"
        What a row gets if no rule covers it. "auto" is "nearest" for three classes or more.
    contradictions : "majority", "ignore" or "error"
        What the consistent mode does with equal rows of different classes.
    max_conditions, max_rules : int or None
        The most conditions in a rule, and rules in all.
    min_support : int, float or None
        The fewest rows of its class that a rule covers; below 1, a share of all rows.
    construct : bool
        Also try comparisons of two columns, and counts of a value across columns.
    star_size, lef, costs
        The search's width, criteria and column costs, as for `sortal.star`.
    starting_rules : text, rules or None
        Rules to start from. They are narrowed where the rows speak against them.
    class_weight : dict, "balanced" or None
    updatable : bool
        Keep the rows, so that `partial_fit` can follow `fit`.
    kinds, ignore
        Declare the kinds of columns, and leave some out.
    n_jobs : int or None
        Threads; None for all cores. Results do not depend on it.
    random_state : int
        Decides among equally good seeds. The order of the rows plays no part.

    Examples
    --------
    >>> rows = [{"x": x} for x in range(10)]
    >>> print(StarClassifier().fit(rows, ["low"] * 7 + ["high"] * 3).rules_)
    if x ≥ 7 then high  # covers 3, 100% right, 3 alone
    otherwise low
    """

    updatable: bool
    starting_rules: Any
    class_weight: Any
    _telling: Telling

    def __init__(
        self,
        mode: str = "tolerant",
        *,
        cover: str = "intersecting",
        trim: str = "general",
        uncovered: str = "auto",
        contradictions: str = "majority",
        max_conditions: int | None = None,
        max_rules: int | None = None,
        min_support: float | None = None,
        construct: bool = False,
        star_size: int | None = None,
        lef: Criteria | None = None,
        costs: Mapping[Any, float] | None = None,
        starting_rules: str | Rule | Iterable[str | Rule] | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        updatable: bool = False,
        kinds: Kinds | None = None,
        ignore: Iterable[Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self._take(locals())

    _rules: RuleSet
    _classes: list[Value]
    _chances: Floats
    _examples: Examples | None
    _target: str | None
    _kept: dict[str, Any]  # plain data that `updating` saves with the rows

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn rules that do not depend on the order of the rows or the columns.

        From `Batches` or a Dask dataframe they are learned on a sample, and counted on all rows.
        """
        settings, self._kept = self._settings(), {}
        if parts := partitions_of(X, y):
            return self._fit_in_parts(parts, sample_weight, settings)
        examples = self._read(X, y, sample_weight, None, [])
        if len(present := np.unique(examples.labels)) < 2:
            raise SortalError(
                f"The target has only one class, {examples.classes[present[0]]!r}. Rules need "
                "at least two to tell apart."
            )
        self._learn(examples, settings, ())
        self._examples, self._target = examples if self.updatable else None, _name_of(y)
        return self

    def _fit_in_parts(self, parts: Partitions, sample_weight: Any, settings: Settings) -> Self:
        if sample_weight is not None or self.updatable:
            option = "updatable" if self.updatable else "sample_weight"
            raise SortalError(f"{option} cannot be used with a table that comes in parts.")
        drawn = sample(parts, int(generator(self.random_state).integers(2**31)))
        share = settings.least_support(drawn.n_rows) / drawn.n_rows
        model = self.unfitted(min_support=min(share, 1 - 1e-9) or None)
        model.fit(drawn.X, drawn.y)
        rules, total = counted_on(parts, model.rules_, model._classes, settings)
        sizes = total.sizes
        classes = in_order(list(sizes))
        weights = class_weights(
            self.class_weight, classes, np.array([sizes[label] for label in classes], float)
        )
        self._adopt(*recounted(rules, total, classes, weights), classes)
        self._examples, self._target = None, model._target
        self._telling = model._telling.beyond(model.rules_, self.rules_)
        return self

    @property
    def partial_fit(self) -> Callable[..., Self]:
        """`partial_fit(X, y, classes=None, sample_weight=None)` adds rows and revises the rules.

        The model then keeps its rows. New columns, values and classes may come at any time.
        """
        if hasattr(self, "_rules") and self._examples is None:
            raise NotUpdatableError(
                "partial_fit needs the earlier rows, which this model did not keep. "
                "Fit it with updatable=True."
            )
        return self._add

    def _add(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        settings, earlier = self._settings(), getattr(self, "_examples", None)
        named = [] if classes is None else labels_of(classes, len(classes))[1]
        examples = self._read(X, y, sample_weight, earlier, named)
        self._learn(examples, settings, self._rules.rules if earlier else ())
        self._examples, self._target = examples, self._target if earlier else _name_of(y)
        self._kept = self._kept if earlier else {}
        return self

    def _read(
        self, X: Any, y: Any, sample_weight: Any, earlier: Examples | None, named: list[Value]
    ) -> Examples:
        table = learn(
            X, earlier.table.schema if earlier else None, self.kinds, self.ignore, sets=True
        )
        positions, values = labels_of(y, len(table))
        weights = row_weights(sample_weight, len(table), all_zero=earlier is not None)
        classes = in_order([*(earlier.classes if earlier else ()), *named, *values])
        if len(set(map(value_name, classes))) < len(classes):
            raise SortalError(f"The target has one class as both text and number: {classes[:10]}.")
        labels = _places(values, classes)[positions]
        if not weights.all():
            table, labels, weights = (
                table.take(weights > 0),
                labels[weights > 0],
                weights[weights > 0],
            )
        if earlier:
            table = Table.joined([earlier.table.widened(table.schema), table])
            labels = np.append(_places(earlier.classes, classes)[earlier.labels], labels)
            weights = np.append(earlier.weights, weights)
        return Examples(table, labels, weights, classes)

    def _learn(self, examples: Examples, settings: Settings, earlier: Iterable[Rule]) -> None:
        seed = int(generator(self.random_state).integers(2**31))
        given, schema = starting_rules(self.starting_rules, examples), examples.table.schema
        totals = np.bincount(examples.labels, examples.weights, len(examples.classes))
        weights = class_weights(self.class_weight, examples.classes, totals)
        rules, chances = learn_rules(examples, settings, weights, given, tuple(earlier), seed)
        # Only the tested columns keep their values, by which unseen ones are noticed.
        tested = {a.name for a in rules.columns}
        columns = (
            replace(a, values=())
            if a.kind == "set" or (a.kind in ("nominal", "taxonomy") and a.name not in tested)
            else replace(a, values=tuple(sorted(a.values, key=value_name)))
            if a.kind in ("nominal", "taxonomy", "boolean")
            else a
            for a in schema.columns
        )
        rules = replace(rules, schema=replace(schema, columns=tuple(columns)))
        self._adopt(rules, chances, examples.classes)
        self._telling = Telling.of(rules, examples)

    def _adopt(self, rules: RuleSet, chances: Floats, classes: list[Value]) -> None:
        self._targets = _places([*(rule.label for rule in rules), rules.default], classes)
        self._rules, self._chances, self._classes = rules, chances, classes
        self._labels = as_array(classes)[chances.argmax(1)]  # of each line of chances

    def _settings(self) -> Settings:
        return Settings(*(getattr(self, field.name) for field in fields(Settings)))

    def _outcomes(self, X: Any) -> tuple[Ints, Ints]:
        """The rule that decides each row, and its line of chances."""
        rules = self.rules_
        deciding, covered = rules.decide_familiar(X) or self._decided(Reader(X, self.schema_))
        return deciding, outcome_of(deciding, covered, self._targets)

    def _decided(self, reader: Reader) -> tuple[Ints, Flags]:
        rules = self.rules_
        decided = rules.decide(reader)
        for a in (self.schema_.attribute(a.name) for a in rules.columns if a.is_coded or a.values):
            if a.kind == "set":
                continue
            positions, values = reader.listed(a)
            known = a.codes.keys() | a.branches.keys()
            is_new = np.array([v is not None and value_name(v) not in known for v in values])
            if is_new.any() and (rows := is_new[positions]).any():
                unseen = listing([values[place] for place in np.unique(positions[rows])], "value")
                message = (
                    f"Column {a.name!r} has {unseen}, which the model has not seen, in "
                    f"{rows.sum():,} of {len(rows):,} rows. Only a test with 'not' admits those."
                )
                warnings.warn(message, SortalWarning, stacklevel=5)
        return decided

    @by_partition
    def predict(self, X: Any) -> Array:
        """The label of the first rule that covers each row; or the nearest, or the default."""
        outcomes = self._outcomes(X)[1]
        return np.asarray(self._labels.take(outcomes))

    @by_partition
    def predict_proba(self, X: Any) -> Floats:
        """The classes' smoothed shares among the training rows that were decided the same way."""
        outcomes = self._outcomes(X)[1]
        return self._chances[outcomes]

    @by_partition
    def explain(self, X: Any) -> Any:
        """A frame with each row's label and probability, and how and by which rule it was decided.

        `how` is "covered", "nearest" or "default". `rule` is a place in `rules_`, or -1.
        """
        deciding, outcomes = self._outcomes(X)
        how = np.where(outcomes < len(self.rules_), 0, np.where(deciding < 0, 2, 1))
        texts = np.array([*(rule.body for rule in self.rules_), "otherwise"], object)
        columns = {
            "label": self._labels.take(outcomes).tolist(),
            "probability": self._chances.max(1)[outcomes],
            "rule": deciding,
            "how": np.array(["covered", "nearest", "default"], object)[how].tolist(),
            "conditions": texts[deciding].tolist(),
        }
        return frame_like(library_of(X), columns, index_of(X))

    def describe(self) -> Any:
        """A polars frame with each rule's label, conditions, support, precision and `alone`."""
        rules = self.rules_
        columns = {"rule": list(range(len(rules))), "conditions": [rule.body for rule in rules]}
        for name in ("label", "support", "precision", "alone"):
            columns[name] = [getattr(rule, name) for rule in rules]
        return frame_like("polars", columns)

    @property
    def rules_(self) -> RuleSet:
        if not hasattr(self, "_rules"):
            raise self._not_fitted()
        return self._rules

    @property
    def schema_(self) -> Schema:
        assert self.rules_.schema is not None
        return self.rules_.schema

    @property
    def classes_(self) -> Array:
        if not hasattr(self, "_rules"):
            raise self._not_fitted()
        return as_array(self._classes)

    @property
    def target_name_(self) -> str | None:
        """The name of the column that y came as, if it had one."""
        if not hasattr(self, "_rules"):
            raise self._not_fitted()
        return self._target

    @property
    def examples(self) -> Examples | None:
        """The rows that an updatable model keeps. Not part of the stable interface."""
        return getattr(self, "_examples", None)

    @property
    def holds_rows(self) -> bool:
        return self.examples is not None

    def shareable(self) -> Self:
        """A copy with none of the rows, and no rule or value of only a few."""
        other = copy(self)
        rules, chances = self._telling.withheld(self.rules_, self._chances)
        other._adopt(rules, chances, self._classes)
        other._telling = Telling({}, [])
        other._examples, other.updatable, other._kept = None, False, {}
        return other

    def _learned(self) -> dict[str, Any]:
        kept = self._examples if self.is_fitted else None
        return {
            "schema": self.schema_.to_dict(),
            "rules": self.rules_.to_dict(),
            "classes": self._classes,
            "chances": self._chances,
            "target": self._target,
            "kept": self._kept,
            "telling": self._telling.to_dict(),
            "examples": kept
            and {"table": kept.table.to_state(), "labels": kept.labels, "weights": kept.weights},
        }

    def _restore(self, learned: dict[str, Any]) -> None:
        rules = RuleSet.from_dict(learned["rules"], Schema.from_dict(learned["schema"]))
        classes = list(learned["classes"])
        chances = checked(learned["chances"], np.float64, len(rules) + len(classes), len(classes))
        targets = _places([*(rule.label for rule in rules), rules.default], classes)
        is_sound = (
            all(isinstance(label, Value) for label in classes)
            and classes == in_order(classes)
            and isinstance(learned["target"], str | None)
            and (chances >= 0).all()
            and np.allclose(chances.sum(1), 1)
            and chances.argmax(1).tolist() == [*targets[:-1], *range(len(classes))]
        )
        self._examples = None
        if kept := learned["examples"]:
            table = Table.from_state(kept["table"])
            labels = checked(kept["labels"], np.int64, len(table))
            weights = row_weights(checked(kept["weights"], np.float64, len(table)), len(table))
            is_sound = (
                is_sound and weights.all() and ((labels >= 0) & (labels < len(classes))).all()
            )
            self._examples = Examples(table, labels, weights, classes)
        if not is_sound:
            raise ValueError("its rules, classes and chances contradict each other")
        self._adopt(rules, chances, classes)
        self._telling = Telling.from_dict(learned["telling"])
        self._target, self._kept = learned["target"], dict(learned["kept"])


def _places(labels: Iterable[Value | None], classes: list[Value]) -> Ints:
    places: dict[Value | None, int] = {label: place for place, label in enumerate(classes)}
    return np.array([places[label] for label in labels], np.int64)


def _name_of(y: Any) -> str | None:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) and name else None
