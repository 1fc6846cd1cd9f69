"""Millions of rows, wide tables, threads and Dask workers. Linux only, for the memory figures.

uv run --extra dask python benchmarks/scale.py [TABLE.parquet] [JOB ...]

Rows are drawn from the table, less its last column, with numbers jittered so that they differ.
"""

import multiprocessing
import re
import subprocess
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from tables import made, seconds

import sortal

JOBS = ("growth", "file", "values", "pixels", "threads", "dask")
SOURCE = next((word for word in sys.argv[1:] if word not in JOBS), None)
warnings.simplefilter("ignore", sortal.SortalWarning)


def drawn(n_rows: int, seed: int = 0) -> pd.DataFrame:
    base = pd.read_parquet(SOURCE).iloc[:, :-1] if SOURCE else made(30_000, 8, 6)[0]
    random = np.random.default_rng(seed)
    table = base.iloc[random.integers(len(base), size=n_rows)].reset_index(drop=True)
    for name in base.select_dtypes("number"):
        table[name] = (table[name] * random.normal(1, 0.02, n_rows)).round(2)
    return table


def megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def _one_pass(n_rows: int, n_values: int) -> dict[str, float]:
    table = drawn(n_rows)
    if n_values:
        table["many"] = pd.Series(np.random.default_rng(0).integers(n_values, size=n_rows)).astype(
            str
        )
    sortal.Cobweb().partial_fit(table.head(1000))
    before, start = megabytes("VmRSS"), perf_counter()
    model = sortal.Cobweb().partial_fit(table)
    elapsed = perf_counter() - start
    assert len(model.tree_.rows) == n_rows
    return {
        "µs a row": elapsed / n_rows * 1e6,
        "model MB": megabytes("VmRSS") - before,
        "peak MB": megabytes("VmHWM"),
    }


def one_pass(n_rows: int, n_values: int = 0) -> dict[str, float]:
    """In a process of its own, so that memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return {
            name: round(x, 1)
            for name, x in pool.submit(_one_pass, n_rows, n_values).result().items()
        }


def growth() -> None:
    for n_rows in (100_000, 1_000_000):
        print(f"One pass over {n_rows:,} rows:", one_pass(n_rows))


def values() -> None:
    for n_values in (0, 50_000):
        print(f"200,000 rows and a column of {n_values:,} values:", one_pass(200_000, n_values))


def pixels() -> None:
    from concept_formation.cobweb3 import Cobweb3Tree

    table = made(5000, 0, 784, groups=10)[0]
    ours = seconds(lambda: sortal.Cobweb().partial_fit(table), 3) / len(table)
    records = table.head(100).to_dict("records")  # its first rows are its cheapest
    theirs = seconds(lambda: Cobweb3Tree().fit(records, 1, False), 1) / len(records)
    print(f"784 columns: {ours * 1e6:.0f} µs a row, {theirs / ours:,.0f} times concept_formation")


def threads() -> None:
    table = drawn(400_000)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    kind = sortal.CobwebRegressor if y.dtype.kind == "f" else sortal.CobwebClassifier
    model = kind().fit(X[y.notna()][:30_000], y.dropna()[:30_000])
    jobs = {
        "Predicting a column": lambda n: model.set_params(n_jobs=n).predict(X[:100_000]),
        "Fitting 5 groups": lambda n: sortal.Cobweb(5, n_jobs=n).fit(table),
    }
    for name, job in jobs.items():
        one, two = (seconds(lambda n=n, job=job: job(n), 3) for n in (1, 2))
        print(f"{name}: {one:.2f} s in one thread, {one / two:.2f} times as fast in two")


def ten_million(folder: Path) -> Path:
    import pyarrow as pa
    import pyarrow.parquet as pq

    path, schema = folder / "rows.parquet", pa.table(drawn(10_000)).schema
    with pq.ParquetWriter(path, schema) as writer:
        for seed in range(40):
            writer.write_table(pa.table(drawn(250_000, seed), schema))
    return path


def agreement(model: sortal.Cobweb, k: int | None) -> str:
    sample = drawn(1_000_000, 99)
    labels = sortal.Cobweb(k).fit(sample).labels_
    return f"ARI {adjusted_rand_score(model.predict(sample), labels):.3f}"


def file() -> None:
    import polars as pl

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pl.scan_parquet(ten_million(folder)).sink_csv(folder / "rows.csv")
        for path in (folder / "rows.csv", folder / "rows.parquet"):
            # The command reports its own peak: a child's maxrss would start from this process's.
            code = (
                "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))\n"
                "import sortal.__main__"
            )
            start = perf_counter()
            run = subprocess.run(
                [sys.executable, "-c", code, "cluster", path, "--save", folder / "m"],
                capture_output=True,
                text=True,
                check=True,
            )
            elapsed, peak = (
                perf_counter() - start,
                int(re.search(r"VmHWM:\s*(\d+)", run.stdout)[1]) / 1024,
            )
            print(
                f"Ten million rows of {path.suffix}: {elapsed:.0f} s, {peak:.0f} MB,",
                agreement(sortal.load(folder / "m"), None),
            )


def dask() -> None:
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    with tempfile.TemporaryDirectory() as name:
        frame, times = dd.read_parquet(ten_million(Path(name)), split_row_groups=True), []
        for workers in (1, 2):
            options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
            with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster):
                sortal.Cobweb().fit(frame.partitions[:4])
                start = perf_counter()
                model = sortal.Cobweb().fit(frame)
                times.append(perf_counter() - start)
        print(
            f"Dask: {times[0]:.0f} s on one worker, {times[0] / times[1]:.2f} times faster on two,",
            agreement(model, None),
        )


if __name__ == "__main__":
    for job in [word for word in sys.argv[1:] if word in JOBS] or JOBS:
        globals()[job]()
