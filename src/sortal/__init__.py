"""Turn a table into concepts that people can read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sortal.errors import ModelFileError, SortalError, SortalWarning, TableError

if TYPE_CHECKING:
    from sortal.cobweb.concept import Concept
    from sortal.distributed.partitions import Batches
    from sortal.estimators import (
        Cobweb,
        CobwebClassifier,
        CobwebImputer,
        CobwebRegressor,
        StarClassifier,
        StarClustering,
    )
    from sortal.files.models import load, save
    from sortal.files.reading import read_table
    from sortal.files.schemas import read_schema
    from sortal.logic import Condition, Rule, RuleSet
    from sortal.reporting import report
    from sortal.stars.star import star

# Imported on first use, so that the command answers --help at once.
_HOMES = {
    "Batches": "distributed.partitions",
    "Cobweb": "estimators",
    "CobwebClassifier": "estimators",
    "CobwebImputer": "estimators",
    "CobwebRegressor": "estimators",
    "Concept": "cobweb.concept",
    "Condition": "logic",
    "Rule": "logic",
    "RuleSet": "logic",
    "StarClassifier": "estimators",
    "StarClustering": "estimators",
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
