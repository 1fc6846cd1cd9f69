"""From an encoded table and its labels to a rule set."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sortal.arrays import Flags, Floats, Ints
from sortal.covering.construction import constructed
from sortal.covering.drafting import Drafter
from sortal.covering.outcomes import chances, counted, outcome_of
from sortal.covering.settings import Settings
from sortal.errors import SortalError, SortalWarning
from sortal.logic import Rule, RuleSet
from sortal.logic.narrowing import enclosing
from sortal.stars.lef import column_costs
from sortal.stars.search import Search
from sortal.stars.space import Space, packed
from sortal.table import Table, Value
from sortal.table.reader import Reader

MOST_CUTS = 64
STAR_SIZE, STRICT_STAR_SIZE = 3, 10

# Chances are counted on at most so many distinct rows.
MOST_COUNTED = 200_000


class Examples(NamedTuple):
    table: Table
    labels: Ints  # places in `classes`
    weights: Floats  # all above zero
    classes: list[Value]


def learn_rules(
    examples: Examples,
    settings: Settings,
    class_weights: Floats | None = None,
    given: Sequence[Rule] = (),
    earlier: Sequence[Rule] = (),
    seed: int = 0,
    only: int | None = None,
) -> tuple[RuleSet, Floats]:
    """The rules, and the chance of each class for each outcome (see `outcomes.outcome_of`).

    `given` rules come from a person and `earlier` ones from fewer rows. With `only`, just that
    one of two classes is covered, and the other is the default.
    """
    table, labels, weights, classes = examples
    class_weights = np.ones(len(classes)) if class_weights is None else class_weights
    for rule in given:
        if len(rule.conditions) > (most := settings.max_conditions or len(rule.conditions)):
            raise SortalError(f"The starting rule '{rule}' exceeds max_conditions={most}.")
    # An order or a taxonomy may have grown since.
    earlier = RuleSet.parse("\n".join(str(r) for r in earlier if r not in given), table.schema)
    scales = class_weights * _scale(weights, class_weights[labels])
    space = _space(examples, weights * scales[labels], settings, [*given, *earlier], seed)
    width = settings.star_size or (STRICT_STAR_SIZE if settings.is_strict else STAR_SIZE)
    costs = column_costs(settings.costs, table.schema)
    least = settings.least_support(weights.sum()) * (1 - 1e-12)
    search = Search(space, int(width), settings.evaluation(), costs)
    drafter = Drafter(search, settings, least * scales, np.unique(space.labels).tolist(), only)
    starts = [
        [(classes.index(r.label), space.mask(r), own is given) for r in own if r.label is not None]
        for own in (given, earlier)
    ]
    draft = drafter.best(*starts)

    reader = Reader(table)
    rules, targets, covers = [], [], []
    for found in draft.rules:
        rule = space.rule(found.mask, classes[found.label])
        covered = rule.covers(reader)
        is_right = covered & (labels == found.label)
        if least and weights[is_right].sum() < least:
            continue
        if settings.trim != "general" and is_right.any() and not found.given:
            rule = _trimmed(rule, table, reader, is_right, settings)
            covered = rule.covers(reader)
        rules.append(rule)
        targets.append(found.label)
        covers.append(packed(covered))
    rules = counted(rules, targets, covers, labels, weights, class_weights)
    rule_set = RuleSet(tuple(rules), classes[draft.default], draft.flexible, table.schema)

    if (lost := len(given) - sum(found.given for found in draft.rules)) > 0:
        _warn(f"{lost} of the starting rules went: the rows, a limit or the default overrule them.")
    for rule in rules:
        if not rule.support:
            _warn(f"The starting rule '{rule}' covers no row. Check its values.")
    if settings.is_strict:
        is_left = draft.first_covering() == len(draft.rules)
        if settings.cover == "ordered" or only is not None:
            is_left &= space.labels != draft.default
        if is_left.any():
            _warn(
                f"No consistent rule within the limits covers {is_left.sum():,} distinct rows. "
                "Relax max_conditions, max_rules or min_support, or use the tolerant mode."
            )
    if len(space) > MOST_COUNTED:  # the first places are a sample that row order does not change
        rows = np.flatnonzero(space.places < MOST_COUNTED)
        reader, labels, weights = Reader(table.take(rows)), labels[rows], weights[rows]
    every = np.array([*targets, draft.default])
    outcomes = outcome_of(*rule_set.decide(reader), every)
    return rule_set, chances(outcomes, every, labels, weights * scales[labels], len(classes))


def _warn(message: str) -> None:
    warnings.warn(message, SortalWarning, stacklevel=5)


def _scale(weights: Floats, by_class: Floats) -> float:
    """Whole weights count as repeated rows. Others, and class weights, add no evidence."""
    are_counts = (weights == weights.round()).all()
    return float((weights.sum() if are_counts else len(weights)) / (weights * by_class).sum())


def _space(
    examples: Examples, weights: Floats, settings: Settings, rules: Sequence[Rule], seed: int
) -> Space:
    table, labels = examples.table, examples.labels
    made = constructed(table, labels, weights) if settings.construct else []

    def build(apart: Flags | None) -> Space:
        return Space(
            table,
            labels,
            weights,
            most_cuts=MOST_CUTS,
            constructed=made,
            rules=rules,
            apart=apart,
            seed=seed,
        )

    space = build(None)
    if not settings.is_strict:
        return space
    # A row too light to change a sum could not be told from no row.
    weights = np.maximum(weights, weights.sum() * 1e-9)
    apart = _contested(space)[space.places]
    space = build(apart)
    if not (contested := _contested(space)).any():
        return space
    if settings.contradictions == "error":
        points = space.points[space.places]
        row = int(contested[space.places].argmax())
        other = int(((points == points[row]) & (labels != labels[row])).argmax())
        raise SortalError(
            f"Rows {row} and {other} are equal but differ in class, so no rules are consistent. "
            "Pass contradictions='majority' or 'ignore', or use the tolerant mode."
        )
    kept = ~contested
    if settings.contradictions == "majority":
        order = np.lexsort((space.labels, -space.weights, space.points))
        kept[order[np.append(True, np.diff(space.points[order]) != 0)]] = True
    if not kept.any():
        raise SortalError("Every row is contradicted by another. Pass contradictions='majority'.")
    _warn(
        f"{np.count_nonzero(~kept[space.places]):,} rows equal others of another class, and were "
        f"set aside (contradictions={settings.contradictions!r})."
    )
    return space.without(~kept)


def _contested(space: Space) -> Flags:
    _, places, counts = np.unique(space.points, return_inverse=True, return_counts=True)
    return counts[places] > 1


def _trimmed(rule: Rule, table: Table, reader: Reader, rows: Flags, settings: Settings) -> Rule:
    """The rule narrowed to the values of the rows of its class that it covers."""
    conditions = [c & enclosing(c.attribute, reader, rows) for c in rule.conditions]
    if settings.trim == "specific":
        tested = {c.column for c in rule.conditions}
        others = (a for a in table.schema.attributes if a.name not in tested)
        more = [enclosing(a, reader, rows) for a in sorted(others, key=lambda a: a.name)]
        more = [c for c in more if not (c.admits_all and c.missing)]
        if settings.max_conditions:  # the narrowest say most
            more.sort(key=lambda c: int(c.covers(reader).sum()))
        conditions = (conditions + more)[: settings.max_conditions]
    return Rule(tuple(conditions), rule.label)
