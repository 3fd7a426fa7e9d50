"""Reads the HTML tables and the Excel 2003 XML that ERPs export under the name of a workbook."""

import re
from datetime import datetime
from html.parser import HTMLParser
from typing import Any
from xml.etree import ElementTree

from comporta.formats.number_formats import duration_text, shown
from comporta.formats.xlsx_scan import Content
from comporta.model.i18n import _

_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"
_WIDEST_SPAN = 1000


def markup_sheets(text: str) -> dict[str, tuple[bool, Content]]:
    """By name: whether each is visible, and its cells. Empty for any other text."""
    if re.search(r"<(\w+:)?Workbook\b", text[:4096]):
        return _xml_sheets(text)
    if not (text.startswith("<") and re.search(r"<t[dh]\b", text, re.IGNORECASE)):
        return {}
    page = _Tables()
    page.feed(text)
    if page.unclosed:
        raise ValueError(_("its last table does not end"))
    return {"HTML": (True, page.content)}


class _Tables(HTMLParser):
    """Sets a page's tables one under the other, as a spreadsheet program does."""

    def __init__(self) -> None:
        super().__init__()
        self.content, self.unclosed = Content(), False
        self._row, self._next, self._in_row = -1, 0, False
        self._cell: int | None = None
        self._covered: dict[int, int] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("td", "th"):
            # Browsers forgive a row that is not opened.
            self._row, self._in_row, self.unclosed = self._row + (not self._in_row), True, True
            while self._covered.get(self._next, -1) >= self._row:
                self._next += 1
            spans = {name: int(value) for name, value in attrs if value and value.isdecimal()}
            last = self._row + spans.get("rowspan", 1) - 1
            self._cell, self._next = self._next, self._next + min(spans.get("colspan") or 1, _WIDEST_SPAN)
            self.content.cells[self._row][self._cell] = ""
            if last > self._row:
                self._covered |= dict.fromkeys(range(self._cell, self._next), last)
                self.content.merged.append((self._row, last, self._cell))
        elif tag in ("table", "tr", "script", "style"):
            self.handle_endtag(tag)
            self._row, self._in_row = self._row + (tag == "tr"), self._in_row or tag == "tr"
        elif tag in ("br", "p", "div") and self._cell is not None:
            self.content.cells[self._row][self._cell] += "\n"

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th", "tr", "table", "script", "style"):
            self._cell = None
        if tag in ("tr", "table"):
            self._next, self._in_row = 0, False
        if tag == "table":
            self._covered, self.unclosed = {}, False

    def handle_data(self, data: str) -> None:
        if self._cell is not None:
            self.content.cells[self._row][self._cell] += re.sub(r"[ \t\r\n]+", " ", data)


def _xml_sheets(text: str) -> dict[str, tuple[bool, Content]]:
    if "<!DOCTYPE" in text:
        raise ValueError("DOCTYPE")
    book, sheets = ElementTree.fromstring(text), {}
    formats = {
        style.get(_SS + "ID"): format.get(_SS + "Format", "")
        for style in book.iter(_SS + "Style")
        for format in style.iter(_SS + "NumberFormat")
    }
    for sheet in book.iter(_SS + "Worksheet"):
        content, line = Content(), 0
        for row in sheet.iter(_SS + "Row"):
            line, column = int(row.get(_SS + "Index", line + 1)), 0
            for cell in row.iter(_SS + "Cell"):
                column = int(cell.get(_SS + "Index", column + 1))
                if (data := cell.find(_SS + "Data")) is not None:
                    content.cells[line - 1][column - 1] = _value(data, formats.get(cell.get(_SS + "StyleID"), ""))
                elif cell.get(_SS + "Formula"):
                    content.uncalculated = content.uncalculated or f"R{line}C{column}"
                if down := int(cell.get(_SS + "MergeDown", 0)):
                    content.merged.append((line - 1, line - 1 + down, column - 1))
                column += int(cell.get(_SS + "MergeAcross", 0))
        sheets[sheet.get(_SS + "Name", "")] = (sheet.find("{*}WorksheetOptions/{*}Visible") is None, content)
    return sheets


def _value(data: ElementTree.Element, format: str) -> Any:
    text = "".join(data.itertext()).strip()
    match data.get(_SS + "Type"):
        case "Number" if re.fullmatch(r"-?[0-9]{0,15}(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?(?<=[0-9])", text):
            # The other formats are names, such as Standard.
            return (re.search("[0:/]", format) and shown(float(text), format, False)) or float(text)
        case "Boolean" if text:
            return text == "1"
        case "DateTime" if text:
            moment = datetime.fromisoformat(text).replace(tzinfo=None)
            since = moment - datetime(1899, 12, 31)
            if since.days == 0 or "[h" in format:
                return duration_text(since.total_seconds() + 86_400 * (since.days >= 60))
            return moment if since.seconds else moment.date()
    return text
