"""Limited-memory BFGS. SciPy's wakes BLAS threads whose spinning costs more than the whole fit."""

from collections.abc import Callable

import numpy as np

from sortal.arrays import Floats

# In nats a row.
WORTH_A_STEP = 2e-4


def minimise(
    loss: Callable[[Floats], tuple[float, Floats]], point: Floats, most: int
) -> tuple[float, Floats]:
    """The least value found in `most` calls, and where. `loss` also gives its gradient."""
    value, slope = loss(point)
    history: list[tuple[Floats, Floats]] = []
    step = _step(slope, history)
    for _ in range(most - 1):
        new_value, new_slope = loss(point + step)
        if not new_value < value:
            step = step / 4
            continue
        if step @ (new_slope - slope) > 1e-12:
            history.append((step, new_slope - slope))
        point, gain, value, slope = point + step, value - new_value, new_value, new_slope
        step = _step(slope, history)
        if max(gain, float(-step @ slope)) < WORTH_A_STEP:
            break
    return value, point


def _step(slope: Floats, history: list[tuple[Floats, Floats]]) -> Floats:
    """The two-loop recursion, with no coordinate moving by more than 1."""
    if not history:
        return np.asarray(-0.5 * slope / (np.abs(slope).max() + 1e-12))
    step, factors = -slope, []
    for moved, turned in reversed(history):
        factors.append(moved @ step / (moved @ turned))
        step = step - factors[-1] * turned
    moved, turned = history[-1]
    step = step * (moved @ turned) / (turned @ turned)
    for (moved, turned), factor in zip(history, reversed(factors), strict=True):
        step = step + moved * (factor - turned @ step / (moved @ turned))
    return np.asarray(step / max(1.0, np.abs(step).max()))
