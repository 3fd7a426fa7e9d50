"""Reads YAML into plain values, remembering where each stood. Its errors quote no value: it could be a secret."""

import codecs
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode
from ruamel.yaml.reader import ReaderError

from comporta.model.bodies import Where
from comporta.model.i18n import _

MAX_BYTES = 4 << 20
_MAX_VALUES = 200_000
_MAX_DEPTH = 50
_TAG = "tag:yaml.org,2002:"
_QUICK_BRACKETS = 500
"""libyaml recurses without a limit, so it gets no text that could nest deeply."""
_UNUSUAL = re.compile(r"[^\n -~\xa0-\u2027]|^%|[&!]\w|(?:[-?:] +){50}| {500}", re.MULTILINE)
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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
        """Of the value, or of the nearest one around it."""
        if within and (block := self.blocks.get(where)):
            return Place(block.line + within[0], block.column + within[1])
        while where not in self.places:
            where = where[:-1]
        return self.places[where]


def decode(data: bytes) -> Text:
    if len(data) > MAX_BYTES:
        raise UnreadableError(_("the file is over 4 MB. Move its data out of it."), Place())
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    try:
        content = data.decode(encoding)
    except UnicodeDecodeError as error:
        place = _place_at(data[: error.start].decode(encoding, "replace"))
        raise UnreadableError(_("the file is not UTF-8 text. Save it as UTF-8."), place) from None
    newline = "\r\n" if "\r\n" in content else "\n"
    return Text(content.replace("\r\n", "\n").replace("\r", "\n"), encoding, newline)


def parse(text: str) -> list[Document]:
    """The documents that are not empty."""
    # libyaml is several times as quick. Errors, and what the two parsers take differently, are left to Python's.
    if text.count("[") + text.count("{") < _QUICK_BRACKETS and not _UNUSUAL.search(text):
        with suppress(YAMLError, UnreadableError):
            yaml = YAML(typ="safe")
            _constructor, parser = yaml.get_constructor_parser(text)
            return _documents(yaml, text, iter(lambda: parser.get_node() if parser.check_node() else None, None))
    yaml = YAML(typ="safe", pure=True)
    try:
        return _documents(yaml, text, yaml.compose_all(text))
    except ReaderError as error:
        message = _("the file holds a control character. Remove it, and save the file as UTF-8.")
        raise UnreadableError(message, _place_at(text[: error.position])) from None
    except MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    except (YAMLError, RecursionError, AssertionError):
        raise UnreadableError(_("the file cannot be read as YAML."), Place()) from None


def _documents(yaml: YAML, text: str, nodes: Iterable[Any]) -> list[Document]:
    documents = [_Converter(yaml, text).document(node) for node in nodes]
    return [document for document in documents if document.value is not None]


def _place_at(text_before: str) -> Place:
    return Place(text_before.count("\n") + 1, len(text_before.rpartition("\n")[2]) + 1)


def _place_of(mark: Any) -> Place:
    return Place(mark.line + 1, mark.column + 1)


def _syntax_error(error: MarkedYAMLError, text: str) -> UnreadableError:
    problem, mark = str(error.problem), error.problem_mark or error.context_mark
    if text[mark.index : mark.index + 1] == "\t":
        cause = _("a tab cannot indent YAML. Use spaces.")
    elif "quoted scalar" in str(error.context) and "escape" not in problem:
        cause, mark = _("this quote is never closed. Close it."), error.context_mark
    elif "escape" in problem:
        cause = _("a backslash inside double quotes is an escape. Use single quotes.")
    elif "flow" in str(error.context) and error.context_mark:
        cause, mark = _("this bracket is not closed, or its items lack a comma. Text needs quotes."), error.context_mark
    elif "alias" in problem or "tag" in problem or "cannot start" in problem:
        cause = _("a value cannot start with this character. Put the value in quotes.")
    elif "mapping values" in problem:
        cause = _("this colon is out of place. Check the indentation, and put text that holds ': ' in quotes.")
    else:
        cause = _("this line does not fit those above it. Check its indentation and its colon.")
    return UnreadableError(cause, _place_of(mark))


class _Converter:
    def __init__(self, yaml: YAML, text: str) -> None:
        self._text = text
        self._constructor = yaml.constructor
        self._document = Document()
        self._count = 0

    def document(self, node: Any) -> Document:
        self._document.places[()] = _place_of(node.start_mark)
        self._document.extent = node.start_mark.index, node.end_mark.index
        self._document.value = self._value(node, ())
        return self._document

    def _value(self, node: Any, where: Where) -> Any:
        self._count += 1
        if self._count > _MAX_VALUES or len(where) > _MAX_DEPTH:
            raise UnreadableError(
                _("the YAML is too large or too deep. Check its aliases."), _place_of(node.start_mark)
            )
        if isinstance(node, ScalarNode):
            return self._scalar(node)
        if isinstance(node, MappingNode):
            return self._map(node, where)
        for index, item in enumerate(node.value):
            self._document.places[(*where, index)] = _place_of(item.start_mark)
        return [self._value(item, (*where, index)) for index, item in enumerate(node.value)]

    def _map(self, node: Any, where: Where) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            place = _place_of(key.start_mark)
            if not isinstance(key, ScalarNode):
                raise UnreadableError(
                    _("a key must be plain text. Put text that starts with a brace in quotes."), place
                )
            if key.tag == f"{_TAG}merge":
                found = self._value(value, (*where, "<<"))
                for each in reversed(found if isinstance(found, list) else [found]):
                    if not isinstance(each, dict):
                        raise UnreadableError(_("<< takes a map. Point it at one."), place)
                    merged |= each
                continue
            if key.value in own:
                raise UnreadableError(_("the key {key} stands twice. Keep one.", key=key.value), place)
            here = (*where, key.value)
            self._document.places[here] = place
            if isinstance(value, ScalarNode) and value.start_mark.index > key.start_mark.index:
                self._document.spans[here] = key.start_mark.index, value.end_mark.index
            if isinstance(value, ScalarNode) and value.style == "|":
                lines = self._text[value.start_mark.index : value.end_mark.index].split("\n")[1:]
                indent = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
                self._document.blocks[here] = Place(value.start_mark.line + 2, indent + 1)
            own[key.value] = self._value(value, here)
        return merged | own

    def _scalar(self, node: Any) -> Any:
        kind = str(node.tag).removeprefix(_TAG)
        if kind in ("str", "value", "merge"):
            return str(node.value)
        try:
            if kind not in ("null", "bool", "int", "float", "timestamp"):
                raise ValueError(kind)
            value = self._constructor.construct_object(node)
        except (ValueError, LookupError, YAMLError):
            message = _("this looks like a date, a number or a tag, and is none. If it is text, put it in quotes.")
            raise UnreadableError(message, _place_of(node.start_mark)) from None
        return _as_written(value, node.value)


def _as_written(value: Any, text: str) -> Any:
    """Keep what YAML's own reading would lose: a code's leading zeros, a long number's digits, a time's offset."""
    if type(value) is int and text.isdecimal() and text != str(value):
        return text
    if isinstance(value, float) and math.isfinite(value):
        try:
            return value if Decimal(text) == Decimal(repr(value)) else Decimal(text)
        except InvalidOperation:
            return value
    if isinstance(value, date):
        try:
            return datetime.fromisoformat(text) if isinstance(value, datetime) else value
        except ValueError:
            return value
    return value
