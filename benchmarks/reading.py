"""Time `read_table` against polars' `read_csv` on 100 MB files.

Run with `uv run python benchmarks/reading.py`. Exits with 1 if a clean file takes more than
three times as long.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from sortal.files.reading import read_table

TARGET = 3.0


def numbers(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    return pl.DataFrame({f"x{i}": rng.normal(50, 20, rows).round(4) for i in range(12)})


def mixed(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    def pick(*values: str | None) -> pl.Series:
        return pl.Series(values).gather(rng.integers(0, len(values), rows))

    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "age": rng.integers(18, 90, rows),
            "income": rng.lognormal(10, 1, rows).round(2),
            "score": rng.normal(size=rows).round(5),
            "visits": rng.poisson(3, rows),
            "region": pick("north", "south", "east", "west", None),
            "plan": pick("basic", "family", "business"),
            "job": pick(*(f"occupation {i}" for i in range(200))),
            "active": rng.random(rows) < 0.7,
            "joined": pl.Series(rng.integers(15_000, 20_000, rows)).cast(pl.Date),
        }
    )


def accented(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    """Text that is not ASCII and needs quotes, and a key that differs in every row."""
    city = pl.Series(["Zürich", "São Paulo", "Washington, D.C.", "Oslo", "Lima", "Rome"])
    return mixed(rng, rows).with_columns(
        id="C-" + pl.col("id").cast(pl.String), city=city.gather(rng.integers(0, 6, rows))
    )


def seconds(read: Callable[[], object]) -> float:
    start = time.perf_counter()
    read()
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    worst = 0.0
    print(f"{'file':10}{'MB':>6}{'rows':>11}{'read_csv':>10}{'read_table':>12}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for make in (numbers, mixed, accented):
            path = Path(folder, f"{make.__name__}.csv")
            rng = np.random.default_rng(0)
            rows = int(arguments.megabytes * 1e6 / len(make(rng, 50_000).write_csv()) * 50_000)
            make(rng, rows).write_csv(path)
            # Taken in turns, so that a busy moment slows both; the best time of each counts.
            times = [
                (seconds(partial(pl.read_csv, path)), seconds(partial(read_table, path)))
                for _ in range(arguments.repeats)
            ]
            theirs, ours = np.min(times, axis=0)
            worst = max(worst, ours / theirs)
            print(
                f"{make.__name__:10}{path.stat().st_size / 1e6:6.0f}{rows:11,}"
                f"{theirs:9.2f}s{ours:11.2f}s{ours / theirs:7.1f}"
            )
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
