"""Turn a table into concepts that people can read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sortal.errors import ModelFileError, SortalError, SortalWarning, TableError

if TYPE_CHECKING:
    from sortal.cobweb.concept import Concept
    from sortal.distributed.partitions import Batches
    from sortal.estimators.cobweb import Cobweb
    from sortal.estimators.imputer import CobwebImputer
    from sortal.estimators.predictors import CobwebClassifier, CobwebRegressor
    from sortal.estimators.star import StarClassifier
    from sortal.estimators.star_clustering import StarClustering
    from sortal.files.models import load, save
    from sortal.files.reading import read_table
    from sortal.files.schemas import read_schema
    from sortal.logic import Condition, Rule, RuleSet
    from sortal.reporting import report
    from sortal.stars.star import star

# Imported on first use, so that the command answers --help at once.
_HOMES = {
    "Batches": "distributed.partitions",
    "Cobweb": "estimators.cobweb",
    "CobwebClassifier": "estimators.predictors",
    "CobwebImputer": "estimators.imputer",
    "CobwebRegressor": "estimators.predictors",
    "Concept": "cobweb.concept",
    "Condition": "logic",
    "Rule": "logic",
    "RuleSet": "logic",
    "StarClassifier": "estimators.star",
    "StarClustering": "estimators.star_clustering",
    "load": "files.models",
    "read_schema": "files.schemas",
    "read_table": "files.reading",
    "report": "reporting",
    "save": "files.models",
    "star": "stars.star",
}

__all__ = [
    "Batches",
    "Cobweb",
    "CobwebClassifier",
    "CobwebImputer",
    "CobwebRegressor",
    "Concept",
    "Condition",
    "ModelFileError",
    "Rule",
    "RuleSet",
    "SortalError",
    "SortalWarning",
    "StarClassifier",
    "StarClustering",
    "TableError",
    "load",
    "read_schema",
    "read_table",
    "report",
    "save",
    "star",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("sortal")
    if name not in _HOMES:
        raise AttributeError(f"module 'sortal' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"sortal.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
