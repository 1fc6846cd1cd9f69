"""Weka, through python-weka-wrapper3. It needs Java."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd


@contextmanager
def running() -> Iterator[None]:
    from weka.core import jvm

    jvm.start(logging_level=logging.ERROR, max_heap_size="4g")
    try:
        yield
    finally:
        jvm.stop()


def instances(table: pd.DataFrame):
    """The table loaded and encoded, which is not counted in Weka's time."""
    from weka.core.converters import Loader

    header, body = ["@relation benchmark"], table.copy()
    for place, name in enumerate(table):
        kind = "numeric"
        if not pd.api.types.is_numeric_dtype(table[name]):
            codes = table[name].astype("category").cat.codes
            body[name] = codes.astype("Int64").mask(codes < 0)
            kind = "{" + ",".join(map(str, range(max(codes.max(), 0) + 1))) + "}"
        header.append(f"@attribute c{place} {kind}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "benchmark.arff"
        cells = body.to_csv(header=False, index=False, na_rep="?")
        path.write_text("\n".join([*header, "@data", cells]))
        return Loader("weka.core.converters.ArffLoader").load_file(str(path))
