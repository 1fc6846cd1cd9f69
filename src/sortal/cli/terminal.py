"""Results go to standard output; notes, warnings and progress to standard error."""

import json
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from sortal import progress
from sortal.text import printable

_bars = ExitStack()


def say(*lines: str) -> None:
    _bars.close()
    print("\n".join(map(printable, lines)))


def say_json(result: Any) -> None:
    _bars.close()
    print(json.dumps(result, indent=2, allow_nan=False, default=str))


@contextmanager
def saying_rows(wanted: bool) -> Iterator[Callable[[Any], None]]:
    """Print frames as one JSON array, a row on each line, without holding them all."""
    opening = "[\n"

    def say_rows(frame: Any) -> None:
        nonlocal opening
        if wanted:
            if sys.stdout.isatty():
                _bars.close()
            rows = (json.dumps(row, default=str) for row in frame.iter_rows(named=True))
            print(opening + ",\n".join(rows), end="")
            opening = ",\n"

    yield say_rows
    if wanted:
        print("\n]")


def figure(number: float) -> str:
    """Three digits that count, or all before the point."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def tell(note: str) -> None:
    _bars.close()
    print(printable(note), file=sys.stderr)


def counted(n: float, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


class _Bar:
    """Appears on a terminal once work has taken a second."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._bar: Any = None
        self._said_compiling = False

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage == progress.COMPILING:
            if not self._said_compiling:
                tell("Compiling for this machine. That takes some seconds, and happens once.")
            self._said_compiling = True
        elif sys.stderr.isatty() and time.monotonic() - self._start > 1:
            if self._bar is None or not self._bar.live.is_started:
                from rich.console import Console
                from rich.progress import Progress

                bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
                self._bar = _bars.enter_context(bar)
                bar.add_task(stage)
            self._bar.update(self._bar.task_ids[0], description=stage, completed=done, total=total)


@contextmanager
def reporting() -> Iterator[None]:
    with warnings.catch_warnings(), progress.listening(_Bar()), _bars:
        warnings.showwarning = lambda message, *_, **__: tell(str(message))
        yield
