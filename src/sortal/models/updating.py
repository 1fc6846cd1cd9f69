"""Add a table's rows to a fitted model, once only, and say what changed."""

import warnings
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sortal.arrays import Array
from sortal.distributed.partitions import Batches, Part, quietly, sample
from sortal.errors import SortalError, SortalWarning, TableError
from sortal.inference.sharing import LEAST_ROWS
from sortal.models import fingerprints
from sortal.models.cobweb import Cobweb
from sortal.models.fingerprints import Digest
from sortal.models.predictors import CobwebClassifier, CobwebRegressor
from sortal.models.star import StarClassifier
from sortal.models.succession import GroupChange, Succession
from sortal.models.trees import CAP, TreeModel
from sortal.table import Attribute, Schema, Table, Value, learn
from sortal.table.encoding import listing
from sortal.table.schema import Kind, loose, value_name
from sortal.text import quoted

Updatable = TreeModel | StarClassifier


class AlreadyAddedError(TableError):
    """The model has learned these very rows before."""


@dataclass
class Changes:
    rows_before: int
    rows_added: int
    repeated: int
    """Added rows that equal one which the model already held."""
    new_columns: list[str]
    new_values: dict[str, list[Value]]
    groups: list[GroupChange] = field(default_factory=list)
    rules_added: list[str] = field(default_factory=list)
    rules_dropped: list[str] = field(default_factory=list)


def update(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    ignore: list[str] | None = None,
    force: bool = False,
    keep_case: bool = False,
) -> Changes:
    """Teach a tree, or updatable rules, the rows of a table or of `Batches`. The model changes.

    `ignore` names new columns to leave out. Rows that were added before, as a whole, raise
    `AlreadyAddedError`, and rows of mostly other columns `TableError`, unless forced. Groups keep
    their numbers and names. In a polars frame, a value in another letter case is the model's,
    unless `keep_case` is set.
    """
    before, target = learned_schema(model), target_of(model)
    if target and y is None and not isinstance(X, Batches):
        raise TableError(f"This model learns from labelled rows: pass {target.name!r} as y.")
    batches = X if isinstance(X, Batches) else Batches(lambda: [(X, y)], 1)
    known = [model.ignore] if isinstance(model.ignore, str | int) else list(model.ignore or ())
    ignored = known + [name for name in ignore or () if name not in known]
    held, added = _held(model), _added(model)
    with warnings.catch_warnings():  # learning will say the same
        warnings.simplefilter("ignore", SortalWarning)
        task = _Task(before, model.kinds, ignored, target, np.unique(held.hashes), keep_case)
        seen = batches.reduce(_look, _together, task, "Checking")
    if not force:
        _refuse_stranger(seen.columns, {a.bag or a.name for a in before.attributes})
        _refuse_repeat(seen, held, added, task.held)
    model.ignore = ignored or None
    changes = Changes(held.n_rows, seen.digest.rows, seen.repeated, [], {})
    if isinstance(model, StarClassifier):
        _update_rules(model, X, y, task, changes)
    else:
        _update_tree(model, batches, batches is X, task, changes)
    _keep(model, [*added, list(seen.digest)])
    after, now = learned_schema(model), target_of(model)
    old = {a.name: a for a in (*before.attributes, *filter(None, [target]))}
    for a in (*after.attributes, *filter(None, [now])):
        if a.name not in old:
            changes.new_columns.append(a.name)
        elif values := [v for v in a.values if value_name(v) not in old[a.name].codes]:
            changes.new_values[a.name] = values
    return changes


def learned_schema(model: Any) -> Schema:
    """The columns, without the target, and all their values. Refuses a model that cannot learn."""
    if isinstance(model, TreeModel):
        return model.schema_
    if not isinstance(model, StarClassifier):
        raise SortalError("A Star clustering cannot be updated. Cluster all the rows again.")
    if model.examples is None:
        raise SortalError(
            "These rules were saved without their rows, so they cannot be updated. "
            "Learn them again with --updatable."
        )
    return model.examples.table.schema


def target_of(model: Any) -> Attribute | None:
    """The column that a model was made to predict, if any."""
    if isinstance(model, CobwebRegressor):
        return model.target
    if not isinstance(model, StarClassifier | CobwebClassifier):
        return None
    classes = tuple(model.classes_.tolist())
    kinds: dict[type, Kind] = {str: "nominal", bool: "boolean"}
    kind = kinds.get(type(classes[-1]), "numeric")
    name = model.target.name if isinstance(model, CobwebClassifier) else model.target_name_
    return Attribute(name or "target", kind, 0, classes)


def respelled(table: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """The table with values that differ from the model's only in letter case or spacing mended."""
    for name in table.select(pl.col(pl.String)).columns:
        place = schema.positions.get(name, schema.loose_positions.get(loose(name)))
        if place is None or (a := schema.columns[place]).kind == "boolean":
            continue
        changes = {
            text: value_name(a.values[a.loose_codes[loose(text)]])
            for text in (table[name].drop_nulls().unique().sort() if a.values else ())
            if text not in a.codes and loose(text) in a.loose_codes
        }
        if changes:
            old, new = next(iter(changes.items()))
            message = f"Column {quoted(name)}: read {quoted(old)} as the model's {quoted(new)}."
            warnings.warn(message, SortalWarning, stacklevel=2)
            table = table.with_columns(pl.col(name).replace(changes))
    return table


def forget_small_updates(model: Any) -> None:
    """For a model that is passed on: a few rows could be guessed from their digest."""
    if isinstance(model, Updatable) and (added := _kept(model).get("added")):
        _keep(model, [entry for entry in added if entry[0] >= LEAST_ROWS])


def _update_tree(
    model: Any, batches: Batches, is_large: bool, task: "_Task", changes: Changes
) -> None:
    succession = Succession(model) if isinstance(model, Cobweb) else None
    tree = model.hierarchy
    if is_large and not tree.settings.max_concepts:
        cap = max(CAP, 4 * len(tree.tree.groups()), 4 * (tree.settings.max_children or 0))
        tree.settings = replace(tree.settings, max_concepts=cap)
        model.max_concepts = cap
        message = (
            f"So many rows call for a cap: from now on the tree has at most {cap:,} concepts, "
            "and keeps counts and a sample in the place of its rows."
        )
        warnings.warn(message, SortalWarning, stacklevel=3)
    for part in batches.parts("Learning"):
        with quietly() if is_large else nullcontext():
            model.partial_fit(*task.matched(part.X, part.y))
    changes.groups = succession.settle() if succession else []


def _update_rules(model: StarClassifier, X: Any, y: Any, task: "_Task", changes: Changes) -> None:
    before, weight = [str(rule) for rule in model.rules_], None
    if isinstance(X, Batches):
        X, y, _, n_rows, _ = sample(X, seed=changes.rows_before)
        weight = round(n_rows / len(X))
        message = (
            f"The rules keep a sample of {len(X):,} of these rows, each counted {weight:,} times, "
            "so their counts are estimates."
        )
        warnings.warn(message, SortalWarning, stacklevel=3)
    after = [
        str(rule) for rule in model.partial_fit(*task.matched(X, y), sample_weight=weight).rules_
    ]
    changes.rules_added = [rule for rule in after if rule not in before]
    changes.rules_dropped = [rule for rule in before if rule not in after]


class _Held(NamedTuple):
    hashes: Array
    positions: Array  # among all the rows that the model was given
    n_rows: int


def _held(model: Updatable) -> _Held:
    if isinstance(model, StarClassifier):
        assert model.examples
        table, labels, weights, classes = model.examples
        target = Attribute(model.target_name_ or "target", "nominal", 0, tuple(classes))
        codes = labels.astype(np.int32)[:, None]
        hashes = fingerprints.row_hashes(
            table, Table(Schema((target,)), codes, np.empty((len(codes), 0)))
        )
        return _Held(hashes, np.arange(len(table)), round(weights.sum()))
    table, _, positions = model.hierarchy.store.contents()
    real = positions >= 0
    hashes = fingerprints.row_hashes(table.take(real))
    return _Held(hashes, positions[real], model.hierarchy.n_given)


def _kept(model: Updatable) -> dict[str, Any]:
    return model._kept if isinstance(model, StarClassifier) else model.hierarchy.kept


def _keep(model: Updatable, added: list[list[Any]]) -> None:
    kept = _kept(model) | {"added": added}
    if isinstance(model, StarClassifier):
        model._kept = kept
    else:
        model.hierarchy.kept = kept


def _added(model: Updatable) -> list[list[Any]]:
    """Each table's rows and digest. That of the first is None if some of its rows are gone."""
    if "added" in _kept(model):
        return list(_kept(model)["added"])
    held = _held(model)
    is_whole = isinstance(model, StarClassifier) or len(held.hashes) == held.n_rows
    return [list(Digest.of(held.hashes)) if is_whole else [held.n_rows, None]]


class _Task(NamedTuple):
    schema: Schema
    kinds: Any
    ignore: list[Any]
    target: Attribute | None
    held: Array  # distinct hashes, in order
    keep_case: bool

    def matched(self, X: Any, y: Any) -> tuple[Any, Any]:
        if self.keep_case or not isinstance(X, pl.DataFrame):
            return X, y
        if self.target and isinstance(y, pl.Series):
            y = respelled(y.to_frame(self.target.name), Schema((self.target,))).to_series()
        return respelled(X, self.schema), y


class _Seen(NamedTuple):
    digest: Digest
    repeated: int
    found: Array  # which of the held hashes occur
    columns: set[str]  # those with a value


def _look(task: _Task, part: Part) -> _Seen:
    X, y = task.matched(part.X, part.y)
    tables = [learn(X, task.schema, task.kinds, task.ignore, sets=True)]
    if target := task.target:
        target = replace(target, kind="nominal") if target.values else target
        tables.append(learn({target.name: np.asarray(y)}, Schema((target,))))
    hashes = fingerprints.row_hashes(*tables)
    repeated = np.isin(hashes, task.held)
    found, table = np.isin(task.held, hashes[repeated]), tables[0]
    columns = {a.bag or a.name for a in table.schema.attributes if table.known(a).any()}
    return _Seen(Digest.of(hashes), int(repeated.sum()), found, columns)


def _together(parts: list[_Seen]) -> _Seen:
    digest = reduce(Digest.plus, (part.digest for part in parts))
    found = np.logical_or.reduce([part.found for part in parts])
    columns = set[str]().union(*(part.columns for part in parts))
    return _Seen(digest, sum(part.repeated for part in parts), found, columns)


def _refuse_stranger(columns: set[str], learned: set[str]) -> None:
    """An update cannot be undone, and a table of mostly other columns is likely the wrong one."""
    shared = len(columns & learned)
    if not shared or 2 * shared < min(len(columns), len(learned)):
        raise TableError(
            f"These rows have values in {f'only {shared}' if shared else 'none'} of the model's "
            f"columns, and lack {listing(sorted(learned - columns))}. Check the file and its "
            "header. To add them anyway, pass --force."
        )


def _refuse_repeat(seen: _Seen, held: _Held, added: list[list[Any]], distinct: Array) -> None:
    for number, (rows, total) in enumerate(added):
        if total is None:  # as many rows as the first table, and all that are left of it
            left = held.hashes[held.positions < rows]
            same = (
                rows == seen.digest.rows and len(left) and np.isin(left, distinct[seen.found]).all()
            )
        else:
            same = (rows, total) == seen.digest
        if same:
            how = "were already added to the model" if number else "are those that made the model"
            raise AlreadyAddedError(f"These rows {how}. To count them twice, pass --force.")
