"""Learn a hierarchy from a whole table, free of the order of its rows, and choose its groups."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sortal.arrays import Codes, Floats
from sortal.cobweb import order, partition, upkeep
from sortal.cobweb.growing import grown_beneath
from sortal.cobweb.hierarchy import GROWTH, Hierarchy
from sortal.cobweb.kernels.state import NEXT_ID, ROOT
from sortal.cobweb.membership import Membership
from sortal.cobweb.regroup import regroup
from sortal.cobweb.settings import Settings
from sortal.cobweb.settle import settle
from sortal.cobweb.store import RowStore, select
from sortal.errors import SortalError
from sortal.table import Table

# The costly searches look at this many rows, drawn at random. The tree holds them all.
SEARCHED_ROWS = 8192


class Means(NamedTuple):
    random: np.random.Generator
    n_jobs: int | None


def ordered(table: Table, weights: Floats, settings: Settings, means: Means) -> Hierarchy:
    """A hierarchy without settled groups. The table's values must be coded in sorted order."""
    model = _begun(table, weights, settings, None, means)
    return _finished(model, np.full(model.store.size - model.tree.n_rows, ROOT), means)


def grouped(
    table: Table, weights: Floats, settings: Settings, k: int | None, means: Means
) -> Hierarchy:
    """A hierarchy whose top level is settled into k groups, or into as many as are best."""
    model = _begun(table, weights, settings, k, means)
    n_first = model.tree.n_rows
    labels, model.membership = _groups(model, slice(n_first), k, means)
    # A group may have none of the first rows, and must still have a concept to grow from.
    if len(np.unique(labels[:n_first])) <= labels.max():
        model.tree.recount(model.store.rows(model.tree.rows.scales))
        model.tree.insert(np.arange(n_first, model.store.size, dtype=np.int32))
        n_first = model.store.size
    model.tree = regroup(model.tree, labels[:n_first], fixed=k is not None)
    return _finished(model, np.array(model.tree.groups())[labels[n_first:]], means)


def cut(model: Hierarchy, k: int | None, means: Means) -> Hierarchy:
    """A copy with other groups at the top, made of the same concepts."""
    size, searched = model.store.size, _searched(k)
    _require_distinct(model.store.table, k)
    model = replace(model, kept={n: v for n, v in model.kept.items() if n != "numbers"})
    if (model.store.positions < 0).any():
        return _cut_between_leaves(model, k, means)
    model = model.reshaped(model.tree.shape())
    sample = means.random.choice(size, searched, replace=False) if size > searched else slice(size)
    labels, model.membership = _groups(model, sample, k, means)
    model.tree = regroup(model.tree, labels, fixed=k is not None)
    return model


def _cut_between_leaves(model: Hierarchy, k: int | None, means: Means) -> Hierarchy:
    """Stand-ins mean nothing apart, so whole concepts are merged down, and nothing is settled."""
    model = model.reshaped(model.tree.shape())
    nodes = partition.frontier(model.tree, (k or 0) + partition.FRONTIER)
    if len(nodes) < (k or 1):
        raise SortalError(
            f"Cannot make {k} groups: the model has {len(nodes)} leaves, and not their rows."
        )
    parts, search = model.tree.labels(nodes), partition.Search(model.store.layout, model.tree.rows)
    cuts = list(search.merge_down(parts, len(nodes), k or 1))
    best = cuts[-1] if k else max(cuts, key=lambda cut: (cut[1] - cuts[-1][1]) / cut[0])
    return replace(
        model, tree=regroup(model.tree, best[2][parts], k is not None), membership=Membership()
    )


def _searched(k: int | None) -> int:
    return max(SEARCHED_ROWS, 16 * (k or 0))


def _begun(
    table: Table, weights: Floats, settings: Settings, k: int | None, means: Means
) -> Hierarchy:
    """All the rows stored, shuffled, and a good tree of the first of them."""
    shuffled = means.random.permutation(table.canonical_order(weights))
    store = RowStore(table.take(shuffled), weights[shuffled], shuffled, settings)
    _require_distinct(store.table, k)
    if k and settings.max_concepts and 4 * k > settings.max_concepts:
        raise SortalError(f"{k} groups need max_concepts of at least {4 * k}.")
    rows = store.rows(store.measure(store.size))
    tree = order.grow_in_good_order(select(rows, slice(_searched(k))), settings.limits(False))
    order.redistribute(tree, tree.walk(ROOT)[0])
    return Hierarchy(
        settings, store, tree, Membership(), len(table), store.size, GROWTH * store.size
    )


def _groups(model: Hierarchy, sample: Any, k: int | None, means: Means) -> tuple[Codes, Membership]:
    """Search on a sample of the tree's rows, and settle on all stored rows."""
    tree, layout, rows = model.tree, model.store.layout, model.store.rows(model.tree.rows.scales)
    search, membership = partition.Search(layout, select(rows, sample)), Membership()
    if k is None:
        labels, k = partition.by_utility(search, tree, sample)
    else:
        labels, membership = partition.by_likelihood(search, tree, sample, k, *means)
    if len(labels) < model.store.size:
        labels = search.likelihood(membership, *search.count(labels, k)).assign(rows, means.n_jobs)[
            0
        ]
    return settle(partition.Search(layout, rows, means.n_jobs), labels, k, membership)


def _finished(model: Hierarchy, starts: Any, means: Means) -> Hierarchy:
    """With the remaining rows sorted in from their `starts`, and short ids from the top down."""
    if len(starts):
        model.tree = grown_beneath(
            model.tree, model.store.rows(model.tree.rows.scales), starts, means.n_jobs
        )
    tree = model.tree
    upkeep.fold(tree, model.settings)
    preorder = tree.walk(ROOT)[0]
    is_top = tree.at["parent"][preorder] <= ROOT
    tree.at["id"][np.append(preorder[is_top], preorder[~is_top])] = np.arange(len(preorder))
    tree.nodes.tally[NEXT_ID] = len(preorder)
    is_large = model.settings.max_concepts and model.store.size > upkeep.SUMMARY_ROWS
    return upkeep.summarised(model) if is_large else model


def _require_distinct(table: Table, k: int | None) -> None:
    if k is None or len(np.unique(table.take(slice(16 * k)).sort_keys())) >= k:
        return
    if (distinct := len(np.unique(table.sort_keys()))) < k:
        raise SortalError(
            f"Cannot make {k} groups: the table has only {distinct} distinct "
            f"row{'s' * (distinct > 1)} (n_samples={len(table)}). Ask for at most {distinct}."
        )
