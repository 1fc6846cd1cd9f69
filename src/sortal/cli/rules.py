"""sortal rules"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sortal.cli import rule_sets, tables
from sortal.cli.terminal import say, say_json, tell
from sortal.errors import SortalError, TableError
from sortal.files.options import ReadOptions
from sortal.text import quoted


def _count(help: str, least: int = 1) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(min=least, metavar="N", help=help)
    return option


@tables.reads_table
def rules(
    file: tables.File,
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    cv: Annotated[int | None, _count("Test on held-out rows, in so many folds.", 2)] = None,
    mode: Annotated[
        Literal["tolerant", "consistent"], typer.Option(help="Whether rules may make errors.")
    ] = "tolerant",
    cover: Annotated[
        Literal["intersecting", "ordered", "disjoint"], typer.Option(help="How rules may overlap.")
    ] = "intersecting",
    trim: Annotated[
        Literal["general", "minimal", "specific"], typer.Option(help="How far to narrow rules.")
    ] = "general",
    uncovered: Annotated[
        Literal["auto", "nearest", "default"], typer.Option(help="For a row that no rule covers.")
    ] = "auto",
    contradictions: Annotated[
        Literal["majority", "ignore", "error"],
        typer.Option(help="For equal rows of different classes, in the consistent mode."),
    ] = "majority",
    max_conditions: Annotated[int | None, _count("The most conditions in a rule.")] = None,
    max_rules: Annotated[int | None, _count("The most rules.")] = None,
    min_support: Annotated[int | None, _count("The fewest rows of its class for a rule.")] = None,
    construct: Annotated[
        bool, typer.Option("--construct", help="Also compare columns and count values.")
    ] = False,
    balanced: Annotated[bool, typer.Option("--balanced", help="Weigh all classes alike.")] = False,
    start: Annotated[Path | None, typer.Option(metavar="FILE", help="Rules to start from.")] = None,
    updatable: Annotated[
        bool, typer.Option("--updatable", help="Keep the rows in the model, to add more later.")
    ] = False,
    schema: tables.SchemaFile = None,
    output: tables.Output = None,
    save: tables.Save = None,
    as_json: tables.Json = False,
    ignore: tables.Ignore = None,
    keep: tables.Keep = None,
    seed: tables.Seed = 0,
    *,
    reading: ReadOptions,
) -> None:
    """Learn rules that predict one column from the others."""
    import sortal
    from sortal.estimators.validation import cross_validated
    from sortal.files.schemas import read_text
    from sortal.files.writing import write_table

    tables.check_destinations(
        [p for p in (file, schema, start) if p], output, save, as_json=as_json
    )
    source, kinds = tables.read_declared(file, reading, schema)
    y = tables.target(source, target)
    if y.has_nulls():
        raise TableError(
            f"{source.name}: the target {quoted(y.name)} is empty in {y.null_count():,} rows, "
            f"first in row {y.is_null().arg_true()[0] + 1:,} of the data. Fill or remove those "
            "rows, or pass --not-missing if such a cell is a class."
        )
    ignored = tables.left_out(source, reading, ignore, [*(keep or ()), *kinds, y.name])
    if y.name in ignored:
        raise SortalError(f"{quoted(y.name)} is both the target and ignored. Choose one.")
    kinds.pop(y.name, None)
    X = source.table.drop(y.name)
    model = sortal.StarClassifier(
        mode,
        cover=cover,
        trim=trim,
        uncovered=uncovered,
        contradictions=contradictions,
        max_conditions=max_conditions,
        max_rules=max_rules,
        min_support=min_support,
        construct=construct,
        starting_rules=read_text(start) if start else None,
        class_weight="balanced" if balanced else None,
        updatable=updatable,
        kinds=kinds or None,
        ignore=ignored,
        random_state=seed,
    )
    if not X.width:
        raise TableError(f"{source.name} has no column but the target to learn from.")
    model.fit(X, y)
    tested = cross_validated(model, X, y, cv, seed) if cv else None
    if save:
        sortal.save(model, save)
    if output:
        write_table(output, source, rule_sets.decisions(model, X))
    if as_json:
        say_json(rule_sets.as_data(model) | {"held_out": tested})
    elif output != "-":
        say(*rule_sets.as_lines(model))
        if tested:
            say("", *(f"# {line}" for line in rule_sets.agreement_lines(tested)))
        else:
            tell("These counts are of the rows learned from. For a held-out test, pass --cv 5.")
    elif tested:
        for line in rule_sets.agreement_lines(tested):
            tell(line)
