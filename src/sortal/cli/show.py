"""sortal show"""

import sys
from enum import StrEnum
from typing import Annotated, Any

import typer

from sortal.cli import groups, rule_sets, tables
from sortal.cli.terminal import say, say_json, tell
from sortal.errors import SortalError


class Format(StrEnum):
    text = "text"
    json = "json"
    sql = "sql"
    dot = "dot"
    html = "html"


def show(
    model_file: tables.Model,
    format: Annotated[Format, typer.Option(help="dot is for Graphviz.")] = Format.text,
    dialect: Annotated[
        str, typer.Option(metavar="NAME", help="Of SQL: sqlite, postgres, duckdb and others.")
    ] = "sqlite",
    as_json: tables.Json = False,
    depth: Annotated[int, typer.Option(min=0, metavar="N", help="Levels to show.")] = 2,
    concept: Annotated[int | None, typer.Option(metavar="ID", help="Start at this one.")] = None,
    title: tables.Title = None,
) -> None:
    """Print a saved model."""
    import sortal
    from sortal.files.models import read_model

    model = read_model(model_file)
    format = Format.json if as_json else format
    tables.check_title(format is Format.html, title)
    if hasattr(model, "rules_") and (format is Format.dot or concept is not None):
        raise SortalError(f"{model_file} holds rules, not a tree. Use text, json, sql or html.")
    if format is Format.html:
        if concept is not None:
            raise SortalError("The page shows the whole model: leave out --concept.")
        _say_exactly(str(sortal.report(model, title=title, dialect=dialect)))
    elif not hasattr(model, "rules_"):
        _show_tree(model, format, dialect, depth, concept)
    elif format is Format.sql:
        _say_exactly(model.rules_.to_sql(dialect))
    elif hasattr(model, "groups_"):
        _show_clusters(model, format, depth)
    elif format is Format.json:
        say_json(rule_sets.as_data(model))
    else:
        say(*rule_sets.as_lines(model))


def _show_clusters(model: Any, format: Format, depth: int) -> None:
    if format is Format.json:
        say_json(groups.as_data(model) | {"tree": [group.to_dict() for group in model.groups_]})
        return
    say(*groups.as_lines(model))
    if depth > 1 and any(group.children for group in model.groups_):
        say("", "Clusters within clusters", "", *groups.outline(model.groups_, depth))


def _show_tree(model: Any, format: Format, dialect: str, depth: int, concept: int | None) -> None:
    top = model.tree_ if concept is None else model.tree_.find(concept)
    has_groups = hasattr(model, "groups_")  # a tree that predicts has only concepts
    if format is Format.json:
        definition = top.available_definition()
        own = {"tree": top.to_dict(depth), "definition": definition and definition.to_dict()}
        say_json((groups.as_data(model) if has_groups else {"rows": model.tree_.size}) | own)
    elif format is Format.dot:
        say(*top.to_dot(depth).split("\n"))
    elif format is Format.sql:
        if concept is None and not has_groups:
            raise SortalError("This tree has no groups to write as SQL. Name a --concept.")
        _say_exactly((model if concept is None else top.definition()).to_sql(dialect))
        _tell_fit(model.groups_ if concept is None else [top])
    else:
        if concept is None and has_groups:
            say(*groups.as_lines(model, whole=True), "")
        elif top.parent and (definition := top.available_definition()):
            say(f"Definition: {definition}", "")
        say("Concepts, each against its parent", "", *top.to_text(depth).split("\n"))


def _tell_fit(concepts: list[Any]) -> None:
    from sortal.table.wording import percent

    found = [concept.definition() for concept in concepts]
    coverage, precision = min(d.coverage for d in found), min(d.precision for d in found)
    if min(coverage, precision) < 1:
        poor = " That is poor." * any(d.is_poor for d in found)
        tell(
            "The SQL follows definitions, which only approximate a tree's concepts: at worst with "
            f"coverage {percent(coverage)} and precision {percent(precision)}.{poor}"
        )


def _say_exactly(text: str) -> None:
    """Spelling out a control character would change SQL or a page, so only a terminal gets that."""
    if sys.stdout.isatty():
        say(*text.split("\n"))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(f"{text}\n".encode(errors="backslashreplace"))
