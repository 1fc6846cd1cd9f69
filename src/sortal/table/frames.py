"""Tables in from pandas, polars, Arrow, NumPy and Python, and frames back out."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from sortal.errors import TableError
from sortal.table.columns import Column, from_array, from_objects


class Input(NamedTuple):
    """A table whose columns are read on demand, so that an ignored one may hold anything."""

    n_rows: int
    names: list[str]
    readers: list[Callable[[str], Column]]
    named: bool = True
    records: bool = False  # in dicts, an absent key is a hole and no mistake


def library_of(X: Any) -> str:
    """The library whose frames the caller should get back."""
    for library in ("pandas", "pyarrow"):
        if any(kind.__module__.partition(".")[0] == library for kind in type(X).__mro__):
            return library
    return "polars"


def index_of(X: Any) -> Any:
    """A pandas frame's index; None for any other table."""
    return X.index if library_of(X) == "pandas" else None


def frame_like(library: str, columns: Mapping[str, Any], index: Any = None) -> Any:
    """A frame of that library, or of polars if it is not installed. Only pandas has an index."""
    import narwhals.stable.v2 as nw

    library = library if find_spec(library) else "polars"
    frame = nw.from_dict({n: _uniform(c) for n, c in columns.items()}, backend=library).to_native()  # type: ignore[arg-type]
    if library == "pandas" and index is not None:
        frame.index = index
    return frame


def _uniform(cells: Any) -> Any:
    """Cells of one type, as typed frames require: numbers beside words become text."""
    kinds = {type(cell) for cell in cells if cell is not None} if isinstance(cells, list) else {0}
    if len(kinds) < 2:
        return cells
    convert = float if kinds == {int, float} else str
    return [None if cell is None else convert(cell) for cell in cells]


def open_input(X: Any) -> Input:
    table = _open(X)
    if table.n_rows == 0:
        raise TableError("The table has no rows.")
    if not table.names and not table.records:
        raise TableError(
            f"The table has no columns: 0 feature(s) (shape=({table.n_rows}, 0)) "
            "while a minimum of 1 is required."
        )
    if len(set(table.names)) < len(table.names):
        name = Counter(table.names).most_common(1)[0][0]
        raise TableError(f"Two columns are named {name!r}. Rename or drop one.")
    return table


def _open(X: Any) -> Input:
    if hasattr(type(X), "tocsr"):
        raise TableError("A sparse matrix is not supported. Pass X.toarray().")
    if isinstance(X, Mapping):
        is_columns = X and all(map(_is_column, X.values()))
        return _from_mapping(X) if is_columns else _from_records([X])
    if isinstance(X, list | tuple) and all(isinstance(row, Mapping) for row in X):
        return _from_records(X)
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(X, pandas.DataFrame):
        readers: list[Callable[[str], Column]] = [partial(_from_pandas, c) for _, c in X.items()]
        labels = X.columns.tolist()
        if labels == list(range(len(labels))):
            return Input(len(X), _array_names(len(labels)), readers, named=False)
        return Input(len(X), [str(label) for label in labels], readers)
    if polars and isinstance(X, polars.LazyFrame):
        X = X.collect()
    if hasattr(X, "__arrow_c_stream__") and len(getattr(X, "shape", (0, 0))) == 2:
        return _from_arrow(X)
    return _from_matrix(X)


def _is_column(cells: Any) -> bool:
    return isinstance(cells, list | tuple) or (hasattr(cells, "__len__") and np.ndim(cells) == 1)


def _array_names(width: int) -> list[str]:
    return [f"x{position}" for position in range(width)]


def _from_records(rows: Sequence[Mapping[Any, Any]]) -> Input:
    keys = list({key: None for row in rows for key in row})

    def read(key: Any, name: str) -> Column:
        return from_objects(name, [row.get(key) for row in rows])

    return Input(len(rows), list(map(str, keys)), [partial(read, k) for k in keys], records=True)


def _from_mapping(columns: Mapping[Any, Any]) -> Input:
    lengths = {len(cells) for cells in columns.values()}
    if len(lengths) > 1:
        raise TableError(f"The columns differ in length: {sorted(lengths)}.")
    readers = [partial(from_objects, cells=cells) for cells in columns.values()]
    return Input(lengths.pop(), list(map(str, columns)), list(readers))


def _from_matrix(X: Any) -> Input:
    if isinstance(X, str) or hasattr(X, "__fspath__"):
        raise TableError(f"Expected a table, got a path. Pass sortal.read_table({str(X)!r}).")
    # Lists become objects, or NumPy would turn the numbers beside a word into text.
    array = np.array(X, object) if isinstance(X, list | tuple) else np.asanyarray(X)
    if isinstance(array, np.matrix):
        array = np.asarray(array)
    if array.dtype.names:
        fields = list(array.dtype.names)
        return Input(len(array), fields, [partial(from_array, array=array[f]) for f in fields])
    if array.ndim != 2:
        raise TableError(
            f"Expected a table whose rows are equally long, got an array of shape {array.shape}. "
            "Reshape your data: (-1, 1) for one column, (1, -1) for one row."
        )
    readers = [partial(from_array, array=column) for column in array.T]
    return Input(len(array), _array_names(array.shape[1]), list(readers), named=False)


def _from_pandas(series: Any, name: str) -> Column:
    dtype = series.dtype
    if dtype.kind == "M":
        if hasattr(dtype, "pyarrow_dtype"):  # pandas fails on Arrow's dates with holes
            return from_array(name, series.array.__arrow_array__().to_numpy())
        return from_array(name, series.to_numpy("datetime64[us]", na_value=np.datetime64("NaT")))
    if isinstance(dtype, np.dtype) and dtype.kind != "b":
        return from_array(name, series.to_numpy())
    if dtype.kind == "f":
        return from_array(name, series.to_numpy(np.float64, na_value=np.nan))
    if dtype.type is list:
        return from_objects(name, series.tolist())
    if getattr(dtype, "ordered", False):
        return Column(name, "ordinal", series.array.codes, dtype.categories.tolist())
    if dtype.type is str and getattr(dtype, "storage", "") == "pyarrow":  # without pandas' detours
        text = series.array.__arrow_array__().dictionary_encode().combine_chunks()
        codes = text.indices.fill_null(-1) if text.null_count else text.indices
        return Column(name, "objects", codes.to_numpy(), text.dictionary.to_pylist())
    codes, values = series.array.factorize()
    return Column(
        name, "nominal" if dtype.name == "category" else "objects", codes, values.tolist()
    )


def _from_arrow(X: Any) -> Input:
    import polars as pl

    frame = X if isinstance(X, pl.DataFrame) else pl.DataFrame(X)
    if library_of(X) == "pyarrow":  # polars forgets that a dictionary is ordered
        import pyarrow as pa

        for field in X.schema:
            if getattr(field.type, "ordered", False) and len(frame):
                order = pa.chunked_array(X[field.name]).combine_chunks().dictionary.to_pylist()
                ordinal = pl.col(field.name).cast(pl.String).cast(pl.Enum(map(str, order)))
                frame = frame.with_columns(ordinal)
    return Input(len(frame), frame.columns, [partial(_from_polars, c) for c in frame])


def _from_polars(series: Any, name: str) -> Column:
    import polars as pl

    dtype = series.dtype
    if dtype == pl.Enum:
        return Column(name, "ordinal", _physical(series), dtype.categories.to_list())
    if dtype in (pl.String, pl.Categorical):
        series = series.cast(pl.String)
        values = series.unique(maintain_order=True).drop_nulls()
        return Column(name, "nominal", _physical(series.cast(pl.Enum(values))), values.to_list())
    if dtype == pl.Boolean:
        values = series.unique(maintain_order=True).drop_nulls().to_list()
        return Column(name, "nominal", _physical(series != (values or [True])[0]), values)
    if dtype.is_integer() and series.has_nulls() and (series.cast(pl.Float64).abs() >= 2**53).any():
        return from_objects(name, series.to_list())
    if dtype.is_float() or dtype.is_integer() or dtype in (pl.Date, pl.Datetime, pl.Duration):
        return from_array(name, series.to_numpy())
    return from_objects(name, series.to_list())


def _physical(series: Any) -> Any:
    import polars as pl

    return series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
