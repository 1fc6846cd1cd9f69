"""What was chosen from the data for predicting one column. Columns go by name, so it lasts."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Weights:
    """A concept's log weight is evidence * n**growth + size * log(n), plus `opened` if expanded.

    Evidence is the weighted sum of the columns' log-likelihoods less the root's, and n is how
    many of the concept's rows know the target. For a leaf, size is 1.
    """

    columns: dict[str, float]
    size: float = 0.5
    growth: float = 0.0
    opened: float = 0.0


@dataclass(frozen=True)
class Recipe:
    guide: Weights  # steer the search
    mix: Weights  # and weigh what it finds
    smoothing: float = 2.0
    noise: float = 0.01  # added to every variance, in squared deviations
    budget: int = 64  # of concepts
    usual: float = 0.0  # the median surprise of a value, in nats
    levels: tuple[float, ...] = (0.0, 1.0)  # evenly spaced quantiles of where true values fell
    step: float = 0.0  # that a numeric column's values are multiples of

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Raises ValueError, TypeError or KeyError on anything that `to_dict` cannot give."""
        guide, mix = Weights(**saved["guide"]), Weights(**saved["mix"])
        self = cls(**{**saved, "guide": guide, "mix": mix, "levels": tuple(saved["levels"])})
        numbers = [self.smoothing, self.noise, self.usual, self.step, *self.levels]
        for weights in (guide, mix):
            numbers += [weights.size, weights.growth, weights.opened, *weights.columns.values()]
        sound = type(self.budget) is int and self.budget > 0 and min(self.smoothing, self.noise) > 0
        if not (sound and self.levels and all(map(math.isfinite, numbers))):
            raise ValueError("its weights are out of range")
        return self
