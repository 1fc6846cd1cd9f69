"""A column that was kept out of learning, summarised for each group."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from sortal.arrays import Ints
from sortal.cobweb.distributions import Frequencies, Moments, distribution
from sortal.cobweb.export import plain_distribution
from sortal.errors import SortalError
from sortal.table import Schema, Table, Value, learn
from sortal.table.frames import open_input
from sortal.table.schema import loose, loose_index, value_name
from sortal.table.wording import percent

Summary = Frequencies | Moments

# More values than this are no outcome, and would copy a column of names into the model.
MOST_VALUES = 100


@dataclass(frozen=True)
class Outcome:
    """The column's distribution in all rows, and in each group by its number.

    `rows` has each group's number of rows. Rows that lie in no group count as group -1.
    """

    column: str
    overall: Summary
    groups: dict[int, Summary]
    rows: dict[int, int]

    @property
    def headline(self) -> Value | None:
        """The one value to report of a column with two: the rarer."""
        shares = self.overall.probabilities if isinstance(self.overall, Frequencies) else {}
        return min(reversed(shares), key=shares.__getitem__) if len(shares) == 2 else None

    def text(self, group: int | None = None) -> str:
        """A few words on one group, or on all rows."""
        summary = self.overall if group is None else self.groups.get(group)
        if summary is None or summary.missing == 1:
            return "unknown"
        if isinstance(summary, Frequencies):
            value = summary.mode if self.headline is None else self.headline
            assert value is not None
            return f"{percent(summary.probabilities.get(value, 0))} {value_name(value)}"
        if isinstance(summary.mean, datetime):
            is_brief = isinstance(self.overall, Moments) and self.overall.std < timedelta(7)  # type: ignore[operator]
            return f"mean {summary.mean:{'%Y-%m-%d %H:%M' if is_brief else '%Y-%m-%d'}}"
        assert summary.mean is not None
        return f"mean {summary.mean:{',.0f' if 1000 <= abs(summary.mean) < 1e15 else '.4g'}}"

    def shareable(self, least: int) -> "Outcome | None":
        """With values of under so many rows as holes; None if a group has too few to hide in."""
        known = (round(self.rows[n] * (1 - own.missing)) for n, own in self.groups.items())
        if any(0 < count < least for count in known):
            return None
        if not isinstance(self.overall, Frequencies):
            return self
        n_known = sum(self.rows.values()) * (1 - self.overall.missing)
        common = {v for v, p in self.overall.probabilities.items() if round(p * n_known) >= least}

        def hidden(summary: Summary) -> Summary:
            assert isinstance(summary, Frequencies)
            if summary.probabilities.keys() <= common:
                return summary
            kept = {v: p for v, p in summary.probabilities.items() if v in common}
            total = min(sum(kept.values()), 1.0)
            shares = {value: min(p / total, 1.0) for value, p in kept.items()}
            return Frequencies(shares, 1 - total * (1 - summary.missing))

        groups = {number: hidden(own) for number, own in self.groups.items()}
        return replace(self, overall=hidden(self.overall), groups=groups)

    def to_dict(self) -> dict[str, Any]:
        groups = [
            {"group": n, "rows": self.rows[n], **_plain(own)} for n, own in self.groups.items()
        ]
        return {"column": self.column, "overall": _plain(self.overall), "groups": groups}

    @staticmethod
    def from_dict(saved: Any) -> "Outcome":
        groups = {int(entry["group"]): _summary(entry) for entry in saved["groups"]}
        rows = {int(entry["group"]): int(entry["rows"]) for entry in saved["groups"]}
        overall = _summary(saved["overall"])
        if {type(own) for own in groups.values()} - {type(overall)} or overall.missing == 1:
            raise ValueError("its outcome contradicts itself")
        return Outcome(str(saved["column"]), overall, groups, rows)


def _plain(summary: Summary) -> dict[str, Any]:
    if isinstance(summary, Moments):
        return plain_distribution(summary)
    # Pairs, since JSON would turn a value that is a key into text.
    return {"shares": list(map(list, summary.probabilities.items())), "missing": summary.missing}


def _summary(saved: Any) -> Summary:
    missing = float(saved["missing"])
    if "shares" in saved:
        shares = {value: float(share) for value, share in saved["shares"]}
        is_sound = all(isinstance(v, Value) and 0 <= p <= 1 for v, p in shares.items())
        if is_sound and 0 <= missing <= 1 and bool(shares) == (missing < 1):
            return Frequencies(shares, missing)
    elif missing == 1:
        return Moments(None, None, missing)
    elif 0 <= missing < 1 and math.isfinite(std := float(saved["std"])):
        if isinstance(saved["mean"], str):
            return Moments(datetime.fromisoformat(saved["mean"]), timedelta(seconds=std), missing)
        if math.isfinite(mean := float(saved["mean"])):
            return Moments(mean, std, missing)
    raise ValueError("its outcome is no distribution")


def outcome_column(X: Any, outcome: Any, schema: Schema) -> Table:
    """A table of the one column that `outcome` names in X, or whose cells it has."""
    if not isinstance(outcome, str | int | np.integer):
        if not hasattr(outcome, "__len__") or len(getattr(outcome, "shape", [0])) != 1:
            raise SortalError("The outcome must be the name of a column, or one cell for each row.")
        name = getattr(outcome, "name", None)
        name = "outcome" if name in (None, "") else str(name)
        cells = outcome.to_frame(name) if hasattr(outcome, "to_frame") else {name: list(outcome)}
        return learn(cells, allow_empty=True)
    names = open_input(X).names
    name = str(outcome)
    if name not in names:
        is_place = not isinstance(outcome, str) and -len(names) <= outcome < len(names)
        place = int(outcome) if is_place else loose_index(names).get(loose(name))
        if place is None:
            listed = ", ".join(map(repr, names[:20]))
            raise SortalError(f"The table has no column {outcome!r} to summarise. It has {listed}.")
        name = names[place]
    if any(a.name == name for a in schema.attributes):
        raise SortalError(
            f"The groups were learned from {name!r}, so it cannot be their outcome. "
            f"Fit with ignore=[{name!r}]."
        )
    return learn(X, ignore=[other for other in names if other != name], allow_empty=True)


def summarised(column: Table, labels: Ints) -> Outcome:
    if len(column) != len(labels):
        raise SortalError(f"The outcome has {len(column):,} cells, for {len(labels):,} rows.")
    if not column.schema.attributes:
        raise SortalError("The outcome has only holes, so there is nothing to summarise.")
    attribute, weights = column.schema.attributes[0], np.ones(len(column))
    overall = distribution(column, weights, attribute)
    if isinstance(overall, Frequencies) and len(overall.probabilities) > MOST_VALUES:
        raise SortalError(
            f"The outcome {attribute.name!r} has {len(overall.probabilities):,} different values; "
            f"the limit is {MOST_VALUES}. Choose a number, a date or a column of classes."
        )
    members = {number: labels == number for number in np.unique(labels).tolist()}
    groups = {
        n: distribution(column.take(own), weights[own], attribute) for n, own in members.items()
    }
    return Outcome(attribute.name, overall, groups, {n: int(m.sum()) for n, m in members.items()})
