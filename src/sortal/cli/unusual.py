"""sortal unusual"""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sortal.cli import answers, tables, trees
from sortal.cli.groups import aligned
from sortal.cli.terminal import say, say_json
from sortal.files.options import ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from sortal.files.source import Source
    from sortal.files.writing import Result
    from sortal.models.cobweb import Cobweb


@tables.reads_table
def unusual(
    file: tables.File,
    model: tables.ModelOption = None,
    top: Annotated[int, typer.Option("-n", "--top", min=1, metavar="N", help="Rows to list.")] = 10,
    output: tables.Output = None,
    save: tables.Save = None,
    shareable: tables.Shareable = False,
    as_json: tables.Json = False,
    ignore: tables.Ignore = None,
    keep: tables.Keep = None,
    seed: tables.Seed = 0,
    scheduler: tables.Scheduler = None,
    *,
    reading: ReadOptions,
) -> None:
    """List the most surprising rows, each with the cell that is odd."""
    from sortal.files.writing import write_batches

    tables.check_destinations([p for p in (file, model) if p], output, save, as_json=as_json)
    learning, purpose = trees.Learning(ignore, keep, save, shareable, seed), "judge rows"
    found: list[dict[str, Any]] = []
    with trees.with_tree(file, reading, model, learning, scheduler, purpose) as (data, tree):

        def results() -> Iterator["Result"]:
            job = partial(_ranked, tree, None if output else top)
            for source, ranked in data.each(job, "Judging"):
                for row in ranked.head(top).iter_rows(named=True):
                    found.append({"line": source.line(row.pop("row")), **row})
                found[:] = sorted(found, key=lambda row: -row["surprise"])[:top]
                yield source, _in_place(ranked, len(source.table)), None

        if output:
            write_batches(output, data.file, results())
        else:
            for _ in results():
                pass
    if as_json:
        say_json(found)
    elif output != "-":
        say(*_lines(found, data.file.first.origin.unit, data.file.n_rows))


def _ranked(tree: "Cobweb", n: int | None, source: "Source") -> "pl.DataFrame":
    import polars as pl

    ranked: pl.DataFrame = tree.unusual(answers.complete(tree, source), n)
    texts = pl.col("column", "value", "expected", "kind").cast(pl.String)
    return ranked.with_columns(pl.col("surprise").round(4), texts)


def _in_place(ranked: "pl.DataFrame", n_rows: int) -> "pl.DataFrame":
    """Back in the table's order. A row of nothing but holes has no rank."""
    import polars as pl

    rows = pl.int_range(n_rows, eager=True).to_frame("row")
    found = rows.join(ranked.cast({"row": pl.Int64}), "row", "left", maintain_order="left")
    odd = pl.col("column", "value", "expected", "kind").name.prefix("odd_")
    return found.select("surprise", odd).rename({"odd_expected": "expected"})


def _lines(found: list[dict[str, Any]], unit: str, n_rows: int) -> list[str]:
    table: list[tuple[str, ...]] = [
        (unit.capitalize(), "Surprise", "Column", "Value", "Expected", "Why")
    ]
    for row in found:
        texts = (row[key] for key in ("column", "value", "expected", "kind"))
        table.append((str(row["line"]), f"{row['surprise']:.1f}", *texts))
    heading = f"The {len(found):,} most unusual of {n_rows:,} rows, each with its oddest cell"
    return [heading, "", *aligned(table, left={2, 3, 4, 5})]
