"""What a page says of a set of rules."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from sortal.arrays import Flags
from sortal.logic import Rule, RuleSet
from sortal.reporting.discretion import Care, Discretion, Recollection
from sortal.reporting.options import Options, sql_of
from sortal.reporting.phrases import Phrase, all_whole, phrases
from sortal.reporting.results import Results, results_of
from sortal.table.reader import Reader
from sortal.table.schema import value_name

MOST_RULES = 300
MOST_OVERLAPPING = 14

# A browser lays out more than this slowly, and nobody reads it.
MOST_SQL = 400_000


class Line(NamedTuple):
    """`number` is the rule's place in its set, as `explain` gives it."""

    number: int
    rule: Rule
    phrases: list[Phrase]
    label: str
    colour: int
    sql: str | None


class Overlap(NamedTuple):
    """Of the rules that cover most: how many rows each pair shares."""

    lines: list[Line]
    counts: list[list[int]]
    n_rows: int  # that two rules or more cover
    n_disputed: int  # that rules of different labels cover


class Uncovered(NamedTuple):
    n_rows: int
    results: Results | None


@dataclass
class RuleSummary:
    rules: RuleSet
    lines: list[Line]
    n_small: int
    sql: str | None
    is_discreet: bool  # whether anything was withheld
    n_rows: int | None = None
    overlap: Overlap | None = None
    uncovered: Uncovered | None = None
    results: list[Results] = field(default_factory=list)

    @property
    def default(self) -> str | None:
        return None if self.rules.default is None else value_name(self.rules.default)

    @property
    def widest(self) -> float:
        return max((line.rule.support or 0 for line in self.lines), default=0) or 1


def rule_summary(
    rules: RuleSet, reader: Reader | None, truth: list[Any] | None, is_tight: bool, options: Options
) -> RuleSummary:
    """Rules are tight if their bounds and lists are just those of the rows that they cover."""
    least = options.min_size

    def is_large(rule: Rule) -> bool:
        # Weights may make one row look like many, so a table that is given has a say too.
        sizes = [rule.support, rule.covers(reader).sum() if reader else None]
        return least == 1 or all(size is None or size >= least for size in sizes)

    large = {number: rule for number, rule in enumerate(rules) if is_large(rule)}
    small = (rule for number, rule in enumerate(rules) if number not in large)
    care: Care = (
        Discretion(reader, np.ones(reader.n_rows), least)
        if reader
        else Recollection(least, is_tight, small, large.values())
    )
    colours = {label: place for place, label in enumerate(sorted(rules.by_label(), key=str))}
    lines = []
    for number, rule in large.items():
        words = phrases(rule, care)
        sql = sql_of(rule, options.dialect) if all_whole([words]) else None
        label = "" if rule.label is None else value_name(rule.label)
        lines.append(Line(number, rule, words, label, colours[rule.label], sql))
    is_discreet = len(lines) < len(rules) or not all_whole([line.phrases for line in lines])
    whole = None if is_discreet else sql_of(rules, options.dialect)
    summary = RuleSummary(
        rules,
        _widest(lines, MOST_RULES),
        len(rules) - len(lines),
        whole if whole and len(whole) <= MOST_SQL else None,
        is_discreet,
    )
    if reader:
        _apply(summary, reader, truth, least)
    return summary


def _widest(lines: list[Line], most: int) -> list[Line]:
    return sorted(
        sorted(lines, key=lambda line: -(line.rule.support or 0))[:most],
        key=lambda line: line.number,
    )


def _apply(summary: RuleSummary, reader: Reader, truth: list[Any] | None, least: int) -> None:
    rules = summary.rules
    n_rules, n_labels = np.zeros((2, reader.n_rows), np.int32)
    for places in rules.by_label().values():
        covering = np.zeros(reader.n_rows, np.int32)
        for place in places:
            covering += rules[place].covers(reader)
        n_rules += covering
        n_labels += covering > 0
    lines = _widest(summary.lines, MOST_OVERLAPPING)
    covers: list[Flags] = [line.rule.covers(reader) for line in lines]
    counts = [[int(np.count_nonzero(a & b)) for b in covers] for a in covers]
    summary.n_rows = reader.n_rows
    summary.overlap = Overlap(lines, counts, int((n_rules > 1).sum()), int((n_labels > 1).sum()))
    left = n_rules == 0
    summary.uncovered = Uncovered(int(left.sum()), None)
    if truth is not None:
        actual, predicted = np.array(truth, object), rules.predict(reader)
        summary.results.append(results_of("the rows given", actual, predicted, least))
        if left.sum() >= least:
            own = results_of("the uncovered rows", actual[left], predicted[left], least)
            summary.uncovered = Uncovered(int(left.sum()), own)
