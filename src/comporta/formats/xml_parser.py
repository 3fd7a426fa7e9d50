"""Feeds an XML file to expat a block at a time, with no entity expanded or fetched."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from typing import NoReturn
from xml.parsers import expat

from comporta.formats.fields import empty_file
from comporta.formats.grid import place_in
from comporta.formats.paths import File, holding_still
from comporta.formats.text import UndecodableError, as_utf8, encoding_of
from comporta.model.errors import DataError
from comporta.model.i18n import _, number

MAX_DEPTH = 64
MAX_PATHS = 20_000
MAX_HELD = 16 << 20
"""Of one row with its ancestors' fields, and of one tag."""
_BLOCK = 256 << 10
_DECLARATION = re.compile(rb"\s*<\?xml\s[^>]*>")
_ENCODING = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.-]+)""")
# In any other document, expat drops without a word an entity that an outer DTD might declare.
_STANDALONE = b'<?xml version="1.0" standalone="yes"?>'
_SIGNATURE = ("SignedInfo", "SignatureValue", "KeyInfo")

Path = tuple[str, ...]
"""The names of an element's ancestors and its own, without prefixes."""


def new_parser() -> expat.XMLParserType:
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    # A DTD's default for an attribute would be copied into every element, as an entity would.
    parser.specified_attributes = True
    return parser


def fed(parser: expat.XMLParserType, file: File, encoding: str | None) -> Iterator[int]:
    """Has the parser call its handlers on the file, and gives each block's size once it is parsed."""

    def place() -> str:
        return place_in(file.name, parser.CurrentLineNumber)

    def refuse_entity(name: str, *_rest: object) -> NoReturn:
        raise DataError(
            _("{place} declares the entity {name}, and entities are never expanded.", place=place(), name=name),
            _("Export the file with its values written out."),
        )

    parser.EntityDeclHandler = refuse_entity
    size = 0
    try:
        with holding_still(file):
            for block, following in pairwise(chain(_blocks(file, encoding), [None])):
                last = following is None
                parser.Parse((block or b"").rstrip(b"\0\x1a") if last else block or b"", last)
                size += len(block or b"")
                if not last and size - parser.CurrentByteIndex > MAX_HELD:
                    raise too_large(place())
                yield len(block or b"")
    except UndecodableError as error:
        raise DataError(f"{file.name}: {error.cause}", error.advice) from None
    except expat.ExpatError as error:
        raise DataError(
            _(
                "{place} is not well-formed XML, near character {column}: {reason}.",
                place=place_in(file.name, error.lineno),
                column=number(error.offset + 1),
                reason=expat.ErrorString(error.code),
            ),
            _("It may be cut short, or have an & or a < that is not escaped. Export or copy it again."),
        ) from None
    finally:
        # The handler and the parser hold each other, and a folder may have a great many files.
        parser.EntityDeclHandler = None


def _blocks(file: File, given: str | None) -> Iterator[bytes]:
    """In UTF-8, under a declaration of ours."""
    with file.path.open("rb") as source:
        if not (first := source.read(_BLOCK)).strip():
            raise empty_file(file)
        raw = chain([first], iter(partial(source.read, _BLOCK), b""))
        blocks = filter(None, as_utf8(raw, given or _declared(first, file)))
        first = next(blocks, b"")
        own = found[0] if (found := _DECLARATION.match(first)) else b""
        yield _STANDALONE + b"\n" * own.count(b"\n") + first[len(own) :]
        yield from blocks


def _declared(start: bytes, file: File) -> str | None:
    if not (found := _ENCODING.match(start)):
        return None
    try:
        name = codecs.lookup(found[1].decode()).name
        b"<".decode(name, "replace")
    except (LookupError, ValueError):
        raise DataError(
            _("{file} declares the encoding {name}, which is not known.", file=file.name, name=found[1].decode()),
            _("Set Encoding."),
        ) from None
    if name in ("iso8859-1", "cp1252") and not start.isascii():
        # An editor that saves the file as UTF-8 leaves its declaration as it was.
        return encoding_of(start, ("utf-8", "cp1252"))
    # .NET declares UTF-16 for text that it then saves otherwise, as this was if its declaration reads as ASCII.
    return None if name.startswith("utf-16") else name


def local_name(name: str) -> str:
    return name.rpartition(":")[2]


def is_signature(path: Path) -> bool:
    """A part of a digital signature, whose certificate would otherwise be in every row."""
    return path[-2:-1] == ("Signature",) and path[-1] in _SIGNATURE


def check_growth(path: Path, paths: int, file: str) -> None:
    if len(path) > MAX_DEPTH:
        raise too_deep(file)
    if paths > MAX_PATHS:
        raise too_many_fields(path, MAX_PATHS, file)


def too_deep(file: str) -> DataError:
    return DataError(
        _("{file} nests its elements more than {limit} deep.", file=file, limit=MAX_DEPTH),
        _("Export it with less nesting."),
    )


def too_many_fields(path: Path, limit: int, file: str) -> DataError:
    return DataError(
        _(
            "{file} brings the XML to more than {limit} different fields, such as {name}.",
            file=file,
            limit=number(limit),
            name="/".join(path),
        ),
        _("List in Skip the elements that are not needed."),
    )


def too_large(place: str) -> DataError:
    return DataError(
        _("at {place}, a row with its ancestors' fields passes {limit} MB.", place=place, limit=MAX_HELD >> 20),
        _("Point DataPath at the element that repeats, and list in Skip the large ones that are not needed."),
    )
