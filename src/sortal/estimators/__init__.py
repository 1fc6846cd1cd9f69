"""The scikit-learn interface: thin classes over the engines."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sortal.estimators.base import Estimator

# The module of each class that a model file may name.
ESTIMATORS = {
    "StarClustering": "sortal.estimators.star_clustering",
    "Cobweb": "sortal.estimators.cobweb",
    "CobwebClassifier": "sortal.estimators.predictors",
    "CobwebImputer": "sortal.estimators.imputer",
    "CobwebRegressor": "sortal.estimators.predictors",
    "StarClassifier": "sortal.estimators.star",
}


def estimator_class(name: str) -> "type[Estimator]":
    found: type[Estimator] = getattr(import_module(ESTIMATORS[name]), name)
    return found
