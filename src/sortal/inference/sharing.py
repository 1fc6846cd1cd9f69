"""A hierarchy that can be passed on: it predicts and describes, and holds no single row."""

import warnings
from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np

from sortal.cobweb import pruning
from sortal.cobweb.concept import Concept
from sortal.cobweb.hierarchy import Hierarchy
from sortal.errors import SortalWarning
from sortal.inference.predictor import Predictor
from sortal.table import Table

LEAST_ROWS = 10

# Traits need the rows, so those of this many concepts are worked out beforehand.
DESCRIBED = 400

# So do definitions, which take longer. The groups always get theirs.
DEFINED = 48


def shareable(model: Hierarchy, targets: list[str] | None, n_jobs: int | None) -> Hierarchy:
    """`targets` are the columns that it must go on predicting well; None for all."""
    if model.kept.get("shareable") and (model.store.positions < 0).all():
        return model
    table = pruning.without_rare_values(model.store.table, LEAST_ROWS)
    pruned = pruning.to_least_size(model, LEAST_ROWS)
    if len(pruned.tree.groups()) != len(model.tree.groups()):
        message = f"Groups of under {LEAST_ROWS} rows joined others, and the rest were renumbered."
        warnings.warn(message, SortalWarning, stacklevel=4)
    _, weights, positions = model.store.contents()
    pruned = pruned.reshaped(pruned.tree.shape(), (table, weights, positions))
    predictor = Predictor.of(pruned, n_jobs)
    for attribute in table.schema.attributes:
        if (targets is None or attribute.name in targets) and table.known(attribute).any():
            predictor.adopt(attribute.name, predictor.tuned_again(attribute))
    described = {"traits": _traits(pruned), "definitions": _definitions(pruned, model.store.table)}
    shared = pruning.with_stand_ins(pruned, pruned.tree.shape(), np.ones(len(table), bool))
    shared.kept, shared.index = shared.kept | {"shareable": True} | described, None
    return shared


def _definitions(model: Hierarchy, whole: Table) -> dict[str, dict[str, Any]]:
    """Those of the top concepts. `whole` has the model's rows with their rare values.

    No rule covers only a few rows or names a rare value, and the figures are true of `whole`.
    """
    from sortal.describe.defining import define, rules_for
    from sortal.describe.definition import Definition

    found: dict[str, dict[str, Any]] = {}
    if model.kept.get("shareable"):  # its few real rows are no fair sample
        return found
    concepts = Concept(model).children
    most = max(DEFINED, len(concepts))
    for concept in islice(concepts, most):  # the list grows, level by level
        concepts += concept.children
        for against in ("all", "siblings"):
            key, (rows, members) = concept._definition_key(against), concept._compared(against)
            if key in found or min(members.sum(), (~members).sum()) < LEAST_ROWS:
                continue
            table, weights = whole.take(rows), model.store.weights[rows]
            definition = define(table, members, weights)
            if definition.singles_out(table, LEAST_ROWS):
                rules = rules_for(model.store.table.take(rows), members, weights, LEAST_ROWS)
                counts = [rule.covers(table).sum() for rule in rules]
                rules = [r for r, n in zip(rules, counts, strict=True) if n >= LEAST_ROWS]
                definition = Definition.counted(rules, table, members, weights)
            found[key] = definition.to_dict()
    return found


def _traits(model: Hierarchy) -> dict[str, list[dict[str, object]]]:
    """By "concept against concept", the traits that hold for enough rows to single none out."""
    root = Concept(model)
    concepts, found = [root], {}
    for concept in islice(concepts, DESCRIBED):  # the list grows, level by level
        concepts += concept.children
    for against in ("parent", "root"):
        for concept in concepts[1 : 1 + DESCRIBED + len(root.children)]:
            wider = concept.parent if against == "parent" and concept.parent else root
            least = LEAST_ROWS / model.tree.at["n_rows"][concept.node] - 1e-9
            traits = [trait for trait in concept.traits(None, wider) if trait.coverage >= least]
            found[f"{concept.id} against {wider.id}"] = [asdict(trait) for trait in traits[:5]]
    return found
