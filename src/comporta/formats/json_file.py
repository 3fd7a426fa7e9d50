"""The records of a JSON or JSON Lines file. A top-level list and lines are read a record at a time."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

from comporta.columnar.runtime import Runtime
from comporta.formats.grid import place_in
from comporta.formats.json_values import DECODER, json_errors, pick
from comporta.formats.paths import File
from comporta.formats.text import UndecodableError, as_utf8
from comporta.model.errors import DataError
from comporta.model.i18n import _

_MAX_VALUE = 256 << 20
"""Characters in a value that must be held whole."""
_BLOCK = 1 << 20
_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_LINES = (".jsonl", ".ndjson")


class _Reader:
    def __init__(self, blocks: Iterator[str], place: str) -> None:
        self._blocks, self._place = blocks, place
        self._text, self._at, self._lines = "", 0, 0

    def _more(self) -> bool:
        """Doubles what is held, so that a large value is parsed only a few times."""
        rest = self._text[self._at :]
        if len(rest) > _MAX_VALUE:
            raise DataError(
                _("{place} has a value of more than {limit} MB.", place=self._place, limit=_MAX_VALUE >> 20),
                _("Save its records as JSON Lines or as one top-level list, and give no DataPath."),
            )
        self._lines += self._text.count("\n", 0, self._at)
        pieces, size = [rest], 0
        for block in self._blocks:
            pieces.append(block)
            if (size := size + len(block)) > len(rest):
                break
        self._text, self._at = "".join(pieces), 0
        return size > 0

    def peek(self) -> str:
        """The next character that is no space; empty at the end."""
        while True:
            self._at = found.end() if (found := _SPACE.match(self._text, self._at)) else self._at
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def take(self, allowed: str) -> str:
        if not (char := self.peek()) or char not in allowed:
            self.refuse()
        self._at += 1
        return char

    def refuse(self) -> None:
        with json_errors(self._place, self._lines):
            raise json.JSONDecodeError("", self._text, self._at)

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except (ValueError, ArithmeticError, RecursionError) as error:
                cut = isinstance(error, json.JSONDecodeError) and (
                    error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                )
                lines = self._lines
                if cut and self._more():
                    continue
                with json_errors(self._place, lines):
                    raise
            # A number may go on in the next block.
            length = end - self._at
            if end < len(self._text) - 2 or not self._more():
                self._at += length
                return value

    def items(self) -> Iterator[Any]:
        self.take("[")
        while self.peek() != "]":
            yield self.value()
            if self.peek() != "]":
                self.take(",")
        self.take("]")


def _texts(source: BinaryIO, encoding: str | None, name: str) -> Iterator[str]:
    line = 1
    try:
        for block in as_utf8(iter(partial(source.read, _BLOCK), b""), encoding):
            line += block.count(b"\n")
            yield block.decode()
    except UndecodableError as error:
        raise DataError(f"{place_in(name, line)}: {error.cause}", error.advice) from None


def file_records(file: File, data_path: str | None, encoding: str | None, runtime: Runtime) -> Iterator[Any]:
    with file.path.open("rb") as source:
        reader = _Reader(_texts(source, encoding, file.name), file.name)
        lines = file.path.suffix.lower() in _LINES
        if not (reader.peek() or lines):
            reader.refuse()
        while start := reader.peek():
            runtime.cancellation.check()
            if start == "[" and not data_path:
                yield from _listed(reader.items(), lines, file.name)
                continue
            value = reader.value()
            # SQL Server writes objects with commas between them, and no list around them.
            if start == "{" and reader.peek() == ",":
                reader.take(",")
            lines = lines or bool(reader.peek())
            if data_path or not lines or value is None:
                yield from pick(value, data_path, file.name)
            elif value != {}:
                yield value


def _listed(items: Iterator[Any], is_line: bool, name: str) -> Iterator[Any]:
    """The records of a top-level list. A line that is a list of plain values is one record."""
    has_objects, null = False, 0
    for count, item in enumerate(items, 1):
        has_objects = has_objects or isinstance(item, dict)
        if is_line and not has_objects:
            yield [item, *items]
            return
        null = null or (count if item is None else 0)
        if null and has_objects:
            raise DataError(
                _("{place} has a null in the place of record {number}.", place=name, number=null),
                _("The source may have failed on it. To leave such records out, end DataPath with [?@]."),
            )
        if item != {}:
            yield item
