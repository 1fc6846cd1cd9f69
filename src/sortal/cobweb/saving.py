"""A hierarchy as plain data and back. Counts are not saved: they follow from rows and shape."""

from dataclasses import asdict
from typing import Any

import numpy as np

from sortal.arrays import checked
from sortal.cobweb import scales
from sortal.cobweb.hierarchy import Hierarchy
from sortal.cobweb.kernels.state import NONE
from sortal.cobweb.membership import Membership
from sortal.cobweb.settings import Settings
from sortal.cobweb.store import RowStore
from sortal.cobweb.tree import Shape, Tree
from sortal.table import Table, row_weights


def to_state(model: Hierarchy) -> dict[str, Any]:
    table, weights, positions = model.store.contents()
    return {
        "settings": asdict(model.settings),
        "fixed_groups": model.tree.limits.fixed_groups,
        "table": table.to_state(),
        "weights": weights,
        "positions": positions,
        "scales": model.tree.rows.scales[:, : table.numbers.shape[1]],
        "shape": model.tree.shape()._asdict(),
        "membership": asdict(model.membership),
        "n_given": model.n_given,
        "measured_at": model.measured_at,
        "measure_at": model.measure_at,
        "library": model.library,
        "n_hidden": model.n_hidden,
        "kept": model.kept,
    }


def from_state(state: dict[str, Any]) -> Hierarchy:
    """Raises ValueError, TypeError or KeyError before anything unsound can reach a kernel."""
    table = Table.from_state(state["table"])
    n_rows, n_numeric = table.numbers.shape
    weights = row_weights(checked(state["weights"], np.float64, n_rows), n_rows)
    positions = checked(state["positions"], np.int64, n_rows)
    measures = scales.unmeasured(n_numeric)
    measures[:, :n_numeric] = checked(state["scales"], np.float64, 3, n_numeric)
    settings, saved = Settings(**state["settings"]), state["membership"]
    membership = Membership(
        float(saved["blur"]),
        bool(saved["by_size"]),
        tuple(map(float, saved["nominal_salience"])),
        tuple(map(float, saved["numeric_salience"])),
    )
    n_given, measured_at, measure_at = (
        int(state[n]) for n in ("n_given", "measured_at", "measure_at")
    )
    shares = (membership.blur, *membership.nominal_salience, *membership.numeric_salience)
    if not (
        table.schema.attributes
        and weights.all()
        and ((positions >= NONE) & (positions < n_given)).all()
        and not np.isinf(measures).any()
        and (measures[1:] >= 0).all()
        and 0 <= measured_at <= n_rows < measure_at
        and all(0 < share <= 1 for share in shares)
        and len(membership.nominal_salience) <= table.codes.shape[1]
        and len(membership.numeric_salience) <= n_numeric
        and isinstance(state["kept"], dict)
        and state["n_hidden"] + n_rows > 0
        and state["library"] in ("pandas", "polars", "pyarrow")
    ):
        raise ValueError("its figures contradict each other")
    store, shape = RowStore(table, weights, positions, settings), _shape(state["shape"], n_rows)
    limits = settings.limits(bool(state["fixed_groups"]))
    tree = Tree(store.rows(measures), limits, shape)
    schedule, rest = (n_given, measured_at, measure_at), (int(state["n_hidden"]), state["kept"])
    return Hierarchy(settings, store, tree, membership, *schedule, state["library"], *rest)


def _shape(saved: dict[str, Any], n_rows: int) -> Shape:
    n_nodes = len(saved["parents"])
    parents = checked(saved["parents"], np.int32, n_nodes)
    ids = checked(saved["ids"], np.int64, n_nodes)
    leaves, next_id = checked(saved["leaves"], np.int32, n_rows), int(saved["next_id"])
    if not (
        n_nodes > 0
        and parents[0] == NONE
        and ((parents[1:] >= 0) & (parents[1:] < np.arange(1, n_nodes))).all()
        and ((leaves >= 0) & (leaves < n_nodes)).all()
        and 0 <= ids.min() <= ids.max() < next_id < 2**62
        and len(np.unique(ids)) == n_nodes
    ):
        raise ValueError("its concepts do not form a tree")
    n_children = np.bincount(parents[1:], minlength=n_nodes)
    holds_rows = np.bincount(leaves, minlength=n_nodes) > 0
    if (n_children[1:] == 1).any() or (holds_rows != (n_children == 0)).any():
        raise ValueError("its rows and its concepts do not match")
    return Shape(parents, ids, leaves, next_id)
