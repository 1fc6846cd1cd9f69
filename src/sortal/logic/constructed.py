"""Attributes worked out from several columns: comparisons, and counts of a value."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from sortal.arrays import Floats
from sortal.errors import SortalError
from sortal.logic.words import word
from sortal.table import Attribute, Value
from sortal.table.reader import Listed, Reader
from sortal.table.schema import value_name

MEASURED = ("numeric", "date")


@dataclass(frozen=True)
class Constructed(Attribute):
    """A count is numeric and has no holes. A comparison is a hole where either operand is."""

    operands: tuple[Attribute, ...] = ()
    counted: Value | None = None


def bare(attribute: Attribute) -> Attribute:
    """The attribute without what a table taught it, as a rule needs only what was declared."""
    if isinstance(attribute, Constructed):
        return attribute
    values = attribute.values if attribute.kind in ("ordinal", "cyclic") else ()
    if attribute.index < 0 and values == attribute.values:
        return attribute
    return replace(attribute, index=-1, values=values)


def comparison(left: Attribute, right: Attribute) -> Constructed:
    """Numbers and dates are less, equal or greater; other values are the same or not."""
    kinds = {left.kind, right.kind}
    if "set" in kinds or (len(kinds) > 1 and kinds & {*MEASURED, "boolean"}):
        raise SortalError(
            f"Columns {left.name!r} ({left.kind}) and {right.name!r} ({right.kind}) cannot be "
            "compared."
        )
    outcomes = ("<", "=", ">") if left.kind in MEASURED else ("=", "≠")
    name = f"compare({word(left.name)}, {word(right.name)})"
    return Constructed(name, "nominal", values=outcomes, operands=(bare(left), bare(right)))


def count(value: Value, columns: Iterable[Attribute]) -> Constructed:
    operands = tuple(sorted(map(bare, columns), key=lambda a: a.name))
    for operand in operands:
        if operand.kind in (*MEASURED, "set"):
            raise SortalError(f"Values cannot be counted in the {operand.kind} {operand.name!r}.")
    if not operands:
        raise SortalError("A count needs at least one column.")
    name = f"count({word(value)} in {', '.join(word(a.name) for a in operands)})"
    return Constructed(name, "numeric", operands=operands, counted=value)


def columns_of(attribute: Attribute) -> tuple[Attribute, ...]:
    return attribute.operands if isinstance(attribute, Constructed) else (attribute,)


def numbers(reader: Reader, attribute: Attribute) -> Floats:
    """As `Reader.numbers`, for counts too."""
    if not isinstance(attribute, Constructed):
        return reader.numbers(attribute)
    assert attribute.counted is not None
    total, name = np.zeros(reader.n_rows), value_name(attribute.counted)
    for positions, values in map(reader.listed, attribute.operands):
        total += np.array([v is not None and value_name(v) == name for v in values])[positions]
    return total


def listed(reader: Reader, attribute: Attribute) -> Listed:
    """As `Reader.listed`, for comparisons too."""
    if not isinstance(attribute, Constructed):
        return reader.listed(attribute)
    if attribute.operands[0].kind in MEASURED:
        left, right = map(reader.numbers, attribute.operands)
        outcomes = np.sign(left - right) + 1
    else:
        codes: dict[str, int] = {}
        left, right = (
            np.array(
                [np.nan if v is None else codes.setdefault(value_name(v), len(codes)) for v in own]
            )[positions]
            for positions, own in map(reader.listed, attribute.operands)
        )
        outcomes = np.abs(np.sign(left - right))
    return np.where(np.isnan(outcomes), -1, outcomes).astype(np.int32), [*attribute.values, None]
