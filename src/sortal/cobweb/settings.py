"""The parameters that shape a tree."""

from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from sortal.cobweb.kernels.state import UNLIMITED, Limits
from sortal.errors import SortalError


def require_count(name: str, value: Any, least: int) -> None:
    """Refuse anything but None or a whole number from `least` up."""
    if value is None or (type(value) is int and value >= least):
        return
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise SortalError(f"{name} must be a whole number of at least {least}, not {value!r}.")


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
        if self.merge not in ("nest", "union"):
            raise SortalError(f"merge must be 'nest' or 'union', not {self.merge!r}.")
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
        require_count("max_depth", self.max_depth, 1)
        require_count("max_children", self.max_children, 2)

    def limits(self, fixed_groups: bool) -> Limits:
        depth, children = (
            min(n or UNLIMITED, UNLIMITED) for n in (self.max_depth, self.max_children)
        )
        return Limits(
            self.merge == "union", float(self.cutoff), int(depth), int(children), fixed_groups
        )
