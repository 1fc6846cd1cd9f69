"""What a page says of a Star clustering, whose groups are their own definitions."""

from collections import deque
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from sortal.arrays import Array, Flags
from sortal.clustering.clusters import Cluster
from sortal.describe.definition import Definition
from sortal.logic import RuleSet
from sortal.reporting.definitions import worded
from sortal.reporting.discretion import Care, Recollection
from sortal.reporting.groups import MOST_TRAITS, SOUGHT_IN, Group, Grouping, largest
from sortal.reporting.nodes import Node, Summary
from sortal.reporting.options import Options
from sortal.reporting.phrases import counted, phrase
from sortal.reporting.population import Population, Rows, Statement
from sortal.reporting.statements import condition_of
from sortal.table import Schema
from sortal.table.reader import Reader


@dataclass(eq=False)
class _Part:
    """A cluster with the counts of the table given or, failing that, its own."""

    cluster: Cluster
    flags: Flags | None
    children: list["_Part"] = field(default_factory=list)

    @property
    def n_rows(self) -> int:
        return self.cluster.n_rows if self.flags is None else int(self.flags.sum())

    @property
    def size(self) -> float:
        return self.cluster.size if self.flags is None else self.n_rows

    def large_parts(self, reader: Reader | None, least: int) -> list["_Part"]:
        parts = (_Part(c, c.rule.covers(reader) if reader else None) for c in self.cluster.children)
        return [part for part in parts if part.n_rows >= least]

    def order(self) -> Array:
        """Its rows child by child, and then those in no child."""
        assert self.flags is not None
        rest, inner = self.flags.copy(), [child.order() for child in self.children]
        for rows in inner:
            rest[rows] = False
        return np.concatenate([*inner, np.flatnonzero(rest)])


def cluster_summary(model: Any, X: Any, options: Options) -> Summary:
    """Sizes are those of X if it is given, and otherwise of the rows learned from."""
    least, table = options.min_size, None if X is None else model._encoded(X)
    reader = None if table is None else Reader(table)
    top = _Part(model._top, None if table is None else np.ones(len(table), bool))
    large, names = top.large_parts(reader, least), model.group_names_
    groups = {}
    for part in large:
        number = model.groups_.index(part.cluster)
        groups[part] = Group(number, names[number], part.size, part.size / top.size)
    grouping = Grouping(top.size, model.schema_, len(names), largest([*groups.values()]), True)
    top.children = [part for part in large if groups[part] in grouping.groups]
    _grow(top, reader, options)

    n_shown = sum(part.n_rows for part in top.children)
    root = Node(0, top.size, (0, top.n_rows if top.n_rows - n_shown >= least else n_shown))
    rows, care = None, _recollection(model, least)
    if table is None:
        grouping.notes.append("With the table, the report adds charts and a heat map.")
        n_outside = model.left_out_ * top.size
    else:
        ones = np.ones(len(table))
        rows = Population(Rows(table, ones, ones > 0, ones, ones), top.order(), least)
        care, n_outside = rows.discretion, int((model._numbers_of(table) < 0).sum())
    is_left_out = rows is not None and root.span[1] < top.n_rows
    grouping.note_small(len(names) - len(large), least, is_left_out)
    if n_outside:
        grouping.notes.append(
            f"In no group: {counted(round(n_outside, 3), 'row')}"
            + ", which the comparisons leave out" * is_left_out
            + "."
        )
    ids = count(1)

    def place(node: Node, part: _Part) -> None:
        start = node.span[0]
        for own in part.children:
            span, rule = (start, start := start + own.n_rows), own.cluster.rule
            child = node.add(next(ids), own.size, span, groups.get(own))
            if own in groups:
                groups[own].span = span
            added = (c for c in rule.conditions if c not in part.cluster.rule.conditions)
            child.labels = [phrase(condition, care) for condition in added]
            exact = Definition(RuleSet((rule,)), 1.0, 1.0, 0.0)
            child.definition = worded(exact, care, options.dialect)
            if own in groups and not rows:
                child.statements = _saved(own.cluster, model.schema_, care)
            place(child, own)
        if rows:
            traits = rows.traits([child.span for child in node.children], node.span, SOUGHT_IN)
            for child, found in zip(node.children, traits, strict=True):
                child.statements = rows.statements(found, child.span, node.span, MOST_TRAITS)

    place(root, top)
    return Summary(grouping, root, rows)


def _grow(top: _Part, reader: Reader | None, options: Options) -> None:
    """Level by level. The rows left beside the children shown must be none, or enough."""
    waiting, room = deque(top.children), options.max_concepts - len(top.children)
    while waiting:
        part = waiting.popleft()
        parts = part.large_parts(reader, options.min_size)
        if parts and 0 < part.n_rows - sum(own.n_rows for own in parts) < options.min_size:
            parts.remove(min(parts, key=lambda own: own.n_rows))
        if len(parts) <= room:
            part.children, room = parts, room - len(parts)
            waiting += parts


def _recollection(model: Any, least: int) -> Care:
    rare = {name: set(names) for name, names in model._rare.items()}
    small = [cluster.rule for cluster in model._top.walk() if cluster.n_rows < least]
    large = [cluster.rule for cluster in model._top.walk() if cluster.n_rows >= least]
    return Recollection(least, model.descriptions == "characteristic", small, large, rare)


def _saved(cluster: Cluster, schema: Schema, care: Care) -> list[Statement]:
    """The traits that the model kept, of those the ones that leave enough rows on either side."""
    found = []
    for trait in cluster.traits(MOST_TRAITS):
        condition = condition_of(trait, schema.attribute(trait.column))
        n_true = trait.coverage * cluster.n_rows / trait.precision
        n_false = n_true / trait.baseline - n_true
        if condition and min(n_true, n_false) >= care.least - 0.5:
            found.append(
                Statement(condition, phrase(condition, care), trait.coverage, trait.baseline)
            )
    return [statement for statement in found if statement.phrase.is_whole]
