"""The plain incremental algorithm: rows are sorted one by one, in the order given."""

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.cobweb import scales, upkeep
from sortal.cobweb.hierarchy import GROWTH, OF_THE_ROWS, Hierarchy
from sortal.cobweb.kernels.intake import first_stranger
from sortal.cobweb.settings import Settings
from sortal.cobweb.store import RowStore
from sortal.cobweb.tree import Tree, slice_length
from sortal.table import Table
from sortal.table.bags import member_name


def begin(table: Table, weights: Floats, settings: Settings) -> Hierarchy:
    # The start is all that comes before the first chore, and at least one row of some weight.
    n_first = max(upkeep.rows_until_due(settings, 0) - 1, int((weights > 0).argmax()) + 1)
    store = RowStore(*_weighty(table.take(slice(n_first)), weights[:n_first], 0), settings)
    tree = Tree(store.rows(scales.unmeasured(table.numbers.shape[1])), settings.limits(False))
    model = Hierarchy(settings, store, tree, n_given=min(n_first, len(table)))
    _catch_up(model)
    _learn(model, table.take(slice(n_first, None)), weights[n_first:])
    return model


def learn(model: Hierarchy, table: Table, weights: Floats) -> None:
    """Go on with more rows. If that is interrupted, the model stays as it was."""
    tree, before = model.tree, dict(vars(model))
    is_long = len(table) > min(
        slice_length(tree.rows), upkeep.rows_until_due(model.settings, model.n_given) - 1
    )
    shape, rows = tree.shape() if is_long else None, tree.rows
    try:
        _learn(model, table, weights)
    except BaseException:
        if shape:
            vars(model).update(before, tree=Tree(rows, tree.limits, shape))
        else:  # short work: finishing it is the quickest way to a sound state
            _catch_up(model)
        raise


def _learn(model: Hierarchy, table: Table, weights: Floats) -> None:
    done = 0
    while done < len(table):
        due = upkeep.rows_until_due(model.settings, model.n_given)
        part, store = slice(done, done + due), model.store.copy()
        store.append(*_weighty(table.take(part), weights[part], model.n_given))
        _adopt(model, store)
        model.n_given += len(weights[part])
        _catch_up(model)
        if len(weights[part]) == due:
            vars(model).update(vars(upkeep.tended(model)))
        done += due


def _adopt(model: Hierarchy, store: RowStore) -> None:
    old, model.store, model.cache = model.store, store, {}
    model.kept = {name: value for name, value in model.kept.items() if name not in OF_THE_ROWS}
    measures = scales.widened(model.tree.rows.scales, store.layout.n_numeric)
    was, now = old.schema, store.schema
    for member in now.ordered[len(was.ordered) :]:
        if member.bag:  # it has been 0 for as long as its bag has been measured
            measures = measures.copy()
            measures[0, member.index] = 0 * measures[0, now.by_name[member_name(member.bag)].index]
    reranked = was is not now and was.ordered != now.ordered[: len(was.ordered)]
    if store.layout is not old.layout or reranked:
        model.tree.recount(store.rows(measures))
    else:
        model.tree.extend(store.rows(measures))


def _catch_up(model: Hierarchy) -> None:
    """Sort the stored rows that the tree lacks.

    Scales are measured again at row counts that follow from the rows alone, so the tree does
    not depend on how they were batched: whenever the rows have grown fourfold, and soon after a
    row that they do not cover.
    """
    tree, size = model.tree, model.store.size
    while (done := tree.n_rows) < size:
        rows, ahead = tree.rows, tree.rows.numbers[done : model.measure_at - 1]
        if (stranger := first_stranger(ahead, rows.scales, scales.REACH)) >= 0:
            soonest = max(done + stranger + 1, model.measured_at * 9 // 8)
            model.measure_at = min(model.measure_at, soonest)
        if done + 1 < model.measure_at:
            tree.insert(np.arange(done, min(size, model.measure_at - 1), dtype=np.int32))
            continue
        if rows.numbers.size:
            tree.recount(rows._replace(scales=model.store.measure(done + 1)))
        model.measured_at, model.measure_at = done + 1, GROWTH * (done + 1)


def _weighty(table: Table, weights: Floats, first: int) -> tuple[Table, Floats, Ints]:
    """The rows of positive weight, with their weights and their positions counted from `first`."""
    kept = weights.nonzero()[0]
    if len(kept) < len(weights):
        table, weights = table.take(kept), weights[kept]
    return table, weights, first + kept
