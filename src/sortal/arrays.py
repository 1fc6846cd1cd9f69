"""The array types that cross from Python into kernels. Any other would compile them again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Array = NDArray[Any]


def with_room(array: Array, length: int) -> Array:
    """The array, or a copy at least twice as long if it is shorter than `length`."""
    if length <= len(array):
        return array
    longer = np.empty((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def checked(array: Any, dtype: type, *shape: int) -> Array:
    """A private copy of an array from outside, if it has exactly this type and shape."""
    if not isinstance(array, np.ndarray) or array.dtype != dtype or array.shape != shape:
        raise ValueError("an array has the wrong type or size")
    return np.array(array, order="C")
