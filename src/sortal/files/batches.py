"""Open a table file of any size. A small one is one batch; a large one is never held whole."""

import codecs
import gzip
import io
import os
import sys
import tempfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl

from sortal import progress
from sortal.errors import TableError
from sortal.files import delimited, limits, reading
from sortal.files.columns import Reading
from sortal.files.evidence import Evidence
from sortal.files.kinds import Context, decide
from sortal.files.options import ReadOptions, fold
from sortal.files.pieces import ParquetPieces, Pieces, TextPieces
from sortal.files.source import Source
from sortal.text import printable

# Past any of these, a CSV or Parquet file is read in batches.
LARGE_BYTES = 48 * 2**20
LARGE_CELLS = 7_000_000
LARGE_ROWS = 500_000


@dataclass(frozen=True)
class TableFile:
    """Batches of rows, in order, each typed as the whole file is."""

    name: str
    n_rows: int
    count: int
    read: Callable[[int], Source]
    """One batch by its number. For a large file, this can be sent to another process."""
    first: Source
    notes: list[str] = field(default_factory=list)
    crowded: Sequence[str] = ()
    """The text columns that may have more values than can be learned from."""

    @classmethod
    def of(cls, source: Source) -> "TableFile":
        texts = source.table.select(pl.col(pl.String)).columns
        return cls(source.name, len(source.table), 1, lambda _: source, source, source.notes, texts)

    @property
    def is_large(self) -> bool:
        return self.count > 1

    def sources(self, stage: str = "Reading") -> Iterator[Source]:
        for number in range(self.count):
            yield self.read(number) if number else self.first
            progress.advance(stage, number + 1, self.count)

    def with_holes(self) -> list[str]:
        found = {c.name for source in self.sources() for c in source.table if c.has_nulls()}
        return [name for name in self.first.table.columns if name in found]

    def check_distinct(self, ignored: Collection[str]) -> None:
        """Refuse a column, unless it is ignored, that has too many values to learn from."""
        used = [name for name in self.crowded if name not in ignored]
        if used and self.n_rows > limits.MAX_DISTINCT:
            limits.check_distinct(self.name, (source.table[used] for source in self.sources()))


@contextmanager
def open_table(
    file: str | os.PathLike[str], options: ReadOptions, known: Mapping[str, str] | None = None
) -> Iterator[TableFile]:
    """As `read_source`, but a large CSV or Parquet file is only surveyed, and read when asked."""
    with ExitStack() as stack:
        name = "standard input" if file == "-" else printable(os.fspath(file))
        try:
            found = _opened(name, file, options, known or {}, stack)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise reading.broken_gzip(name, error) from None
        except (UnicodeError, LookupError) as error:
            raise TableError(f"{name}: {error}. Give another --encoding.") from None
        except OSError as error:
            raise TableError(f"{name} cannot be read: {error.strerror}.") from error
        if isinstance(found, Source):
            yield TableFile.of(found)
        else:
            yield _surveyed(name, found[0], options, known or {}, found[1])


def _opened(
    name: str, file: Any, options: ReadOptions, known: Mapping[str, str], stack: ExitStack
) -> Source | tuple[Pieces, list[str]]:
    path = Path(file).expanduser().absolute()
    stream: Any = sys.stdin.buffer if file == "-" else stack.enter_context(path.open("rb"))
    in_place = file != "-" and path.is_file()
    start = stream.read(2)
    stream = io.BufferedReader(_Rejoined(start, stream))
    if is_packed := start == b"\x1f\x8b":
        stream, in_place = gzip.GzipFile(fileobj=stream), False

    def blocks() -> Iterator[bytes]:
        size = 0
        while block := stream.read(2**22):
            limits.check_unpacked(name, size := (size + len(block)) * is_packed)
            yield block

    rest, head, n_lines = blocks(), bytearray(), 0
    for block in rest:
        head += block
        n_lines += delimited.line_count(block)
        if len(head) > LARGE_BYTES or n_lines > LARGE_ROWS:
            break
    is_long = len(head) > LARGE_BYTES or n_lines > LARGE_ROWS
    options, format = reading.format_of(name, bytes(head[: 2**16]), options)
    if options.format is None and head[:4] == b"PAR1" and (is_long or head[-4:] == b"PAR1"):
        format = "parquet"
    content: Iterator[Any] = chain([head], rest)
    if format == "parquet":
        path = path if in_place else _spooled(content, stack)
        pieces = ParquetPieces(name, path)
        if pieces.n_rows > LARGE_ROWS or pieces.n_rows * pieces.width > LARGE_CELLS or is_long:
            return pieces, []
        content = chain([path.read_bytes()])
    elif format == "csv" and is_long:
        return _text_pieces(name, path if in_place else None, content, options, known, stack)
    return reading.read_content(name, b"".join(content), options, known)


def _text_pieces(
    name: str,
    path: Path | None,
    content: Iterator[Any],
    options: ReadOptions,
    known: Mapping[str, str],
    stack: ExitStack,
) -> tuple[Pieces, list[str]]:
    """Pieces are cut at line feeds, so text in which those are not single bytes is recoded."""
    head = next(content)
    content, notes = chain([head], content), []
    encoding = options.encoding
    if not encoding and head[:2] in (codecs.BOM_LE, codecs.BOM_BE):
        encoding, notes = "utf_16", ["Read as UTF-16."]
    if is_recoded := bool(encoding and not "\n,".encode(encoding).endswith(b"\n,")):
        content = (text.encode() for text in codecs.iterdecode(content, str(encoding)))
        options, path = replace(options, encoding="utf_8"), None
    names = {fold(title) for title in known}
    return TextPieces(name, path or _spooled(content, stack), options, names, is_recoded), notes


class _Rejoined(io.RawIOBase):
    """A stream with the bytes put back that were taken to look at. A pipe cannot seek."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._start.readinto(buffer) or self._rest.readinto(buffer)  # type: ignore[attr-defined]


def _spooled(content: Iterator[Any], stack: ExitStack) -> Path:
    path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sortal-"))) / "table"
    try:
        with path.open("wb") as stream:
            stream.writelines(content)
    except gzip.BadGzipFile:
        raise
    except OSError as error:
        raise TableError(
            f"The table cannot be unpacked into {path.parent.parent}: {error.strerror}. "
            "Give it as a plain file, or set TMPDIR to a folder with room."
        ) from error
    return path


def _surveyed(
    name: str, pieces: Pieces, options: ReadOptions, known: Mapping[str, str], notes: list[str]
) -> TableFile:
    """Decide how each column is read, from all its cells."""
    evidence: dict[str, Evidence] = {}
    kinds: dict[str, str | None] = {}
    start, n_rows = None, 0
    for (body, origin), done in pieces.survey(notes):
        if start is None:
            columns = reading.Columns.of(name, body, origin, options, known, notes)
            start = columns.named(body).clear()
        raw = columns.named(body)
        if start.height < 1000:
            start = pl.concat([start, raw.head(1000)])
        for column in raw:
            with reading.locating(name, [(body, origin)], columns, column.name):
                text, kind = columns.to_parse(column, options)
            if text is not None:
                evidence.setdefault(column.name, Evidence(column.name)).add(text)
                kinds[column.name] = kind
        n_rows += raw.height
        progress.advance("Looking through the file", round(1000 * done), 1000)
    if start is None:
        raise TableError(f"{name} has no rows of data.")
    context = Context(start, options, origin.separator)
    readings = dict.fromkeys(columns.names, Reading("stored"))
    remarks: dict[str, list[str]] = {title: [] for title in columns.names}
    for title, found in evidence.items():
        with reading.locating(name, map(pieces.read, range(pieces.count)), columns, title):
            readings[title] = decide(found.cells(), context, kinds[title], remarks[title])
    notes += reading.column_notes(remarks)
    read = partial(_batch, name, pieces, columns, readings)
    crowded = [t for t, e in evidence.items() if e.is_crowded and readings[t].kind == "nominal"]
    return TableFile(name, n_rows, pieces.count, read, read(0), notes, crowded)


def _batch(
    name: str, pieces: Pieces, columns: reading.Columns, readings: dict[str, Reading], number: int
) -> Source:
    body, origin = pieces.read(number)
    raw, typed = columns.named(body), []
    for column in raw:
        with reading.locating(name, [(body, origin)], columns, column.name):
            typed.append(reading.typed(column, readings[column.name]))
    table = pl.DataFrame(typed)
    return Source(name, table, raw, [], columns.header, readings, origin, body.records)
