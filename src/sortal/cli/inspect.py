"""sortal inspect"""

from dataclasses import asdict

from sortal.cli import tables
from sortal.cli.groups import aligned
from sortal.cli.terminal import counted, say, say_json
from sortal.files.options import ReadOptions, flag
from sortal.text import quoted


@tables.reads_table
def inspect(file: tables.File, as_json: tables.Json = False, *, reading: ReadOptions) -> None:
    """Show how each column of a table is read, and what was assumed."""
    from sortal.files.batches import open_table
    from sortal.files.profiles import profiles

    with open_table(file, reading) as table:
        columns = profiles(table)
    left_out = tables.identifiers(table.first, tables.declared_columns(table.first, reading))
    if as_json:
        entries = [asdict(c) | {"left_out": left_out.get(c.name)} for c in columns]
        format = table.first.origin.format
        say_json({"format": format, "rows": table.n_rows, "columns": entries, "notes": table.notes})
        return
    rows = [("Column", "Kind", "Holes", "Distinct", "Values")]
    for c in columns:
        distinct = f"{'' if c.is_exact else 'over '}{c.distinct:,}"
        rows.append((c.name, c.kind, f"{c.holes:,}", distinct, c.shown))
    notes = table.notes + [
        f"Commands leave out {quoted(name)}: {reason}. To use it, pass {flag('keep', name)}."
        for name, reason in left_out.items()
    ]
    heading = f"{table.name}: {counted(table.n_rows, 'row')} of {counted(len(columns), 'column')}"
    say(heading, "", *aligned(rows, left={0, 1, 4}), *([""] if notes else []), *notes)
