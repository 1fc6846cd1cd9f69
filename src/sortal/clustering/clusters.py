"""Clusters as they are kept: rules and counts, and no rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from sortal.arrays import Ints
from sortal.cobweb.traits import Trait, strongest
from sortal.logic import Interval, Rule, RuleSet
from sortal.logic.rarity import Rare, rule_without
from sortal.table import Schema
from sortal.table.reader import Reader
from sortal.table.wording import amount

_SHARES = ("coverage", "baseline", "precision")


@dataclass(frozen=True)
class Cluster:
    """The rows that `rule` covers. The rules of its `children` are disjoint, and imply its own."""

    rule: Rule
    n_rows: int
    children: tuple["Cluster", ...] = ()
    known_traits: tuple[Trait, ...] = ()

    @property
    def size(self) -> int | float:
        """The number of its rows or, if they were weighted, their total weight."""
        return amount(self.rule.support or 0)

    def traits(self, limit: int | None = 5) -> list[Trait]:
        """What sets it apart from the whole table, the strongest first."""
        return strongest(list(self.known_traits), limit)

    def walk(self) -> Iterator["Cluster"]:
        """This cluster and all beneath it, each before its children."""
        yield self
        for child in self.children:
            yield from child.walk()

    def beneath(self, depth: int) -> list["Cluster"]:
        """The clusters so many levels down, or the leaves where those come sooner."""
        if depth == 0 or not self.children:
            return [replace(self, children=())]
        return [cluster for child in self.children for cluster in child.beneath(depth - 1)]

    def without(self, rare: Rare, least: int) -> "Cluster":
        """With rare values taken as unseen ones, and no small parts."""
        # One small part, or a few rows in none, could be worked out from the others.
        sizes = [child.n_rows for child in self.children]
        is_divided = min([*sizes, self.n_rows - sum(sizes) or least]) >= least
        traits = (t for t in self.known_traits if t.coverage * self.n_rows >= least - 1e-9)
        return Cluster(
            rule_without(self.rule, rare),
            self.n_rows,
            tuple(child.without(rare, least) for child in self.children if is_divided),
            tuple(trait for trait in traits if trait.column not in rare),
        )

    @property
    def is_divided_soundly(self) -> bool:
        rules = [child.rule for child in self.children]
        return (
            [rule.label for rule in rules] == list(range(len(rules)))
            and all(rule.implies(self.rule) and not rule.is_empty for rule in rules)
            and all(a.is_disjoint(b) for place, a in enumerate(rules) for b in rules[:place])
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "definition": self.rule.body,
            "size": self.size,
            "n_rows": self.n_rows,
            "rule": RuleSet((self.rule,)).to_dict(),
            "traits": [asdict(trait) for trait in self.known_traits],
            "children": [child.to_dict() for child in self.children],
        }

    @staticmethod
    def from_dict(saved: Any, schema: Schema) -> "Cluster":
        (rule,) = RuleSet.from_dict(saved["rule"], schema)
        children = tuple(Cluster.from_dict(child, schema) for child in saved["children"])
        traits = tuple(
            Trait(str(t["column"]), str(t["text"]), *(float(t[name]) for name in _SHARES))
            for t in saved["traits"]
        )
        found = Cluster(rule, int(saved["n_rows"]), children, traits)
        if not (
            (rule.support or 0) > 0
            and found.n_rows > 0
            and all(0 <= getattr(t, name) <= 1 + 1e-9 for t in traits for name in _SHARES)
            and found.is_divided_soundly
        ):
            raise ValueError("its clusters contradict each other")
        return found


def nearest(rules: Sequence[Rule], reader: Reader, spreads: Mapping[str, float]) -> Ints:
    """For each row, the rule that it misses by least; the first among equals.

    A failed condition counts 1, but a number outside its interval counts d / (1 + d) when it is
    d deviations away.
    """
    least, found = np.full(reader.n_rows, np.inf), np.zeros(reader.n_rows, np.int64)
    for place, rule in enumerate(rules):
        distances = np.zeros(reader.n_rows)
        for condition in rule.conditions:
            failed = ~condition.covers(reader)
            misses = np.ones(failed.sum())
            if isinstance(condition, Interval) and not condition.admits_none:
                cells = reader.numbers(condition.attribute)[failed]
                gaps = np.maximum(condition.low - cells, cells - condition.high)
                gaps /= spreads.get(condition.column) or math.inf
                misses = np.nan_to_num(1 - 1 / (1 + gaps), nan=1.0)
            distances[failed] += misses + 1e-9  # an open bound is missed by no distance
        found[distances < least] = place
        np.minimum(least, distances, out=least)
    return found
