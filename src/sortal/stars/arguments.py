"""Checks on the arguments of a search."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from sortal.errors import SortalError


def require_count(name: str, value: Any) -> None:
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    if value is not None and not (is_whole and int(value) > 0):
        raise SortalError(f"{name} must be None or a positive whole number, not {value!r}.")


def require_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    if hasattr(value, "__len__") != isinstance(value, str) or value not in choices:
        raise SortalError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")
