"""Finds what calamine loses of an xlsx, xlsb or ods sheet.

It gives an error cell and a formula without a result as empty, drops the zeros in front of a code and the sign of a
time, and has no merged cells for xlsb and ods. `test_calamine_alone_loses_these_cells` fails when it no longer does.
"""

import html
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any
from xml.etree import ElementTree

from xlrd import error_text_from_code  # type: ignore[import-untyped]

from comporta.formats.number_formats import BUILT_IN, duration_text, meaning, shown

Part = Callable[[str], bytes]
"""Gives a member of the workbook's zip by its name; empty if there is none."""

MAX_CELLS = 50_000_000
"""From A1 to the last row and column: calamine holds them all, the empty ones too."""
_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]*? )?r="([A-Z]{1,3})([0-9]{1,9})"[^>]*(?<!/)>')
_ERROR = re.compile(rb' t="e"(?=[^<>]*>)')
_NO_RESULT = re.compile(rb"</(?:\w+:)?f>\s*(?:<(?:\w+:)?v ?/>|<v></v>)?\s*</")
_STYLED_NUMBER = (
    rb'(<(?:\w+:)?c)(?=[^>]* s="(%b)")(?![^>]* t="[^n])( [^>]*(?<!/)>\s*'
    rb"(?:<(?:\w+:)?f\b[^>]*(?:/>|(?<!/)>[^<]*</[^>]*>)\s*)?<(?:\w+:)?v>)(-?[0-9.]+(?:[eE][-+]?[0-9]+)?)(?=<)"
)
_ODS_TAG = re.compile(r"<table:(table|table-row|(?:covered-)?table-cell)(\s[^>]*|/)?>(?:\s*<text:p>([^<]*))?")
_ODS_DURATION = re.compile(r'time-value="(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?"')


@dataclass
class Content:
    """A sheet's cells. Rows and columns count from 0."""

    rows: Iterable[list[Any]] = ()
    height: int = 0
    width: int = 0
    cells: dict[int, dict[int, Any]] = field(default_factory=lambda: defaultdict(dict))
    """By row and column. They take the place of those in `rows`."""
    merged: list[tuple[int, int, int]] = field(default_factory=list)
    """The first row, the last row and the first column of each range."""
    uncalculated: str | None = None
    """The first cell whose formula was saved without a result."""


def sheet_parts(part: Part, binary: bool) -> dict[str, str]:
    """The member of each sheet of an xlsx or an xlsb."""
    links = ElementTree.fromstring(part(f"xl/_rels/workbook.{'bin' if binary else 'xml'}.rels"))
    targets = {link.get("Id"): "xl/" + link.get("Target", "").lstrip("/").removeprefix("xl/") for link in links}
    if binary:
        sheets = (_strings(data[8:]) for kind, data in _records(part("xl/workbook.bin")) if kind == 156)
        return {name: targets.get(link, "") for link, name in sheets}
    return {
        sheet.get("name", ""): targets.get(link, "")
        for sheet in ElementTree.fromstring(part("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


class XlsxMender:
    """Rewrites as text the cells that calamine would lose."""

    def __init__(self, part: Part) -> None:
        book, styles = part("xl/workbook.xml"), ElementTree.fromstring(part("xl/styles.xml") or "<none/>")
        self._from_1904 = bool(re.search(rb'date1904="(1|true)"', book))
        self._never_calculated = b'fullCalcOnLoad="1"' in book
        codes = {str(id): code for id, code in BUILT_IN.items()}
        codes |= {each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
        formats = (codes.get(each.get("numFmtId", ""), "") for each in styles.iterfind("{*}cellXfs/*"))
        self._formats = {b"%d" % style: format for style, format in enumerate(formats) if meaning(format)}
        self._styled = re.compile(_STYLED_NUMBER % b"|".join(self._formats))

    def mended(self, blocks: Iterable[bytes], content: Content) -> Iterator[bytes]:
        """Of blocks of whole rows. It also tells `content` the sheet's size and its formulas without a result."""
        zero, calculated = None, not self._never_calculated
        for block in blocks:
            if cells := _CELL.findall(block):
                letters, rows = zip(*cells, strict=True)
                content.height = max(content.height, *map(int, set(rows)))
                content.width = max(content.width, *map(_column, set(letters)))
            if b"f>" in block:
                content.uncalculated = content.uncalculated or _first_cell(block, _NO_RESULT)
                zero = zero or _first_cell(block, re.compile(rb"</f><v>0<"))
                calculated = calculated or bool(re.search(rb"</f><v>(?!0<)", block))
            block = _ERROR.sub(b' t="str"', block)
            yield self._styled.sub(self._as_text, block) if self._formats else block
        # A program that cannot calculate writes 0 for every result.
        content.uncalculated = content.uncalculated or (None if calculated else zero)

    def _as_text(self, cell: re.Match[bytes]) -> bytes:
        value, format = float(cell[4]), self._formats[cell[2]]
        if (value > 61 and meaning(format) == "date") or (text := shown(value, format, self._from_1904)) is None:
            return cell[0]
        return cell[1] + b' t="str"' + cell[3].replace(b' t="n"', b"") + html.escape(text).encode()


def _first_cell(block: bytes, holding: re.Pattern[bytes]) -> str | None:
    for found in holding.finditer(block):
        opening = max(block.rfind(tag, max(found.start() - 65_536, 0), found.end()) for tag in (b"<c ", b":c "))
        cell = _CELL.match(block, max(block.rfind(b"<", 0, opening + 1), 0))
        # An empty text is a result.
        if cell and b't="str"' not in cell[0]:
            return (cell[1] + cell[2]).decode()
    return None


def _column(letters: bytes) -> int:
    return reduce(lambda total, letter: total * 26 + letter - ord("@"), letters, 0)


def scan_xlsb(part: Part, member: str) -> Content:
    """The numbers are those of the records in [MS-XLSB]."""
    from_1904 = any(kind == 153 and data[0] & 1 for kind, data in _records(part("xl/workbook.bin")))
    codes, formats, content, row = dict(BUILT_IN), list[str](), Content(), 0
    for kind, data in _records(part("xl/styles.bin")):
        if kind == 44:
            codes[_number(data[:2])] = next(_strings(data[2:]))
        elif kind == 617:  # The styles of cells follow.
            formats = []
        elif kind == 47:
            formats.append(codes.get(_number(data[2:4]), ""))
    telling = {style: format for style, format in enumerate(formats) if meaning(format)}
    for kind, data in _records(part(member)):
        if kind == 0:
            row = _number(data[:4])
        elif kind in (3, 11):
            content.cells[row][_number(data[:4])] = error_text_from_code.get(data[8], "#N/A")
        elif kind in (2, 5, 9) and (format := telling.get(_number(data[4:7]))):
            value = _packed_number(data[8:12]) if kind == 2 else struct.unpack_from("<d", data, 8)[0]
            content.cells[row][_number(data[:4])] = shown(value, format, from_1904) or value
        elif kind == 176:
            content.merged.append(struct.unpack_from("<3I", data))
    return content


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each opens with its kind and its length, seven bits to a byte."""
    at = 0
    while at < len(data):
        head = [0, 0]
        for place in (0, 1):
            for shift in (0, 7, 14, 21):
                head[place] |= (data[at] & 127) << shift
                if data[(at := at + 1) - 1] < 128:
                    break
        yield head[0], data[at : (at := at + head[1])]


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _strings(data: bytes) -> Iterator[str]:
    while data:
        end = 4 + 2 * max(int.from_bytes(data[:4], "little", signed=True), 0)
        yield data[4:end].decode("utf-16-le")
        data = data[end:]


def _packed_number(data: bytes) -> float:
    bits = struct.unpack("<i", data)[0]
    value = bits >> 2 if bits & 2 else struct.unpack("<d", struct.pack("<ii", 0, bits & ~3))[0]
    return float(value / (100 if bits & 1 else 1))


def scan_ods(blocks: Iterable[bytes]) -> dict[str, Content]:
    sheets: dict[str, Content] = {}
    content, row, rows, column = Content(), 0, 0, 0
    for tag, attributes, text in (each for block in blocks for each in _ODS_TAG.findall(block.decode())):
        counts = dict(re.findall(r'number-([\w-]+)="(\d+)"', attributes)) if "number-" in attributes else {}
        if tag == "table":
            name = html.unescape("".join(re.findall(r'table:name="([^"]*)"', attributes)))
            content, row, rows = sheets.setdefault(name, Content()), 0, 0
        elif tag == "table-row":
            row, rows, column = row + rows, int(counts.get("rows-repeated", 1)), 0
        else:
            columns = range(column, column := column + int(counts.get("columns-repeated", 1)))
            if "rows-spanned" in counts:
                content.merged.append((row, row + int(counts["rows-spanned"]) - 1, columns[0]))
            if lost := _lost_in_ods(attributes, html.unescape(text)):
                content.height, content.width = row + rows, max(content.width, column)
                # A repeat that is too large to hold is refused by the sheet's size.
                for line in range(row, row + rows) if content.height * content.width <= MAX_CELLS else ():
                    content.cells[line] |= dict.fromkeys(columns, lost)
    return sheets


def _lost_in_ods(attributes: str, text: str) -> str | None:
    if 'value-type="error"' in attributes or ("formula=" in attributes and re.match(r"#[A-Z]|Err:\d", text)):
        return text or "#N/A"
    if found := _ODS_DURATION.search(attributes):
        days, hours, minutes, seconds = (float(each or 0) for each in found.groups()[1:])
        total = ((days * 24 + hours) * 60 + minutes) * 60 + seconds
        return duration_text(-total if found[1] else total)
    digits = re.sub(r"\D", "", text).lstrip("0") if re.match(r"[A-Z-]*0\d|.*\d[-/]\d", text) else ""
    return text if digits and f'office:value="{digits}"' in attributes else None
