"""Threads over fixed pieces of work, so that results do not depend on how many there are."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from numbers import Integral
from threading import Event
from typing import TypeVar

from sortal import progress
from sortal.errors import SortalError

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def n_threads(n_jobs: int | None) -> int:
    """None and -1 are every core that the process may use, -2 all but one, and so on."""
    if not isinstance(n_jobs, Integral | None) or n_jobs == 0:
        raise SortalError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max((cores or 1) + 1 + int(n_jobs or -1), 1)


def slices(length: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, length, step)]


def in_threads(
    job: Callable[[Piece], Result], pieces: Sequence[Piece], n_jobs: int | None, stage: str = ""
) -> list[Result]:
    """The job's result for each piece. The first runs alone, so that it does any compiling."""
    results = [job(piece) for piece in pieces[:1]]
    if len(pieces) > 1:
        threads = min(n_threads(n_jobs), len(pieces) - 1)
        pool = ThreadPoolExecutor(threads)
        try:
            for result in (pool.map if threads > 1 else map)(job, pieces[1:]):
                results.append(result)
                if stage:
                    progress.advance(stage, len(results), len(pieces))
        finally:
            pool.shutdown(cancel_futures=True)
    return results


def listed_in_threads(
    job: Callable[[Piece], Iterable[Result]], pieces: Sequence[Piece], n_jobs: int | None
) -> Iterator[Result]:
    """All that the job yields for each piece, in order. Ctrl-C stops a job at its next yield."""
    if (threads := min(n_threads(n_jobs), len(pieces))) < 2:
        for piece in pieces:
            yield from job(piece)
        return
    stop, pool = Event(), ThreadPoolExecutor(threads)
    try:
        for results in pool.map(
            lambda piece: list(takewhile(lambda _: not stop.is_set(), job(piece))), pieces
        ):
            yield from results
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
