"""How much each column says about another, as a first guess at its weight."""

import numpy as np

from sortal.arrays import Ints
from sortal.table import Table

MOST_ROWS = 4000
MOST_CELLS = 1_000_000
MOST_VALUES = 64

# A column that says nothing alone may still say something with others.
LEAST = 0.02


class Associations:
    def __init__(self, table: Table) -> None:
        most = np.clip(MOST_CELLS // len(table.schema.attributes), MOST_ROWS // 8, MOST_ROWS)
        table = table.take(slice(None, None, 1 + len(table) // most))
        self._names = sorted(a.name for a in table.schema.attributes)
        self._bins = np.zeros((len(self._names), len(table)), np.int64)  # 0 is a hole
        for bins, name in zip(self._bins, self._names, strict=True):
            attribute = table.schema.attribute(name)
            known = table.known(attribute)
            cells = table.column(attribute)[known]
            if attribute.is_coded:
                bins[known] = 1 + cells % MOST_VALUES
            elif len(cells):
                n_bins = int(np.clip(len(table) ** (1 / 3), 3, 10))
                edges = np.sort(cells)[np.arange(1, n_bins) * len(cells) // n_bins]
                bins[known] = 1 + np.searchsorted(np.unique(edges), cells)

    def weights(self, target: str) -> dict[str, float]:
        """For each other column, the root of its information relative to the best column's."""
        others = [name for name in self._names if name != target]
        place = self._names.index(target)
        information = np.delete(_information(self._bins, self._bins[place]), place)
        relative = information / max(information.max(initial=0), 1e-9)
        return dict(zip(others, np.sqrt(relative + LEAST).round(6).tolist(), strict=True))


def _information(columns: Ints, target: Ints) -> np.ndarray:
    """Mutual information over the rows that know both, less what chance alone would give."""
    shape = (len(columns), int(columns.max()) + 1, int(target.max()) + 1)
    cells = (np.arange(shape[0])[:, None] * shape[1] + columns) * shape[2] + target
    joint = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)[:, 1:, 1:]
    across, down = joint.sum(2, keepdims=True), joint.sum(1, keepdims=True)
    n = np.maximum(across.sum((1, 2)), 1)
    lift = np.maximum(joint, 1) * n[:, None, None] / np.maximum(across * down, 1)
    freedom = ((across > 0).sum((1, 2)) - 1) * ((down > 0).sum((1, 2)) - 1)
    return np.asarray((((joint * np.log(lift)).sum((1, 2)) - freedom / 2) / n).clip(0))
