"""sortal show"""

from enum import StrEnum
from typing import Annotated

import typer

from sortal.cli import groups, tables
from sortal.cli.terminal import say, say_json


class Format(StrEnum):
    text = "text"
    json = "json"
    dot = "dot"


def show(
    model_file: tables.Model,
    format: Annotated[Format, typer.Option(help="dot is for Graphviz.")] = Format.text,
    as_json: tables.Json = False,
    depth: Annotated[int, typer.Option(min=0, metavar="N", help="Levels to show.")] = 2,
    concept: Annotated[int | None, typer.Option(metavar="ID", help="Start at this one.")] = None,
) -> None:
    """Print a saved model."""
    import sortal

    model = sortal.load(model_file)
    top = model.tree_ if concept is None else model.tree_.find(concept)
    if as_json or format is Format.json:
        say_json(groups.as_data(model) | {"tree": top.to_dict(depth)})
    elif format is Format.dot:
        say(*top.to_dot(depth).split("\n"))
    else:
        if concept is None:
            say(*groups.as_lines(model), "")
        say("Concepts, each against its parent", "", *top.to_text(depth).split("\n"))
