"""Rule learning: accuracy and size, time beside JRip and mlrl-seco, and growth to a million rows.

uv run python benchmarks/rules.py quality [FOLDER]
uv run --group bench --with mlrl-seco python benchmarks/rules.py speed [FOLDER]
uv run python benchmarks/rules.py scale
"""

import argparse
import resource
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
import pandas as pd
import polars as pl
import weka_peer
from tables import made, seconds, tables

import sortal


def quality(folder: Path | None) -> None:
    results = []
    for name, X, y in tables(folder):
        folds, right, sizes = np.arange(len(y)) % 5, 0, []
        for held in (folds == fold for fold in range(5)):
            model = sortal.StarClassifier().fit(X[~held], y[~held])
            right += (model.predict(X[held]) == y[held]).sum()
            sizes.append(sum(len(rule.conditions) for rule in model.rules_))
        results.append((right / len(y), max(fmean(sizes), 1)))
        print(f"{name:16} accuracy {results[-1][0]:.3f}  conditions {results[-1][1]:.1f}")
    accuracies, conditions = zip(*results, strict=True)
    print(f"accuracy {fmean(accuracies):.4f}, conditions {geometric_mean(conditions):.1f}")


def speed(folder: Path | None) -> None:
    times = {}
    with weka_peer.running():
        from weka.classifiers import Classifier

        for name, X, y in tables(folder, least_rows=3000):
            data = weka_peer.instances(X.assign(target=y))
            data.class_is_last()
            jrip = Classifier(classname="weka.classifiers.rules.JRip")
            ours = seconds(partial(sortal.StarClassifier().fit, X, y), 2)
            theirs = seconds(partial(jrip.build_classifier, data), 1 + (len(y) <= 10_000))
            times[name] = {"sortal": ours, "JRip": theirs, "mlrl-seco": seco_seconds(X, y)}
    frame = pd.DataFrame(times).T
    print(frame.round(3).to_string())
    for peer in frame.columns[1:]:
        both = frame.dropna(subset=peer).sum()
        print(f"{both[peer] / both['sortal']:.1f} times as fast as {peer}")


def seco_seconds(X: pd.DataFrame, y: pd.Series) -> float:
    """It learns one class against the other, from numbers. Encoding is not timed."""
    from mlrl.seco.learners import SeCoClassifier

    if y.nunique() > 2:
        return np.nan
    numbers = pd.get_dummies(X).fillna(0).to_numpy(np.float32)
    is_rarer = (y == y.value_counts().idxmin()).to_numpy(int).reshape(-1, 1)
    return seconds(partial(SeCoClassifier().fit, numbers, is_rarer), 3)


def write(path: Path) -> None:
    X, y = made(1_000_000, 8, 6)
    pl.from_pandas(X.assign(target=y)).write_parquet(path)


def fit(path: Path, rows: int) -> tuple[float, float]:
    """Seconds, and the peak megabytes of a process that also holds the table."""
    X = pl.read_parquet(path, n_rows=rows)
    y = X.drop_in_place("target")
    sortal.StarClassifier().fit(X[:1000], y[:1000])
    time = seconds(partial(sortal.StarClassifier().fit, X, y), 1)
    return time, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def scale(_: Path | None) -> None:
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, pool:
        pool.submit(write, path := Path(folder, "table.parquet")).result()
        for rows in (100_000, 1_000_000):
            time, megabytes = pool.submit(fit, path, rows).result()
            print(f"{rows:>9,} rows  {time:.2f} s  {megabytes:.0f} MB")


if __name__ == "__main__":
    warnings.simplefilter("ignore", sortal.SortalWarning)
    jobs = {job.__name__: job for job in (quality, speed, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folder", type=Path, nargs="?")
    arguments = parser.parse_args()
    jobs[arguments.job](arguments.folder)
