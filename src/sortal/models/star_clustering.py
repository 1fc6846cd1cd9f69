"""Conceptual clustering by the Star method."""

import copy
import math
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any, Self

import numpy as np

from sortal.arguments import require_count
from sortal.arrays import Floats, Ints, checked
from sortal.clustering import clusters
from sortal.clustering.appraisal import Appraised, checked_names
from sortal.clustering.clusters import Cluster
from sortal.clustering.learner import learn_clusters, one_level
from sortal.clustering.settings import Settings
from sortal.cobweb.fitting import Means
from sortal.distributed.partitions import partitions_of, sample
from sortal.errors import SortalError
from sortal.inference.sharing import LEAST_ROWS
from sortal.logic import RuleSet
from sortal.logic.rarity import rare_names, schema_without
from sortal.models.base import Model, by_partition, generator
from sortal.parallel import n_threads
from sortal.table import Kinds, Schema, Table, frame_like, learn, library_of, row_weights
from sortal.table.encoding import match
from sortal.table.frames import open_input
from sortal.table.reader import Reader


class StarClustering(Model, Appraised):
    """CLUSTER/2: clusters that are their own descriptions.

    `rules_[i]` is cluster i, and no row, seen or not, passes two rules. Rows that pass none get -1.

    Parameters
    ----------
    n_clusters : int or None
        None chooses a number up to 12.
    depth : int
        Above 1, each cluster is clustered again; see `groups_` and `at_depth`.
    descriptions : "discriminating" or "characteristic"
        Only what tells the clusters apart, or all that a cluster's rows have in common.
    lef : list or None
        Criteria for whole clusterings, each a name or a function of a `RuleSet`, alone or paired
        with a tolerance.
    seeding : "cobweb" or "random"
        The first seeds are the central rows of a COBWEB tree's groups, or are drawn.
    star_size : int
        Rules in each seed's star.
    patience : int
        The search ends after so many rounds without gain.
    min_size : int or None
        The least rows in a cluster, by weight.
    max_left_out : float
        The greatest share of the rows that may lie in no cluster.
    kinds, ignore, n_jobs, random_state
        As for `Cobweb`. `kinds` may also declare sets.

    Examples
    --------
    >>> rows = [{"colour": "red", "size": 1}] * 5 + [{"colour": "blue", "size": 9}] * 4
    >>> StarClustering().fit(rows).rules_[1]
    <Rule if colour is blue then 1>
    """

    n_clusters: int | None
    depth: int
    descriptions: str
    min_size: int | None
    n_jobs: int | None

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        depth: int = 1,
        descriptions: str = "discriminating",
        lef: Any = None,
        seeding: str = "cobweb",
        star_size: int = 3,
        patience: int = 2,
        min_size: int | None = None,
        max_left_out: float = 0.05,
        kinds: Kinds | None = None,
        ignore: Iterable[Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self._take(locals())

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Of a table in parts, a sample is clustered: sizes are estimates, and `labels_` empty."""
        settings, parts = self._settings(), partitions_of(X)
        n_threads(self.n_jobs)
        if parts:
            if sample_weight is not None:
                raise SortalError("sample_weight cannot be used with a table that comes in parts.")
            drawn = sample(parts, self._seed())
            X, sample_weight = drawn.X, drawn.n_rows / len(drawn.positions)
        table = learn(X, None, self.kinds, self.ignore, sets=True).with_sorted_values()
        weights = row_weights(sample_weight, len(table))
        used = table if weights.all() else table.take(weights > 0)
        weights = weights[weights > 0]
        means = Means(generator(self.random_state), self.n_jobs)
        root, self._scores = learn_clusters(used, weights, settings, means)
        self._adopt(root, table.schema)
        self._library = library_of(X)
        self._spreads, self._rare = _spreads(used, weights), rare_names(used, LEAST_ROWS)
        self._findings: dict[str, Any] = {}
        self.labels_ = np.zeros(0, np.int64) if parts else self._numbers_of(table)
        return self

    def _adopt(self, root: Cluster, schema: Schema) -> None:
        self._root = root
        self._rules = RuleSet(tuple(group.rule for group in root.children), -1, schema=schema)

    def _settings(self) -> Settings:
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    @by_partition
    def predict(self, X: Any, nearest: bool = False) -> Ints:
        """The cluster whose rule covers each row; else -1 or, if `nearest`, the least missed."""
        if nearest:
            return clusters.nearest(self.rules_, Reader(X, self.schema_), self._spreads)
        return self.rules_.decide(X)[0]

    def describe(self, n_traits: int = 3) -> Any:
        """A frame with each cluster's size, traits and rule, and the findings about it."""
        groups = self.groups_
        columns = {
            "group": self.group_numbers_,
            **({"name": self.group_names_} if any(self.group_names_) else {}),
            "size": np.array([group.size for group in groups]),
            "share": [group.size / self.size_ for group in groups],
            "traits": ["; ".join(map(str, group.traits(n_traits))) for group in groups],
            "definition": [group.rule.body for group in groups],
        }
        return frame_like(self._library, columns | self._finding_columns())

    def to_sql(self, dialect: str = "sqlite") -> str:
        """One CASE expression that gives each row what `predict` does."""
        return self.rules_.to_sql(dialect)

    def at_depth(self, depth: int) -> Self:
        """A flat model of the clusters at that level of the hierarchy. Its `labels_` are empty."""
        require_count("depth", 0 if depth is None else depth)
        found = sorted(self._top.beneath(depth), key=lambda cluster: -cluster.size)
        found = [replace(c, rule=replace(c.rule, label=label)) for label, c in enumerate(found)]
        other = self._with(replace(self._top, children=tuple(found)), {})
        other.n_clusters, other.depth, other._scores = len(found), 1, {}
        return other

    def _with(self, root: Cluster, findings: dict[str, Any]) -> Self:
        other = copy.deepcopy(self)
        other._adopt(root, self.schema_)
        other._findings, other.labels_ = findings, np.zeros(0, np.int64)
        return other

    @property
    def holds_rows(self) -> bool:
        """The full description of a cluster of a few rows is as good as those rows."""
        is_full = self.descriptions == "characteristic"
        return is_full and any(cluster.n_rows < LEAST_ROWS for cluster in self._top.walk())

    def shareable(self) -> Self:
        """A copy that names no rare value, and has no labels and no cluster of a few rows."""
        if (fewest := min(group.n_rows for group in self.groups_)) < LEAST_ROWS:
            raise SortalError(
                f"A cluster of {fewest} row{'s' * (fewest > 1)} would single them out, so this "
                f"model cannot be shared. Fit fewer clusters, or with min_size={LEAST_ROWS}."
            )
        rare = self._rare
        top = replace(self._top, children=tuple(g.without(rare, LEAST_ROWS) for g in self.groups_))
        if not all(cluster.is_divided_soundly for cluster in top.walk()):
            raise SortalError(
                f"Some clusters are told apart by values that under {LEAST_ROWS} rows have, so "
                "this model cannot be shared. Ignore the columns that have such values."
            )
        findings = {"names": self._findings.get("names", {})} | self._findings_to_share(LEAST_ROWS)
        other = self._with(top, findings)
        other._adopt(top, schema_without(self.schema_, rare))
        other._rare = {}
        return other

    @property
    def _top(self) -> Cluster:
        if not hasattr(self, "_root"):
            raise self._not_fitted()
        return self._root

    @property
    def schema_(self) -> Schema:
        assert self.rules_.schema is not None
        return self.rules_.schema

    @property
    def groups_(self) -> list[Cluster]:
        """The clusters, the largest first. Each has a `rule`, `size`, `traits()` and `children`."""
        return list(self._top.children)

    @property
    def rules_(self) -> RuleSet:
        if not hasattr(self, "_rules"):
            raise self._not_fitted()
        return self._rules

    @property
    def n_clusters_(self) -> int:
        return len(self.groups_)

    @property
    def size_(self) -> int | float:
        """The number of rows learned from, by weight."""
        return self._top.size

    @property
    def left_out_(self) -> float:
        """The share of those rows that no rule covers."""
        return max(round(1 - sum(group.size for group in self.groups_) / self.size_, 12), 0.0)

    @property
    def scores_(self) -> dict[str, float]:
        """Each criterion's value on the rows searched; none for a single cluster."""
        return dict(self._scores) if self._top else {}

    @property
    def group_numbers_(self) -> Ints:
        return np.arange(self.n_clusters_)

    @property
    def group_names_(self) -> list[str | None]:
        return [self._kept().get("names", {}).get(str(n)) for n in range(self.n_clusters_)]

    def name_groups(self, names: Mapping[int, str]) -> Self:
        """Give clusters names, by their numbers. They are saved with the model."""
        given = {str(n): name for n, name in checked_names(names, self._group_numbers()).items()}
        self._keep("names", self._kept().get("names", {}) | given)
        return self

    def _seed(self) -> int:
        return int(generator(self.random_state).integers(2**31))

    def _kept(self) -> dict[str, Any]:
        return self._findings if self._top else {}

    def _keep(self, name: str, finding: Any) -> None:
        self._findings = self._kept() | {name: finding}

    def _encoded(self, X: Any, y: Any = None) -> Table:
        """Values that the model has not seen stay values, as they do for its rules."""
        self.predict(X)  # which says what X lacks
        known = {attribute.name for attribute in self.schema_.attributes}
        others = [name for name in match(open_input(X), self.schema_) if name not in known]
        return learn(X, self.schema_, None, others, sets=True).with_sorted_values()

    def _numbers_of(self, table: Table) -> Ints:
        return self.rules_.decide(table)[0]

    def _regroup(
        self, table: Table, weights: Floats, others: Table, random: np.random.Generator
    ) -> Ints:
        least = self.min_size and max(int(self.min_size * weights.sum() / self.size_), 1)
        settings = replace(self._settings(), n_clusters=self.n_clusters_, min_size=least)
        level = one_level(table, weights, settings, Means(random, self.n_jobs))
        return RuleSet(tuple(level.rules)).decide(others)[0]

    def _learned(self) -> dict[str, Any]:
        return {
            "schema": self.schema_.to_dict(),
            "clusters": self._top.to_dict(),
            "labels": self.labels_,
            "scores": self._scores,
            "spreads": list(self._spreads.items()),
            "rare": list(self._rare.items()),
            "library": self._library,
            "findings": self._findings,
        }

    def _restore(self, learned: dict[str, Any]) -> None:
        schema = Schema.from_dict(learned["schema"])
        self._adopt(Cluster.from_dict(learned["clusters"], schema), schema)
        self.labels_ = checked(learned["labels"], np.int64, len(learned["labels"]))
        self._scores = {str(name): float(score) for name, score in learned["scores"].items()}
        self._spreads = {str(name): float(spread) for name, spread in learned["spreads"]}
        self._rare = {str(name): list(map(str, names)) for name, names in learned["rare"]}
        self._library, self._findings = learned["library"], dict(learned["findings"])
        if not (
            self.groups_
            and ((self.labels_ >= -1) & (self.labels_ < self.n_clusters_)).all()
            and all(0 <= spread < math.inf for spread in self._spreads.values())
            and all(map(math.isfinite, self._scores.values()))
            and all(isinstance(name, str | None) for name in self.group_names_)
            and self._library in ("pandas", "polars", "pyarrow")
        ):
            raise ValueError("its figures contradict each other")
        self._check_findings()


def _spreads(table: Table, weights: Floats) -> dict[str, float]:
    """The standard deviation of each number and date."""
    found = {}
    for a in table.schema.ordered:
        if a.kind != "ordinal" and (known := table.known(a)).any():
            cells, own = table.column(a)[known], weights[known]
            squares = (cells - np.average(cells, weights=own)) ** 2
            found[a.name] = math.sqrt(np.average(squares, weights=own))
    return found
