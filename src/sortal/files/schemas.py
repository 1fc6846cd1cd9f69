"""Schema files: a TOML table that declares the kinds of columns."""

import os
import tomllib
from pathlib import Path
from typing import Any

from sortal.errors import TableError
from sortal.table.declarations import declared_attribute
from sortal.text import printable

LARGEST_BYTES = 2**24


def read_text(path: str | os.PathLike[str]) -> str:
    """A small file that a person wrote, in UTF-8 or, with a byte order mark, UTF-16."""
    name = printable(os.fspath(path))
    with Path(path).open("rb") as stream:
        content = stream.read(LARGEST_BYTES + 1)
    if len(content) > LARGEST_BYTES:
        raise TableError(f"{name} is over {LARGEST_BYTES:,} bytes, too long for rules or a schema.")
    try:
        text = content.decode(
            "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        )
    except UnicodeDecodeError:
        raise TableError(f"{name} is not text in UTF-8. Save it in that encoding.") from None
    return "\n".join(text.replace("\r\n", "\n").split("\r"))


def read_schema(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The `kinds` that a schema file declares: one key for each column.

    ```toml
    zip = "nominal"
    size = ["S", "M", "L"]
    day.cycle = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
    pet.taxonomy = { mammal = ["cat", "dog"], bird = ["hen", "owl"] }
    tags.set = ";"
    ```
    """
    text = read_text(path)
    try:
        kinds = tomllib.loads(text)
        for name, declaration in kinds.items():
            declared_attribute(name, declaration)
    except (ValueError, RecursionError) as error:
        raise TableError(printable(f"{os.fspath(path)} is not a valid schema: {error}")) from None
    return kinds
