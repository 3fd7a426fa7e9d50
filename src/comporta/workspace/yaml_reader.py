"""Reads YAML into plain values, remembering where each stood. Its errors quote no value: it could be a secret."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode
from ruamel.yaml.reader import ReaderError

from comporta.model.bodies import Where
from comporta.model.i18n import _
from comporta.workspace.yaml_text import Document, Place, UnreadableError, place_at

_MAX_VALUES = 200_000
_MAX_DEPTH = 50
_TAG = "tag:yaml.org,2002:"
_QUICK_BRACKETS = 500
"""libyaml recurses without a limit, so it gets no text that could nest deeply."""
_UNUSUAL = re.compile(r"[^\n -~\xa0-\u2027]|^%|[&!]\w|(?:[-?:] +){50}| {500}", re.MULTILINE)


def parse(text: str) -> list[Document]:
    """Parses a text into its documents, leaving out empty ones."""
    # libyaml spares 45% of a lint of 200 flows. Errors, and what it reads differently, are left to Python's parser.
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
        raise UnreadableError(message, place_at(text[: error.position])) from None
    except MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    except (YAMLError, RecursionError, AssertionError):
        raise UnreadableError(_("the file cannot be read as YAML."), Place()) from None


def _documents(yaml: YAML, text: str, nodes: Iterable[Any]) -> list[Document]:
    documents = [_Converter(yaml, text).document(node) for node in nodes]
    return [document for document in documents if document.value is not None]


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
    """Turns one document's nodes into plain values, and notes their places."""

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
            message = _("the YAML is too large or too deep. Check its aliases.")
            raise UnreadableError(message, _place_of(node.start_mark))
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
                message = _("a key must be plain text. Put text that starts with a brace in quotes.")
                raise UnreadableError(message, place)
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
    """Keeps what YAML's own reading would lose: a code's leading zeros, a long number's digits, a time's offset."""
    if type(value) is int and text.isdecimal() and text != str(value):
        return text
    with suppress(InvalidOperation, ValueError):
        if isinstance(value, float) and math.isfinite(value) and Decimal(text) != Decimal(repr(value)):
            return Decimal(text)
        if isinstance(value, datetime):
            return datetime.fromisoformat(text)
    return value
