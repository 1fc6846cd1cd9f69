"""From the bytes of a CSV or TSV file to a grid of text cells."""

import csv
import io
import mmap
import re
from functools import cache

import numpy as np
import polars as pl

from sortal.errors import TableError
from sortal.files import limits
from sortal.files.options import ReadOptions
from sortal.files.source import Origin
from sortal.text import quoted

WESTERN = "Read as Windows-1252"

_SAMPLE_LINES = 100
_SAMPLE_BYTES = 32_000
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_SUSPECT = set("³¹£¥¼¾¿ºªøØõûðÐþÞýÝìòæœ")  # what Central European and Turkish letters turn into
_BOM = b"\xef\xbb\xbf"
_HINT = re.compile(rb'"?sep=([,;\t|])"?[,;]*[\r\n]')  # Excel's way to name the separator


class Mapped(mmap.mmap):
    """A long file in place. Copying it would take half as long as parsing it."""

    path: str


Data = bytes | Mapped


def to_utf8(name: str, data: Data, encoding: str | None, notes: list[str]) -> Data:
    """Return the text as UTF-8 without a byte-order mark."""
    if encoding is None and (telling := _telling_lines(data)):
        encoding = _encoding(name, telling)
        if encoding != "utf_8":
            notes.append("Read as UTF-16." if encoding == "utf_16" else _western_note(telling))
    if encoding not in (None, "utf_8"):
        try:
            data = str(data, str(encoding)).encode()
        except (LookupError, UnicodeError) as error:
            raise TableError(f"{name}: {error}. Give another --encoding.") from None
    start = data[:4096]
    if start.count(0) * 5 > len(start) > 20:
        raise TableError(
            f"{name} does not look like text. If it is UTF-16 without a byte-order mark, "
            "use --encoding utf-16-le."
        )
    return data[len(_BOM) :] if start.startswith(_BOM) else data


def _western_note(data: bytes) -> str:
    """Other Latin code pages fit the same bytes, and only a reader can tell. Show some words."""
    words = re.findall(rb"[A-Za-z\x80-\xff]{1,40}", data[: 2**20])
    odd = dict.fromkeys(word.decode("cp1252", "replace") for word in words if not word.isascii())
    shown = sorted(odd, key=lambda word: not set(word) & _SUSPECT)[:3]
    return (
        f"{WESTERN}, as in {', '.join(map(quoted, shown))}. If that is misspelled, name the "
        "encoding, as in --encoding cp1250."
    )


def _telling_lines(data: Data) -> bytes:
    """The lines around the first byte that is not ASCII, if any. Parsing checks the rest."""
    step = 2**16
    starts = range(0, len(data), step)
    at = next((at for at in starts if not data[at : at + step].isascii()), None)
    if at is None:
        return b""
    if len(data) < 16 * step or 0 in data[:step]:  # UTF-16 cannot be cut at any line feed
        return data[:]
    end = data.find(b"\n", at + 2 * step)
    return data[at : end if end > 0 else None]


def _encoding(name: str, data: bytes) -> str:
    from charset_normalizer import from_bytes

    # Tables are full of symbols, which count as mess. Bytes that are valid Unicode are that
    # however messy, so only Windows-1252, which fits nearly any bytes, has to read well.
    matches = from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1e9, preemptive_behaviour=False
    )
    chaos = {code: match.chaos for match in matches for code in match.could_be_from_charset}
    for encoding, most in (("utf_8", 1e9), ("utf_16", 1e9), ("cp1252", 0.2)):
        if encoding in chaos and chaos[encoding] <= most:
            return encoding
    raise TableError(
        f"{name} is not text in UTF-8, UTF-16 or Windows-1252. "
        "Name its encoding, as in --encoding cp1251."
    )


def dialect_of(text: Data, options: ReadOptions, notes: list[str]) -> tuple[str, str]:
    """The separator and the quote."""
    hint = _HINT.match(text)
    given = options.separator or (hint[1].decode() if hint else None)
    separator, quote = _dialect(text, given, options.quote)
    if separator != "," and not options.separator:
        notes.append(f"Fields are separated by {_SEPARATORS[separator]}.")
    return separator, quote


def line_count(text: bytes) -> int:
    feeds = text.count(b"\n")
    return feeds + text.count(b"\r") - text.count(b"\r\n") if b"\r" in text else feeds


def last_record_end(text: bytes, separator: str, quote: str) -> int:
    """Where text that starts with a record can be cut, or 0. A line end may be inside quotes."""
    end = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
    if quote.encode() not in text or _quotes_are_regular(text[:end], separator, quote):
        return end
    q, s = re.escape(quote.encode()), re.escape(separator.encode())
    padding = b"" if separator == " " else b" *"
    opened = rb"%b%b[^%b]*+(?:%b%b[^%b]*+)*+" % (padding, q, q, q, q, q)
    field = rb"(?>%b%b%b(?![^%b\r\n])|(?!%b\Z)[^%b\r\n]*+)" % (opened, q, padding, s, opened, s)
    records = re.compile(rb"(?:%b(?:%b%b)*+(?:\r\n?|\n))*+" % (field, s, field))
    return _end(records, text[:end], len(_BOM) * text.startswith(_BOM))


def read_grid(
    name: str, data: Data, options: ReadOptions, notes: list[str], before: int = 0, width: int = 0
) -> tuple[pl.DataFrame, Origin]:
    """Return every record, blank ones and the header too, as text columns.

    For a later piece of a file, `before` is the lines above it and `width` that of the first.
    """
    text = to_utf8(name, data, options.encoding, notes)
    marked = text is not data and len(text) != len(data)
    hint = not before and _HINT.match(text)
    separator, quote = dialect_of(text, options, notes)
    text = _standard_line_ends(_standard_quotes(name, text, separator, quote, before), quote)
    if hint:
        text = text[text.find(b"\n", 0) :]

    counts = _field_counts(text, separator, quote)
    width = max(width, *counts)
    limits.check_columns(name, width)
    if text[:1] == b"x" and text[1:2] in b"\x01^\x9c\xda":
        text = _BOM + text[:]  # polars would take a column named x^2 for the start of zlib data
    try:
        grid = pl.read_csv(
            text.path if isinstance(text, Mapped) else text,
            glob=False,
            has_header=False,
            separator=separator,
            quote_char=quote,
            # One spare column lets a late row with a separator too many be seen and named.
            schema={str(position): pl.String for position in range(width + 1)},
            missing_columns="insert",
            truncate_ragged_lines=False,
        )
    except pl.exceptions.PolarsError as error:
        complaint = _complaint(name, text[:], separator, quote, width, error, before)
        raise TableError(complaint) from None

    @cache
    def lines() -> pl.Series:
        spans = 1 + pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        return grid.select(spans.cum_sum() - spans + 1 + before).to_series()

    def fields(record: int) -> int:
        return counts[record] if record < len(counts) else width

    return grid, Origin("csv", lines, separator, marked, fields=fields)


def _dialect(text: Data, separator: str | None, quote: str | None) -> tuple[str, str]:
    if separator is None:
        from clevercsv import Detector

        lines = text[:_SAMPLE_BYTES].splitlines()[:_SAMPLE_LINES]
        whole = lines[:-1] if len(text) > _SAMPLE_BYTES and len(lines) > 1 else lines
        sample = b"\n".join(whole).decode(errors="ignore")
        # Backslashes and tildes would be tried as escapes and quotes, which polars lacks.
        found = Detector().detect(re.sub(r"[\\~\0]", "x", sample), delimiters=list(_SEPARATORS))
        if found is not None:
            separator = found.delimiter
            quote = quote or (found.quotechar if '"' not in sample else None)
    return separator or ",", quote or '"'


def _standard_quotes(name: str, text: Data, separator: str, quote: str, before: int) -> Data:
    """Rewrite `a, "b"` and `5" nail` as RFC 4180 has them, which is all that polars reads."""
    mark = quote.encode()
    if text.find(mark, 0) < 0 or _quotes_are_regular(text, separator, quote):
        return text
    q, ends = re.escape(mark), re.escape(separator.encode()) + rb"\r\n"
    enclosed = rb"%b[^%b]*+(?:%b%b[^%b]*+)*+%b" % ((q,) * 6)
    regular = re.compile(rb"(?:[^%b]*+(?<![^%b])%b(?![^%b]))*+" % (q, ends, enclosed, ends))
    padding = b"" if separator == " " else b" *"
    padded = re.compile(rb"%b(%b)%b(?![^%b])" % (padding, enclosed, padding, ends))
    bare = re.compile(rb"[^%b]*" % ends)
    parts, done = [], 0
    while (odd := text.find(mark, _end(regular, text, done))) >= 0:
        start = odd
        while start > done and text[start - 1] not in separator.encode() + b"\r\n":
            start -= 1
        if match := padded.match(text, start):
            field, end = match[1], match.end()
        else:
            end = _end(bare, text, start)
            field = text[start:end]
            if field.lstrip().startswith(mark) and field.count(mark) == 1 and quote == '"':
                line = before + len(text[: odd + 1].splitlines())
                raise TableError(
                    f"{name}, line {line}: a quote opens and is not "
                    "closed at the end of a field. Close it, and double any quote inside."
                )
            field = mark + field.replace(mark, mark * 2) + mark
        parts += [text[done:start], field]
        done = end
    return b"".join([*parts, text[done:]]) if parts else text


def _quotes_are_regular(text: Data, separator: str, quote: str) -> bool:
    """Whether quotes open and close at the edges of fields in turn. Spares a long file the scan."""
    data, step, seen = np.frombuffer(text, np.uint8), 2**20, 0
    edge = np.isin(np.arange(256), list(f"{separator}{quote}\r\n".encode()))
    for start in range(0, len(data), step):
        at = start + np.flatnonzero(data[start : start + step] == ord(quote))
        for outside in (at[seen % 2 :: 2] - 1, at[1 - seen % 2 :: 2] + 1):
            if not edge[data.take(outside, mode="clip")].all():
                return False
        seen += len(at)
    return seen % 2 == 0


def _end(pattern: re.Pattern[bytes], text: Data, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _standard_line_ends(text: Data, quote: str) -> Data:
    lone = re.compile(rb"\r(?!\n)")
    if text.find(b"\r", 0) < 0 or not lone.search(text):
        return text
    parts = text[:].split(quote.encode())
    parts[::2] = [lone.sub(b"\n", part) for part in parts[::2]]  # those outside quotes
    return quote.encode().join(parts)


def _field_counts(text: Data, separator: str, quote: str) -> list[int]:
    """The number of fields in each of the first records. Polars pads them all to one."""
    end = text.find(b"\n", 4 * _SAMPLE_BYTES)
    outside = b"".join(text[: end if end > 0 else None].split(quote.encode())[::2])
    return [1 + line.count(separator.encode()) for line in outside.split(b"\n")]


def _complaint(
    name: str, text: bytes, separator: str, quote: str, width: int, error: Exception, before: int
) -> str:
    """Polars does not say which line it refused."""
    try:
        text.decode()
    except UnicodeDecodeError as broken:
        line = before + text.count(b"\n", 0, broken.start) + 1
        return (
            f"{name}, line {line} is not UTF-8. Save the file in one encoding, or use --encoding."
        )
    stream = io.TextIOWrapper(io.BytesIO(text), "utf-8", "replace", newline="")
    records = csv.reader(stream, delimiter=separator, quotechar=quote)
    try:
        for record in records:
            if len(record) > width + 1:
                return (
                    f"{name}, line {before + records.line_num}: {len(record)} fields, where the "
                    f"table has {width}. Put quotes around a value that holds the separator."
                )
    except csv.Error:
        pass
    return f"{name}: {str(error).splitlines()[0]}. Check --separator and --encoding."
