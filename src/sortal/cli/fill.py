"""sortal fill"""

import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sortal.cli import answers, tables, trees
from sortal.cli.groups import aligned
from sortal.cli.terminal import counted, figure, say, say_json, tell
from sortal.errors import SortalWarning
from sortal.files.options import ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from sortal.files.source import Source
    from sortal.files.writing import Result
    from sortal.models.cobweb import Cobweb

# Of a large file, about so many rows are kept for the masked test.
TESTED_ROWS = 20_000


@tables.reads_table
def fill(
    file: tables.File,
    output: tables.Output = None,
    model: tables.ModelOption = None,
    min_confidence: Annotated[
        float, typer.Option(min=0, max=1, metavar="P", help="Leave holes that are less sure.")
    ] = 0.0,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Add columns with each fill's confidence.")
    ] = False,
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
    """Fill a table's holes, and test how well that works. Without -o, print CSV."""
    from sortal.files.writing import write_batches

    tables.check_destinations([p for p in (file, model) if p], output, save, as_json=as_json)
    learning = trees.Learning(ignore, keep, save, shareable, seed)
    with trees.with_tree(file, reading, model, learning, scheduler, "fill holes") as (data, tree):
        holes, filled, sample = Counter[str](), Counter[str](), list[Any]()
        scored = data.file.with_holes() if confidence else []
        share = TESTED_ROWS / data.file.n_rows if data.file.is_large else 1

        def results() -> Iterator["Result"]:
            job = partial(_filled, tree, min_confidence, scored)
            for source, (added, replaced) in data.each(job, "Filling"):
                holes.update(source.table.null_count().row(0, named=True))
                filled.update({column.name: column.count() for column in replaced})
                sample.append(_drawn(tree, source, share, seed + len(sample)))
                yield source, added, replaced

        if output or not as_json:
            write_batches(output or "-", data.file, results())
        else:
            for _ in results():
                pass
        columns = _tested(tree, sample, +holes, filled)
    if as_json:
        say_json({"holes": holes.total(), "filled": filled.total(), "columns": columns})
    elif output in (None, "-"):
        for line in _lines(columns, min_confidence):
            tell(line)
    else:
        say(*_lines(columns, min_confidence))


def _own_names(tree: "Cobweb", names: list[str]) -> dict[str, str]:
    """The file's name for each of the model's columns."""
    from sortal.table.schema import loose

    alike = {loose(name): name for name in names}
    found = {
        a.name: a.name if a.name in names else alike.get(loose(a.name))
        for a in tree.schema_.attributes
    }
    return {theirs: own for theirs, own in found.items() if own}


def _filled(
    tree: "Cobweb", least: float, scored: list[str], source: "Source"
) -> tuple["pl.DataFrame", "pl.DataFrame"]:
    """A batch's columns of confidence, and the values for its holes."""
    import polars as pl

    from sortal.models.imputer import as_patches, find_fills

    table, names = source.table, _own_names(tree, source.table.columns)

    def spread(name: str, rows: Any, values: Any) -> pl.Series:
        """Null but in these rows. The model also takes the text "none" for a hole; we do not."""
        places = pl.repeat(None, len(table), dtype=pl.Int64, eager=True)
        places = places.scatter(rows, range(len(rows))).set(table[name].is_not_null(), None)
        return pl.Series(name, values, strict=False).gather(places)

    found = find_fills(tree, answers.complete(tree, source), least, bool(scored))
    found = [fills for fills in found if fills.attribute.name in names]
    replaced = []
    for name, patch in as_patches(found, least).items():
        column = spread(names[name], *patch)
        if table[column.name].dtype.is_integer() and column.dtype.is_float():
            whole = column.cast(pl.Int64, strict=False)
            column = whole if whole.eq_missing(column).all() else column
        is_days = table[column.name].dtype == pl.Date and column.dtype.is_temporal()
        replaced.append(column.cast(pl.Date) if is_days else column)
    sure = {names[f.attribute.name]: (f.rows, f.confidence.round(4)) for f in found}
    nothing = pl.repeat(None, len(table), dtype=pl.Float64, eager=True)
    added = {
        f"{name}_confidence": spread(name, *sure[name]) if name in sure else nothing
        for name in scored
        if name in names.values()
    }
    return pl.DataFrame(added), pl.DataFrame(replaced)


def _drawn(tree: "Cobweb", source: "Source", share: float, seed: int) -> Any:
    from sortal.table import encode

    table = answers.complete(tree, source)
    if share < 1:
        table = table.sample(1 + int(share * len(table)), seed=seed)
    with warnings.catch_warnings():  # filling has said it
        warnings.simplefilter("ignore", SortalWarning)
        return encode(table, tree.schema_)


def _tested(
    tree: "Cobweb", sample: list[Any], holes: Counter[str], filled: Counter[str]
) -> list[dict[str, Any]]:
    """For each column with holes: their counts, and the errors on hidden cells."""
    from sortal.inference.filling import masked_test
    from sortal.table import Table

    names = _own_names(tree, list(holes))
    tests = masked_test(tree.predictor, Table.joined(sample)) if names else []
    found = {names[test.column]: test for test in tests if test.column in names}
    columns = []
    for name, count in holes.items():
        test = found.get(name)
        unit = 86_400 if test and test.kind == "date" else 1
        result = test and {
            "kind": test.kind,
            "cells": test.cells,
            "error": test.error / unit,
            "plain_error": test.plain_error / unit,
        }
        columns.append({"column": name, "holes": count, "filled": filled[name], "test": result})
    return columns


def _lines(columns: list[dict[str, Any]], least: float) -> list[str]:
    if not columns:
        return ["The table has no holes."]
    holes, filled = (sum(column[key] for column in columns) for key in ("holes", "filled"))
    table = [("Column", "Holes", "Filled", "Tested", "Error", "By mode or median")]
    for column in columns:
        cells = ("", "not learned" if not column["filled"] else "", "")
        if test := column["test"]:
            errors = (_error(test["kind"], test[key]) for key in ("error", "plain_error"))
            cells = (f"{test['cells']:,}", next(errors), next(errors))
        table.append((column["column"], f"{column['holes']:,}", f"{column['filled']:,}", *cells))
    unsure = f" Those with a confidence below {least:g} stay." * bool(least and filled < holes)
    return [
        f"Filled {filled:,} of {counted(holes, 'hole')}.{unsure}",
        "",
        *aligned(table, left={0}),
        "",
        "To test, known cells were hidden and guessed. A number's error is its mean distance.",
    ]


def _error(kind: str, error: float) -> str:
    if kind in ("numeric", "date"):
        return figure(error) + " days" * (kind == "date")
    return f"{error:.1%} wrong"
