"""An encoded table: two contiguous arrays and the schema that explains them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sortal.arrays import Array, Codes, Flags, Floats, Ints, checked
from sortal.errors import TableError
from sortal.table.schema import Attribute, Schema, value_name

# Squares and sums of anything smaller stay finite.
LARGEST = 1e100


@dataclass(frozen=True)
class Table:
    schema: Schema
    codes: Codes  # (rows, coded columns); a hole is -1
    numbers: Floats  # (rows, ordinal, numeric and date columns); a hole is NaN

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Array | slice) -> "Table":
        if isinstance(rows, np.ndarray) and rows.dtype.kind == "i":  # far quicker than indexing
            return Table(self.schema, self.codes.take(rows, 0), self.numbers.take(rows, 0))
        return Table(self.schema, self.codes[rows], self.numbers[rows])

    @staticmethod
    def joined(tables: Sequence["Table"]) -> "Table":
        """The rows of several tables that share one schema."""
        codes, numbers = (
            np.vstack([t.codes for t in tables]),
            np.vstack([t.numbers for t in tables]),
        )
        return Table(tables[0].schema, codes, numbers)

    def column(self, attribute: Attribute) -> Array:
        return (self.codes if attribute.is_coded else self.numbers)[:, attribute.index]

    def known(self, attribute: Attribute) -> Flags:
        column = self.column(attribute)
        return column >= 0 if attribute.is_coded else ~np.isnan(column)

    def to_columns(self) -> dict[str, list[Any]]:
        """The learned columns in the user's values, with None for a hole."""
        return {
            a.name: [
                a.decode(cell) if known else None
                for cell, known in zip(self.column(a), self.known(a), strict=True)
            ]
            for a in self.schema.attributes
        }

    def narrowed(self, schema: Schema) -> "Table":
        """Some of the columns, under a schema made by `Schema.narrowed`."""
        coded, ordered = (self.schema.places(part) for part in (schema.coded, schema.ordered))
        return Table(schema, self.codes.take(coded, 1), self.numbers.take(ordered, 1))

    def widened(self, schema: Schema) -> "Table":
        """The same rows under a schema that has since gained columns or values."""
        codes = np.full((len(self), len(schema.coded)), -1, np.int32)
        numbers = np.full((len(self), len(schema.ordered)), np.nan)
        codes[:, : self.codes.shape[1]] = self.codes
        numbers[:, : self.numbers.shape[1]] = self.numbers
        for old, new in zip(self.schema.ordered, schema.ordered, strict=False):
            if old.values != new.values:
                known, ranks = self.known(old), np.array([new.codes[name] for name in old.codes])
                numbers[known, new.index] = ranks[self.column(old)[known].astype(int)]
        for member in schema.ordered[self.numbers.shape[1] :]:
            if member.bag:  # no earlier bag had it
                numbers[:, member.index] = 0 * numbers[:, schema.by_name[f"{member.bag}[]"].index]
        return Table(schema, codes, numbers)

    def with_sorted_values(self) -> "Table":
        """The same rows with values coded in order of name rather than of arrival."""
        codes, columns = self.codes.copy(), []
        for a in self.schema.columns:
            if a.is_coded and a.kind != "cyclic":
                values = tuple(sorted(a.values, key=value_name))
                old, a = a, replace(a, values=values)
                recode = np.array([*(a.codes[name] for name in old.codes), -1], np.int32)
                codes[:, a.index] = recode[self.column(a)]
            columns.append(a)
        return Table(replace(self.schema, columns=tuple(columns)), codes, self.numbers)

    def sort_keys(self) -> Array:
        """One opaque key a row: equal for equal rows, and in the same order in any unit."""
        bits = np.where(np.isnan(self.numbers), np.inf, self.numbers + 0.0).view(np.int64)
        monotone = bits ^ ((bits >> 63) | np.int64(-(2**63)))
        parts = [monotone.astype(">i8"), (self.codes + 1).astype(">i4")]
        keys = np.hstack([part.view(np.uint8) for part in parts])
        return keys.view(f"V{keys.shape[1]}").ravel()

    def canonical_order(self, weights: Floats) -> Ints:
        """The rows of positive weight, in an order that depends only on their content."""
        rows = np.flatnonzero(weights)
        rows = rows[np.argsort(weights[rows], kind="stable")]
        return rows[np.argsort(self.sort_keys()[rows], kind="stable")]

    def to_state(self) -> dict[str, Any]:
        return {"schema": self.schema.to_dict(), "codes": self.codes, "numbers": self.numbers}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Table":
        """Raises ValueError unless the arrays fit the schema, as those from a file may not."""
        schema, n_rows = Schema.from_dict(state["schema"]), len(state["codes"])
        codes = checked(state["codes"], np.int32, n_rows, len(schema.coded))
        table = cls(
            schema, codes, checked(state["numbers"], np.float64, n_rows, len(schema.ordered))
        )
        sound = (
            ((codes >= -1) & (codes < [len(a.values) for a in schema.coded])).all()
            and not (np.abs(table.numbers) > LARGEST).any()
            and all(
                np.isin(table.column(a)[table.known(a)], np.arange(len(a.values))).all()
                for a in schema.ordered
                if a.kind == "ordinal"
            )
        )
        if not sound:
            raise ValueError("its rows do not fit its columns")
        return table


def row_weights(sample_weight: Any, n_rows: int, all_zero: bool = False) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weights = np.array(np.asarray(sample_weight), np.float64)
    except (TypeError, ValueError) as error:
        raise TableError(f"sample_weight must hold numbers: {error}") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise TableError(f"sample_weight has shape {weights.shape}, but there are {n_rows} rows.")
    usable = (weights == 0) | ((weights >= 1e-30) & (weights <= 1e30))
    if not usable.all():
        row = int(usable.argmin())
        raise TableError(
            f"sample_weight is {weights[row]} in row {row}. "
            "A weight must be 0, or between 1e-30 and 1e30."
        )
    if not (all_zero or weights.any()):
        raise TableError("Every sample_weight is zero. At least one weight must be above zero.")
    return weights
