"""What in a learned rule set could single a row out, and the rules without it."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sortal.arrays import Floats
from sortal.covering.learner import Examples
from sortal.errors import SortalWarning
from sortal.inference.sharing import LEAST_ROWS
from sortal.logic import RuleSet
from sortal.logic.rarity import rare_names, rule_without, schema_without
from sortal.table.reader import Reader
from sortal.table.schema import value_name


class Telling(NamedTuple):
    """It is noted while the rows are at hand."""

    rare: dict[str, list[str]]  # in the tested columns
    small: list[int]  # the places of the rules that cover few rows

    @classmethod
    def of(cls, rules: RuleSet, examples: Examples) -> "Telling":
        table, tested = examples.table, [a.name for a in rules.columns]
        reader, is_weighted = Reader(table), (examples.weights != 1).any()
        sizes = (rule.covers(reader).sum() if is_weighted else rule.support for rule in rules)
        rare = rare_names(table, LEAST_ROWS, tested)
        return cls(rare, [place for place, n in enumerate(sizes) if (n or 0) < LEAST_ROWS])

    def beyond(self, sampled: RuleSet, whole: RuleSet) -> "Telling":
        """From a sample to the whole table. A value that the sample lacks is taken to be rare."""
        assert sampled.schema is not None and whole.schema is not None
        rare = {}
        for name in (a.name for a in whole.columns):
            now, was = (rules.attribute(name).values for rules in (whole.schema, sampled.schema))
            rare[name] = sorted({*self.rare.get(name, ()), *map(value_name, set(now) - set(was))})
        return Telling(rare, [at for at, r in enumerate(whole) if (r.support or 0) < LEAST_ROWS])

    @classmethod
    def from_dict(cls, saved: Any) -> "Telling":
        rare = {str(name): list(map(str, names)) for name, names in saved["rare"]}
        return cls(rare, list(map(int, saved["small"])))

    def to_dict(self) -> dict[str, Any]:
        return {"rare": list(self.rare.items()), "small": self.small}

    def withheld(self, rules: RuleSet, chances: Floats) -> tuple[RuleSet, Floats]:
        assert rules.schema is not None
        plain = [rule_without(rule, self.rare) for rule in rules]
        gone = sorted({*self.small, *(at for at, r in enumerate(plain) if r.is_empty)})
        kept = [rule for place, rule in enumerate(plain) if place not in gone]
        if kept != list(rules):
            message = (
                f"Rules and values of under {LEAST_ROWS} rows are withheld, so the shared model "
                f"can answer differently. It has {len(kept):,} of {len(rules):,} rules."
            )
            warnings.warn(message, SortalWarning, stacklevel=4)
        schema = schema_without(rules.schema, self.rare)
        return replace(rules, rules=tuple(kept), schema=schema), np.delete(chances, gone, 0)
