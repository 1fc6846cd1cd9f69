"""Work through a table file batch by batch, here or on a cluster. A small file is one batch."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from sortal import progress
from sortal.cli import tables
from sortal.cli.terminal import tell
from sortal.errors import SortalWarning, TableError
from sortal.files.options import ReadOptions
from sortal.text import quoted

if TYPE_CHECKING:
    import polars as pl

    from sortal.distributed.partitions import Runner
    from sortal.files.batches import TableFile
    from sortal.files.source import Source
    from sortal.table import Attribute, Schema

Result = TypeVar("Result")


@dataclass(frozen=True)
class Data:
    """An open table, and where its batches are worked on."""

    file: "TableFile"
    run: "Runner"

    def rows(self, target: str | None = None) -> tuple[Any, Any]:
        """X and y for an estimator: frames if the file is small, else `Batches` and None."""
        from sortal.distributed.partitions import Numbered

        file = self.file
        read = partial(_split, file.read, target)
        return (
            (Numbered(read, file.count, file.n_rows, self.run), None) if file.is_large else read(0)
        )

    def sample(self, seed: int, target: str | None = None) -> tuple[Any, Any]:
        """X and y as frames: all of a small file, and an even sample of a large one."""
        from sortal.distributed.partitions import sample

        X, y = self.rows(target)
        return sample(X, seed)[:2] if self.file.is_large else (X, y)

    def fit(self, model: Any, target: str | None = None) -> Any:
        """Fit a model on all rows, and say so if that takes a sample or a cap."""
        from sortal.distributed import partitions

        if self.file.is_large:
            n_rows = self.file.n_rows
            counting = f", and then counting all {n_rows:,} exactly."
            if type(model).__name__ == "StarClustering":
                counting = f" of {n_rows:,}. Sizes are estimates."
            tell(
                f"{self.file.name} is large: learning from a sample of about "
                f"{min(partitions.SAMPLE_ROWS, n_rows):,} rows{counting}"
            )
        with self.naming():
            model.fit(*self.rows(target))
        if self.file.is_large and hasattr(model, "hierarchy"):
            tell(f"The tree is capped at {model.hierarchy.settings.max_concepts:,} concepts.")
        return model

    def each(
        self, job: Callable[["Source"], Result], stage: str
    ) -> Iterator[tuple["Source", Result]]:
        """Each batch with what the job makes of it. On a cluster, the job is pickled."""
        from sortal.distributed.partitions import in_turn

        file = self.file
        results = self.run(_on_batch, (file.read, job, self.run is in_turn), file.count)
        for number, (source, result) in enumerate(results):
            yield source or file.read(number), result
            if file.is_large:
                progress.advance(stage, number + 1, file.count)

    def write(self, output: str, added: Callable[["Source"], "pl.DataFrame"]) -> None:
        """Write every row with the columns that `added` gives for its batch."""
        from sortal.files.writing import write_batches

        results = ((source, columns, None) for source, columns in self.each(added, "Writing"))
        write_batches(output, self.file, results)

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Name the file in what the library says of its rows."""
        with _naming(self.file.name, None if self.file.is_large else self.file.first):
            yield


@contextmanager
def opened(
    file: str,
    reading: ReadOptions,
    schema: "Schema | None" = None,
    also: Sequence["Attribute"] = (),
    scheduler: str | None = None,
) -> Iterator[Data]:
    """Open a table, as a model knows its columns if there is one, and tell what was assumed."""
    from sortal.distributed.partitions import in_turn
    from sortal.distributed.scheduler import connected
    from sortal.files.batches import open_table

    with ExitStack() as stack:
        run = stack.enter_context(connected(scheduler)) if scheduler else in_turn
        table = stack.enter_context(open_table(file, reading, tables.known_kinds(schema, also)))
        for note in table.notes:
            tell(note)
        if table.is_large:
            stack.enter_context(_warning_once(table.n_rows))
        elif scheduler:
            tell(f"{table.name} fits in memory, so the cluster is not used.")
        yield Data(table, run if table.is_large else in_turn)


def _split(read: Callable[[int], "Source"], target: str | None, number: int) -> tuple[Any, Any]:
    source = read(number)
    if target is None:
        return source.table, None
    y = tables.target(source, target)
    if y.has_nulls():
        raise TableError(
            f"{source.name}, {source.place(y.is_null().arg_true()[0])}: the target "
            f"{quoted(y.name)} is empty in {y.null_count():,} of {len(y):,} rows, first here. Fill "
            "or remove those rows, or pass --not-missing if such a cell is a class."
        )
    return source.table.drop(y.name), y


def _on_batch(task: tuple[Any, Any, bool], number: int) -> tuple["Source | None", Any]:
    read, job, is_here = task
    source = read(number)
    with _naming(source.name, source):
        return source if is_here else None, job(source)


@contextmanager
def _naming(name: str, source: "Source | None") -> Iterator[None]:
    try:
        yield
    except TableError as error:
        if (message := str(error)).startswith(name):
            raise
        if source:  # the library counts rows from 0
            message = re.sub(
                r"\bin row (\d+)\.", lambda m: f"in {source.place(int(m[1]))}.", message
            )
        raise TableError(f"{name}: {message}") from None


@contextmanager
def _warning_once(n_rows: int) -> Iterator[None]:
    """What every batch would say is said once, with the rows of all batches added up."""
    said: set[str] = set()
    counted: dict[str, tuple[str, int]] = {}
    rows = re.compile(r"in ([\d,]+) of [\d,]+ rows")

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        text = str(message)
        if found := rows.search(text):
            first, count = counted.get(subject := text.partition(" has ")[0], (text, 0))
            counted[subject] = first, count + int(found[1].replace(",", ""))
        elif text not in said:
            said.add(text)
            tell(text)

    with warnings.catch_warnings():
        warnings.simplefilter("always", SortalWarning)
        warnings.showwarning = show
        yield
    for text, count in counted.values():
        text = re.sub(" has values? ", " has values such as ", text, count=1)
        tell(rows.sub(f"in {count:,} of {n_rows:,} rows", text))
