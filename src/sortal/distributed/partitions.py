"""A table in parts, and an even sample of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from sortal import progress
from sortal.arrays import Flags, Ints
from sortal.errors import TableError
from sortal.table import library_of

Result = TypeVar("Result")

SAMPLE_ROWS = 100_000

# Results that are combined at once.
FAN_IN = 8


class Part(NamedTuple):
    number: int
    X: Any  # a pandas or polars frame
    y: Any = None  # a series of the same library

    def take(self, rows: Flags) -> "Part":
        def taken(cells: Any) -> Any:
            return cells[rows] if library_of(cells) == "pandas" else cells.filter(rows)

        return Part(self.number, taken(self.X), None if self.y is None else taken(self.y))


class Partitions(ABC):
    @abstractmethod
    def about_rows(self) -> int:
        """The number of rows. Within a factor of two will do."""

    @abstractmethod
    def reduce(
        self,
        job: Callable[[Any, Part], Result],
        combine: Callable[[list[Result]], Result],
        shared: Any,
        stage: str,
    ) -> Result:
        """Combine, in order, what the job makes of each part. `shared` is sent out only once.

        A job may run more than once on a part, and on an empty one.
        """


class Batches(Partitions):
    """A table that is read in parts, twice, and never held whole.

    `read` starts from the top each time it is called, and yields the same pandas or polars
    frames, or pairs of a frame and its target. `about_rows` is a guess at their total length.

    >>> batches = Batches(lambda: pandas.read_csv("big.csv", chunksize=200_000), 10_000_000)
    >>> Cobweb(5).fit(batches)
    """

    def __init__(self, read: Callable[[], Iterable[Any]], about_rows: int) -> None:
        self._read, self._about_rows = read, about_rows

    def about_rows(self) -> int:
        return self._about_rows

    def reduce(
        self,
        job: Callable[[Any, Part], Result],
        combine: Callable[[list[Result]], Result],
        shared: Any,
        stage: str,
    ) -> Result:
        results = []
        for result in self._results(job, shared, stage):
            results.append(result)
            if len(results) == FAN_IN:
                results = [combine(results)]
        return combine(results)

    def _results(
        self, job: Callable[[Any, Part], Result], shared: Any, stage: str
    ) -> Iterator[Result]:
        for part in self.parts(stage):
            with quietly():
                result = job(shared, part)
            yield result

    def parts(self, stage: str) -> Iterator[Part]:
        """Each part in turn, in this process."""
        done = 0
        for number, batch in enumerate(self._read()):
            yield (part := _part(number, batch))
            done += len(part.X)
            progress.advance(stage, done, max(done, self._about_rows))
        if not done:
            raise TableError("The table has no rows.")


def _part(number: int, batch: Any) -> Part:
    return Part(number, *batch) if isinstance(batch, tuple) else Part(number, batch)


def quietly() -> AbstractContextManager[None]:
    """The progress of work on one part would hide that of the pass."""
    return progress.listening(lambda *_: None)


class Runner(Protocol):
    def __call__(
        self, job: Callable[[Any, int], Result], shared: Any, count: int
    ) -> Iterator[Result]:
        """Yield `job(shared, number)` for each number below `count`, in order."""


def in_turn(job: Callable[[Any, int], Result], shared: Any, count: int) -> Iterator[Result]:
    """The runner that needs no cluster."""
    for number in range(count):
        with quietly() if count > 1 else nullcontext():
            result = job(shared, number)
        yield result


class Numbered(Batches):
    """Batches that can be read by number, and so by other processes."""

    def __init__(self, read: Callable[[int], Any], count: int, n_rows: int, run: Runner) -> None:
        super().__init__(lambda: map(read, range(count)), n_rows)
        self._read_one, self._count, self._run = read, count, run

    def _results(
        self, job: Callable[[Any, Part], Result], shared: Any, stage: str
    ) -> Iterator[Result]:
        results = self._run(_on_part, (self._read_one, job, shared), self._count)
        for done, result in enumerate(results, 1):
            progress.advance(stage, done, self._count)
            yield result


def _on_part(task: tuple[Any, Any, Any], number: int) -> Any:
    read, job, shared = task
    return job(shared, _part(number, read(number)))


class Draw(NamedTuple):
    """Which rows are in the sample. Anyone can work that out again, for any part."""

    seed: int
    rate: float

    def of(self, part: Part) -> Flags:
        return np.random.default_rng([self.seed, part.number]).random(len(part.X)) < self.rate


class Sample(NamedTuple):
    X: Any
    y: Any
    positions: Ints  # in the whole table
    n_rows: int  # of the whole table
    draw: Draw


def sample(parts: Partitions, seed: int, rows: int | None = None) -> Sample:
    draw = Draw(seed, (rows or SAMPLE_ROWS) / max(parts.about_rows(), 1))
    found: Sample = parts.reduce(_drawn, partial(_joined, draw), draw, "Sampling")
    if not found.n_rows:
        raise TableError("The table has no rows.")
    if not len(found.positions):
        raise TableError(f"about_rows is far too high: the table has {found.n_rows:,} rows.")
    return found


def _drawn(draw: Draw, part: Part) -> Sample:
    chosen = draw.of(part)
    _, X, y = part.take(chosen)
    return Sample(_detached(X), _detached(y), np.flatnonzero(chosen), len(chosen), draw)


def _detached(cells: Any) -> Any:
    """In polars, text that is selected from a batch would keep the whole batch in memory."""
    if cells is None or library_of(cells) == "pandas":
        return cells
    import polars as pl

    if isinstance(cells, pl.Series):
        return _detached(cells.to_frame()).to_series()
    return cells.with_columns(pl.col(pl.String) + "")


def _joined(draw: Draw, samples: list[Sample]) -> Sample:
    starts = np.cumsum([0, *(s.n_rows for s in samples)])
    positions = np.concatenate([s.positions + n for s, n in zip(samples, starts, strict=False)])
    y = None if samples[0].y is None else _stacked([s.y for s in samples])
    return Sample(_stacked([s.X for s in samples]), y, positions, int(starts[-1]), draw)


def _stacked(frames: list[Any]) -> Any:
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    if library_of(frames[0]) == "pandas":
        import pandas as pd

        return pd.concat(frames, ignore_index=True)
    import polars as pl

    if isinstance(frames[0], pl.Series):
        return _stacked([series.to_frame() for series in frames]).to_series()
    return pl.concat(frames, how="diagonal_relaxed")


def partitions_of(X: Any, y: Any = None) -> Partitions | None:
    """X and y as partitions, if X comes in parts."""
    if is_dask(X):
        from sortal.distributed.cluster import DaskPartitions

        return DaskPartitions(X, y)
    return X if isinstance(X, Partitions) else None


def is_dask(X: Any) -> bool:
    return hasattr(type(X), "map_partitions")
