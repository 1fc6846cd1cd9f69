"""From an estimator, and any rows that come with it, to what the templates show."""

from typing import Any

import numpy as np

from sortal.clustering.appraisal import Appraised
from sortal.distributed.partitions import partitions_of, sample
from sortal.errors import SortalError
from sortal.logic import RuleSet
from sortal.models.base import Model
from sortal.models.cobweb import Cobweb
from sortal.models.labels import labels_of
from sortal.models.trees import TreeModel
from sortal.reporting import findings
from sortal.reporting.clusters import cluster_summary
from sortal.reporting.groups import Grouping
from sortal.reporting.nodes import Summary
from sortal.reporting.options import Options
from sortal.reporting.results import held_out_results, results_of
from sortal.reporting.rules import RuleSummary, rule_summary
from sortal.reporting.trees import tree_summary
from sortal.table.frames import open_input
from sortal.table.reader import Reader


def require_fitted(model: Any) -> None:
    if not isinstance(model, Model | RuleSet):
        raise SortalError(
            f"A report is of a sortal model or a RuleSet, not a {type(model).__name__}. "
            "Open a saved model with sortal.load."
        )
    if isinstance(model, Model) and not model.is_fitted:
        raise SortalError(f"This {type(model).__name__} is not fitted: call fit.")


def has_groups(model: Any) -> bool:
    return isinstance(model, Appraised | TreeModel)


def rows_of(X: Any, y: Any) -> tuple[Any, Any]:
    """X and y as they can be used; of a table that comes in parts, a sample."""
    if X is None:
        if y is not None:
            raise SortalError("y needs the table X whose rows it belongs to.")
    elif parts := partitions_of(X, None if isinstance(y, str) else y):
        drawn = sample(parts, 0)
        return drawn.X, y if isinstance(y, str) else drawn.y
    elif not open_input(X).n_rows:
        raise SortalError("X has no rows. Leave it out, or pass the table that was learned from.")
    return X, y


def appraise(grouping: Grouping, model: Any, X: Any, y: Any, options: Options) -> None:
    """Add the outcome and the stability. A predictor's outcome is the target that it learned."""
    if y is not None and not hasattr(model, "target"):
        if isinstance(model, Appraised):
            labels = model.predict(X)  # type: ignore[attr-defined]
        else:
            labels = model.hierarchy.assign(model._encoded(X))[0]
        findings.add_outcome(grouping, X, y, grouping.schema, labels, options.min_size)
    elif outcome := getattr(model, "outcome_", None):
        findings.add_saved_outcome(grouping, outcome, options.min_size)
    findings.add_stability(grouping, model, X)


def of_groups(model: Any, X: Any, options: Options, define: bool = False) -> Summary:
    if not isinstance(model, TreeModel):
        return cluster_summary(model, X, options)
    labels = None
    if isinstance(model, Cobweb):
        labels = list(zip(model.group_numbers_.tolist(), model.group_names_, strict=True))
    return tree_summary(model.tree_, labels, options, define)


def of_rules(model: Any, X: Any, y: Any, held_out: Any, options: Options) -> RuleSummary:
    rules: RuleSet = model if isinstance(model, RuleSet) else model.rules_
    reader = None if X is None else Reader(X, rules.schema)
    truth = None if reader is None or y is None else _labels(y, reader.n_rows)
    is_tight = getattr(model, "trim", "general") != "general"
    summary = rule_summary(rules, reader, truth, is_tight, options)
    if isinstance(held_out, tuple) and len(held_out) == 2:
        predicted = rules.predict(held_out[0])
        tested = results_of(
            "held-out rows", _labels(held_out[1], len(predicted)), predicted, options.min_size
        )
        summary.results.insert(0, tested._replace(is_held_out=True))
    elif held_out is not None:
        summary.results.insert(0, held_out_results(held_out, options.min_size))
    return summary


def _labels(y: Any, n_rows: int) -> list[Any]:
    if not n_rows:
        raise SortalError("The table has no rows to test the rules on.")
    places, values = labels_of(y, n_rows)
    return list(np.array(values, object)[places])
