"""What calamine does not tell of an xlsx sheet: its error cells, its formulas without a result, and its size."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from xml.etree import ElementTree

from comporta.api.cancellation import Cancellation

_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]*? )?r="([A-Z]{1,3})([0-9]{1,9})"[^>]*(?<!/)>')
_ERROR = re.compile(rb' t="e"[^>]*(?<!/)>.*?<(?:\w+:)?v>([^<]*)', re.DOTALL)
_NO_RESULT = re.compile(rb"</(?:\w+:)?f>\s*(?:<(?:\w+:)?v ?/>|<v></v>)?\s*</")


@dataclass
class Scan:
    rows: int = 0
    columns: int = 0
    errors: dict[int, dict[int, str]] = field(default_factory=dict)
    """By row and column, both from 1."""
    uncalculated: str | None = None
    """The first cell whose formula was saved without a result."""


def scan_sheet(archive: zipfile.ZipFile, sheet: str, cancellation: Cancellation) -> Scan:
    scan = Scan()
    for block in _whole_cells(archive, _sheet_parts(archive)[sheet]):
        cancellation.check()
        if not (cells := _CELL.findall(block)):
            continue
        letters, rows = zip(*cells, strict=True)
        scan.rows = max(scan.rows, *map(int, set(rows)))
        scan.columns = max(scan.columns, *map(_column, set(letters)))
        for found in _ERROR.finditer(block):
            if cell := _cell_around(block, found.start()):
                scan.errors.setdefault(int(cell[2]), {})[_column(cell[1])] = found[1].decode(errors="replace")
        for found in _NO_RESULT.finditer(block) if not scan.uncalculated else ():
            # An empty text is a result.
            if (cell := _cell_around(block, found.start())) and b't="str"' not in cell[0]:
                scan.uncalculated = (cell[1] + cell[2]).decode()
                break
    return scan


def _cell_around(block: bytes, offset: int) -> re.Match[bytes] | None:
    opening = max(block.rfind(tag, max(offset - 65_536, 0), offset + 1) for tag in (b"<c ", b":c "))
    return _CELL.match(block, block.rfind(b"<", 0, opening + 1)) if opening >= 0 else None


def _column(letters: bytes) -> int:
    return reduce(lambda total, letter: total * 26 + letter - ord("@"), letters, 0)


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): "xl/" + link.get("Target", "").lstrip("/").removeprefix("xl/") for link in links}
    return {
        sheet.get("name", ""): targets[link]
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _whole_cells(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    held = b""
    with archive.open(part) as source:
        while block := source.read(4 << 20):
            block = held + block
            end = block.rfind(b"row>") + 1 or len(block)
            yield block[:end]
            held = block[end:]
    yield held
