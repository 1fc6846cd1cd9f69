"""A long CSV or Parquet file as pieces, each of which can be read alone, in any process."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Protocol

import polars as pl

from sortal.errors import TableError
from sortal.files import delimited, formats, layout, limits
from sortal.files.layout import Body
from sortal.files.options import ReadOptions
from sortal.files.source import Origin

PIECE_BYTES = 8 * 2**20
PIECE_CELLS = 1_500_000
PIECE_ROWS = 100_000

_END_BYTES = 2**14  # footnotes and totals must fall into the last piece


class Piece(NamedTuple):
    body: Body
    origin: Origin


class Pieces(Protocol):
    @property
    def count(self) -> int: ...

    def survey(self, notes: list[str]) -> Iterator[tuple[Piece, float]]:
        """The first pass, in order. Each piece comes with the share of the file that is done."""

    def read(self, number: int) -> Piece:
        """One piece, after the survey."""


class ParquetPieces:
    def __init__(self, name: str, path: Path) -> None:
        self._name, self._path = name, path
        with formats.parquet_errors(name):
            self.width = len(self._scan().collect_schema())
            self.n_rows: int = self._scan().select(pl.len()).collect().item()
        limits.check_columns(name, self.width)
        self._step = max(1, min(PIECE_ROWS, PIECE_CELLS // max(self.width, 1)))
        self.count = -(-self.n_rows // self._step)

    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._path, glob=False, hive_partitioning=False)

    def survey(self, notes: list[str]) -> Iterator[tuple[Piece, float]]:
        return ((self.read(number), (number + 1) / self.count) for number in range(self.count))

    def read(self, number: int) -> Piece:
        start = number * self._step
        with formats.parquet_errors(self._name):
            frame = self._scan().slice(start, self._step).collect()
        return Piece(Body.whole(frame), formats.parquet_origin(frame, start))


class _Span(NamedTuple):
    start: int
    size: int
    lines_before: int
    first: int  # the first record that is data,
    end: int  # the one after the last,
    absent: frozenset[int]  # and those between that are left out


class TextPieces:
    """The first piece shows the dialect and the header, and the last any footer."""

    def __init__(
        self, name: str, path: Path, options: ReadOptions, known: Collection[str], marked: bool
    ) -> None:
        self._name, self._path, self._options, self._known = name, path, options, known
        self._marked, self._spans, self._width = marked, list[_Span](), 0
        self._stamp = self._stamped()

    @property
    def count(self) -> int:
        return len(self._spans)

    def _stamped(self) -> int:
        return self._path.stat().st_size

    def survey(self, notes: list[str]) -> Iterator[tuple[Piece, float]]:
        name, start, lines = self._name, 0, 0
        tally = layout.LeftOut()
        for data, is_last in self._blocks(notes):
            grid, origin = self._grid(data, lines, notes)
            self._marked |= origin.marked
            after = lines + delimited.line_count(data)
            own = [n for n in self._options.skip_rows if lines < n and (n <= after or is_last)]
            options = replace(self._options, skip_rows=own)
            if not start:
                self._width = grid.width - 1
                self._layout = layout.find_layout(name, grid, origin, options, self._known, notes)
            plan = self._layout._replace(first=0) if start else self._layout
            earlier = self._column if is_last else None
            body = layout.cut(name, grid, origin, options, plan, tally, earlier)
            records = body.records
            first, end = (records[0], records[-1] + 1) if len(records) else (0, 0)
            every = pl.int_range(first, end, eager=True)
            absent = every.filter(~every.is_in(records.implode()))
            span = _Span(start, len(data), lines, first, end, frozenset(absent))
            start, lines = start + len(data), after
            if len(records):
                self._spans.append(span)
                yield Piece(body, origin), start / self._stamp
        notes += tally.notes()

    def _blocks(self, notes: list[str]) -> Iterator[tuple[bytes, bool]]:
        with self._path.open("rb") as stream:
            block = stream.read(PIECE_BYTES)
            size = min(PIECE_BYTES, PIECE_ROWS * len(block) // (1 + delimited.line_count(block)))
            start = block[: max(block.rfind(b"\n"), block.rfind(b"\r")) + 1] or block
            text = delimited.to_utf8(self._name, start, self._options.encoding, [])
            separator, quote = delimited.dialect_of(text, self._options, notes)
            self._options = replace(self._options, separator=separator, quote=quote)
            stream.seek(0)
            block = b""
            while stream.tell() + size + min(size, _END_BYTES) < self._stamp:
                self._require_unchanged()
                block += stream.read(size)
                cut = delimited.last_record_end(block, separator, quote)
                if not cut and len(block) > 4 * PIECE_BYTES + limits.MAX_CELL_BYTES:
                    cut = len(block)  # a quote that never closes: parsing will name it
                if cut:
                    yield block[:cut], False
                    block = block[cut:]
            yield block + stream.read(), True

    def _grid(self, data: bytes, lines: int, notes: list[str]) -> tuple[pl.DataFrame, Origin]:
        said: list[str] = []
        found = delimited.read_grid(self._name, data, self._options, said, lines, self._width)
        known = {note.partition(",")[0] for note in notes}  # each piece has its own examples
        notes += [note for note in said if note.partition(",")[0] not in known]
        return found

    def _column(self, place: int) -> Iterator[pl.Series]:
        """One column of the pieces so far, for checking a row of totals."""
        return (self.read(number).body.cells.to_series(place) for number in range(self.count))

    def _require_unchanged(self) -> None:
        if self._stamped() != self._stamp:
            raise TableError(f"{self._name} changed while it was read. Run the command again.")

    def read(self, number: int) -> Piece:
        span = self._spans[number]
        self._require_unchanged()
        with self._path.open("rb") as stream:
            stream.seek(span.start)
            grid, origin = self._grid(stream.read(span.size), span.lines_before, [])
        body = layout.body_of(grid, self._layout, span.first, span.end, span.absent)
        return Piece(body, replace(origin, marked=self._marked))
