"""Compare the two merges, and the groups with those of k-means.

uv run python benchmarks/cobweb_quality.py [FOLDER]
"""

import sys
import warnings
from itertools import combinations
from pathlib import Path
from statistics import fmean

import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from tables import seconds, tables

import sortal

SEEDS = range(5)


def agreement(y: pd.Series, runs: list) -> dict[str, float]:
    return {
        "ARI": fmean(adjusted_rand_score(y, run) for run in runs),
        "stability": fmean(adjusted_rand_score(*pair) for pair in combinations(runs, 2)),
    }


def cobweb(X: pd.DataFrame, y: pd.Series, merge: str) -> dict[str, float]:
    samples = [X.sample(frac=0.8, random_state=seed) for seed in SEEDS]
    runs = [
        sortal.Cobweb(y.nunique(), merge=merge, random_state=seed).fit(sample).predict(X)
        for seed, sample in enumerate(samples)
    ]
    passes = [sortal.Cobweb(merge=merge).partial_fit(sample) for sample in samples]

    def leaf_accuracy(model: sortal.Cobweb, sample: pd.DataFrame) -> float:
        """Fisher's test: a held-out row gets the class of the leaf that it is sorted to."""
        learned = y[sample.index].to_numpy()
        held_out = X.drop(sample.index).head(200)
        leaves = [model.path(held_out.loc[[row]])[-1] for row in held_out.index]
        return (y[held_out.index] == [learned[leaf.rows[0]] for leaf in leaves]).mean()

    best = sortal.Cobweb().fit(X).tree_.category_utility
    return agreement(y, runs) | {
        "utility of one pass": fmean(model.tree_.category_utility for model in passes) / best,
        "class of the leaf": fmean(map(leaf_accuracy, passes, samples)),
        "µs a row": seconds(lambda: sortal.Cobweb(merge=merge).partial_fit(X), 3) / len(X) * 1e6,
    }


def k_means(X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    numbers = X.select_dtypes("number")
    X = pd.get_dummies(X.assign(**((numbers - numbers.mean()) / numbers.std()).fillna(0)))
    models = [
        KMeans(y.nunique(), n_init=10, random_state=s).fit(X.sample(frac=0.8, random_state=s))
        for s in SEEDS
    ]
    return agreement(y, [model.predict(X) for model in models])


if __name__ == "__main__":
    warnings.simplefilter("ignore", sortal.SortalWarning)
    results = {}
    for name, X, y in tables(Path(sys.argv[1]) if sys.argv[1:] else None, most_rows=5000):
        results |= {(merge, name): cobweb(X, y, merge) for merge in ("nest", "union")}
        results["k-means", name] = k_means(X, y)
    frame = pd.DataFrame(results).T.sort_index()
    print(
        frame.round(3).to_string(), frame.groupby(level=0).mean().round(3).to_string(), sep="\n\n"
    )
