"""How every hot loop is compiled and cached.

Kernels never allocate: the Python drivers own all memory. That lets Numba leave out reference
counting, which otherwise costs more than the arithmetic in short functions.
"""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from sortal import progress

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    # Full fastmath would make tests for NaN false.
    "fastmath": {"contract", "nsz"},
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


@cache
def _digest(folder: Path) -> str:
    sources = [Path(__file__), *sorted(folder.glob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    template = dispatcher.get_call_template

    # Or a callee is compiled once for each integer width and each constant that it is given.
    def widened(args: Any, keywords: Any) -> Any:
        progress.advance(progress.COMPILING, 0, 1)
        plain = map(numba.types.unliteral, args)
        return template([numba.int64 if a == numba.int32 else a for a in plain], keywords)

    dispatcher.get_call_template = widened
    return dispatcher


def kernel(function: F) -> F:
    """Compile a function that Python calls. What it calls must live in the same folder."""
    dispatcher = _compile(function)
    with suppress(RuntimeError):  # no writable cache folder: compile on every run
        dispatcher.enable_caching()
        # Numba watches only the function's own file, and would keep stale callees.
        folder = Path(inspect.getfile(function)).parent
        dispatcher._cache._cache_file._version = f"{numba.__version__} {_digest(folder)}"
    return cast(F, dispatcher)


def helper(function: F) -> F:
    """Compile a function that only kernels call."""
    return cast(F, _compile(function, no_cpython_wrapper=True))


def inlined(function: F) -> F:
    """Compile a short helper into each of its callers."""
    return cast(F, _compile(function, no_cpython_wrapper=True, forceinline=True))


def spliced(function: F) -> F:
    """Put a helper's code in the place of its one call, which spares compiling it on its own."""
    return cast(F, _compile(function, inline="always"))
