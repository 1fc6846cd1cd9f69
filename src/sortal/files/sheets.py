"""What fastexcel does not tell of an .xlsx sheet: how far its cells reach, and its error cells."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from sortal.files import limits

_FILLED = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>')
_ERROR = re.compile(
    rb'<(?:\w+:)?c\s(?=[^>]*\bt="e")[^>]*?\br="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>'
    rb"(?:<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</[\w:]+>)|\s)*<(?:\w+:)?v>([^<]*)"
)
_BOOK, _LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"

# By column, counted from the first that is used, and by row from 0: the text, such as #DIV/0!.
Errors = dict[int, dict[int, str]]


def surveyed(name: str, archive: zipfile.ZipFile, title: str) -> Errors:
    """Refuse a sheet that one stray cell makes huge: it would be loaded as a full rectangle."""
    columns, errors = dict[bytes, bytes](), []
    filled, lowest = 0, (0, b"")
    for text in _rows(archive, title):
        if cells := _FILLED.findall(text):
            filled, lowest = filled + len(cells), max(lowest, (int(cells[-1][1]), cells[-1][0]))
            columns.update(cells)
        if b't="e"' in text:
            errors += _ERROR.findall(text)
    if not columns:
        return {}
    first, last = _number(min(columns, key=_number)), max(columns, key=_number)
    corners = dict.fromkeys((f"{lowest[1].decode()}{lowest[0]}", (last + columns[last]).decode()))
    limits.check_sheet(name, title, lowest[0] * (_number(last) - first + 1), filled, list(corners))
    found: Errors = {}
    for column, row, error in errors:
        found.setdefault(_number(column) - first, {})[int(row) - 1] = error.decode(errors="replace")
    return found


def _number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _rows(archive: zipfile.ZipFile, title: str) -> Iterator[bytes]:
    """A sheet's XML, cut between rows. Other kinds of workbook give nothing."""
    if not {_BOOK, _LINKS} <= set(archive.namelist()):
        return
    book, links = (ElementTree.fromstring(archive.read(part)) for part in (_BOOK, _LINKS))
    ids = [
        value
        for sheet in book.iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if sheet.get("name") == title and key.endswith("}id")
    ]
    for target in (link.get("Target", "") for link in links if link.get("Id") in ids):
        with archive.open(posixpath.normpath(posixpath.join("/xl", target))[1:]) as stream:
            rest = b""
            while block := stream.read(2**22):
                rows, _, rest = (rest + block).rpartition(b"row>")
                yield rows
