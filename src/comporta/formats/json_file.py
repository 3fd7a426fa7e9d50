"""The records of a JSON or JSON Lines file. A top-level list and lines are read a record at a time."""

import codecs
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from comporta.columnar.runtime import Runtime
from comporta.formats.json_values import DECODER, json_errors, pick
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
        if self.peek() == "]":
            self.take("]")
            return
        yield self.value()
        while self.take(",]") == ",":
            yield self.value()

    def values(self) -> Iterator[Any]:
        while self.peek():
            yield self.value()


def _texts(file: BinaryIO, place: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        yield from map(decoder.decode, as_utf8(iter(partial(file.read, _BLOCK), b""), None, lambda _encoding: None))
    except UndecodableError as error:
        raise DataError(f"{place}: {error.cause}", _("Save it again as UTF-8.")) from None


def json_records(path: Path, data_path: str | None, runtime: Runtime) -> Iterator[Any]:
    place = path.name
    with path.open("rb") as file:
        reader = _Reader(_texts(file, place), place)
        lines = path.suffix.lower() in _LINES
        if not (reader.peek() or lines):
            reader.refuse()
        if reader.peek() == "[" and not data_path:
            while reader.peek():
                yield from reader.items()
            return
        values = reader.values()
        if not (lines or data_path):
            first = next(values)
            lines, values = bool(reader.peek()), chain([first], values)
        for value in values:
            runtime.cancellation.check()
            yield from [value] if lines and not data_path else pick(value, data_path, place)
