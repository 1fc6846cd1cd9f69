"""What a model knows about its columns: their names, kinds and values."""

import unicodedata
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Any, Literal, Self, get_args

from sortal.errors import TableError

Value = str | bool | int | float

# An "empty" column has held only holes so far; its first value will decide its kind.
Kind = Literal[
    "nominal",
    "boolean",
    "ordinal",
    "numeric",
    "date",
    "empty",
    "ignored",
    "cyclic",
    "taxonomy",
    "set",
    "bag",
]
CODED = ("nominal", "boolean", "cyclic", "taxonomy", "set")
ORDERED = ("ordinal", "numeric", "date")

EPOCH = datetime(1970, 1, 1)


def value_name(value: Value) -> str:
    """The name by which values are matched: 1, 1.0 and "1" are one value."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def loose(name: str) -> str:
    """A name without its letter case, outer spaces and Unicode form."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def loose_index(names: Iterable[str]) -> dict[str, int]:
    """The position of each name by its loose form, unless two names share that form."""
    found: dict[str, int] = {}
    for position, name in enumerate(map(loose, names)):
        found[name] = -1 if name in found else position
    return {name: position for name, position in found.items() if position >= 0}


def seconds(moment: date) -> float:
    """Seconds since 1970. A time with a zone counts as its time in UTC."""
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    elif moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return (moment - EPOCH).total_seconds()


@dataclass(frozen=True)
class Attribute:
    """One column.

    `index` is its column in `Table.codes` if it is coded, and in `Table.numbers` if it is
    ordered. A code, or an ordinal's number, is a position in `values`. A taxonomy has pairs of
    child and parent; a set-valued column that comes as text has the `separator` of its members.
    """

    name: str
    kind: Kind
    index: int = -1
    values: tuple[Value, ...] = ()
    parents: tuple[tuple[Value, Value], ...] = ()
    separator: str = ""
    bag: str = ""  # the column whose member this counts; see `bags`

    @property
    def is_coded(self) -> bool:
        return self.kind in CODED

    @property
    def is_ordered(self) -> bool:
        return self.kind in ORDERED

    @cached_property
    def codes(self) -> dict[str, int]:
        return {value_name(value): code for code, value in enumerate(self.values)}

    @cached_property
    def loose_codes(self) -> dict[str, int]:
        codes = loose_index(self.codes)
        if self.kind == "boolean":
            for code, value in enumerate(self.values):
                codes |= dict.fromkeys(("1", "yes") if value else ("0", "no"), code)
        return codes

    @cached_property
    def branches(self) -> dict[str, tuple[Value, ...]]:
        """For each node of a taxonomy, by name: itself and then all below it, depth first."""
        children: dict[str, list[Value]] = {}
        for child, parent in self.parents:
            children.setdefault(value_name(parent), []).append(child)
        found: dict[str, tuple[Value, ...]] = {}

        def descend(node: Value) -> tuple[Value, ...]:
            below = [v for child in children.get(value_name(node), ()) for v in descend(child)]
            return found.setdefault(value_name(node), (node, *below))

        roots = {value_name(parent): parent for _, parent in self.parents}
        for name in sorted(roots.keys() - {value_name(child) for child, _ in self.parents}):
            descend(roots[name])
        return found

    def decode(self, number: float) -> Value | datetime:
        """The user's value for a code or a number."""
        if self.kind == "numeric":
            return float(number)
        if self.kind == "date":
            return EPOCH + timedelta(seconds=float(number))
        return self.values[round(number)]


@dataclass(frozen=True)
class Schema:
    """The columns in the user's order. `named` is false if they came as a bare array."""

    columns: tuple[Attribute, ...] = ()
    named: bool = True

    @cached_property
    def given(self) -> tuple[Attribute, ...]:
        """The columns that the user's table has: all but the members of bags."""
        return tuple(column for column in self.columns if not column.bag)

    @cached_property
    def attributes(self) -> tuple[Attribute, ...]:
        """The columns that are learned from."""
        return tuple(column for column in self.columns if column.index >= 0)

    @cached_property
    def coded(self) -> tuple[Attribute, ...]:
        return tuple(sorted((a for a in self.columns if a.is_coded), key=lambda a: a.index))

    @cached_property
    def ordered(self) -> tuple[Attribute, ...]:
        return tuple(sorted((a for a in self.columns if a.is_ordered), key=lambda a: a.index))

    @cached_property
    def positions(self) -> dict[str, int]:
        return {column.name: position for position, column in enumerate(self.columns)}

    @cached_property
    def by_name(self) -> dict[str, Attribute]:
        return {column.name: column for column in self.columns}

    @cached_property
    def plain_places(self) -> dict[str, tuple[str, int, dict[str, int]]]:
        """Each column's kind, its index and, if its cells are plain words, their codes."""
        return {
            c.name: (c.kind, c.index, c.codes if c.kind in ("nominal", "boolean") else {})
            for c in self.columns
        }

    @cached_property
    def loose_positions(self) -> dict[str, int]:
        return loose_index(self.positions)

    def attribute(self, name: str) -> Attribute:
        """The learned column of that name, in any letter case."""
        position = self.positions.get(name, self.loose_positions.get(loose(str(name))))
        if position is None or self.columns[position].index < 0:
            known = ", ".join(repr(a.name) for a in self.attributes[:20])
            raise TableError(f"The model has not learned a column {name!r}. It knows {known}.")
        return self.columns[position]

    def places(self, attributes: Iterable[Attribute]) -> list[int]:
        """The index that this schema gives to each of these names."""
        return [self.by_name[attribute.name].index for attribute in attributes]

    def narrowed(self, names: Iterable[str]) -> "Schema":
        chosen = [self.by_name[name] for name in sorted(names)]
        parts = [a for a in chosen if a.is_coded], [a for a in chosen if a.is_ordered]
        return Schema(tuple(replace(a, index=i) for part in parts for i, a in enumerate(part)))

    def to_dict(self) -> dict[str, Any]:
        rare = ("parents", "separator", "bag")
        columns = [{k: v for k, v in asdict(c).items() if v or k not in rare} for c in self.columns]
        return {"named": self.named, "columns": columns}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """The inverse of `to_dict`. Raises ValueError on anything that it cannot have written."""
        columns = []
        for c in saved["columns"]:
            parents = tuple((child, parent) for child, parent in c.get("parents", ()))
            columns.append(Attribute(**{**c, "values": tuple(c["values"]), "parents": parents}))
        schema = cls(tuple(columns), bool(saved["named"]))
        sound = len(schema.positions) == len(schema.columns) and all(
            isinstance(a.name, str)
            and type(a.index) is int
            and a.kind in get_args(Kind)
            and (a.index >= 0) == (a.is_coded or a.is_ordered)
            and all(isinstance(value, Value) for value in a.values)
            and len(a.codes) == len(a.values)
            and isinstance(a.separator, str)
            and (not a.bag or (a.kind == "numeric" and f"{a.bag}[]" in schema.positions))
            and all(isinstance(node, Value) for pair in a.parents for node in pair)
            and len({value_name(child) for child, _ in a.parents}) == len(a.parents)
            and all(value_name(child) in a.branches for child, _ in a.parents)
            and (a.kind != "taxonomy" or a.codes.keys() <= a.branches.keys())
            for a in schema.columns
        )
        for part in (schema.coded, schema.ordered):
            sound &= [a.index for a in part] == list(range(len(part)))
        if not sound:
            raise ValueError("its columns contradict each other")
        return schema
