"""sortal update"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from sortal.cli import passes, tables
from sortal.cli.groups import aligned
from sortal.cli.terminal import counted, say, say_json, tell
from sortal.errors import SortalError
from sortal.files.options import ReadOptions, fold
from sortal.text import quoted

if TYPE_CHECKING:
    from sortal.models.updating import Changes


@tables.reads_table
def update(
    model_file: tables.Model,
    file: tables.File,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, and save nothing.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Add rows even if repeated, or of other columns.")
    ] = False,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The labels, if under another name.")
    ] = None,
    shareable: tables.Shareable = False,
    as_json: tables.Json = False,
    ignore: tables.Ignore = None,
    keep: tables.Keep = None,
    scheduler: tables.Scheduler = None,
    *,
    reading: ReadOptions,
) -> None:
    """Add a table's rows to a saved model, and say what changed."""
    from contextlib import nullcontext
    from dataclasses import replace

    import sortal
    from sortal.files.models import locked, read_model
    from sortal.models import updating

    note = f"Waiting for another update of {model_file}."
    with nullcontext() if dry_run else locked(model_file, lambda: tell(note)):
        model = read_model(model_file)
        schema, own = updating.learned_schema(model), updating.target_of(model)
        if target and not own:
            raise SortalError(f"{model_file} learns without labels. Leave out --target.")
        if shareable and not hasattr(model, "hierarchy"):
            raise SortalError(f"With --shareable, {model_file} could not be updated again.")
        also = [replace(own, name=target or own.name)] if own else []
        with passes.opened(file, reading, schema, also, scheduler) as data:
            labels = _labels(data, also[0].name) if also else None
            settled = [c.name for c in (*schema.columns, *also) if c.kind != "empty"]
            ignored = tables.left_out(data.file, reading, ignore, keep, settled)
            X, y = data.rows(labels)
            with data.naming():
                changes = updating.update(
                    model, X, y, ignore=ignored, force=force, keep_case=reading.keep_case
                )
        if not dry_run:
            sortal.save(model, model_file, shareable)
    if as_json:
        groups = [group._asdict() for group in changes.groups]
        say_json(asdict(changes) | {"groups": groups, "saved": not dry_run})
    else:
        say(*_lines(changes, dry_run))


def _labels(data: passes.Data, name: str) -> str:
    if fold(name) not in map(fold, data.file.first.table.columns):
        raise SortalError(
            f"{data.file.name} has no column {quoted(name)}, from which the model learns its "
            "labels. Add it, or name it with --target."
        )
    return name


def _lines(changes: "Changes", dry_run: bool) -> list[str]:
    from sortal.table.encoding import listing

    verb, rows = "Would add" if dry_run else "Added", counted(changes.rows_added, "row")
    lines = [f"{verb} {rows} to the model's {changes.rows_before:,}."]
    if changes.repeated:
        lines.append(f"The model already held the like of {changes.repeated:,} of them.")
    if changes.new_columns:
        lines.append(f"New {listing(changes.new_columns)}.")
    for name, values in changes.new_values.items():
        lines.append(f"New in {quoted(name)}: {listing(values, 'value')}.")
    if changes.groups:
        table = [("Group", "Name", "Before", "After", "Change")]
        for group, title, rows_before, rows_after, change in changes.groups:
            before, after = (f"{size:,.0f}" if size else "" for size in (rows_before, rows_after))
            table.append((str(group), title or "", before, after, change))
        if any(group.name for group in changes.groups):
            lines += ["", *aligned(table, left={1, 4})]
        else:
            lines += ["", *aligned([(row[0], *row[2:]) for row in table], left={3})]
    if changes.rules_dropped or changes.rules_added:
        lines += ["", *(f"Dropped: {rule}" for rule in changes.rules_dropped)]
        lines += [f"New:     {rule}" for rule in changes.rules_added]
    return lines
