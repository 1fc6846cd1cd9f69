"""Model files: a ZIP archive of one JSON document and the raw arrays that it names."""

import io
import json
import logging
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sortal.errors import ModelFileError, SortalError
from sortal.files.atomic import replacing
from sortal.models import MODELS, model_class
from sortal.models.base import Model
from sortal.text import printable

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 16 * 2**30
MAX_DOCUMENT_BYTES = 2**30

_DOCUMENT = "model.json"
_DTYPES = ("<f8", "<i8", "<i4", "|b1")
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ArithmeticError),
    *(ValueError, TypeError, LookupError, AttributeError),
)

logger = logging.getLogger("sortal")


def save(model: Model, path: str | os.PathLike[str], shareable: bool = False) -> None:
    """Write a fitted model. The file is replaced in one step, or not at all.

    A full COBWEB tree holds its rows. `shareable` writes a pruned one that holds none.
    """
    if type(model).__name__ not in MODELS:
        raise SortalError(f"Only sortal's own models can be saved, not a {type(model).__name__}.")
    if shareable:
        from sortal.models.updating import forget_small_updates

        forget_small_updates(model := model.shareable())
    document = {"format": "sortal", "version": FORMAT_VERSION, "model": type(model).__name__}
    document |= model.to_state()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:

        def write(name: str, content: bytes) -> None:
            # ZipInfo's fixed date makes equal models equal files.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)

        def stored(value: np.ndarray | np.generic) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            name, dtype = f"arrays/{len(archive.filelist)}", value.dtype.newbyteorder("<")
            write(name, value.astype(dtype, copy=False).tobytes())
            return {"$array": name, "dtype": dtype.str, "shape": value.shape}

        write(_DOCUMENT, json.dumps(document, default=stored).encode())
    with replacing(path) as stream:
        stream.write(packed.getbuffer())
    if model.holds_rows:
        logger.warning(
            "%s holds the rows that the model learned. To pass it on, save it as shareable "
            "(--shareable, or shareable=True).",
            printable(os.fspath(path)),
        )


@contextmanager
def locked(path: str | os.PathLike[str], waiting: Callable[[], None]) -> Iterator[None]:
    """Take turns with others who load, change and save this model. A killed process lets go."""
    from filelock import FileLock, Timeout

    target = Path(path).resolve(strict=True)
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    try:
        turn = lock.acquire(blocking=False)
    except Timeout:
        waiting()
        turn = lock.acquire()
    with turn:
        yield


def load(path: str | os.PathLike[str]) -> Any:
    """Open a saved model. Nothing in the file is run, and all of it is checked."""
    from sortal import estimators

    return read_model(path, lambda name: getattr(estimators, name))


def read_model(
    path: str | os.PathLike[str], class_of: Callable[[str], type[Model]] = model_class
) -> Any:
    """As `load`, without scikit-learn's part of the class."""
    name = printable(os.fspath(path))
    with open(path, "rb") as stream:  # noqa: PTH123
        try:
            with zipfile.ZipFile(stream) as archive:
                return _read(archive, name, class_of)
        except ModelFileError:
            raise
        except _DAMAGE as error:
            raise ModelFileError(
                f"{name} is damaged, cut off or not a sortal model ({printable(str(error))}). "
                "Restore it from a copy, or fit the model again."
            ) from error


def _read(archive: zipfile.ZipFile, name: str, class_of: Callable[[str], type[Model]]) -> Model:
    unpacked = sum(entry.file_size for entry in archive.filelist)
    if unpacked > MAX_UNPACKED_BYTES or archive.getinfo(_DOCUMENT).file_size > MAX_DOCUMENT_BYTES:
        raise ModelFileError(
            f"{name} would unpack to {unpacked:,} bytes. The limit is {MAX_UNPACKED_BYTES:,}, "
            f"of which {MAX_DOCUMENT_BYTES:,} for names and values."
        )
    unread = set(archive.namelist())

    def read(entry: str) -> bytes:
        unread.remove(entry)  # each once, or the limit would not hold
        if archive.getinfo(entry).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("unknown compression")
        with archive.open(entry) as content:
            return content.read(archive.getinfo(entry).file_size + 1)

    def array(entry: dict[str, Any]) -> Any:
        if "$array" not in entry:
            return entry
        if entry["dtype"] not in _DTYPES:
            raise ValueError("unknown type of array")
        return np.frombuffer(read(entry["$array"]), entry["dtype"]).reshape(entry["shape"])

    text = read(_DOCUMENT)
    heading = json.loads(text)
    if heading["format"] != "sortal" or heading["version"] < 1:
        raise ValueError("unknown format")
    if heading["version"] > FORMAT_VERSION or heading["model"] not in MODELS:
        raise ModelFileError(
            f"{name} was saved by a newer sortal (a {heading['model']!r} in format version "
            f"{heading['version']}; this one reads up to {FORMAT_VERSION}). Upgrade sortal."
        )
    return class_of(heading["model"]).from_state(json.loads(text, object_hook=array))
