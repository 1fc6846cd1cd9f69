"""Make a hierarchy smaller: fold concepts away, and put stand-ins in the place of rows."""

from dataclasses import replace

import numpy as np

from sortal.arrays import Array, Codes, Flags, Floats
from sortal.cobweb import paths
from sortal.cobweb.hierarchy import Hierarchy
from sortal.cobweb.kernels.state import NEXT_ID, NONE, ROOT
from sortal.cobweb.regroup import without_only_children
from sortal.cobweb.tree import Shape, Tree
from sortal.errors import SortalError
from sortal.table import Attribute, Table
from sortal.table.bags import member_name


def nearest_kept(tree: Tree, keep: Flags) -> Codes:
    """For each row, the lowest of the kept concepts that holds it. `keep` goes by node."""
    nodes = tree.leaves()
    while len(lost := np.flatnonzero(~keep[nodes])):
        nodes[lost] = tree.at["parent"][nodes[lost]]
    return nodes


def kept_shape(tree: Tree, keep: Flags, leaves: Codes) -> Shape:
    """The shape of the kept concepts, which include their ancestors, with rows in these nodes."""
    preorder = tree.walk(ROOT)[0]
    nodes = preorder[keep[preorder]]
    place = np.full(len(tree.at) + 1, NONE, np.int32)
    place[nodes] = np.arange(len(nodes))
    left, parents, places = without_only_children(place[tree.at["parent"][nodes]])
    ids, next_id = tree.at["id"][nodes[left]], int(tree.nodes.tally[NEXT_ID])
    return Shape(parents, ids, places[place[leaves]], next_id)


def to_least_size(model: Hierarchy, least: int) -> Hierarchy:
    """A copy in which every concept has at least so many rows.

    The rows of smaller concepts move to their best hosts among the rest. Left with the parent,
    they could be worked out by subtracting the children.
    """
    tree = model.tree
    if tree.n_rows < least:
        raise SortalError(f"No concept can have {least} rows: the model has {tree.n_rows}.")
    preorder = tree.walk(ROOT)[0]
    keep = np.zeros(len(tree.at), bool)
    keep[preorder] = tree.at["n_rows"][preorder] >= least
    n_large = np.bincount(tree.at["parent"][preorder[1:]], keep[preorder[1:]], len(keep))
    leaves = nearest_kept(tree, keep)
    strays = np.flatnonzero(n_large[leaves] > 0)
    leaves[strays] = paths.descend(model, model.store.table.take(strays), leaves[strays], least)
    return model.reshaped(kept_shape(tree, keep, leaves))


def with_stand_ins(model: Hierarchy, shape: Shape, hide: Flags) -> Hierarchy:
    """A copy in which the hidden rows of each leaf give way to made-up ones with the same counts.

    The stand-ins follow from the leaf's counts, means and deviations alone, so they say nothing
    more.
    """
    table, weights, positions = model.store.contents()
    made, made_weights, made_leaves = stand_ins(table.take(hide), weights[hide], shape.leaves[hide])
    real = table.take(~hide)
    rows = Table(
        table.schema, np.vstack([real.codes, made.codes]), np.vstack([real.numbers, made.numbers])
    )
    return model.reshaped(
        shape._replace(leaves=np.append(shape.leaves[~hide], made_leaves)),
        (
            rows,
            np.append(weights[~hide], made_weights),
            np.append(positions[~hide], np.full(len(made), NONE)),
        ),
    )


def stand_ins(table: Table, weights: Floats, leaves: Array) -> tuple[Table, Floats, Array]:
    """Lay each column's values end to end, leaf after leaf, and cut wherever one of them ends."""
    distinct, leaves, sizes = np.unique(leaves, return_inverse=True, return_counts=True)
    per_length = np.bincount(leaves, weights) / sizes
    lengths = weights / per_length[leaves]  # a leaf is as long as it has rows, whatever they weigh
    runs = {a: _runs(table, a, lengths, leaves) for a in table.schema.attributes}
    cuts = np.unique(np.concatenate([[0.0], *(ends for ends, _ in runs.values())]))
    middles = (cuts[1:] + cuts[:-1]) / 2
    made = Table(
        table.schema,
        np.empty((len(middles), table.codes.shape[1]), np.int32),
        np.empty((len(middles), table.numbers.shape[1])),
    )
    for attribute, (ends, values) in runs.items():
        made.column(attribute)[:] = values[np.searchsorted(ends, middles)]
    owners = np.searchsorted(sizes.cumsum(), middles)
    return made, np.diff(cuts) * per_length[owners], distinct[owners]


def _runs(
    table: Table, attribute: Attribute, lengths: Floats, leaves: Array
) -> tuple[Floats, Array]:
    """Where each of a column's values ends on the line, and those values."""
    cells, known, sizes = table.column(attribute), table.known(attribute), np.bincount(leaves)
    if attribute.kind in ("numeric", "date"):  # two points carry a mean and a deviation
        mass = np.bincount(leaves, lengths * known)
        shares = (lengths * known / np.maximum(mass, 1e-300)[leaves])[known]
        least = np.full(len(mass), np.nan)
        np.fmin.at(least, leaves, cells)
        mean = least + np.bincount(
            leaves[known], shares * (cells - least[leaves])[known], len(mass)
        )
        spread = (
            np.bincount(leaves[known], shares * (cells - mean[leaves])[known] ** 2, len(mass))
            ** 0.5
        )
        values = np.column_stack([mean - spread, mean + spread, np.nan * mean]).ravel()
        masses = np.column_stack([mass / 2, mass / 2, sizes - mass]).ravel()
        owners = np.repeat(np.arange(len(mass)), 3)
    else:
        n_codes = len(attribute.values) + 1
        keys = leaves.astype(np.int64) * n_codes + np.where(known, cells + 1, 0).astype(np.int64)
        keys, places = np.unique(keys, return_inverse=True)
        masses, owners, values = np.bincount(places, lengths), keys // n_codes, keys % n_codes - 1
        values = values if attribute.is_coded else np.where(values < 0, np.nan, values)
    # On a binary grid, ends that should meet do meet; each leaf ends on its whole number.
    total, last = masses.cumsum(), np.append(owners[1:] != owners[:-1], True)
    ends = total - (total[last] - sizes.cumsum())[owners]
    return np.maximum.accumulate((ends * 2**24).round() / 2**24), values


def without_rare_values(table: Table, least: int) -> Table:
    """Values that fewer than so many rows have become holes, and their names are forgotten."""
    codes, numbers, columns = table.codes.copy(), table.numbers.copy(), []
    for a in table.schema.columns:
        if a.kind == "nominal":  # the values of the other kinds were declared
            common = np.bincount(table.column(a) + 1, minlength=len(a.values) + 1)[1:] >= least
            codes[:, a.index] = np.append(np.where(common, common.cumsum() - 1, NONE), NONE)[
                table.column(a)
            ]
            a = replace(
                a, values=tuple(v for v, keep in zip(a.values, common, strict=True) if keep)
            )
        is_member = a.bag and a.name != member_name(a.bag)
        if is_member and (np.abs(table.column(a)) > 0).sum() < least:
            numbers[:, a.index] *= 0
            a = replace(a, name=member_name(a.bag, f"forgotten member {a.index}"))
        columns.append(a)
    return Table(replace(table.schema, columns=tuple(columns)), codes, numbers)
