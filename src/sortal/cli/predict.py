"""sortal predict"""

from typing import Annotated, Any

import typer

from sortal.cli import rule_sets, tables
from sortal.cli.terminal import say_json, tell
from sortal.errors import SortalError, TableError
from sortal.files.options import ReadOptions
from sortal.text import quoted


@tables.reads_table
def predict(
    model_file: tables.Model,
    file: tables.File,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Compare rules' labels with this column.")
    ] = None,
    output: tables.Output = None,
    as_json: tables.Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Give each row of a table its group or its label. Without -o, print the table as CSV."""
    import polars as pl

    import sortal
    from sortal.files.writing import write_table

    tables.check_destinations([file, model_file], output, as_json=as_json)
    model = sortal.load(model_file)
    if hasattr(model, "rules_"):
        source, added = _by_rules(model, file, reading, target)
    elif target:
        raise SortalError(f"--target needs a rule model, but {model_file} holds none.")
    else:
        source = tables.read(file, reading, model.schema_)
        chances = model.predict_proba(source.table)
        added = pl.DataFrame({"group": chances.argmax(1), "probability": chances.max(1).round(4)})
    if output or not as_json:
        write_table(output or "-", source, added)
    if as_json:
        say_json(added.to_dicts())


def _by_rules(model: Any, file: str, reading: ReadOptions, target: str | None) -> tuple[Any, Any]:
    from sortal.estimators.validation import agreement
    from sortal.table import Attribute, Schema
    from sortal.table.schema import Kind

    classes = tuple(model.classes_.tolist())
    kinds: dict[type, Kind] = {str: "nominal", bool: "boolean"}
    also = (
        [Attribute(target, kinds.get(type(classes[-1]), "numeric"), 0, classes)] if target else []
    )
    source = tables.read(file, reading, model.schema_, also)
    added = rule_sets.decisions(model, rule_sets.respelled(source.table, model.schema_))
    if target:
        column = tables.target(source, target).to_frame()
        truth = rule_sets.respelled(column, Schema(tuple(also))).to_series()
        if not (known := truth.is_not_null()).any():
            raise TableError(f"{source.name}: column {quoted(target)} is empty in every row.")
        result = agreement(
            truth.filter(known).to_list(), added["predicted"].filter(known).to_list()
        )
        for line in rule_sets.agreement_lines(result):
            tell(line)
    return source, added
