"""Match a table's columns to a schema by name, and encode them."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sortal.arrays import Array
from sortal.errors import SortalWarning, TableError
from sortal.parallel import slices
from sortal.table.bags import MOST_MEMBERS, Bags
from sortal.table.cells import codes_of, kind_of, listed, numbers_of, with_values
from sortal.table.columns import Column
from sortal.table.declarations import declared_attribute
from sortal.table.familiar import familiar
from sortal.table.frames import Input, open_input
from sortal.table.schema import Attribute, Schema, loose, loose_index
from sortal.table.sets import holds_sets, listed_sets
from sortal.table.table import Table

# By column name or position: a kind, an ordinal's values in their order, or a structure.
Kinds = Mapping[Any, str | Sequence[Any] | Mapping[str, Any]]

# Columns are turned into rows this many at a time, which stay in the cache.
BLOCK_ROWS = 8192


def learn(
    X: Any,
    schema: Schema | None = None,
    kinds: Kinds | None = None,
    ignore: Iterable[Any] | None = None,
    *,
    sets: bool = False,
    allow_empty: bool = False,
    commonest: bool = False,
) -> Table:
    """Encode X under a new schema, or under `schema` extended by X's new columns and values.

    Set-valued columns become counts of their members unless the caller can use `sets`. Where
    there are too many members, those that come first are counted, or else the `commonest`.
    """
    if schema and (table := familiar(X, schema)):
        return table
    source = open_input(X)
    known = schema or Schema(named=source.named)
    names = match(source, known) if schema else source.names
    declared = _declared(kinds, ignore, names, strict=not schema and not source.records)
    if schema and not source.records and (absent := _absent(known, names)):
        _warn(f"The table lacks {listing(absent)}; taken as holes in these rows.")
    columns = {column.name: column for column in known.columns}
    columns |= {name: Attribute(name, "empty") for name in names if name not in columns}
    widths = {True: len(known.coded), False: len(known.ordered)}
    cells: dict[str, Array] = {}
    # New columns are placed by name, so that their order in X changes nothing.
    for name, read in sorted(zip(names, source.readers, strict=True), key=lambda pair: pair[0]):
        attribute, wanted = columns[name], declared.get(name)
        if attribute.kind == "empty" and wanted and wanted.kind == "ignored":
            attribute = Attribute(name, "ignored")
        if attribute.kind != "ignored":
            column = read(name)
            if attribute.kind == "empty" and not wanted and _is_plain_text(column):
                columns[name] = Attribute(name, "nominal", widths[True], tuple(column.values))
                cells[name], widths[True] = column.data, widths[True] + 1
                continue
            if attribute.kind == "empty":
                attribute = _new_attribute(column, wanted)
            if attribute.kind == "set" and not sets:
                attribute = replace(attribute, kind="bag")
            if attribute.kind == "bag":
                bags = Bags(column, attribute)
                for member in _new_members(name, bags.names(commonest), columns):
                    columns[member] = Attribute(member, "numeric", widths[False], bag=name)
                    widths[False] += 1
                cells |= bags.cells([a.name for a in columns.values() if a.bag == name])
            elif attribute.kind != "empty":
                attribute, cells[name] = _extend(attribute, column, wanted)
                if attribute.index < 0:
                    attribute = replace(attribute, index=widths[attribute.is_coded])
                    widths[attribute.is_coded] += 1
        columns[name] = attribute
    if tuple(columns.values()) != known.columns:
        known = replace(known, columns=tuple(columns.values()))
    if not (known.attributes or allow_empty):
        raise TableError("The table has no usable column: each is ignored or holds only holes.")
    return _assemble(known, source.n_rows, cells)


def encode(X: Any, schema: Schema, optional: Iterable[str] = ()) -> Table:
    """Encode X as a model knows its columns. Unseen values become holes, with a warning."""
    if table := familiar(X, schema):
        return table
    source = open_input(X)
    names = match(source, schema)
    if absent := [name for name in _absent(schema, names) if name not in optional]:
        strangers = [name for name in names if name not in schema.positions]
        message = f"The table lacks {listing(absent)}, which the model knows."
        if strangers:
            message += f" It has {listing(strangers)}, which the model does not know."
        if not source.records or (strangers and len(absent) == len(_needed(schema))):
            raise TableError(f"{message} Rename a column, or add it with null cells.")
        if strangers:
            _warn(f"{message} Absent keys are taken as holes.")
    cells: dict[str, Array] = {}
    for name, read in zip(names, source.readers, strict=True):
        if (a := schema.by_name.get(name)) and a.kind == "bag":
            cells |= Bags(read(name), a).cells([m.name for m in schema.columns if m.bag == name])
        if a is None or a.index < 0:
            continue
        if a.kind in ("numeric", "date"):
            cells[name] = numbers_of(read(name), a.kind)
            continue
        positions, values = listed(read(name))
        codes = codes_of(a, values)
        unseen = [i for i, code in enumerate(codes) if code < 0 and values[i] is not None]
        if unseen and (rows := np.isin(positions, unseen)).any():
            examples = listing([values[i] for i in np.unique(positions[rows])], "value")
            _warn(
                f"Column {name!r} has {examples}, which the model has not seen, in "
                f"{rows.sum():,} of {len(rows):,} rows; taken as unknown."
            )
        cells[name] = _lookup(a, codes, positions)
    return _assemble(schema, source.n_rows, cells)


def _warn(message: str) -> None:
    warnings.warn(message, SortalWarning, stacklevel=5)


def listing(items: Sequence[Any], noun: str = "column") -> str:
    shown = ", ".join(map(repr, items[:5]))
    more = f" and {len(items) - 5:,} more" if len(items) > 5 else ""
    return f"{noun}{'s' * (len(items) > 1)} {shown}{more}"


def _new_members(bag: str, names: list[str], columns: Mapping[str, Attribute]) -> list[str]:
    if taken := [name for name in names if name in columns and columns[name].bag != bag]:
        raise TableError(f"Column {taken[0]!r} has the name of a member of {bag!r}. Rename it.")
    new = [name for name in names if name not in columns]
    room = 1 + MOST_MEMBERS - sum(a.bag == bag for a in columns.values())
    if len(new) > room:
        _warn(f"Column {bag!r} has over {MOST_MEMBERS} members; the rest count toward its total.")
    return new[:room]


def _needed(schema: Schema) -> list[Attribute]:
    return [a for a in schema.given if a.index >= 0 or a.kind == "bag"]


def _absent(schema: Schema, names: Sequence[str]) -> list[str]:
    present = set(names)
    return [a.name for a in _needed(schema) if a.name not in present]


def match(source: Input, schema: Schema) -> list[str]:
    """The schema's name for each of the source's columns, or its own if it is new."""
    exact = schema.positions.keys() & source.names
    if not source.named or not (schema.named or exact):
        if len(source.names) != len(schema.given):
            raise TableError(
                f"X has {len(source.names)} features, but sortal is expecting "
                f"{len(schema.given)} features as input. Unnamed columns are matched by position."
            )
        return [column.name for column in schema.given]
    if len(exact) == len(source.names):
        return source.names
    names = list(source.names)
    for form, position in loose_index(source.names).items():
        if names[position] not in exact and form in schema.loose_positions:
            names[position] = schema.columns[schema.loose_positions[form]].name
    return names


def _declared(
    kinds: Kinds | None, ignore: Iterable[Any] | None, names: Sequence[str], strict: bool
) -> dict[str, Attribute]:
    if kinds is not None and not isinstance(kinds, Mapping):
        raise TableError(f"kinds must map columns to kinds, as in {{'zip': 'nominal'}}: {kinds!r}")
    if isinstance(ignore, str | int):
        ignore = [ignore]
    ignored = dict.fromkeys(() if ignore is None else ignore, "ignore")
    declared = {}
    for key, declaration in {**(kinds or {}), **ignored}.items():
        kind = declared_attribute(str(key), declaration)
        if str(key) in names:
            declared[str(key)] = kind
        elif isinstance(key, int | np.integer) and -len(names) <= key < len(names):
            declared[names[int(key)]] = kind
        elif (position := loose_index(names).get(loose(str(key)))) is not None:
            declared[names[position]] = kind
        elif strict:
            raise TableError(f"There is no column {key!r}. The table has {listing(names)}.")
    return declared


def _is_plain_text(column: Column) -> bool:
    """The commonest kind of column, whose values and positions will do as they are."""
    return column.kind in ("objects", "nominal") and set(map(type, column.values)) == {str}


def _new_attribute(column: Column, wanted: Attribute | None) -> Attribute:
    name = column.name
    if wanted is None:
        return Attribute(name, "set" if holds_sets(column) else kind_of(column))
    if wanted.kind == "ordinal" and not wanted.values and column.kind != "ordinal":
        if kind_of(column) not in ("numeric", "date"):
            raise TableError(f"Column {name!r} is declared ordinal: give its values in order.")
        values = [value for value in listed(column)[1] if value is not None]
        return Attribute(name, "ordinal", values=tuple(sorted(values)))
    return replace(wanted, name=name)


def _extend(
    attribute: Attribute, column: Column, wanted: Attribute | None
) -> tuple[Attribute, Array]:
    """The attribute with the column's new values, and the column's cells."""
    if attribute.kind in ("numeric", "date"):
        return attribute, numbers_of(column, attribute.kind)
    positions, values = (
        listed_sets(column, attribute) if attribute.kind == "set" else listed(column)
    )
    ranked = column.kind == "ordinal"
    if wanted and attribute.kind == wanted.kind == "ordinal" and wanted.values:
        attribute, ranked = with_values(attribute, wanted.values, ranked=True), False
    if wanted and attribute.kind == wanted.kind == "taxonomy":
        grown = attribute.codes.keys() <= wanted.branches.keys()
        attribute = replace(attribute, parents=wanted.parents) if grown else attribute
    attribute = with_values(attribute, values, ranked)
    return attribute, _lookup(attribute, codes_of(attribute, values), positions)


def _lookup(attribute: Attribute, codes: list[int], positions: Array) -> Array:
    if attribute.is_coded and codes == list(range(len(codes))):
        return positions
    cells = np.array([*codes, -1], np.int32)[positions]
    return cells if attribute.is_coded else np.where(cells < 0, np.nan, cells)


def _assemble(schema: Schema, n_rows: int, cells: Mapping[str, Array]) -> Table:
    codes = np.empty((n_rows, len(schema.coded)), np.int32)
    numbers = np.empty((n_rows, len(schema.ordered)))
    for into, attributes, hole in ((codes, schema.coded, -1), (numbers, schema.ordered, np.nan)):
        for rows in slices(n_rows, BLOCK_ROWS):
            for a in attributes:
                into[rows, a.index] = cells[a.name][rows] if a.name in cells else hole
    return Table(schema, codes, numbers)
