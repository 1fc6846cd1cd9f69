"""Recognise rows that a model was given before, in any order, format or letter case."""

from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from sortal.arrays import Array
from sortal.table import Table, Value
from sortal.table.schema import loose, value_name


def row_hashes(*tables: Table) -> Array:
    """Of tables side by side. A hole adds nothing, so hashes last when a model gains a column."""
    total = np.zeros(len(tables[0]), np.uint64)
    for table, a in [(t, a) for t in tables for a in t.schema.attributes]:
        known = table.known(a)
        cells = table.column(a)[known]
        bits = _named(a.values)[cells.astype(int)] if a.values else (cells + 0.0).view(np.uint64)
        total[known] += _mixed(_mixed(bits.astype(np.uint64)) ^ _named((a.name,)))
    return _mixed(total)


def _named(values: tuple[Value, ...]) -> Array:
    texts = (loose(value_name(value)).encode(errors="replace") for value in values)
    return np.frombuffer(b"".join(blake2b(text, digest_size=8).digest() for text in texts), "<u8")


def _mixed(bits: Array) -> Array:
    """The finaliser of SplitMix64. Saved digests depend on it, so it is no library's to change."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return np.asarray(bits ^ bits >> np.uint64(31))


class Digest(NamedTuple):
    """Of a set of rows. Those of its parts add up."""

    rows: int = 0
    total: int = 0

    @classmethod
    def of(cls, hashes: Array) -> "Digest":
        return cls(len(hashes), int(hashes.sum(dtype=np.uint64)))

    def plus(self, other: "Digest") -> "Digest":
        return Digest(self.rows + other.rows, (self.total + other.total) % 2**64)
