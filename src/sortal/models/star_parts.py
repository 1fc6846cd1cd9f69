"""Rules for a table that comes in parts: proposed on a sample, and counted on every row."""

import warnings
from dataclasses import replace

from sortal.covering import recounting
from sortal.covering.recounting import Tally
from sortal.covering.settings import Settings
from sortal.distributed.partitions import Part, Partitions
from sortal.errors import SortalWarning
from sortal.logic import RuleSet
from sortal.models.labels import labels_of
from sortal.table import Value
from sortal.table.cells import with_values
from sortal.table.encoding import listing
from sortal.table.reader import Reader
from sortal.table.schema import value_name


def counted_on(
    parts: Partitions, rules: RuleSet, sampled: list[Value], settings: Settings
) -> tuple[RuleSet, Tally]:
    """The rules that have their least support in the whole table, and their tally there."""
    while True:
        total = parts.reduce(_tally, recounting.summed, rules, "Counting")
        least = settings.least_support(total.sizes.total())
        kept = [r for i, r in enumerate(rules) if total.covered[i, r.label] >= least]  # type: ignore[index]
        if len(kept) == len(rules):
            break
        rules = replace(rules, rules=tuple(kept))
    if unsampled := sorted(total.sizes.keys() - set(sampled), key=value_name):
        _warn(
            f"The sample had no row of the target's {listing(unsampled, 'value')}, so no rule has."
        )
    given = [*(rule.label for rule in rules), rules.default]
    wrong = sum(rows for (rule, _, label), rows in total.decided.items() if given[rule] != label)
    if settings.is_strict and wrong:
        _warn(f"The rules are consistent with a sample only: {wrong:,} rows get another label.")
    assert rules.schema is not None
    columns = (
        with_values(a, sorted(total.values.get(a.name, ()), key=value_name), ranked=False)
        for a in rules.schema.columns
    )
    return replace(rules, schema=replace(rules.schema, columns=tuple(columns))), total


def _tally(rules: RuleSet, part: Part) -> Tally:
    if not len(part.X):
        return recounting.summed([])
    return recounting.tally(rules, Reader(part.X, rules.schema), *labels_of(part.y, len(part.X)))


def _warn(message: str) -> None:
    warnings.warn(message, SortalWarning, stacklevel=5)
