"""COBWEB as a scikit-learn clusterer."""

import warnings
from collections.abc import Iterable
from dataclasses import fields
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin, clone

from sortal.arrays import Floats, Ints, checked
from sortal.cobweb import saving
from sortal.cobweb.concept import Concept
from sortal.cobweb.hierarchy import Hierarchy
from sortal.cobweb.settings import Settings, require_count
from sortal.errors import SortalError, SortalWarning
from sortal.estimators.base import Estimator, generator
from sortal.table import Kinds, Schema, Table, encode, frame_like, learn, row_weights


class Cobweb(ClusterMixin, Estimator):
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
    kinds : dict or None
        For any column: "nominal", "boolean", "numeric", "date", or its values in order.
    ignore : list or None
        Columns to leave out.
    random_state : int
        Seeds `fit` and `cut`. `partial_fit` draws nothing.

    Examples
    --------
    >>> rows = [{"colour": "red", "size": 1}] * 5 + [{"colour": "blue", "size": 9}] * 4
    >>> Cobweb().fit(rows).predict([{"colour": "blue"}]).tolist()
    [1]
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        merge: str = "nest",
        acuity: float = 0.5,
        cutoff: float = 0.0,
        max_depth: int | None = None,
        max_children: int | None = 16,
        kinds: Kinds | None = None,
        ignore: Iterable[Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.merge = merge
        self.acuity = acuity
        self.cutoff = cutoff
        self.max_depth = max_depth
        self.max_children = max_children
        self.kinds = kinds
        self.ignore = ignore
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn a hierarchy that does not depend on the order of the rows."""
        require_count("n_clusters", self.n_clusters, 1)
        settings, random = self._settings(), generator(self.random_state)
        table = learn(X, None, self.kinds, self.ignore).with_sorted_values()
        weights = row_weights(sample_weight, len(table))
        model = Hierarchy.fitted(table, weights, settings, self.n_clusters, random)
        model.remember(X)
        self._hierarchy, self._labels = model, table
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Sort each row into the tree in the order given: the plain incremental algorithm.

        Groups that `fit` or `cut` made for a given `n_clusters` stay, and learning goes on
        beneath them. Otherwise the operators also work on the root.
        """
        settings, started = self._settings(), hasattr(self, "_hierarchy")
        if started and settings != self._hierarchy.settings:
            raise SortalError(f"The tree was grown with {self._hierarchy.settings}: call fit.")
        table = learn(X, self.schema_ if started else None, self.kinds, self.ignore)
        weights = row_weights(sample_weight, len(table), all_zero=started)
        if started:
            self._hierarchy.learn(table, weights)
        else:
            if self.n_clusters is not None:
                message = "partial_fit alone leaves the number of groups to category utility"
                warnings.warn(f"{message}: use cut({self.n_clusters}).", SortalWarning, 2)
            self._hierarchy = Hierarchy.grown(table, weights, settings)
            self._hierarchy.remember(X)
        self._labels = table
        return self

    def cut(self, n_clusters: int | None) -> Self:
        """A new model with that many groups, made from this one's concepts.

        Its `labels_` are those of all the rows learned so far; -1 for a row of weight zero.
        """
        require_count("n_clusters", n_clusters, 1)
        other: Self = clone(self).set_params(n_clusters=n_clusters)
        model = other._hierarchy = self.hierarchy.cut(n_clusters, generator(self.random_state))
        other._labels = np.full(model.n_given, -1)
        other._labels[model.store.positions] = model.tree.labels(model.tree.groups())
        return other

    def predict(self, X: Any) -> Ints:
        """Each row's likeliest group, from 0."""
        return self.hierarchy.assign(encode(X, self.schema_))[0].astype(np.int64)

    def predict_proba(self, X: Any) -> Floats:
        """The chance of each group, in an array of shape (rows, groups)."""
        labels, logs = self.hierarchy.assign(encode(X, self.schema_))
        rows = np.arange(len(labels))
        chances = np.exp(np.minimum(logs - logs[rows, labels][:, None], -1e-12))
        chances[rows, labels] = 1  # a tie that rounding broke goes as in `predict`
        shares: Floats = chances / chances.sum(1, keepdims=True)
        return shares

    def describe(self, n_traits: int = 3) -> Any:
        """A frame with each group's size and what sets it apart from the whole table."""
        groups = self.groups_
        columns = {
            "group": list(range(len(groups))),
            "size": np.array([group.size for group in groups]),
            "share": [group.size / self.tree_.size for group in groups],
            "traits": ["; ".join(map(str, group.traits(n_traits))) for group in groups],
        }
        return frame_like(self.hierarchy.library, columns)

    def path(self, row: Any) -> list[Concept]:
        """The concepts that one row passes, from the root to a leaf."""
        return self.tree_.path(row)

    def basic_level(self, row: Any) -> Concept:
        """The most informative concept on a row's path."""
        return self.tree_.basic_level(row)

    @property
    def hierarchy(self) -> Hierarchy:
        """The learned arrays. Not part of the stable interface."""
        if not hasattr(self, "_hierarchy"):
            raise self._not_fitted()
        return self._hierarchy

    @property
    def tree_(self) -> Concept:
        return Concept(self.hierarchy)

    @property
    def groups_(self) -> list[Concept]:
        """The root's children, or the root while it has none."""
        return self.tree_.children or [self.tree_]

    @property
    def n_clusters_(self) -> int:
        return len(self.groups_)

    @property
    def labels_(self) -> Ints:
        """The group of each row in the last call of `fit` or `partial_fit`."""
        model = self.hierarchy
        if isinstance(self._labels, Table):  # worked out when asked for, which streams seldom do
            self._labels = model.assign(self._labels)[0].astype(np.int64)
        return self._labels

    _labels: Table | Ints

    @property
    def schema_(self) -> Schema:
        return self.hierarchy.schema

    @property
    def holds_rows(self) -> bool:
        return True

    def _settings(self) -> Settings:
        return Settings(*(getattr(self, field.name) for field in fields(Settings)))

    def _learned(self) -> dict[str, Any]:
        return {"hierarchy": saving.to_state(self.hierarchy), "labels": self.labels_}

    def _restore(self, learned: dict[str, Any]) -> None:
        self._hierarchy = saving.from_state(learned["hierarchy"])
        self._labels = checked(learned["labels"], np.int64, len(learned["labels"]))

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_hierarchy" in state:  # far smaller than the arrays, and safe to load read-only
            state |= {"_hierarchy": self._learned(), "_labels": self.hierarchy.index}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_hierarchy" in state:
            self._restore(state["_hierarchy"])
            self._hierarchy.index = state["_labels"]
