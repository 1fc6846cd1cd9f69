"""sortal rules"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from sortal.cli import answers, passes, rule_sets, tables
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
    shareable: tables.Shareable = False,
    report: tables.Report = None,
    title: tables.Title = None,
    as_json: tables.Json = False,
    ignore: tables.Ignore = None,
    keep: tables.Keep = None,
    seed: tables.Seed = 0,
    scheduler: tables.Scheduler = None,
    *,
    reading: ReadOptions,
) -> None:
    """Learn rules that predict one column from the others."""
    import sortal
    from sortal.files.schemas import read_text
    from sortal.models.star import StarClassifier
    from sortal.models.validation import cross_validated

    inputs = [path for path in (file, schema, start) if path]
    tables.check_destinations(inputs, output, save, report, as_json=as_json)
    tables.check_shareable(save, shareable)
    tables.check_title(bool(report), title)
    if shareable and updatable:
        raise SortalError("--updatable keeps the rows, and --shareable drops them. Choose one.")
    kinds, declared = tables.declarations(schema)
    model = StarClassifier(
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
        random_state=seed,
    )
    with passes.opened(file, reading, None, declared, scheduler) as data:
        if updatable and data.file.is_large:
            raise SortalError(
                f"{data.file.name} is too large for a model to keep its rows. "
                "Leave out --updatable, or learn from a part of the file."
            )
        target = _prepare(model, data, target, kinds, reading, ignore, keep)
        data.fit(model, target)
        X, y = data.sample(seed, target) if cv or report else (None, None)
        if data.file.is_large and X is not None:
            tell(f"--cv and --report use a sample of {len(X):,} rows.")
        tested = cross_validated(model, X, y, cv, seed) if cv else None
        if save:
            sortal.save(model, save, shareable)
        if report:
            sortal.report(model, report, X=X, y=y, held_out=tested, title=title)
        if output:
            data.write(output, partial(answers.labels, model))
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


def _prepare(
    model: Any,
    data: passes.Data,
    target: str,
    kinds: dict[str, Any],
    reading: ReadOptions,
    ignore: list[str] | None,
    keep: list[str] | None,
) -> str:
    """Tell the model which columns to use and how. Returns the file's name for the target."""
    source = data.file.first
    target, kinds = tables.target(source, target).name, tables.by_column(source, kinds)
    ignored = tables.left_out(data.file, reading, ignore, [*(keep or ()), *kinds, target])
    if target in ignored:
        raise SortalError(f"{quoted(target)} is both the target and ignored. Choose one.")
    if source.table.width == 1:
        raise TableError(f"{source.name} has no column but the target to learn from.")
    kinds.pop(target, None)
    model.kinds, model.ignore = kinds or None, ignored
    return target
