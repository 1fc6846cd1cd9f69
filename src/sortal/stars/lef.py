"""The lexical evaluation function: criteria in order, each with a tolerance."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from sortal.arrays import Floats
from sortal.errors import SortalError
from sortal.logic import Rule
from sortal.stars.kernels import state
from sortal.stars.kernels.beam import select
from sortal.table import Schema

# Each criterion's place in a line of scores, and whether more of it is better.
CRITERIA = {
    "new_positives": (state.NEW, 1),
    "positives": (state.POSITIVES, 1),
    "negatives": (state.NEGATIVE, -1),
    "conditions": (state.CONDITIONS, -1),
    "length": (state.LENGTH, -1),
    "cost": (state.COST, -1),
    "precision": (state.PRECISION, 1),
    "quality": (state.QUALITY, 1),
}


@dataclass(frozen=True, repr=False)
class Candidate(Rule):
    """What a user's criterion is given: a rule, with the weight of the rows that it covers."""

    positives: float = 0
    new_positives: float = 0
    negatives: float = 0
    cost: float = 0


Criterion = str | Callable[[Candidate], float]
Criteria = Sequence[Criterion | tuple[Criterion, float]]


class LEF:
    """Each criterion keeps the candidates that fall short of the best by at most its tolerance,
    a share of the best score, and hands them to the next. A function is to be maximised.
    """

    def __init__(self, criteria: Any, known: Mapping[str, tuple[int, int]] = CRITERIA) -> None:
        self._known, self._n_known = known, max(place for place, _ in known.values()) + 1
        if isinstance(criteria, str) or callable(criteria):
            criteria = [criteria]
        if not isinstance(criteria, Sequence) or not criteria:
            raise SortalError(f"lef must be a list of criteria, not {criteria!r}.")
        self.functions: list[Callable[[Any], float]] = []
        steps = [self._step(item) for item in criteria]
        self.places = np.array([step[0] for step in steps], np.int64)
        self.signs, self.tolerances = np.array([step[1:] for step in steps], float).T.copy()
        self.n_scores = self._n_known + len(self.functions)

    def _step(self, item: Any) -> tuple[int, int, float]:
        is_pair = isinstance(item, list | tuple) and len(item) == 2
        criterion, tolerance = item if is_pair else (item, 0)
        if not (isinstance(tolerance, Real) and 0 <= float(tolerance) < math.inf):
            raise SortalError(f"A tolerance is a share from 0 up, such as 0.1, not {tolerance!r}.")
        if callable(criterion):
            self.functions.append(criterion)
            return self._n_known + len(self.functions) - 1, 1, float(tolerance)
        if not isinstance(criterion, str) or criterion not in self._known:
            raise SortalError(
                f"There is no criterion {criterion!r}. Use {', '.join(self._known)} or a function."
                " A model file holds no functions: set lef again after loading one."
            )
        return *self._known[criterion], float(tolerance)

    def leads_with(self, place: int) -> bool:
        """Whether the best score on this criterion always wins."""
        return bool(self.places[0] == place and self.tolerances[0] == 0)

    def apply_functions(self, rule: Rule, scores: Floats) -> None:
        """Complete a line of scores with the user's own criteria."""
        positives, new, negatives, cost = (
            float(scores[p]) for p in (state.POSITIVES, state.NEW, state.NEGATIVE, state.COST)
        )
        candidate = Candidate(
            rule.conditions,
            rule.label,
            support=positives + negatives,
            precision=float(scores[state.PRECISION]),
            positives=positives,
            new_positives=new,
            negatives=negatives,
            cost=cost,
        )
        for place, function in enumerate(self.functions, state.N_SCORES):
            scores[place] = checked_score(function(candidate))

    def ranking(self, scores: Floats) -> Iterator[int]:
        """The lines of scores, best first. Tolerances are not transitive, so this cannot sort."""
        eligible, room = np.ones(len(scores), bool), np.empty(len(scores), np.int64)
        for _ in range(len(scores)):
            best = select(scores, eligible, self.places, self.signs, self.tolerances, room)
            eligible[best] = False
            yield best


def checked_score(score: Any) -> float:
    if not (isinstance(score, Real | np.bool_) and math.isfinite(score)):
        raise SortalError(f"A criterion must give a finite number, but gave {score!r}.")
    return float(score)


def column_costs(costs: Mapping[Any, float] | None, schema: Schema) -> dict[str, float]:
    """A user's costs, checked, under the names that the schema has for the columns."""
    if costs is not None and not isinstance(costs, Mapping):
        raise SortalError(f"costs must map columns to numbers, not {costs!r}.")
    given: Iterable[tuple[Any, Any]] = (costs or {}).items()
    for name, cost in given:
        if not (isinstance(cost, Real) and 0 <= float(cost) < 1e100):
            raise SortalError(f"The cost of {name!r} must be a number from 0 up, not {cost!r}.")
    return {schema.attribute(name).name: float(cost) for name, cost in given}
