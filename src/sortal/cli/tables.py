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

    from sortal.files.source import Source
    from sortal.table import Attribute, Schema


def option(kind: Any, *names: str, help: str, metavar: str | None = None) -> Any:
    return Annotated[kind, typer.Option(*names, help=help, metavar=metavar, show_default=False)]


File = Annotated[str, typer.Argument(metavar="FILE", help="A table, or - for standard input.")]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by --save.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="Seeds the search.")]
Save = Annotated[Path | None, typer.Option(metavar="MODEL", help="Save the model.")]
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


def read(
    file: str,
    reading: ReadOptions,
    schema: "Schema | None" = None,
    also: Sequence["Attribute"] = (),
) -> "Source":
    """Read a table, as a model knows its columns if there is one, and tell what was assumed."""
    from sortal.files.reading import read_source

    columns = [*(schema.attributes if schema else ()), *also]
    known = {a.name: a.kind if a.is_ordered or a.kind == "boolean" else "nominal" for a in columns}
    source = read_source(file, reading, known or None)
    for note in source.notes:
        tell(note)
    return source


def read_declared(
    file: str, reading: ReadOptions, schema_file: Path | None
) -> tuple["Source", dict[str, Any]]:
    """Read a table as a schema file declares it. Also returns the `kinds` for an estimator."""
    from sortal.files.schemas import read_schema
    from sortal.table.declarations import declared_attribute

    kinds = read_schema(schema_file) if schema_file else {}
    declared = [declared_attribute(name, kind) for name, kind in kinds.items() if kind != "ordinal"]
    source = read(file, reading, also=declared)
    return source, {named(source, [name], "schema")[0]: kind for name, kind in kinds.items()}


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


def left_out(
    source: "Source", reading: ReadOptions, ignore: Sequence[str] | None, keep: Sequence[str] | None
) -> list[str]:
    """The columns to ignore: those asked for, and identifiers unless they are asked for."""
    from sortal.files.identifiers import identifier_columns
    from sortal.files.limits import check_distinct

    ignored = named(source, ignore, "ignore")
    decided = ignored + named(source, [*(keep or ()), *reading.nominal, *reading.numeric], "keep")
    for name, reason in identifier_columns(source.table.drop(set(decided))).items():
        tell(f"Left out {quoted(name)}: {reason}. To use it, pass {flag('keep', name)}.")
        ignored.append(name)
    check_distinct(source.name, source.table.drop(set(ignored)))
    return ignored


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
