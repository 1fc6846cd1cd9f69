"""The tree that fill and unusual work with: a saved one, or one learned from the file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sortal.cli import answers, passes, tables
from sortal.errors import SortalError
from sortal.files.options import ReadOptions

if TYPE_CHECKING:
    from sortal.models.cobweb import Cobweb


class Learning(NamedTuple):
    """The options that apply only if there is no saved model."""

    ignore: Sequence[str] | None
    keep: Sequence[str] | None
    save: Path | None
    shareable: bool
    seed: int


@contextmanager
def with_tree(
    file: str,
    reading: ReadOptions,
    model_file: Path | None,
    learning: Learning,
    scheduler: str | None,
    purpose: str,
) -> Iterator[tuple[passes.Data, "Cobweb"]]:
    import sortal
    from sortal.files.models import read_model
    from sortal.models.imputer import CobwebImputer

    ignore, keep, save, shareable, seed = learning
    tables.check_shareable(save, shareable)
    if model_file and (ignore or keep or save):
        raise SortalError(
            "--ignore, --keep and --save are for learning from the file, but --model names a model "
            "that is already learned. Leave out one or the other."
        )
    tree = answers.as_tree(read_model(model_file), model_file, purpose) if model_file else None
    with passes.opened(file, reading, tree.schema_ if tree else None, (), scheduler) as data:
        if tree is None:
            ignored = tables.left_out(data.file, reading, ignore, keep)
            model = data.fit(CobwebImputer(ignore=ignored, random_state=seed))
            if save:
                sortal.save(model, save, shareable)
            tree = answers.as_tree(model, file, purpose)
        yield data, tree
