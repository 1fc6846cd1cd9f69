"""Fill holes from a COBWEB hierarchy."""

import warnings
from collections.abc import Iterable
from numbers import Real
from typing import Any, Self

import numpy as np

from sortal.cobweb import fitting
from sortal.errors import SortalError, SortalWarning
from sortal.inference.filling import Fills, fills
from sortal.models.base import by_partition
from sortal.models.trees import TreeModel
from sortal.table import Kinds, encode, frame_like, index_of, library_of, row_weights
from sortal.table.encoding import listing
from sortal.table.restoring import patched, unseen_cells


class CobwebImputer(TreeModel):
    """Fills each hole with its likeliest value or its median, given the row's other cells.

    Parameters
    ----------
    min_confidence : float
        Holes whose fill has a lower confidence stay. For a nominal or ordinal column that is
        the chance that the fill is right; for a number or a date, that it is within half a
        standard deviation of the column.

    The other parameters are those of `Cobweb`.

    Examples
    --------
    >>> rows = [{"n": 1, "colour": "red"}, {"n": 2, "colour": "blue"}, {"n": 1}]
    >>> CobwebImputer().fit_transform(rows)[2]
    {'n': 1, 'colour': 'red'}
    """

    min_confidence: float

    def __init__(
        self,
        *,
        min_confidence: float = 0.0,
        merge: str = "nest",
        acuity: float = 0.5,
        cutoff: float = 0.0,
        max_depth: int | None = None,
        max_children: int | None = 16,
        max_concepts: int | None = None,
        half_life: int | None = None,
        kinds: Kinds | None = None,
        ignore: Iterable[Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self._take(locals())

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        if self._fit_in_parts(X, None, sample_weight):
            return self
        settings, table = self._settings(), self._whole(X).with_sorted_values()
        weights = row_weights(sample_weight, len(table))
        self._hierarchy = fitting.ordered(table, weights, settings, self._means())
        self._hierarchy.remember(X)
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self._sort(
            X, self._batch(X, getattr(self, "schema_", None)), sample_weight, self._settings()
        )
        return self

    @by_partition
    def transform(self, X: Any, return_confidence: bool = False) -> Any:
        """A copy of X without holes and, on request, a frame of each fill's confidence.

        That frame is NaN for known cells, and has the confidence of holes that stayed, too.
        """
        found = find_fills(self, X, self.min_confidence, return_confidence)
        filled = patched(X, self.schema_, as_patches(found, self.min_confidence))
        if not return_confidence:
            return filled
        n_rows = len(filled) if not isinstance(filled, dict) else len(encode(filled, self.schema_))
        confidence = {column.name: np.full(n_rows, np.nan) for column in self.schema_.given}
        for fill in found:
            confidence[fill.attribute.name][fill.rows] = fill.confidence
        return filled, frame_like(library_of(X), confidence, index_of(X))


def find_fills(model: TreeModel, X: Any, min_confidence: float, confident: bool) -> list[Fills]:
    """The guesses of any tree for the holes of X. A value that it has not seen is no hole."""
    if not (isinstance(min_confidence, Real) and 0 <= min_confidence <= 1):
        raise SortalError(f"min_confidence must lie between 0 and 1, not {min_confidence!r}.")
    schema, predictor = model.hierarchy.schema, model.predictor
    table = encode(X, schema)
    holes = {a.name: ~table.known(a) & (not a.bag) for a in schema.attributes}
    for name, texts in unseen_cells(X, schema).items():
        holes[name] &= np.array([text is None for text in texts])
    found = fills(predictor, predictor.recognised(table), holes, confident or min_confidence > 0)
    bags = {a.bag for a in schema.ordered if a.bag and not table.known(a).all()}
    left = {name for name, rows in holes.items() if rows.any()} - {f.attribute.name for f in found}
    if left := left | {column.name for column in schema.columns if column.kind == "empty"} | bags:
        message = f"The holes of {listing(sorted(left))} stay: no single value was learned there."
        warnings.warn(message, SortalWarning, stacklevel=4)
    return found


def as_patches(found: list[Fills], min_confidence: float) -> dict[str, Any]:
    patches = {}
    for attribute, rows, values, confidence in found:
        if (sure := confidence >= min_confidence).any():
            patches[attribute.name] = (
                rows[sure],
                [attribute.decode(v) for v in values[sure].tolist()],
            )
    return patches
