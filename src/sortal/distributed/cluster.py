"""Dask dataframes, on whatever scheduler the caller has set up."""

import warnings
from collections.abc import Callable
from typing import Any

import dask
import pandas as pd

from sortal.distributed.partitions import FAN_IN, Part, Partitions, Result, is_dask
from sortal.errors import SortalWarning, TableError


class _Sealed:
    """Dask would look inside tuples and dataclasses for more work, and take them apart."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _once(content: Any) -> Any:
    return dask.delayed(_Sealed(content), pure=False, traverse=False)


def _run(job: Callable[[Any, Part], Any], shared: _Sealed, *part: Any) -> _Sealed:
    return _Sealed(job(shared.content, Part(*part)))


def _combine(combine: _Sealed, *results: _Sealed) -> _Sealed:
    return _Sealed(combine.content([result.content for result in results]))


class DaskPartitions(Partitions):
    def __init__(self, X: Any, y: Any) -> None:
        if y is not None and not (is_dask(y) and y.npartitions == X.npartitions):
            raise TableError("With a Dask dataframe, y must be a Dask series in the same parts.")
        self._X, self._y = X, y

    def about_rows(self) -> int:
        return len(self._X)

    def reduce(
        self,
        job: Callable[[Any, Part], Result],
        combine: Callable[[list[Result]], Result],
        shared: Any,
        stage: str,
    ) -> Result:
        columns = [self._X] if self._y is None else [self._X, self._y]
        # Optimised apart, the two could be cut into different parts.
        parts = zip(
            *(cells.to_delayed(optimize_graph=len(columns) == 1) for cells in columns), strict=True
        )
        sent, combining = _once(shared), _once(combine)
        level = [dask.delayed(_run)(job, sent, number, *part) for number, part in enumerate(parts)]
        while len(level) > 1:
            groups = (level[start : start + FAN_IN] for start in range(0, len(level), FAN_IN))
            level = [dask.delayed(_combine)(combining, *group) for group in groups]
        result: Result = level[0].compute().content
        return result


def mapped(function: Callable[[Any], Any], X: Any) -> Any:
    """A Dask series or dataframe of what the function gives for each part, with X's index."""
    with warnings.catch_warnings():  # Dask's example rows hold made-up values
        warnings.simplefilter("ignore", SortalWarning)
        empty = _apply(X._meta_nonempty, _Sealed(function), None).iloc[:0]
    return X.map_partitions(
        _apply, _once(function), _Sealed(empty), meta=empty, enforce_metadata=False
    )


def _apply(part: pd.DataFrame, function: _Sealed, empty: _Sealed | None) -> Any:
    if empty and not len(part):
        return empty.content
    result = function.content(part)
    if isinstance(result, pd.DataFrame):
        return result
    return (pd.Series if result.ndim == 1 else pd.DataFrame)(result, index=part.index)
