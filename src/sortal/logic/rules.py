"""A rule is a conjunction of conditions. In a rule set, the first to cover a row decides."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, overload

import numpy as np

from sortal.arrays import Array, Flags, Ints
from sortal.display import Displayed
from sortal.errors import SortalError
from sortal.logic.conditions import Condition
from sortal.logic.constructed import Constructed, columns_of
from sortal.logic.deciding import Decider
from sortal.logic.lookup import Lookup
from sortal.logic.words import safe_json, word
from sortal.table import Attribute, Kinds, Schema, Value
from sortal.table.declarations import declaration_of
from sortal.table.reader import Reader
from sortal.table.wording import amount, percent

# Flexible matching counts in whole points, so that no database can round it differently.
STRONGEST = 1_000_000

# Rules times rows that are tested in one step.
MOST_COUNTS = 2**25


@dataclass(frozen=True)
class Rule:
    """Conditions that must all hold, at most one on each attribute, and the label they imply.

    A learned rule knows the training rows, by weight, that it covers (`support`), the share of
    those that have its label (`precision`), and those that no other rule covers (`alone`).

    Examples
    --------
    >>> rule = Rule.parse("if x ≤ 5 and colour is not red then yes")
    >>> rule.covers([{"x": 5, "colour": "blue"}, {"x": 5}]).tolist()
    [True, False]
    """

    conditions: tuple[Condition, ...] = ()
    label: Value | None = None
    strength: int = field(default=1, compare=False)
    support: float | None = field(default=None, compare=False)
    precision: float | None = field(default=None, compare=False)
    alone: float | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        merged: dict[str, Condition] = {}
        for condition in self.conditions:
            if earlier := merged.get(condition.subject):
                if type(earlier) is not type(condition):
                    raise SortalError(f"'{earlier}' and '{condition}' disagree on a column's kind.")
                condition = earlier & condition
            merged[condition.subject] = condition
        needed = (c for _, c in sorted(merged.items()) if not (c.admits_all and c.missing))
        object.__setattr__(self, "conditions", tuple(needed))
        if type(self.strength) is not int or not 0 <= self.strength <= STRONGEST:
            raise SortalError(f"A rule's strength must be a whole number from 0 to {STRONGEST:,}.")

    @staticmethod
    def parse(text: str, schema: Schema | None = None, kinds: Kinds | None = None) -> "Rule":
        """Read one rule. `schema` or `kinds` tell what the text cannot, such as an order."""
        rules = RuleSet.parse(text, schema, kinds)
        if len(rules) != 1:
            raise SortalError(f"Expected one rule, but the text has {len(rules)}.")
        return rules[0]

    def covers(self, X: Any) -> Flags:
        """Whether each row of a table passes every condition."""
        reader = Reader.of(X)
        passed = np.ones(reader.n_rows, bool)
        for condition in self.conditions:
            passed &= condition.covers(reader)
        return passed

    def __and__(self, other: "Rule") -> "Rule":
        """The rule that covers what both do, with this one's label."""
        return Rule(self.conditions + other.conditions, self.label)

    @property
    def is_empty(self) -> bool:
        """Whether some condition can pass no cell at all."""
        return any(condition.is_empty for condition in self.conditions)

    def is_disjoint(self, other: "Rule") -> bool:
        """A proof that no row, seen or not, passes both. Constructed attributes count as free."""
        return (self & other).is_empty

    def implies(self, other: "Rule") -> bool:
        """Whether the other rule covers every row that this one can."""
        own = {condition.subject: condition for condition in self.conditions}
        return self.is_empty or all(
            c.subject in own and own[c.subject].implies(c) for c in other.conditions
        )

    @property
    def votes(self) -> list[int]:
        """In flexible matching, the points from a row that passes 0, 1, 2... of the conditions."""
        n = len(self.conditions)
        return [1000 * self.strength * passed**3 // max(n, 1) ** 3 for passed in range(n + 1)]

    def to_sql(self, dialect: str = "sqlite") -> str:
        """An expression that is true of exactly the rows that the rule covers."""
        from sortal.logic.sql import Writer

        return Writer(dialect).rule(self)

    @property
    def body(self) -> str:
        return " and ".join(map(str, self.conditions)) or "always"

    def __str__(self) -> str:
        return self.body if self.label is None else f"if {self.body} then {word(self.label)}"

    def __repr__(self) -> str:
        return f"<Rule {self}>"


@dataclass(frozen=True)
class RuleSet(Sequence[Rule], Displayed):
    """Rules in order. A row that none covers gets the `default` label.

    If the set is `flexible`, such a row first goes to the nearest class. Each rule gives its class
    its strength times the cube of the share of its conditions that the row passes.
    """

    rules: tuple[Rule, ...] = ()
    default: Value | None = None
    flexible: bool = False
    schema: Schema | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "rules", tuple(self.rules))

    @overload
    def __getitem__(self, place: int) -> Rule: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[Rule]: ...
    def __getitem__(self, place: int | slice) -> Rule | Sequence[Rule]:
        return self.rules[place]

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    @property
    def columns(self) -> list[Attribute]:
        """The columns that the rules test, by name."""
        found = {a.name: a for r in self for c in r.conditions for a in columns_of(c.attribute)}
        return [found[name] for name in sorted(found)]

    def by_label(self) -> dict[Value | None, list[int]]:
        """The places of each label's rules. Labels come in the order that breaks ties."""
        found: dict[Value | None, list[int]] = {}
        for place, rule in enumerate(self):
            found.setdefault(rule.label, []).append(place)
        return found

    def decide(self, X: Any) -> tuple[Ints, Flags]:
        """The rule that decides each row, or -1 for the default; and whether it covers the row.

        In flexible matching it is the rule that gave the winning class most.
        """
        if found := self.decide_familiar(X):
            return found
        reader = Reader.of(X, self.schema)
        longest = max((len(rule.conditions) for rule in self), default=0)
        decided = [self._decider(np.zeros((len(self), 0), np.uint8))]
        for part in reader.parts(MOST_COUNTS // max(len(self), 1)):
            passed = np.zeros((len(self), part.n_rows), np.min_scalar_type(longest))
            for counts, rule in zip(passed, self, strict=True):
                for condition in rule.conditions:
                    counts += condition.covers(part)
            decided.append(self._decider(passed))
        return np.concatenate([d[0] for d in decided]), np.concatenate([d[1] for d in decided])

    def decide_familiar(self, X: Any) -> tuple[Ints, Flags] | None:
        """As `decide`, if X is one dict that has only plain numbers and known values."""
        passed = self._lookup.passed(X) if type(X) is dict and self.schema else None
        return None if passed is None else self._decider(passed)

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup([rule.conditions for rule in self], self.schema or Schema())

    @cached_property
    def _decider(self) -> Decider:
        classes = list(self.by_label().values()) if self.flexible else []
        return Decider([rule.votes for rule in self], classes)

    def predict(self, X: Any) -> Array:
        """Each row's label, as an array of objects."""
        labels = np.array([*(rule.label for rule in self), self.default], object)
        return labels.take(self.decide(X)[0])

    @staticmethod
    def parse(text: str, schema: Schema | None = None, kinds: Kinds | None = None) -> "RuleSet":
        """Read rules, one a line. With a schema, a column that it lacks is an error."""
        from sortal.logic.parsing import parse

        return parse(text, schema, kinds)

    def to_text(self) -> str:
        """The rules as `parse` reads them, with their counts as comments."""
        lines = []
        for rule in self:
            line = f"{rule} (strength {rule.strength})" if self.flexible else str(rule)
            if rule.support is not None and rule.precision is not None and rule.alone is not None:
                support, alone = (f"{amount(w):,.10g}" for w in (rule.support, rule.alone))
                line += f"  # covers {support}, {percent(rule.precision)} right, {alone} alone"
            lines.append(line)
        fallbacks = ["nearest"] * self.flexible
        if fallbacks := fallbacks + ([] if self.default is None else [word(self.default)]):
            lines.append(f"otherwise {' or '.join(fallbacks)}")
        for a in self._declared():
            lines.append(f"where {word(a.name)}: {safe_json(declaration_of(a))}")
        return "\n".join(lines)

    def _declared(self) -> list[Attribute]:
        """The columns whose kind cannot be told from the conditions on them."""
        unclear = {
            a.name
            for rule in self
            for c in rule.conditions
            if isinstance(c.attribute, Constructed) or c.admits_all or c.admits_none
            for a in columns_of(c.attribute)
        }
        return [
            a
            for a in self.columns
            if a.values or a.parents or a.separator or (a.name in unclear and a.kind != "nominal")
        ]

    def to_dict(self) -> dict[str, Any]:
        from sortal.logic.plain import to_dict

        return to_dict(self)

    @staticmethod
    def from_dict(saved: Any, schema: Schema | None = None) -> "RuleSet":
        from sortal.logic.plain import from_dict

        return from_dict(saved, schema)

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    @staticmethod
    def from_json(text: str) -> "RuleSet":
        try:
            return RuleSet.from_dict(json.loads(text))
        except (json.JSONDecodeError, RecursionError) as error:
            raise SortalError(f"The rules are not valid JSON: {error}.") from None

    def to_sql(self, dialect: str = "sqlite") -> str:
        """One CASE expression that gives each row the label that `predict` does."""
        from sortal.logic.sql import Writer

        return Writer(dialect).rule_set(self)

    def __str__(self) -> str:
        return self.to_text()

    __repr__ = __str__
