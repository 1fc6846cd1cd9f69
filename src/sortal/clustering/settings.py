"""The choices that shape a clustering."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from sortal.arguments import require_choice, require_count
from sortal.clustering.criteria import CRITERIA
from sortal.errors import SortalError
from sortal.stars.lef import LEF

DEFAULT_LEF = (
    ("agreement", 0.05),
    ("category_utility", 0.01),
    "simplicity",
    "coverage",
    "agreement",
)


@dataclass(frozen=True)
class Settings:
    """See `sortal.StarClustering` for what each means."""

    n_clusters: int | None = None
    depth: int = 1
    descriptions: str = "discriminating"
    lef: Any = None
    seeding: str = "cobweb"
    star_size: int = 3
    patience: int = 2
    min_size: int | None = None
    max_left_out: float = 0.05

    def __post_init__(self) -> None:
        for name in ("n_clusters", "depth", "star_size", "patience", "min_size"):
            if getattr(self, name) is None and name not in ("n_clusters", "min_size"):
                raise SortalError(f"{name} must be a positive whole number, not None.")
            require_count(name, getattr(self, name))
        require_choice("descriptions", self.descriptions, ("discriminating", "characteristic"))
        require_choice("seeding", self.seeding, ("cobweb", "random"))
        if not (isinstance(self.max_left_out, Real) and 0 <= self.max_left_out < 1):
            raise SortalError(
                f"max_left_out must be a share from 0 to below 1, not {self.max_left_out!r}."
            )
        self.evaluation()

    def evaluation(self) -> LEF:
        return LEF(DEFAULT_LEF if self.lef is None else self.lef, CRITERIA)
