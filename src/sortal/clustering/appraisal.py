"""What can be asked of any model's groups: how stable they are, and how an outcome differs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.clustering import stability
from sortal.clustering.outcome import Outcome, outcome_column, summarised
from sortal.clustering.stability import Stability
from sortal.distributed.partitions import partitions_of, sample
from sortal.errors import SortalError
from sortal.table import Table

_KINDS: dict[str, type[Stability] | type[Outcome]] = {"stability": Stability, "outcome": Outcome}


def checked_names(names: Mapping[int, str], numbers: list[int]) -> dict[int, str]:
    if unknown := [number for number in names if number not in numbers]:
        raise SortalError(f"There is no group {unknown[0]!r}. The groups are {sorted(numbers)}.")
    return {int(number): str(name) for number, name in names.items()}


class Appraised:
    """A mixin for clusterers. It keeps its findings as plain data, which they save."""

    def stability(self, X: Any = None) -> Stability:
        """Learn groups from subsamples of X, and compare them with these.

        Without X the rows are those that the model holds. The result is kept as `stability_`.
        """
        numbers, random = self._group_numbers(), np.random.default_rng(self._seed())
        if X is None:
            table, weights = self._held_rows()
        else:
            parts = partitions_of(X)
            table = self._encoded(sample(parts, self._seed()).X if parts else X)
            weights = np.ones(len(table))
        found = stability.measure(table, weights, self._numbers_of, numbers, self._regroup, random)
        self._keep("stability", found.to_dict())
        return found

    def summarise(self, X: Any, outcome: Any) -> Outcome:
        """The distribution in each group of a column that was not learned from.

        `outcome` names a column of X, or has a cell for each row. The result is kept as `outcome_`.
        """
        if parts := partitions_of(X):
            if not isinstance(outcome, str):
                raise SortalError("For a table in parts, the outcome must be one of its columns.")
            X = sample(parts, self._seed()).X
        model: Any = self
        found = summarised(outcome_column(X, outcome, model.schema_), model.predict(X))
        self._keep("outcome", found.to_dict())
        return found

    @property
    def stability_(self) -> Stability | None:
        """What `stability` last found, unless the model has changed since."""
        saved = self._kept().get("stability")
        return None if saved is None else Stability.from_dict(saved)

    @property
    def outcome_(self) -> Outcome | None:
        """What `summarise` last found, unless the model has changed since."""
        saved = self._kept().get("outcome")
        return None if saved is None else Outcome.from_dict(saved)

    def _check_findings(self) -> None:
        """Raises as `_restore` may, unless those from a file are about these groups."""
        for name, kind in _KINDS.items():
            if name in self._kept():
                groups = kind.from_dict(self._kept()[name]).groups
                if groups.keys() - {-1, *self._group_numbers()}:
                    raise ValueError(f"its {name} is that of other groups")

    def _findings_to_share(self, least: int) -> dict[str, Any]:
        outcome = self.outcome_ and self.outcome_.shareable(least)
        found = {"stability": self.stability_, "outcome": outcome}
        is_known = outcome is not None and outcome.overall.missing < 1
        return {n: f.to_dict() for n, f in found.items() if f and (is_known or n != "outcome")}

    def _finding_columns(self) -> dict[str, list[Any]]:
        """For `describe`."""
        numbers, columns = self._group_numbers(), dict[str, list[Any]]()
        if steadiness := self.stability_:
            columns["stability"] = [steadiness.groups.get(number) for number in numbers]
        if outcome := self.outcome_:
            columns["outcome"] = [outcome.text(number) for number in numbers]
        return columns

    def _group_numbers(self) -> list[int]:
        numbers: list[int] = self.group_numbers_.tolist()  # type: ignore[attr-defined]
        return numbers

    def _seed(self) -> int:
        raise NotImplementedError

    def _kept(self) -> dict[str, Any]:
        raise NotImplementedError

    def _keep(self, name: str, finding: Any) -> None:
        raise NotImplementedError

    def _held_rows(self) -> tuple[Table, Floats]:
        raise SortalError("This model holds no rows: pass the table, as in stability(X).")

    def _encoded(self, X: Any, y: Any = None) -> Table:
        raise NotImplementedError

    def _numbers_of(self, table: Table) -> Ints:
        raise NotImplementedError

    def _regroup(
        self, table: Table, weights: Floats, others: Table, random: np.random.Generator
    ) -> Ints:
        """Learn groups from `table` as this model did, and give the group of each of `others`."""
        raise NotImplementedError
