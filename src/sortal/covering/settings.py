"""The choices that shape a cover."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sortal.arguments import require_choice, require_count
from sortal.errors import SortalError
from sortal.parallel import n_threads
from sortal.stars.lef import LEF, Criteria

DEFAULT_LEF = ("quality", "conditions")

_CHOICES = {
    "mode": ("tolerant", "consistent"),
    "cover": ("intersecting", "ordered", "disjoint"),
    "trim": ("general", "minimal", "specific"),
    "uncovered": ("auto", "nearest", "default"),
    "contradictions": ("majority", "ignore", "error"),
    "construct": (False, True),
}


@dataclass(frozen=True)
class Settings:
    """See `sortal.StarClassifier` for what each means."""

    mode: str = "tolerant"
    cover: str = "intersecting"
    trim: str = "general"
    uncovered: str = "auto"
    contradictions: str = "majority"
    construct: bool = False
    max_conditions: int | None = None
    max_rules: int | None = None
    min_support: float | None = None
    star_size: int | None = None
    lef: Criteria | None = None
    costs: Mapping[Any, float] | None = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            require_choice(name, getattr(self, name), choices)
        for name in ("max_conditions", "max_rules", "star_size"):
            require_count(name, getattr(self, name))
        if not (isinstance(self.min_support, float) and 0 < self.min_support < 1):
            try:
                require_count("min_support", self.min_support)
            except SortalError as error:
                raise SortalError(f"{error} A share between 0 and 1 will also do.") from None
        self.evaluation()
        n_threads(self.n_jobs)

    @property
    def is_strict(self) -> bool:
        return self.mode == "consistent"

    def evaluation(self) -> LEF:
        return LEF(DEFAULT_LEF if self.lef is None else self.lef)

    def least_support(self, total: float) -> float:
        least = self.min_support or 0
        return float(least * total if least < 1 else least)
