"""How well a classifier's labels match the truth, beside always giving the commonest."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from sortal import progress
from sortal.errors import SortalError, SortalWarning
from sortal.table import Value
from sortal.table.schema import value_name


def agreement(truth: Sequence[Value], predicted: Sequence[Value]) -> dict[str, Any]:
    """Accuracy, the majority baseline, and each class's rows and recall."""
    names = list(map(value_name, truth))
    right = np.array([a == value_name(b) for a, b in zip(names, predicted, strict=True)])
    _, first, places = np.unique(np.array(names, object), return_index=True, return_inverse=True)
    sizes, hits = np.bincount(places), np.bincount(places, right)
    return {
        "rows": len(truth),
        "accuracy": float(right.mean()),
        "baseline": float(sizes.max() / len(truth)),
        "classes": [
            {"label": truth[row], "rows": int(size), "recall": float(hit / size)}
            for row, size, hit in zip(first, sizes, hits, strict=True)
        ],
    }


def cross_validated(model: Any, X: Any, y: Any, n_folds: int, seed: int) -> dict[str, Any]:
    """The `agreement` of a polars table's held-out rows, in stratified folds."""
    if n_folds > len(y):
        raise SortalError(f"{n_folds:,} folds need as many rows, but there are {len(y):,}.")
    truth = y.to_list()
    places = np.unique(np.array(list(map(str, truth)), object), return_inverse=True)[1]
    folds, predicted = np.empty(len(y), int), np.empty(len(y), object)
    shuffled = np.lexsort((np.random.default_rng(seed).random(len(y)), places))
    folds[shuffled] = np.arange(len(y)) % n_folds
    for fold in range(n_folds):
        progress.advance("Cross-validating", fold, n_folds)
        held = folds == fold
        if len(set(places[~held])) == 1:  # the only row of the other class is held out
            predicted[held] = truth[int(held.argmin())]
            continue
        with warnings.catch_warnings():  # each fold would repeat what the whole fit has said
            warnings.simplefilter("ignore", SortalWarning)
            fitted = clone(model).fit(X.filter(~held), y.filter(~held))
            predicted[held] = fitted.predict(X.filter(held)).tolist()
    return {"folds": n_folds} | agreement(truth, predicted.tolist())
