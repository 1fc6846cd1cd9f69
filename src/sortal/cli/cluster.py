"""sortal cluster"""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sortal.cli import answers, groups, passes, tables, warming
from sortal.cli.terminal import say, say_json, tell
from sortal.errors import SortalError
from sortal.files.options import ReadOptions
from sortal.text import quoted

if TYPE_CHECKING:
    from sortal.files.source import Source


class Method(StrEnum):
    cobweb = "cobweb"
    star = "star"


@tables.reads_table
def cluster(
    file: tables.File,
    k: Annotated[
        int | None,
        typer.Option("-k", "--groups", min=1, metavar="N", help="How many; or they are chosen."),
    ] = None,
    method: Annotated[
        Method, typer.Option(help="With star, each group is exactly a short rule.")
    ] = Method.cobweb,
    outcome: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Keep it out of learning, and give it for each group."),
    ] = None,
    name: Annotated[
        list[str] | None, typer.Option(metavar="NUMBER=TEXT", help="Name a group.")
    ] = None,
    output: tables.Output = None,
    save: tables.Save = None,
    shareable: tables.Shareable = False,
    report: tables.Report = None,
    title: tables.Title = None,
    as_json: tables.Json = False,
    schema: tables.SchemaFile = None,
    ignore: tables.Ignore = None,
    keep: tables.Keep = None,
    seed: tables.Seed = 0,
    scheduler: tables.Scheduler = None,
    *,
    reading: ReadOptions,
) -> None:
    """Find the groups in a table, and say what sets each apart."""
    import sortal
    from sortal.models import model_class

    inputs: list[str | Path] = [file, schema] if schema else [file]
    tables.check_destinations(inputs, output, save, report, as_json=as_json)
    if shareable and not (save or report):
        raise SortalError("--shareable applies to what --save or --report writes. Pass one.")
    tables.check_title(bool(report), title)
    names = _names(name or [])
    kinds, declared = tables.declarations(schema)
    with warming.alongside(), passes.opened(file, reading, None, declared, scheduler) as data:
        source, is_large = data.file.first, data.file.is_large
        kinds, held_out = tables.by_column(source, kinds), _outcome(source, outcome)
        ignored = tables.left_out(data.file, reading, [*(ignore or ()), *held_out], keep)
        learned = {column: kind for column, kind in kinds.items() if column not in ignored}
        kind: Any = model_class("StarClustering" if method is Method.star else "Cobweb")
        model = kind(k, kinds=learned or None, ignore=ignored, random_state=seed)
        is_star = method is Method.star
        rows = data.sample(seed)[0] if is_star or held_out or report else None
        data.fit(model).name_groups(names)
        if held_out and rows is not None:
            model.summarise(rows, held_out[0])
            if is_large:
                tell(f"The outcome is that of a sample of {len(rows):,} rows.")
        model.stability(rows if is_star else None)
        kept = model.shareable() if shareable else model
        if save:
            sortal.save(kept, save)
        if report:
            sortal.report(kept, report, None if shareable else rows, title=title)
        if output:
            data.write(output, partial(answers.groups, model))
    if as_json:
        say_json(groups.as_data(model))
    elif output != "-":
        say(*groups.as_lines(model))
        if k is None:
            tell("Category utility chose the number of groups. For another number, pass -k.")
    elif model.stability_.is_unstable:
        tell(str(model.stability_))


def _names(given: list[str]) -> dict[int, str]:
    names = {}
    for entry in given:
        number, _, text = (part.strip() for part in entry.partition("="))
        if not (number.isdecimal() and len(number) < 19 and text):
            raise SortalError(f"--name takes NUMBER=TEXT, such as 0=Regulars, not {quoted(entry)}.")
        if int(number) in names:
            raise SortalError(f"--name gives group {int(number)} two names.")
        names[int(number)] = text
    return names


def _outcome(source: "Source", outcome: str | None) -> list[str]:
    found = tables.named(source, None if outcome is None else [outcome], "outcome")
    if len(found) > 1:
        raise SortalError(f"--outcome takes one column, not {len(found)}.")
    return found
