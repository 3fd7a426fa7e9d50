"""Turns a text file's bytes into UTF-8, whatever it was saved as."""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa

from comporta.formats.cells import text_array
from comporta.model.errors import DataError
from comporta.model.i18n import _

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Accented letters in UTF-8, which as cp1252 would be pairs such as Ã§.
_UTF8_LETTER = re.compile(rb"\xc3[\x81\x87\x89\xa1-\xa3\xa7\xa9\xaa\xad\xb3-\xb5\xba]")
# Inside a word, cp1252 has dashes, an apostrophe and a space at the bytes that are left out.
_INSIDE_WORD = re.compile(rb"(?<=[A-Za-z])[\x80-\x84\x86-\x91\x93-\x95\x98-\x9f\xa1-\xff](?=[A-Za-z\x80-\xff])")
_LETTERS = frozenset("áàâãçéêíóôõúüñÁÀÂÃÇÉÊÍÓÔÕÚ")
_LOOKALIKES = ("cp1252", "cp850", "mac-roman")


class UndecodableError(DataError):
    """At the end of the text that came before it. Its cause has no place yet."""


def as_utf8(blocks: Iterator[bytes], given: str | None, found: Callable[[str], None]) -> Iterator[bytes]:
    """`found` is told the encoding, once it is known. A byte order mark overrules the given one."""
    first = next(blocks, b"")
    mark = next((mark for mark in _MARKS if first.startswith(mark)), b"")
    named = codecs.lookup(given).name.removesuffix("-sig") if given else None
    encoding = _MARKS.get(mark) or (_wide(first) if named in (None, "utf-16") else None) or named
    blocks = chain([first[len(mark) :]], blocks)
    if encoding:
        found(encoding)
    if encoding in (None, "utf-8"):
        return _narrow(blocks, encoding, found)
    return _decoded(blocks, encoding + "-le" if encoding in ("utf-16", "utf-32") else str(encoding))


def _wide(start: bytes) -> str | None:
    """UTF-16 without a mark shows in the zero byte of each ASCII character."""
    even, odd = start[0:400:2], start[1:400:2]
    if odd.count(0) * 2 > len(odd) > even.count(0) * 4:
        return "utf-16-le"
    return "utf-16-be" if even.count(0) * 2 > len(even) > odd.count(0) * 4 else None


def _decoded(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for block in blocks:
            yield decoder.decode(block).encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeDecodeError as error:
        yield error.object[: error.start].decode(encoding, "replace").encode()
        raise _not_in(encoding) from None
    except UnicodeError:
        raise _not_in(encoding) from None


def _narrow(blocks: Iterator[bytes], encoding: str | None, found: Callable[[str], None]) -> Iterator[bytes]:
    """The first block that is not ASCII decides between UTF-8 and cp1252, and the rest must agree."""
    for block in _whole_characters(blocks):
        if block.isascii():
            yield block
            continue
        valid = _is_utf8(block)
        letter = None if valid else _UTF8_LETTER.search(block)
        if encoding is None:
            found(encoding := "utf-8" if valid or letter else _single_byte(block))
        if encoding == "utf-8":
            yield from [block] if valid else _decoded(iter([block]), encoding)
        elif letter := letter or _UTF8_LETTER.search(block):
            yield block[: letter.start()].decode(encoding, "replace").encode()
            raise _not_in(encoding)
        else:
            yield from _decoded(iter([block]), encoding)


def _whole_characters(blocks: Iterator[bytes]) -> Iterator[bytes]:
    held = b""
    for block in blocks:
        block = held + block
        open_end = re.search(rb"[\xc0-\xff][\x80-\xbf]{0,2}\Z", block[-3:])
        held = open_end[0] if open_end else b""
        yield block[: len(block) - len(held)]
    yield held


def _is_utf8(block: bytes) -> bool:
    try:
        text_array(np.frombuffer(block, np.uint8), np.array([0, len(block)], np.int32)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _single_byte(block: bytes) -> str:
    """cp1252, unless the accents make more sense in what DOS or old Macs wrote."""
    accents = b"".join(_INSIDE_WORD.findall(block[: 1 << 20]))
    letters = {name: sum(each in _LETTERS for each in accents.decode(name, "ignore")) for name in _LOOKALIKES}
    foreign = sum(each.isalpha() and each not in "ÆƒŠŒŽšœžŸ" for each in accents.decode("cp1252", "ignore"))
    likeliest = max(letters, key=letters.__getitem__)
    if letters[likeliest] > foreign:
        raise UndecodableError(
            _("the accents are not those of UTF-8 or cp1252."),
            _("Set Encoding. It looks like {encoding}.", encoding=likeliest),
        )
    return "cp1252"


def _not_in(encoding: str) -> UndecodableError:
    return UndecodableError(
        _("the text is not {encoding} here.", encoding=encoding),
        _("The file may be cut short, or mix two encodings. Save it again as UTF-8, or set Encoding."),
    )
