"""What a person declares about a column: its kind, or an order, a cycle or a taxonomy."""

from collections.abc import Iterable, Mapping
from typing import Any

from sortal.errors import TableError
from sortal.table.cells import as_value
from sortal.table.schema import Attribute, Value, value_name

KINDS = ("nominal", "boolean", "ordinal", "numeric", "date", "set", "ignore")

# Every arc of a cycle is a condition to try.
LONGEST_CYCLE = 400
DEEPEST_TAXONOMY = 100


def declared_attribute(name: str, declaration: Any) -> Attribute:
    """The attribute that a declaration describes, before it has met any row."""
    if isinstance(declaration, str) and declaration in KINDS:
        if declaration == "boolean":
            return Attribute(name, "boolean", values=(False, True))
        return Attribute(name, "ignored" if declaration == "ignore" else declaration)  # type: ignore[arg-type]
    if not isinstance(declaration, str | Mapping) and isinstance(declaration, Iterable):
        declaration = {"order": declaration}
    if isinstance(declaration, Mapping) and len(declaration) == 1:
        ((form, body),) = declaration.items()
        if form == "order":
            return Attribute(name, "ordinal", values=_sequence(name, body))
        if form == "cycle":
            if len(values := _sequence(name, body)) > LONGEST_CYCLE:
                raise TableError(f"The cycle of {name!r} has more than {LONGEST_CYCLE} values.")
            return Attribute(name, "cyclic", values=values)
        if form == "taxonomy" and isinstance(body, Mapping) and body:
            return Attribute(name, "taxonomy", parents=_parents(name, body))
        if form == "set" and isinstance(body, str) and body:
            return Attribute(name, "set", separator=body)
    raise TableError(
        f"Column {name!r} is declared {declaration!r:.80}. Use one of {', '.join(KINDS)}, a list "
        "of its values in order, {'cycle': values}, {'taxonomy': {parent: children}} or "
        "{'set': separator}."
    )


def declaration_of(attribute: Attribute) -> Any:
    """The inverse of `declared_attribute`, as plain data."""
    if attribute.kind in ("ordinal", "cyclic"):
        return {"order" if attribute.kind == "ordinal" else "cycle": list(attribute.values)}
    if attribute.kind == "taxonomy":
        children: dict[Value, list[Value]] = {}
        for child, parent in attribute.parents:
            children.setdefault(parent, []).append(child)
        return {"taxonomy": children}
    return {"set": attribute.separator} if attribute.separator else attribute.kind


def _value(name: str, cell: Any) -> Value:
    if (value := as_value(cell, name)) is None:
        raise TableError(f"The declaration of {name!r} lists a hole as a value. Leave it out.")
    return value


def _sequence(name: str, body: Any) -> tuple[Value, ...]:
    if isinstance(body, str | Mapping | set | frozenset) or not isinstance(body, Iterable):
        raise TableError(f"Column {name!r} needs a list of its values in order, not {body!r:.80}.")
    values: dict[str, Value] = {}
    for value in (_value(name, cell) for cell in body):
        if value_name(value) in values:
            raise TableError(f"The declaration of {name!r} lists {value!r} twice.")
        values[value_name(value)] = value
    return tuple(values.values())


def _parents(name: str, tree: Mapping[Any, Any]) -> tuple[tuple[Value, Value], ...]:
    """Pairs of child and parent. Branches may be nested, or listed side by side."""
    edges: dict[str, tuple[Value, Value]] = {}
    pending: list[tuple[Value | None, Any, int]] = [(None, tree, 0)]
    while pending:
        parent, body, depth = pending.pop()
        if depth > 2 * DEEPEST_TAXONOMY:
            raise TableError(f"The taxonomy of {name!r} has more than {DEEPEST_TAXONOMY} levels.")
        if isinstance(body, Mapping):
            pending += [(_value(name, node), below, depth + 1) for node, below in body.items()]
            children = [_value(name, node) for node in body]
        elif isinstance(body, Iterable) and not isinstance(body, str):
            pending += [(parent, item, depth + 1) for item in body]
            children = []
        else:
            children = [] if body is None else [_value(name, body)]
        for child in children if parent is not None else ():
            assert parent is not None
            other = edges.setdefault(value_name(child), (child, parent))[1]
            if value_name(other) != value_name(parent):
                raise TableError(
                    f"In the taxonomy of {name!r}, {child!r} is under both {other!r} and "
                    f"{parent!r}. Give it one parent."
                )
    for start in edges:
        node, depth = start, 0
        while node in edges:
            node, depth = value_name(edges[node][1]), depth + 1
            if depth > DEEPEST_TAXONOMY:
                raise TableError(
                    f"In the taxonomy of {name!r}, {node!r} is its own ancestor, or has more "
                    f"than {DEEPEST_TAXONOMY}."
                )
    if not edges:
        raise TableError(f"The taxonomy of {name!r} puts no value under another.")
    return tuple(edges[child] for child in sorted(edges))
