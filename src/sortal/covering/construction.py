"""Constructive induction: comparisons and counts that say more than the columns in them do."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from sortal.arrays import Array, Floats, Ints
from sortal.logic.constructed import MEASURED, comparison, count, listed, numbers
from sortal.table import Attribute, Table, Value
from sortal.table.reader import Reader
from sortal.table.schema import value_name

MOST_KEPT = 24
MOST_ROWS = 5_000
MOST_COLUMNS = 64  # the most telling ones are compared; a count spans at most four times as many

# An attribute must tell this many nats more than its best column, over all rows.
LEAST_GAIN = 3.0


def constructed(table: Table, labels: Ints, weights: Floats) -> list[Attribute]:
    """The most telling new attributes. The search then uses those that make better rules."""
    if len(table) > MOST_ROWS:
        rows = np.lexsort((labels, table.sort_keys()))
        rows = rows[np.linspace(0, len(rows) - 1, MOST_ROWS, dtype=int)]
        table, labels, weights = table.take(rows), labels[rows], weights[rows]
    reader = Reader(table)
    columns = sorted((a for a in table.schema.attributes if a.kind != "set"), key=lambda a: a.name)

    def evidence(attribute: Attribute) -> float:
        return round(_evidence(_bins(reader, attribute), labels, weights), 6)

    alone = {a.name: evidence(a) for a in columns}
    best = sorted(
        sorted(columns, key=lambda a: -alone[a.name])[:MOST_COLUMNS], key=lambda a: a.name
    )
    pairs = (comparison(a, b) for a, b in combinations(best, 2) if _are_alike(table, a, b))
    found = []
    for attribute in (*pairs, *_counts(columns)):
        assert hasattr(attribute, "operands")
        own = evidence(attribute)
        if own > max(0, *(alone[a.name] for a in attribute.operands)) + LEAST_GAIN:
            found.append((own, attribute))
    return [attribute for _, attribute in sorted(found, key=lambda pair: -pair[0])[:MOST_KEPT]]


def _are_alike(table: Table, a: Attribute, b: Attribute) -> bool:
    if a.kind not in MEASURED or a.kind != b.kind:
        return (a.kind == "boolean") == (b.kind == "boolean") and len(a.codes.keys() & b.codes) > 1
    return bool((table.known(a) & table.known(b)).any())


def _counts(columns: list[Attribute]) -> Iterator[Attribute]:
    """Of each value: in all columns that have it, and in those that have just the same values."""
    groups: dict[tuple[str, frozenset[str]], tuple[Value, list[Attribute]]] = {}
    for a in columns:
        names = frozenset(a.codes)
        for value in sorted(a.values, key=value_name) if len(names) <= MOST_COLUMNS else ():
            for scope in (frozenset[str](), names):
                groups.setdefault((repr(value), scope), (value, []))[1].append(a)
    made = (count(v, own) for v, own in groups.values() if 2 < len(own) <= 4 * MOST_COLUMNS)
    return iter(dict.fromkeys(made))


def _bins(reader: Reader, attribute: Attribute) -> Array:
    if attribute.kind not in MEASURED:
        return listed(reader, attribute)[0] + 1
    cells = numbers(reader, attribute)
    distinct = np.unique(cells)  # holes come last, as one
    return np.searchsorted(distinct, cells) * min(len(distinct), 12) // len(distinct)


def _evidence(bins: Array, labels: Ints, weights: Floats) -> float:
    """The log-likelihood that the bins gain on the labels, less what chance alone would."""
    n_labels = labels.max() + 1
    joint = np.bincount(bins * n_labels + labels, weights, (bins.max() + 1) * n_labels)
    joint = joint.reshape(-1, n_labels)
    expected = np.outer(joint.sum(1), joint.sum(0)) / joint.sum()
    seen = joint > 0
    freedom = (seen.any(1).sum() - 1) * (seen.any(0).sum() - 1)
    return float(joint[seen] @ np.log(joint[seen] / expected[seen]) - freedom / 2)
