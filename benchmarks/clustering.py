"""Star clustering and the definitions of COBWEB's groups, beside k-means and decision trees.

uv run python benchmarks/clustering.py speed|quality|definitions|lefs [FOLDER]

FOLDER holds Parquet tables whose last column is the class. Without it, tables are made here.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, process_time

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, f1_score
from sklearn.tree import DecisionTreeClassifier
from tables import made, tables

import sortal
from sortal.clustering.criteria import CRITERIA

MOST_ROWS = 5_000


def one_hot(X: pd.DataFrame) -> np.ndarray:
    """Numbers standardised, with the mean for a hole; a column for each value and for holes."""
    numbers = X.select_dtypes("number")
    scaled = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    words = [pd.get_dummies(X[c], dummy_na=X[c].hasnans) for c in X if c not in numbers]
    return np.hstack([part.to_numpy(float) for part in (scaled, *words)])


def explained_k_means(X: pd.DataFrame, k: int) -> np.ndarray:
    encoded = one_hot(X)
    labels = KMeans(k, n_init=10, random_state=0).fit_predict(encoded)
    tree = DecisionTreeClassifier(max_leaf_nodes=k, random_state=0).fit(encoded, labels)
    return tree.apply(encoded)


def timed(job: Callable[[], np.ndarray], truth: pd.Series) -> dict[str, float]:
    runs = []
    for _ in range(3):
        wall, cpu = perf_counter(), process_time()
        labels = job()
        runs.append((perf_counter() - wall, process_time() - cpu))
    wall, cpu = np.min(runs, 0)
    return {"seconds": wall, "CPU seconds": cpu, "ARI": adjusted_rand_score(truth, labels)}


def speed(folder: Path | None) -> pd.DataFrame:
    X, y = made(100_000, 8, 6, groups=8, holes=0.02)
    return pd.DataFrame(
        {
            "StarClustering": timed(lambda: sortal.StarClustering(8).fit(X).labels_, y),
            "k-means and a tree": timed(lambda: explained_k_means(X, 8), y),
        }
    ).T


def scored(X: pd.DataFrame, y: pd.Series, **options: object) -> dict[str, float]:
    model = sortal.StarClustering(y.nunique(), **options).fit(X)
    return {
        "ARI": adjusted_rand_score(y, model.labels_),
        "conditions": np.mean([len(rule.conditions) for rule in model.rules_]),
        "left out": model.left_out_,
    }


def quality(folder: Path | None) -> pd.DataFrame:
    rows = {
        name: scored(X, y) | {"k-means": adjusted_rand_score(y, explained_k_means(X, y.nunique()))}
        for name, X, y in tables(folder, most_rows=MOST_ROWS)
    }
    return with_mean(rows)


def lefs(folder: Path | None) -> pd.DataFrame:
    """Means over the tables and three seeds, with each criterion first, and other choices."""
    choices: dict[str, dict[str, object]] = {"default": {}}
    choices |= {name: {"lef": [name, "category_utility"]} for name in CRITERIA}
    choices |= {"random seeds": {"seeding": "random"}, "none left out": {"max_left_out": 0}}
    every = list(tables(folder, most_rows=MOST_ROWS))
    rows = {
        name: pd.DataFrame(
            scored(X, y, random_state=seed, **options) for _, X, y in every for seed in range(3)
        ).mean()
        for name, options in choices.items()
    }
    return pd.DataFrame(rows).T


def definitions(folder: Path | None) -> pd.DataFrame:
    """F1 against membership, on the rows that both were fitted to; the mean over the groups."""
    rows = {}
    for name, X, y in tables(folder, most_rows=MOST_ROWS):
        model, encoded, groups = sortal.Cobweb(y.nunique()).fit(X), one_hot(X), []
        for number, group in enumerate(model.groups_):
            members, definition = model.labels_ == number, group.definition()
            tree = DecisionTreeClassifier(max_depth=3, random_state=0).fit(encoded, members)
            groups.append(
                {
                    "definition": f1_score(members, definition.covers(X)),
                    "tree": f1_score(members, tree.predict(encoded)),
                    "conditions": sum(len(rule.conditions) for rule in definition.rules),
                    "poor": definition.is_poor,
                }
            )
        rows[name] = pd.DataFrame(groups).mean()
    return with_mean(rows)


def with_mean(rows: dict[str, object]) -> pd.DataFrame:
    frame = pd.DataFrame(rows).T
    frame.loc["mean"] = frame.mean()
    return frame


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (speed, quality, definitions, lefs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folder", type=Path, nargs="?")
    arguments = parser.parse_args()
    print(jobs[arguments.job](arguments.folder).round(3).to_string())
