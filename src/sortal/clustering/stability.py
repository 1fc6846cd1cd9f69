"""Whether other samples of the rows would have given the same groups."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sortal import progress
from sortal.arrays import Floats, Ints
from sortal.errors import SortalError
from sortal.table import Table

RUNS, SHARE = 5, 0.8

# A subsample has at most so many rows, or 40 for each group; twice as many are compared.
MOST_ROWS = 2_500

# Below this, an agreement is called unstable.
STABLE = 0.7

# Learns groups from some rows, by weight, and gives the group of each row of another table.
Regroup = Callable[[Table, Floats, Table, np.random.Generator], Ints]


@dataclass(frozen=True)
class Stability:
    """How the groups agree with those that are learned from `runs` subsamples of `rows` rows.

    `overall` is the mean adjusted Rand index: 1 for the same groups, and 0 for chance. `groups`
    has, by number, each group's mean Jaccard index with its best match.
    """

    overall: float
    groups: dict[int, float]
    runs: int
    rows: int

    @property
    def is_unstable(self) -> bool:
        return self.overall < STABLE

    @property
    def unstable_groups(self) -> list[int]:
        return [number for number, agreement in self.groups.items() if agreement < STABLE]

    def to_dict(self) -> dict[str, Any]:
        return {
            "overall": self.overall,
            "is_unstable": self.is_unstable,
            "groups": [{"group": n, "agreement": own} for n, own in self.groups.items()],
            "runs": self.runs,
            "rows": self.rows,
        }

    @staticmethod
    def from_dict(saved: Any) -> "Stability":
        groups = {int(entry["group"]): float(entry["agreement"]) for entry in saved["groups"]}
        found = Stability(float(saved["overall"]), groups, int(saved["runs"]), int(saved["rows"]))
        if not all(-1 <= figure <= 1 for figure in (found.overall, *groups.values())):
            raise ValueError("its stability is out of range")
        return found

    def __str__(self) -> str:
        verdict = "Unstable" if self.is_unstable else "Stable"
        text = f"{verdict}: agreement {self.overall:.2f} of 1 over {self.runs} subsamples."
        if (weak := self.unstable_groups) and not self.is_unstable:
            listed = ", ".join(map(str, weak[:4])) + f" and {len(weak) - 4} more" * (len(weak) > 4)
            text += f" Not so group{'s' * (len(weak) > 1)} {listed}."
        return text


def measure(
    table: Table,
    weights: Floats,
    group_of: Callable[[Table], Ints],
    numbers: list[int],
    regroup: Regroup,
    random: np.random.Generator,
) -> Stability:
    most = max(MOST_ROWS, 40 * len(numbers))
    rows = random.permutation(table.canonical_order(weights))[: 2 * most]
    table, weights = table.take(rows), weights[rows]
    own, size = group_of(table), min(max(int(SHARE * len(rows)), 1), most)
    overall, by_group = np.zeros(RUNS), np.zeros((RUNS, len(numbers)))
    for run in range(RUNS):
        progress.advance("Checking stability", run, RUNS)
        drawn = random.permutation(len(rows))[:size]
        try:
            other = regroup(table.take(drawn), weights[drawn], table, random)
        except SortalError:  # too few distinct rows are left for these groups: no agreement
            continue
        counts = np.zeros((max(numbers) + 2, other.max() + 2))
        np.add.at(counts, (own + 1, other + 1), weights / weights.mean())
        overall[run] = adjusted_rand(counts)
        either = counts.sum(1, keepdims=True) + counts.sum(0) - counts
        jaccard = (counts / np.maximum(either, 1e-300))[np.add(numbers, 1), 1:]
        by_group[run] = jaccard.max(1, initial=0)
    groups = dict(zip(numbers, by_group.mean(0).round(6).tolist(), strict=True))
    return Stability(round(float(overall.mean()), 6), groups, RUNS, size)


def adjusted_rand(counts: Floats, has_strays: bool = False) -> float:
    """Of two partitions, from the number of rows that each pair of their groups shares.

    With `has_strays`, each row in the first column is alone in the second partition.
    """
    joined = counts[:, int(has_strays) :]
    both, first, second, every = (
        float((n * (n - 1)).sum()) for n in (joined, counts.sum(1), joined.sum(0), counts.sum())
    )
    expected = first * second / (every or 1)
    room = (first + second) / 2 - expected
    return float(np.clip((both - expected) / room, -1, 1)) if room > 1e-9 * every else 1.0
