"""A YAML file's text and places in it. It stands apart from the parser, which most runs need not load."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from comporta.model.bodies import Where
from comporta.model.i18n import _

MAX_BYTES = 4 << 20


class Place(NamedTuple):
    line: int = 1
    column: int = 1


class UnreadableError(Exception):
    def __init__(self, message: str, place: Place) -> None:
        super().__init__(message)
        self.message, self.place = message, place


@dataclass(frozen=True)
class Text:
    """A file's text with plain line ends, and how to write it back as it was."""

    content: str
    encoding: str = "utf-8"
    newline: str = "\n"

    def encode(self) -> bytes:
        return self.content.replace("\n", self.newline).encode(self.encoding)


@dataclass
class Document:
    value: Any = None
    places: dict[Where, Place] = field(default_factory=dict)
    spans: dict[Where, tuple[int, int]] = field(default_factory=dict)
    """The characters of each `key: scalar` that can be cut out of the text."""
    blocks: dict[Where, Place] = field(default_factory=dict)
    """Where the text of each `|` block starts."""
    extent: tuple[int, int] = (0, 0)

    def place(self, where: Where, within: tuple[int, int] | None = None) -> Place:
        """The place of a value, or of the nearest one around it."""
        if within and (block := self.blocks.get(where)):
            return Place(block.line + within[0], block.column + within[1])
        while where not in self.places:
            where = where[:-1]
        return self.places[where]


def decode(data: bytes) -> Text:
    if len(data) > MAX_BYTES:
        raise UnreadableError(_("the file is over 4 MB. Move its data out of it."), Place())
    # YAML allows the encodings that JSON does, and tells them apart by the same rule.
    encoding = json.detect_encoding(data)
    try:
        content = data.decode(encoding)
    except UnicodeDecodeError as error:
        place = place_at(data[: error.start].decode(encoding, "replace"))
        raise UnreadableError(_("the file is not UTF-8 text. Save it as UTF-8."), place) from None
    newline = "\r\n" if "\r\n" in content else "\n"
    return Text(content.replace("\r\n", "\n").replace("\r", "\n"), encoding, newline)


def place_at(text_before: str) -> Place:
    return Place(text_before.count("\n") + 1, len(text_before.rpartition("\n")[2]) + 1)


def halves(text: str, header: Document) -> tuple[str, str]:
    """Splits a file's text after the line of --- that ends its header."""
    line = re.compile(r"^---(?:[ \t]+#.*)?[ \t]*\n?", re.MULTILINE).search(text, header.extent[1] - 1)
    assert line is not None
    return text[: line.end()].rstrip("\n") + "\n", text[line.end() :]


def comments(text: str) -> list[str]:
    """Lists the comments in a text. A # inside quotes starts none."""
    found = re.findall(r"""["](?:[^"\\\n]|\\.)*"|'[^'\n]*'|(?:^|[ \t])(#.*)""", text, re.MULTILINE)
    return [comment.rstrip() for comment in found if comment]
