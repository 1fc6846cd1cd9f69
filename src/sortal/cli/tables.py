"""The options that every command which reads a table shares, and the reading itself."""

import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sortal.cli.terminal import tell
from sortal.errors import SortalError, TableError
from sortal.files.options import ReadOptions, flag, fold
from sortal.text import quoted

if TYPE_CHECKING:
    import polars as pl

    from sortal.files.batches import TableFile
    from sortal.files.source import Source
    from sortal.table import Attribute, Schema


def option(kind: Any, *names: str, help: str, metavar: str | None = None) -> Any:
    return Annotated[kind, typer.Option(*names, help=help, metavar=metavar, show_default=False)]


File = Annotated[str, typer.Argument(metavar="FILE", help="A table, or - for standard input.")]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by --save.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="Seeds the search.")]
Save = Annotated[Path | None, typer.Option(metavar="MODEL", help="Save the model.")]
Shareable = Annotated[
    bool, typer.Option("--shareable", help="Save a model that holds no single row.")
]
ModelOption = Annotated[
    Path | None, typer.Option("--model", metavar="MODEL", help="Use a saved tree; learn nothing.")
]
Report = Annotated[Path | None, typer.Option(metavar="HTML", help="Write a report as a web page.")]
Title = Annotated[str | None, typer.Option(metavar="TEXT", help="The heading of the report.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work through a large file on a Dask cluster.")
]
Output = Annotated[
    str | None,
    typer.Option("-o", "--output", metavar="OUT", help="Write the table with the results added."),
]
Ignore = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out.")]
SchemaFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Declares orders, cycles, taxonomies and sets.")
]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Use a column that looks like an identifier or free text."),
]

_TEXTS, _TEXT = list[str] | None, str | None
_READING = {
    "nominal": option(_TEXTS, metavar="COLUMN", help="Read a column as names, even if digits."),
    "numeric": option(_TEXTS, metavar="COLUMN", help="Read a column as numbers; words are holes."),
    "missing": option(_TEXTS, metavar="TEXT", help="Another spelling of a hole."),
    "not_missing": option(
        _TEXTS, metavar="TEXT", help="A usual spelling of a hole that is a value."
    ),
    "format": option(_TEXT, metavar="NAME", help="csv, excel, parquet, jsonl or arff."),
    "separator": option(_TEXT, metavar="MARK", help="What parts the cells, or tab."),
    "quote": option(_TEXT, metavar="MARK", help="What quotes a cell."),
    "encoding": option(_TEXT, metavar="NAME", help="Such as cp1251."),
    "sheet": option(_TEXT, metavar="SHEET", help="A sheet's name, or its position from 1."),
    "header_row": option(int | None, metavar="N", help="The row of column names; 0 for none."),
    "skip_rows": option(list[int] | None, metavar="N", help="Leave out this row."),
    "keep_rows": option(bool | None, "--keep-rows", help="Keep rows like units and totals."),
    "keep_case": option(bool | None, "--keep-case", help="Keep values apart by letter case."),
    "decimal": option(_TEXT, metavar="MARK", help="The decimal mark: . or ,"),
    "day_first": option(bool | None, "--day-first/--month-first", help="How to read 01/02/2024."),
}


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, gathered in its parameter `reading`."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: value for name in _READING if (value := arguments.pop(name)) is not None}
        command(**arguments, reading=ReadOptions(**given))

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _READING.items()
    ]
    run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in (*own, *shared)}
    return run


def known_kinds(schema: "Schema | None", also: Sequence["Attribute"]) -> dict[str, str]:
    columns = [*(schema.attributes if schema else ()), *also]
    return {a.name: a.kind if a.is_ordered or a.kind == "boolean" else "nominal" for a in columns}


def declarations(schema_file: Path | None) -> tuple[dict[str, Any], list["Attribute"]]:
    """What a schema file declares: the `kinds` for an estimator, and the columns to read so."""
    from sortal.files.schemas import read_schema
    from sortal.table.declarations import declared_attribute

    kinds = read_schema(schema_file) if schema_file else {}
    return kinds, [declared_attribute(n, kind) for n, kind in kinds.items() if kind != "ordinal"]


def by_column(source: "Source", kinds: dict[str, Any]) -> dict[str, Any]:
    return {named(source, [name], "schema")[0]: kind for name, kind in kinds.items()}


def target(source: "Source", name: str) -> "pl.Series":
    """The one column that --target names. Dates are classes by their names."""
    if len(found := named(source, [name], "target")) > 1:
        raise TableError(f"--target takes one column, not {len(found)}.")
    column = source.table[found[0]]
    return column.cast(str) if column.dtype.is_temporal() else column


def named(source: "Source", given: Sequence[str] | None, option: str) -> list[str]:
    """The columns that an option names, in any letter case; commas part several."""
    columns = {fold(name): name for name in source.table.columns}
    found = []
    for text in given or ():
        for name in [text] if fold(text) in columns else text.split(","):
            if fold(name) not in columns:
                raise TableError(
                    f"{source.name} has no column {quoted(name)}, which --{option} names. "
                    f"It has {', '.join(map(quoted, source.table.columns[:20]))}."
                )
            found.append(name if name in source.table.columns else columns[fold(name)])
    return found


def declared_columns(source: "Source", reading: ReadOptions) -> list[str]:
    return named(source, [*reading.nominal, *reading.numeric], "nominal")


def identifiers(source: "Source", decided: Sequence[str]) -> dict[str, str]:
    from sortal.files.identifiers import identifier_columns

    return identifier_columns(source.table.drop(set(decided)))


def left_out(
    file: "TableFile",
    reading: ReadOptions,
    ignore: Sequence[str] | None,
    keep: Sequence[str] | None,
    settled: Sequence[str] = (),
) -> list[str]:
    """The columns to ignore: those asked for, and identifiers unless they are asked for.

    A model has already decided on the `settled` ones.
    """
    source, known = file.first, {fold(name) for name in settled}
    old = [name for name in source.table.columns if fold(name) in known]
    ignored, kept = named(source, ignore, "ignore"), named(source, keep, "keep")
    if clash := [name for name in ignored + kept if name in old]:
        raise SortalError(
            f"The model has already decided on column {quoted(clash[0])}: --ignore and --keep are "
            "for new columns. To change that, learn the model again."
        )
    decided = ignored + kept + old + declared_columns(source, reading)
    for name, reason in identifiers(source, decided).items():
        tell(f"Left out {quoted(name)}: {reason}. To use it, pass {flag('keep', name)}.")
        ignored.append(name)
    file.check_distinct(ignored + old)
    return ignored


def check_shareable(save: Path | None, shareable: bool) -> None:
    if shareable and not save:
        raise SortalError("--shareable says how a model is saved. Add --save MODEL.")


def check_title(is_reported: bool, title: str | None) -> None:
    if title and not is_reported:
        raise SortalError("--title is the heading of a report, and none is asked for.")


def check_destinations(
    inputs: Sequence[str | Path], output: str | None, *others: Path | None, as_json: bool = False
) -> None:
    """Refuse, before the work, what could not be written or would destroy another file."""
    from sortal.files.writing import output_format

    if output == "-" and as_json:
        raise SortalError("-o - and --json both write to standard output. Choose one.")
    taken = {Path(path).resolve() for path in inputs}
    if output:
        output_format(output)
    for path in (None if output in (None, "-") else Path(str(output)), *others):
        if path is None:
            continue
        if path.resolve() in taken:
            raise SortalError(f"{path} is already read or written here. Choose another name.")
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise SortalError(f"{path} cannot be written: name a file in a folder that exists.")
        taken.add(path.resolve())
