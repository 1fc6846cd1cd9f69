"""Checks on the arguments that users pass."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from sortal.errors import SortalError


def require_count(name: str, value: Any, least: int = 1) -> None:
    """Refuse anything but None or a whole number from `least` up."""
    if value is None or (type(value) is int and value >= least):
        return
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise SortalError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    if hasattr(value, "__len__") != isinstance(value, str) or value not in choices:
        raise SortalError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")
