"""sortal cluster"""

from typing import Annotated

import typer

from sortal.cli import groups, tables
from sortal.cli.terminal import say, say_json, tell
from sortal.files.options import ReadOptions


@tables.reads_table
def cluster(
    file: tables.File,
    k: Annotated[
        int | None,
        typer.Option("-k", "--groups", min=1, metavar="N", help="How many; or they are chosen."),
    ] = None,
    output: tables.Output = None,
    save: tables.Save = None,
    as_json: tables.Json = False,
    ignore: tables.Ignore = None,
    keep: tables.Keep = None,
    seed: tables.Seed = 0,
    *,
    reading: ReadOptions,
) -> None:
    """Find the groups in a table, and say what sets each apart."""
    import polars as pl

    import sortal
    from sortal.files.writing import write_table

    tables.check_destinations([file], output, save, as_json=as_json)
    source = tables.read(file, reading)
    ignored = tables.left_out(source, reading, ignore, keep)
    model = sortal.Cobweb(k, ignore=ignored, random_state=seed).fit(source.table)
    if save:
        sortal.save(model, save)
    if output:
        write_table(output, source, pl.DataFrame({"group": model.labels_}))
    if as_json:
        say_json(groups.as_data(model))
    elif output != "-":
        say(*groups.as_lines(model))
        if k is None:
            tell("Category utility chose the number of groups. For another number, pass -k.")
