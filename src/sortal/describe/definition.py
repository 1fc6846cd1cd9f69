"""A definition: a few rules that stand for a concept, and how well they do."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sortal.arrays import Flags, Floats
from sortal.errors import SortalError
from sortal.logic import Rule, RuleSet, ValueSet
from sortal.table import Schema, Table
from sortal.table.reader import Reader
from sortal.table.wording import percent

# A definition is poor if its coverage or its precision is below this.
FAIR = 0.7

_FIGURES = ("coverage", "precision", "baseline")


@dataclass(frozen=True)
class Definition:
    """A row fits if any of the `rules` covers it.

    `coverage` is the share of the concept's rows that fit, and `precision` the share of the
    fitting rows that are the concept's. `baseline` is the concept's share of the rows compared,
    which is the precision of saying nothing.
    """

    rules: RuleSet
    coverage: float
    precision: float
    baseline: float

    @staticmethod
    def counted(rules: list[Rule], table: Table, members: Flags, weights: Floats) -> "Definition":
        """The rules, each with its own counts, as a definition of some rows of a table."""
        reader = Reader(table)
        covers = np.array([rule.covers(reader) for rule in rules]).reshape(-1, len(table))
        times = covers.sum(0)

        def share(part: Flags, whole: Flags) -> float:
            return min(float(weights[part & whole].sum() / (weights[whole].sum() or 1)), 1.0)

        rules = [
            replace(
                rule,
                label=True,
                support=float(weights[own].sum()),
                precision=share(members, own),
                alone=float(weights[own & (times == 1)].sum()),
            )
            for rule, own in zip(rules, covers, strict=True)
        ]
        rules.sort(key=lambda rule: (-(rule.support or 0), rule.body))
        fits, everything = times > 0, np.ones(len(table), bool)
        figures = share(fits, members), share(members, fits), share(members, everything)
        return Definition(RuleSet(tuple(rules), False, schema=table.schema), *figures)

    @staticmethod
    def exact(rule: Rule, share: float, schema: Schema | None = None) -> "Definition":
        """Of the very rows that a rule covers, which are this share of all."""
        rules = RuleSet((replace(rule, label=True),), False, schema=schema)
        return Definition(rules, 1.0, 1.0, min(share, 1.0))

    @property
    def f1(self) -> float:
        return 2 * self.coverage * self.precision / (self.coverage + self.precision or 1)

    @property
    def is_poor(self) -> bool:
        """Whether it misses many members, admits many others, or says little beyond nothing."""
        is_idle = self.precision < (1 + self.baseline) / 2 - 1e-9 and self.baseline > FAIR
        return min(self.coverage, self.precision) < FAIR or is_idle

    @property
    def text(self) -> str:
        is_alone = len(self.rules) == 1
        parts = [
            rule.body if is_alone or len(rule.conditions) == 1 else f"({rule.body})"
            for rule in self.rules
        ]
        return " or ".join(parts) or "never"

    def covers(self, X: Any) -> Flags:
        """Whether each row of a table fits."""
        return self.rules.decide(X)[1]

    def to_sql(self, dialect: str = "sqlite") -> str:
        """An expression that is true of exactly the rows that fit."""
        from sortal.logic.sql import Writer

        return Writer(dialect).any_of(self.rules)

    def singles_out(self, table: Table, least: int) -> bool:
        """Whether a rule covers, or names a value of, fewer than so many rows."""
        reader = Reader(table)
        named = [
            Rule((ValueSet(c.attribute, (value,)),))
            for rule in self.rules
            for c in rule.conditions
            if isinstance(c, ValueSet) and c.attribute.kind == "nominal"
            for value in c.values
        ]
        return any(rule.covers(reader).sum() < least for rule in (*self.rules, *named))

    def to_dict(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in _FIGURES}
        return {"text": self.text, **figures, "is_poor": self.is_poor} | self.rules.to_dict()

    @staticmethod
    def from_dict(saved: Any, schema: Schema | None = None) -> "Definition":
        rules = RuleSet.from_dict(saved, schema)
        figures = [saved.get(name) for name in _FIGURES]
        if not all(type(share) in (int, float) and 0 <= share <= 1 for share in figures):
            raise SortalError("A saved definition's coverage or precision is no share.")
        return Definition(rules, *figures)

    def __str__(self) -> str:
        figures = f"coverage {percent(self.coverage)}, precision {percent(self.precision)}"
        return f"{self.text} [{'poor: ' * self.is_poor}{figures}]"
