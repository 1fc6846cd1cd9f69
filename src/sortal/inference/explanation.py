"""The concepts and the columns behind one prediction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sortal.arrays import Floats
from sortal.cobweb.concept import Concept
from sortal.inference.engine import Mixture, Query
from sortal.inference.predictor import Predictor, hidden
from sortal.table import Attribute, Table
from sortal.table.wording import percent, spelled

SHOWN = 3


@dataclass(frozen=True)
class Explanation:
    """`concepts` has the largest shares in the mixture.

    `columns` has, largest first, what each known cell adds to the answer, against that cell being
    a hole: in log odds for a class, in the target's units for a number.
    """

    prediction: Any
    concepts: list[tuple[Concept, float]]
    columns: dict[str, float]
    cells: dict[str, str]

    def __str__(self) -> str:
        columns = list(self.columns.items())[:SHOWN]
        reasons = ", ".join(
            f"{name} is {self.cells[name]} ({effect:+.3g})" for name, effect in columns
        )
        concepts = ", ".join(
            f"#{c.id} ({percent(share)}, size {c.size})" for c, share in self.concepts
        )
        return f"{self.prediction}: {reasons or 'no cell is known'}; from concepts {concepts}"


def explain(
    predictor: Predictor,
    target: Attribute,
    table: Table,
    predictions: Any,
    answer: Callable[[Table], Floats],
) -> list[Explanation]:
    """`answer` gives, for each row, the figure whose change measures a column's effect."""

    def largest(mixed: Mixture) -> list[Any]:
        places = np.argsort(-mixed.slots["share"], axis=1, kind="stable")[:, :SHOWN]
        return [np.take_along_axis(mixed.slots[field], places, 1) for field in ("node", "share")]

    nodes, shares = predictor.read(Query.of(table), target, "mixture", largest)
    others, whole = [a for a in table.schema.attributes if a.name != target.name], answer(table)
    effects = {a: whole - answer(hidden(table, a)) for a in others}
    known = {a: table.known(a) for a in others}
    explanations = []
    for row, prediction in enumerate(predictions):
        ranked = sorted((a for a in others if known[a][row]), key=lambda a: -abs(effects[a][row]))
        pairs = zip(nodes[row].tolist(), shares[row].tolist(), strict=True)
        explanations.append(
            Explanation(
                prediction,
                [(Concept(predictor.model, node), share) for node, share in pairs if share > 0],
                {a.name: float(effects[a][row]) for a in ranked},
                {a.name: spelled(a, table.column(a)[row]) for a in ranked},
            )
        )
    return explanations
