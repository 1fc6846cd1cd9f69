"""The parameters that shape a tree."""

from dataclasses import dataclass, field
from numbers import Real

from sortal.arguments import require_choice, require_count
from sortal.cobweb.kernels.state import UNLIMITED, Limits
from sortal.errors import SortalError


@dataclass(frozen=True)
class Settings:
    merge: str = "nest"
    acuity: float = 0.5
    cutoff: float = 0.0
    max_depth: int | None = None
    max_children: int | None = 16
    max_concepts: int | None = None
    half_life: int | None = None
    emphasis: dict[str, float] = field(default_factory=dict)  # of columns; the rest have 1

    def __post_init__(self) -> None:
        require_choice("merge", self.merge, ("nest", "union"))
        if not (isinstance(self.acuity, float | Real) and 1e-3 <= self.acuity <= 1e3):
            raise SortalError(
                f"acuity must be between 0.001 and 1000 standard deviations, not {self.acuity!r}."
            )
        if not (isinstance(self.cutoff, float | Real) and 0 <= self.cutoff < float("inf")):
            raise SortalError(f"cutoff must be a number from 0 up, not {self.cutoff!r}.")
        if not all(0 <= weight < 1e9 for weight in self.emphasis.values()):
            raise SortalError("A column's emphasis must be a number from 0 up.")
        require_count("max_concepts", self.max_concepts, max(64, 4 * (self.max_children or 0)))
        require_count("half_life", self.half_life, 8)
        require_count("max_depth", self.max_depth)
        require_count("max_children", self.max_children, 2)

    def limits(self, fixed_groups: bool) -> Limits:
        depth, children = (
            min(n or UNLIMITED, UNLIMITED) for n in (self.max_depth, self.max_children)
        )
        return Limits(
            self.merge == "union", float(self.cutoff), int(depth), int(children), fixed_groups
        )
