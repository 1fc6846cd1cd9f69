"""Any table, encoded once into the arrays that every method learns from."""

from sortal.table.encoding import Kinds, encode, learn
from sortal.table.frames import frame_like, index_of, library_of
from sortal.table.schema import Attribute, Schema, Value
from sortal.table.table import Table, row_weights

__all__ = [
    "Attribute",
    "Kinds",
    "Schema",
    "Table",
    "Value",
    "encode",
    "frame_like",
    "index_of",
    "learn",
    "library_of",
    "row_weights",
]
