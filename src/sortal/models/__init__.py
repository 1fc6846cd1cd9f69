"""What users fit, ask and save: thin classes over the engines."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sortal.models.base import Model

# The module of each class that a model file may name.
MODELS = {
    "StarClustering": "sortal.models.star_clustering",
    "Cobweb": "sortal.models.cobweb",
    "CobwebClassifier": "sortal.models.predictors",
    "CobwebImputer": "sortal.models.imputer",
    "CobwebRegressor": "sortal.models.predictors",
    "StarClassifier": "sortal.models.star",
}


def model_class(name: str) -> "type[Model]":
    found: type[Model] = getattr(import_module(MODELS[name]), name)
    return found
