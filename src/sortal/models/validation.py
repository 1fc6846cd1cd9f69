"""How well a classifier's labels match the truth, beside always giving the commonest."""

import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from sortal import progress
from sortal.errors import SortalError, SortalWarning
from sortal.table import Value
from sortal.table.schema import value_name


def agreement(pairs: Mapping[tuple[Value, Value], int]) -> dict[str, Any]:
    """Accuracy, the majority baseline, and each class's recall, from rows by truth and guess."""
    sizes, hits = Counter[Value](), Counter[Value]()
    for (truth, predicted), rows in pairs.items():
        sizes[truth] += rows
        hits[truth] += rows * (value_name(truth) == value_name(predicted))
    return {
        "rows": sizes.total(),
        "accuracy": hits.total() / sizes.total(),
        "baseline": max(sizes.values()) / sizes.total(),
        "classes": [
            {"label": label, "rows": sizes[label], "recall": hits[label] / sizes[label]}
            for label in sorted(sizes, key=value_name)
        ],
    }


def cross_validated(model: Any, X: Any, y: Any, n_folds: int, seed: int) -> dict[str, Any]:
    """The `agreement` of a polars table's held-out rows in stratified folds, and the confusion."""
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
            fitted = model.unfitted().fit(X.filter(~held), y.filter(~held))
            predicted[held] = fitted.predict(X.filter(held)).tolist()
    pairs = Counter(zip(truth, predicted.tolist(), strict=True))
    found = agreement(pairs)
    labels = [own["label"] for own in found["classes"]]
    confusion = [[pairs[label, guess] for guess in labels] for label in labels]
    return {"folds": n_folds} | found | {"confusion": confusion}
