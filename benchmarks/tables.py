"""The tables that benchmarks run on: a folder of files, or ones made here from a seed."""

from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd


def made(
    rows: int, nominal: int, numeric: int, groups: int = 6, holes: float = 0, seed: int = 0
) -> tuple[pd.DataFrame, pd.Series]:
    """Overlapping groups with their own values and means, and the group of each row."""
    random = np.random.default_rng(seed)
    group = random.integers(groups, size=rows)
    columns = {}
    for i in range(nominal):
        chances = random.dirichlet(np.full(random.integers(2, 9), 0.5), groups).cumsum(1)
        codes = (random.random((rows, 1)) > chances[group]).sum(1)
        columns[f"word{i}"] = np.array([f"v{code}" for code in range(9)], object)[codes]
    for i in range(numeric):
        columns[f"number{i}"] = random.normal(size=groups)[group] + random.normal(size=rows)
    table = pd.DataFrame(columns)
    return table.mask(random.random(table.shape) < holes), pd.Series(group).astype(str)


def tables(
    folder: Path | None, least_rows: int = 0, most_rows: int | None = None
) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    """Each Parquet file of a folder, whose last column is its class; or four made tables."""
    if folder is None:
        rows = most_rows or 5000
        yield "made-nominal", *made(rows, 24, 0)
        yield "made-numeric", *made(rows, 0, 24)
        yield "made-mixed", *made(rows, 8, 6)
        yield "made-holes", *made(rows, 8, 6, holes=0.1)
        return
    for path in sorted(folder.glob("*.parquet")):
        table = pd.read_parquet(path)
        if len(table) >= least_rows:
            yield path.stem, table.iloc[:most_rows, :-1], table.iloc[:most_rows, -1]


def seconds(job: Callable[[], object], runs: int) -> float:
    """The best wall time of several runs, which leaves out compiling and warming up."""
    times = []
    for _ in range(runs):
        start = perf_counter()
        job()
        times.append(perf_counter() - start)
    return min(times)
