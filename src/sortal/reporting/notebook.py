"""Compact views for Jupyter: no script, and styles that touch nothing else in the notebook."""

from typing import Any

from sortal.cobweb.concept import Concept
from sortal.models.base import Model
from sortal.reporting import summaries
from sortal.reporting.options import Options
from sortal.reporting.rendering import render
from sortal.reporting.trees import tree_summary

_OPTIONS = Options(max_concepts=24)


def html(obj: Any) -> str | None:
    """A model, a concept or a rule set as a fragment of HTML.

    A model that is not fitted gives None, on which Jupyter falls back to plain text.
    """
    if isinstance(obj, Concept):
        return _of_concept(obj)
    if isinstance(obj, Model) and not obj.is_fitted:
        return None
    summaries.require_fitted(obj)
    name = type(obj).__name__
    if summaries.has_groups(obj):
        tree = summaries.of_groups(obj, None, _OPTIONS)
        return _view("groups", name=name, tree=tree, grouping=tree.grouping)
    return _view("rules", name=name, summary=summaries.of_rules(obj, None, None, None, _OPTIONS))


def _of_concept(concept: Concept) -> str:
    """Beside its parent, as on the page."""
    top = concept.parent or concept
    tree = tree_summary(top, None, Options(max_concepts=1))
    node = next((node for node in tree.nodes if node.id == concept.id), None)
    if node:
        tree.draw_node(node, 6)
    return _view("concept", concept=concept, node=node if node and node.charts else None)


def _view(kind: str, **context: Any) -> str:
    return render("notebook.html", kind=kind, options=_OPTIONS, **context)
