"""sortal predict"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sortal.cli import answers, passes, rule_sets, tables
from sortal.cli.terminal import figure, saying_rows, tell
from sortal.errors import SortalError
from sortal.files.options import ReadOptions, fold
from sortal.text import quoted

if TYPE_CHECKING:
    import polars as pl

    from sortal.files.source import Source
    from sortal.files.writing import Result
    from sortal.table import Attribute


@tables.reads_table
def predict(
    model_file: tables.Model,
    file: tables.File,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="Predict this column of a tree. If the file has it, also test against it.",
        ),
    ] = None,
    output: tables.Output = None,
    as_json: tables.Json = False,
    scheduler: tables.Scheduler = None,
    *,
    reading: ReadOptions,
) -> None:
    """Give each row its group, its label or any column's value. Without -o, print CSV."""
    from sortal.files.models import read_model
    from sortal.files.writing import write_batches

    tables.check_destinations([file, model_file], output, as_json=as_json)
    model = read_model(model_file)
    answer, truth, schema = _plan(model, model_file, target)
    with passes.opened(file, reading, schema, [truth] if truth else [], scheduler) as data:
        present = {fold(name) for name in data.file.first.table.columns}
        is_optional = truth and hasattr(model, "hierarchy") and _knows(model, truth.name)
        test = _Test(truth) if truth and (fold(truth.name) in present or not is_optional) else None

        def results(say_rows: Callable[["pl.DataFrame"], None]) -> Iterator["Result"]:
            for source, added in data.each(answer, "Predicting"):
                if test:
                    test.add(source, added)
                say_rows(added)
                yield source, added, None

        with saying_rows(as_json) as say_rows:
            if output or not as_json:
                write_batches(output or "-", data.file, results(say_rows))
            else:
                for _ in results(say_rows):
                    pass
    for line in test.lines(data.file.name) if test else ():
        tell(line)
    if test and hasattr(model, "hierarchy"):
        tell("A fair test needs rows that the model has not learned.")


def _knows(model: Any, name: str) -> bool:
    return fold(name) in {fold(a.name) for a in model.hierarchy.schema.attributes}


def _plan(
    model: Any, name: object, target: str | None
) -> tuple[Callable[["Source"], "pl.DataFrame"], "Attribute | None", Any]:
    """What to add to each batch, the column to compare it with, and the columns to read."""
    from dataclasses import replace

    from sortal.models.imputer import CobwebImputer
    from sortal.models.updating import target_of

    if target is None:
        if isinstance(model, CobwebImputer):
            raise SortalError(
                f"{name} was made to fill holes. Use sortal fill --model, or name a column to "
                "predict with --target."
            )
        return partial(answers.labels, model), None, model.schema_
    own = target_of(model)
    if own and fold(target) not in {fold(a.name) for a in model.schema_.attributes}:
        return partial(answers.labels, model), replace(own, name=target), model.schema_
    tree = answers.as_tree(model, name, f"predict the column {quoted(target)}")
    column = tree.schema_.attribute(target)
    return partial(answers.column, tree, column), column, tree.schema_


class _Test:
    """Compares predictions with the file's own column, batch by batch."""

    def __init__(self, truth: "Attribute") -> None:
        self._truth, self._pairs = truth, Counter[Any]()
        self._rows, self._error, self._inside = 0, 0.0, 0

    def add(self, source: "Source", added: "pl.DataFrame") -> None:
        import polars as pl

        from sortal.models.updating import respelled
        from sortal.table import Schema

        if self._truth.values:
            column = tables.target(source, self._truth.name).to_frame()
            truth = respelled(column, Schema((self._truth,))).to_series()
            pairs = added.select("predicted", truth=truth).drop_nulls("truth")
            for *pair, rows in pairs.group_by("truth", "predicted").len().iter_rows():
                self._pairs[tuple(pair)] += rows
            return
        truth = source.table[tables.named(source, [self._truth.name], "target")[0]]
        known = added.with_columns(truth=truth).drop_nulls("truth")
        if truth.dtype.is_temporal():  # in days
            known = known.select(pl.all().cast(pl.Datetime("us")).cast(pl.Int64) / 86_400e6)
        self._rows += known.height
        self._error += float((known["truth"] - known["predicted"]).abs().sum())
        self._inside += int(known["truth"].is_between(known["low"], known["high"]).sum())

    def lines(self, name: str) -> list[str]:
        from sortal.models.validation import agreement

        if self._pairs:
            return rule_sets.agreement_lines(agreement(self._pairs))
        if not self._rows:
            return [f"Column {quoted(self._truth.name)} of {name} is empty, so nothing is tested."]
        unit = " days" * (self._truth.kind == "date")
        return [
            f"Mean error on these rows: {figure(self._error / self._rows)}{unit}",
            f"Between low and high: {self._inside / self._rows:.1%} (meant to be 90%)",
        ]
