"""Write a model's page, or one of its pictures."""

import os
from typing import Any, Literal

from sortal.errors import SortalError
from sortal.files.atomic import replacing
from sortal.inference.sharing import LEAST_ROWS
from sortal.reporting import summaries
from sortal.reporting.options import Options
from sortal.reporting.rendering import render

Destination = str | os.PathLike[str] | None


def report(
    model: Any,
    path: Destination = None,
    X: Any = None,
    y: Any = None,
    held_out: Any = None,
    *,
    title: str | None = None,
    min_size: int = LEAST_ROWS,
    max_concepts: int = Options.max_concepts,
    dialect: str = Options.dialect,
) -> str | None:
    """Write one self-contained HTML page about a model. Without a path, return it as text.

    Parameters
    ----------
    model : a fitted sortal estimator, or a RuleSet
    X, y : a table, and a value for each of its rows
        For groups, y is an outcome to show on each card. For rules it is the true class. Rules and
        Star clusterings keep no rows, and say much more with X.
    held_out : the result of `validation.cross_validated`, or a pair (X, y)
        A test of rules on rows that they were not learned from.
    min_size : int
        Nothing is shown of a concept, a rule or a value that has fewer rows. 1 shows everything.
    max_concepts : int
        How many of a tree's largest concepts to show.
    dialect : str
        Of the SQL.

    Examples
    --------
    >>> report(Cobweb(n_clusters=3).fit(table), "customers.html")
    """
    _check(model, path)
    options = Options(min_size, max_concepts, dialect)
    given, (X, y) = X, summaries.rows_of(X, y)
    context = {"title": title, "options": options, "is_sample": X is not given}
    if summaries.has_groups(model):
        if held_out is not None:
            raise SortalError(f"held_out is for rules, not for a {type(model).__name__}.")
        tree = summaries.of_groups(model, X, options, define=True)
        tree.draw(model.target.name if hasattr(model, "target") else None)
        summaries.appraise(tree.grouping, model, X, y, options)
        return _deliver(render("groups.html", tree=tree, grouping=tree.grouping, **context), path)
    summary = summaries.of_rules(model, X, y, held_out, options)
    target = getattr(model, "target_name_", None)
    return _deliver(render("rules.html", summary=summary, target=target, **context), path)


def picture(
    model: Any,
    path: Destination = None,
    X: Any = None,
    *,
    kind: Literal["tree", "heatmap"] = "tree",
    min_size: int = LEAST_ROWS,
    max_concepts: int = 40,
) -> str | None:
    """Write the hierarchy or the heat map as a static SVG. Without a path, return it as text."""
    _check(model, path)
    if kind not in ("tree", "heatmap"):
        raise SortalError(f"kind must be 'tree' or 'heatmap', not {kind!r}.")
    if not summaries.has_groups(model):
        raise SortalError(f"A {type(model).__name__} has no {kind} to draw. Use report.")
    X, _ = summaries.rows_of(X, None)
    tree = summaries.of_groups(model, X, Options(min_size, max_concepts))
    if kind == "heatmap":
        if tree.rows is None:
            raise SortalError(f"A {type(model).__name__} keeps no rows: pass the table as X.")
        tree.draw_heat_map()
    if not (tree.nodes[1:] if kind == "tree" else tree.grouping.heat):
        raise SortalError(f"There is nothing to draw: no groups of {min_size} rows or more differ.")
    return _deliver(render(f"{kind}.svg", tree=tree, grouping=tree.grouping), path)


def _check(model: Any, path: Any) -> None:
    summaries.require_fitted(model)
    if not isinstance(path, str | os.PathLike | None):
        raise SortalError(
            f"path must name a file, not be a {type(path).__name__}. Pass a table as X."
        )


def _deliver(text: str, path: Destination) -> str | None:
    content = text.encode(errors="backslashreplace")
    if path is None:
        return content.decode()
    with replacing(path) as stream:
        stream.write(content)
    return None
