"""sortal show"""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from sortal.cli import groups, rule_sets, tables
from sortal.cli.terminal import say, say_json
from sortal.errors import SortalError


class Format(StrEnum):
    text = "text"
    json = "json"
    sql = "sql"
    dot = "dot"


def show(
    model_file: tables.Model,
    format: Annotated[Format, typer.Option(help="dot is for Graphviz.")] = Format.text,
    dialect: Annotated[
        str, typer.Option(metavar="NAME", help="Of SQL: sqlite, postgres, duckdb and others.")
    ] = "sqlite",
    as_json: tables.Json = False,
    depth: Annotated[int, typer.Option(min=0, metavar="N", help="Levels to show.")] = 2,
    concept: Annotated[int | None, typer.Option(metavar="ID", help="Start at this one.")] = None,
) -> None:
    """Print a saved model."""
    import sortal

    model = sortal.load(model_file)
    if hasattr(model, "rules_"):
        if format is Format.dot or concept is not None:
            raise SortalError(f"{model_file} holds rules, not a tree. Use text, json or sql.")
        if as_json or format is Format.json:
            say_json(rule_sets.as_data(model))
        elif format is Format.sql:
            _say_sql(model.rules_.to_sql(dialect))
        else:
            say(*rule_sets.as_lines(model))
        return
    if format is Format.sql:
        raise SortalError(f"{model_file} holds no rules to write as SQL. Use text, json or dot.")
    top = model.tree_ if concept is None else model.tree_.find(concept)
    if as_json or format is Format.json:
        say_json(groups.as_data(model) | {"tree": top.to_dict(depth)})
    elif format is Format.dot:
        say(*top.to_dot(depth).split("\n"))
    else:
        if concept is None:
            say(*groups.as_lines(model), "")
        say("Concepts, each against its parent", "", *top.to_text(depth).split("\n"))


def _say_sql(sql: str) -> None:
    """Spelling out a control character would change the SQL, so only a terminal gets that."""
    if sys.stdout.isatty():
        say(*sql.split("\n"))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(f"{sql}\n".encode(errors="backslashreplace"))
