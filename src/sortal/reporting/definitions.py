"""The definitions of concepts, in words, without the rules that would single anyone out."""

from collections.abc import Sequence
from typing import NamedTuple

from sortal.cobweb.concept import Concept
from sortal.describe.defining import rules_for
from sortal.describe.definition import Definition
from sortal.logic import Rule
from sortal.reporting.charts import Span
from sortal.reporting.discretion import Care
from sortal.reporting.options import sql_of
from sortal.reporting.phrases import Phrase, all_whole, phrases
from sortal.reporting.population import Population

# On a longer table, the concepts beneath the groups are defined on a sample.
DEFINED_ON = 50_000
SOUGHT_IN, MEASURED_ON = 500, 10_000  # members, and as many other rows


class Worded(NamedTuple):
    """Alternatives, each a list of phrases that all hold. `sql` is None if it would tell more."""

    alternatives: list[list[Phrase]]
    sql: str | None
    coverage: float
    precision: float
    is_poor: bool
    is_estimate: bool
    is_shortened: bool = False


def worded(found: Definition, care: Care, dialect: str, is_estimate: bool = False) -> Worded:
    words = [phrases(rule, care) for rule in found.rules]
    sql = sql_of(found, dialect) if all_whole(words) else None
    return Worded(words, sql, found.coverage, found.precision, found.is_poor, is_estimate)


def definition_of(
    concept: Concept, span: Span, rows: Population, dialect: str, is_group: bool
) -> Worded | None:
    """The model's own where that is quick to get and safe to show; else one learned here."""
    care, n_real = rows.discretion, int(rows.exact.sum())
    is_sampled = n_real > DEFINED_ON and not is_group
    found, is_shortened = None if is_sampled else concept.available_definition(), False
    if not n_real:  # learned when the model was shared, with the same care
        is_safe = found and all(care.is_enough(rule.support or 0) for rule in found.rules)
        found = found if is_safe else None
    elif found is None:
        found = _learned(span, rows, MEASURED_ON if is_sampled else n_real)
    elif is_shortened := len(large := _large(found.rules, rows)) < len(found.rules):
        found = Definition.counted(large, *rows.sides(span, n_real)) if large else None
        if found is None or found.is_poor:
            found = _learned(span, rows, n_real)
    if found is None or not found.rules:
        return None
    is_estimate = is_sampled or 0 < n_real < len(rows.exact)
    return worded(found, care, dialect, is_estimate)._replace(is_shortened=is_shortened)


def _large(rules: Sequence[Rule], rows: Population) -> list[Rule]:
    care = rows.discretion
    return [r for r in rules if care.is_enough((r.covers(care.reader) & rows.exact).sum())]


def _learned(span: Span, rows: Population, most: int) -> Definition | None:
    sought, members, weights = rows.sides(span, SOUGHT_IN if most < len(rows.exact) else most)
    if members.all() or not members.any():
        return None
    rules = rules_for(sought, members, weights, rows.discretion.least)
    table, members, weights = rows.sides(span, most)
    # A rule that covers enough rows of a sample covers enough of the whole.
    rules = [rule for rule in rules if rows.discretion.is_enough(rule.covers(table).sum())]
    return Definition.counted(rules, table, members, weights) if rules else None
