"""sortal predict"""

from sortal.cli import tables
from sortal.cli.terminal import say_json
from sortal.files.options import ReadOptions


@tables.reads_table
def predict(
    model_file: tables.Model,
    file: tables.File,
    output: tables.Output = None,
    as_json: tables.Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Give each row of a table its group. Without -o, print the table as CSV."""
    import polars as pl

    import sortal
    from sortal.files.writing import write_table

    tables.check_destinations([file, model_file], output, as_json=as_json)
    model = sortal.load(model_file)
    source = tables.read(file, reading, model.schema_)
    chances = model.predict_proba(source.table)
    added = pl.DataFrame({"group": chances.argmax(1), "probability": chances.max(1).round(4)})
    if output or not as_json:
        write_table(output or "-", source, added)
    if as_json:
        say_json(added.to_dicts())
