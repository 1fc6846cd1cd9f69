"""COBWEB's hierarchy as a clustering."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import count
from typing import Any, Self

import numpy as np

from sortal.arguments import require_count
from sortal.arrays import Floats, Ints, checked
from sortal.clustering.appraisal import Appraised, checked_names
from sortal.cobweb import fitting
from sortal.cobweb.concept import Concept
from sortal.cobweb.hierarchy import Hierarchy
from sortal.cobweb.nearest import nearest
from sortal.errors import SortalError, SortalWarning
from sortal.inference.engine import Query
from sortal.inference.predictor import hidden
from sortal.inference.sharing import LEAST_ROWS
from sortal.inference.surprise import Surprises
from sortal.models.base import by_partition, generator
from sortal.models.trees import TreeModel
from sortal.table import Kinds, Table, encode, frame_like, index_of, library_of, row_weights
from sortal.table.restoring import unseen_cells

_DEFINITION_COLUMNS = {
    "definition": "text",
    "coverage": "coverage",
    "precision": "precision",
    "poor": "is_poor",
}


class Cobweb(TreeModel, Appraised):
    """Fisher's hierarchy of probabilistic concepts. The root's children are the groups.

    Parameters
    ----------
    n_clusters : int or None
        How many groups `fit` makes. None leaves that to category utility.
    merge : "nest" or "union"
        Whether a merged concept has the two hosts as its children, or their children.
    acuity : float
        The least spread that a concept is credited with, in standard deviations of the column.
    cutoff : float
        A leaf absorbs a row unless parting the two has a category utility above this.
    max_depth, max_children : int or None
        Limits on the tree. `n_clusters` may exceed `max_children`.
    max_concepts : int or None
        A cap, under which the least useful concepts are folded and most rows give way to counts.
    half_life : int or None
        In `partial_fit`, a row's weight halves with every so many later rows.
    kinds : dict or None
        For any column: "nominal", "boolean", "numeric", "date", or its values in order.
    ignore : list or None
        Columns to leave out.
    n_jobs : int or None
        Threads; None for all cores. Results do not depend on it.
    random_state : int
        Seeds `fit` and `cut`. `partial_fit` draws nothing.

    Examples
    --------
    >>> rows = [{"colour": "red", "size": 1}] * 5 + [{"colour": "blue", "size": 9}] * 4
    >>> Cobweb().fit(rows).predict([{"colour": "blue"}]).tolist()
    [1]
    """

    n_clusters: int | None

    def __init__(
        self,
        n_clusters: int | None = None,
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

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn a hierarchy that does not depend on the order of the rows."""
        require_count("n_clusters", self.n_clusters)
        if self._fit_in_parts(X, None, sample_weight):
            return self
        settings, means = self._settings(), self._means()
        table = self._whole(X).with_sorted_values()
        weights = row_weights(sample_weight, len(table))
        model = fitting.grouped(table, weights, settings, self.n_clusters, means)
        model.remember(X)
        self._hierarchy, self._labels = model, table
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Sort each row into the tree in the order given: the plain incremental algorithm.

        Groups that `fit` or `cut` made for a given `n_clusters` stay, and learning goes on
        beneath them. Otherwise the operators also work on the root.
        """
        schema = getattr(self, "schema_", None)
        table = self._batch(X, schema)
        self._sort(X, table, sample_weight, self._settings())
        if schema is None and self.n_clusters is not None:
            message = "partial_fit alone leaves the number of groups to category utility"
            warnings.warn(f"{message}: use cut({self.n_clusters}).", SortalWarning, 2)
        self._labels = table
        return self

    def cut(self, n_clusters: int | None) -> Self:
        """A new model with that many groups, made from this one's concepts.

        Its `labels_` are those of all the rows learned so far; -1 for a row of weight zero.
        They are empty if the model no longer holds all its rows.
        """
        require_count("n_clusters", n_clusters)
        other = self._with(fitting.cut(self.hierarchy, n_clusters, self._means()))
        other.n_clusters = n_clusters
        return other

    def _with(self, model: Hierarchy, labelled: bool = True) -> Self:
        other = super()._with(model)
        table, _, positions = model.store.contents()
        labelled = labelled and bool((positions >= 0).all())
        other._labels = np.full(model.n_given * labelled, -1)
        if labelled:
            other._labels[positions] = other._numbers_of(table)
        return other

    @by_partition
    def predict(self, X: Any) -> Ints:
        """Each row's likeliest group, from 0."""
        return self._numbers_of(encode(X, self.schema_))

    def _numbers_of(self, table: Table) -> Ints:
        model = self.hierarchy
        if model.cache.get("numbers", (None,))[0] is not model.kept:
            model.cache["numbers"] = model.kept, self.group_numbers_
        numbers: Ints = model.cache["numbers"][1]
        return numbers.take(model.assign(table, self.n_jobs)[0])

    @by_partition
    def predict_proba(self, X: Any) -> Floats:
        """The chance of each group, in an array of shape (rows, groups)."""
        labels, logs = self.hierarchy.assign(encode(X, self.schema_), self.n_jobs)
        rows = np.arange(len(labels))
        chances = np.exp(np.minimum(logs - logs[rows, labels][:, None], -1e-12))
        chances[rows, labels] = 1  # a tie that rounding broke goes as in `predict`
        shares: Floats = chances / chances.sum(1, keepdims=True)
        return shares

    def describe(self, n_traits: int = 3) -> Any:
        """A frame with each group's size, what sets it apart, and its definition.

        It also has what `stability` and `summarise` have found.
        """
        groups = self.groups_
        definitions = [group.available_definition() for group in groups]
        columns = {
            "group": self.group_numbers_,
            **({"name": self.group_names_} if any(self.group_names_) else {}),
            "size": np.array([group.size for group in groups]),
            "share": [group.size / self.tree_.size for group in groups],
            "traits": ["; ".join(map(str, group.traits(n_traits))) for group in groups],
        }
        for column, field in _DEFINITION_COLUMNS.items():
            columns[column] = [d and getattr(d, field) for d in definitions]
        return frame_like(self.hierarchy.library, columns | self._finding_columns())

    def to_sql(self, dialect: str = "sqlite") -> str:
        """One CASE expression that gives a row the group whose definition it fits, or else -1.

        Definitions only approximate the groups, so this can differ from `predict`. Where several
        rules cover a row, the most precise decides.
        """
        from sortal.logic import RuleSet

        rules = [
            replace(rule, label=number)
            for number, group in zip(self._group_numbers(), self.groups_, strict=True)
            for rule in group.definition().rules
        ]
        rules.sort(key=lambda rule: -(rule.precision or 0))
        return RuleSet(tuple(rules), -1).to_sql(dialect)

    def shareable(self) -> Self:
        other = super().shareable()
        if other._group_numbers() == self._group_numbers():
            other.hierarchy.kept = other.hierarchy.kept | self._findings_to_share(LEAST_ROWS)
        return other

    def _seed(self) -> int:
        return int(generator(self.random_state).integers(2**31))

    def _kept(self) -> dict[str, Any]:
        return self.hierarchy.kept

    def _keep(self, name: str, finding: Any) -> None:
        self.hierarchy.kept = self.hierarchy.kept | {name: finding}

    def _held_rows(self) -> tuple[Table, Floats]:
        if not self.holds_rows or self._kept().get("shareable"):
            return super()._held_rows()
        table, weights, positions = self.hierarchy.store.contents()
        return table.take(positions >= 0), weights[positions >= 0]

    def _regroup(
        self, table: Table, weights: Floats, others: Table, random: np.random.Generator
    ) -> Ints:
        model = self.hierarchy
        k = self.n_clusters_ if model.tree.limits.fixed_groups else None
        other = fitting.grouped(
            table, weights, model.settings, k, fitting.Means(random, self.n_jobs)
        )
        return other.assign(others, self.n_jobs)[0].astype(np.int64)

    def nearest(self, X: Any, n: int = 5) -> tuple[Ints, Floats]:
        """For each row, the positions of the n nearest rows that the model holds, and how far."""
        require_count("n", n)
        if not self.holds_rows:
            raise SortalError("This model holds no rows to look through.")
        places, distances = nearest(self.hierarchy, encode(X, self.schema_), n)
        return self.hierarchy.store.positions[places], distances

    def path(self, row: Any) -> list[Concept]:
        """The concepts that one row passes, from the root to a leaf."""
        return self.tree_.path(row)

    def basic_level(self, row: Any) -> Concept:
        """The most informative concept on a row's path."""
        return self.tree_.basic_level(row)

    @by_partition
    def predict_column(
        self, X: Any, column: Any, *, level: float = 0.9, method: str = "mixture"
    ) -> Any:
        """A frame with the distribution of one column, given each row's other cells.

        For a nominal column: its likeliest `value`, that value's `probability`, and `P(v)` for
        each value. For any other: the median `value`, and the `low` and `high` end of an interval
        that holds the truth with chance `level`. X need not have the column, and what it has
        there is not used. `method` may also be "leaf" or "basic".
        """
        schema, predictor = self.schema_, self.predictor
        is_place = isinstance(column, int | np.integer) and -len(schema.columns) <= column < len(
            schema.columns
        )
        target = schema.attribute(schema.columns[column].name if is_place else column)
        query = Query.of(hidden(encode(X, schema, [target.name]), target))
        return frame_like(
            library_of(X), predictor.summary(query, target, level, method), index_of(X)
        )

    @by_partition
    def score_samples(self, X: Any) -> Floats:
        """Minus each row's surprise: the lower, the more unusual."""
        return -self._surprises(X).totals

    def unusual(self, X: Any = None, n: int | None = None) -> Any:
        """A frame of rows, the most surprising first, each with its oddest cell.

        Without X, the rows are those that were learned. A row that equals a learned one is
        judged without that row's counts.
        """
        require_count("n", n, 0)
        model = self.hierarchy
        rows, report = self._surprises(X).ranked(n)
        if X is None:
            rows = model.store.positions[model.store.positions >= 0][rows]
        index = (
            model.index_at(rows)
            if X is None
            else None
            if index_of(X) is None
            else index_of(X)[rows]
        )
        return frame_like(
            model.library if X is None else library_of(X), {"row": rows} | report, index
        )

    def _surprises(self, X: Any) -> Surprises:
        predictor = self.predictor
        if X is None:
            if not self.holds_rows:
                raise SortalError("This model holds no rows: pass the table to look through.")
            return Surprises(predictor, predictor.stored, {})
        with warnings.catch_warnings():  # here an unseen value is a finding
            warnings.filterwarnings("ignore", "Column .* has not seen", SortalWarning)
            table = encode(X, self.schema_)
        return Surprises(predictor, predictor.recognised(table), unseen_cells(X, self.schema_))

    @property
    def groups_(self) -> list[Concept]:
        """The root's children, or the root while it has none."""
        return self.tree_.children or [self.tree_]

    @property
    def group_numbers_(self) -> Ints:
        """The label of each of `groups_`: 0, 1, 2 and so on, until an update retires one."""
        model, kept = self.hierarchy, self.hierarchy.kept.get("numbers", {})
        ids, fresh = (
            model.tree.at["id"][model.tree.groups()],
            count(max(kept.values(), default=-1) + 1),
        )
        return np.array(
            [kept[id] if id in kept else next(fresh) for id in map(str, ids.tolist())], np.int64
        )

    @property
    def group_names_(self) -> list[str | None]:
        names = self.hierarchy.kept.get("names", {})
        return [names.get(str(group.id)) for group in self.groups_]

    def name_groups(self, names: Mapping[int, str]) -> Self:
        """Give groups names, by their numbers. A name stays with its concept, and is saved."""
        ids = dict(zip(self.group_numbers_.tolist(), (g.id for g in self.groups_), strict=True))
        given = {str(ids[n]): name for n, name in checked_names(names, list(ids)).items()}
        if given:
            self._keep("names", self._kept().get("names", {}) | given)
        return self

    @property
    def n_clusters_(self) -> int:
        return len(self.groups_)

    @property
    def labels_(self) -> Ints:
        """The group of each row in the last call of `fit` or `partial_fit`."""
        if not hasattr(self, "_hierarchy"):
            raise self._not_fitted()
        if isinstance(self._labels, Table):  # worked out when asked for, which streams seldom do
            self._labels = self._numbers_of(self._labels)
        return self._labels

    _labels: Table | Ints

    def to_state(self) -> dict[str, Any]:
        for group in self.groups_:  # so that they read the same in every later release
            group.available_definition()
        return super().to_state()

    def _learned(self) -> dict[str, Any]:
        return super()._learned() | {"labels": self.labels_}

    def _restore(self, learned: dict[str, Any]) -> None:
        super()._restore(learned)
        self._labels = checked(learned["labels"], np.int64, len(learned["labels"]))
        self._check_findings()
        if definitions := self._kept().get("definitions", {}).values():
            from sortal.describe.definition import Definition

            for saved in definitions:
                Definition.from_dict(saved, self.schema_)
