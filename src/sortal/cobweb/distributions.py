"""One column's distribution over some rows, in the user's values and units."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from sortal.arrays import Floats
from sortal.table import Attribute, Table, Value


@dataclass(frozen=True)
class Frequencies:
    """Of a nominal, boolean or ordinal column. `missing` is the share of rows with a hole."""

    probabilities: dict[Value, float]  # among known cells: commonest first, or in ordinal order
    missing: float

    @property
    def mode(self) -> Value | None:
        return max(self.probabilities, key=self.probabilities.__getitem__, default=None)


@dataclass(frozen=True)
class Moments:
    """Of a numeric or date column. The figures are None if every cell is a hole."""

    mean: float | datetime | None
    std: float | timedelta | None
    missing: float


def distribution(table: Table, weights: Floats, attribute: Attribute) -> Frequencies | Moments:
    known = table.known(attribute)
    missing = float(weights[~known].sum() / weights.sum())
    cells, shares = table.column(attribute)[known], weights[known] / weights[known].sum()
    if attribute.kind not in ("numeric", "date"):
        codes, places = np.unique(cells.astype(int), return_inverse=True)
        chances = np.bincount(places, weights[known]) / weights[known].sum()
        pairs = [(attribute.values[c], float(p)) for c, p in zip(codes, chances, strict=True)]
        if attribute.is_coded:
            pairs.sort(key=lambda pair: (-round(pair[1], 12), str(pair[0])))
        return Frequencies(dict(pairs), missing)
    if not known.any():
        return Moments(None, None, missing)
    mean = float(cells[0] + shares @ (cells - cells[0]))
    std = float(np.sqrt(shares @ (cells - mean) ** 2))
    moment = attribute.decode(mean)
    if isinstance(moment, datetime):
        return Moments(moment, timedelta(seconds=std), missing)
    return Moments(mean, std, missing)
