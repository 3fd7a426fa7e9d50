"""Turns a text file's bytes into UTF-8. Unless the encoding is given, chardet tells it."""

import codecs
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from comporta.model.errors import DataError
from comporta.model.i18n import _

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_SAMPLE = 4 << 10
_NOT_ASCII = re.compile(rb"[\0\x80-\xff]")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
GARBLED = re.compile(
    "Ã[€‚ƒ‡‰Š¡-£§©ª\xad³-µº]|Ã[“”•][A-Za-z]|Â[ª°²º]"  # noqa: RUF001
    "|[A-Za-z](?:[‚ƒ†‡ˆ‰‹ŒŽ¡-¤Æ─-▓]|[ì¶™›][A-Za-z])|[a-z][ÀÂÃÄÉÒÖ]|[A-Z]µ"  # noqa: RUF001
)
"""Accents that were read in the wrong encoding, as in `SÃ£o` and `SÆo`."""


class UndecodableError(DataError):
    """At the end of the text that came before it. Its cause has no place yet."""


def encoding_of(data: bytes, among: Sequence[str] = (*UNICODE, "cp1252", "cp850")) -> str:
    """Judged from where the bytes stop being ASCII, which may be far from the start."""
    if not (first := _NOT_ASCII.search(data)):
        return "utf-8"
    import chardet

    sample = data[max(first.start() - 128, 0) :]
    scored = chardet.detect_all(sample, True, max_bytes=_SAMPLE, include_encodings=among, no_match_encoding=None)
    # A few accents often give a tie, and Windows is by far the likeliest.
    found = max(scored, key=lambda each: (each["confidence"], each["encoding"] == "Windows-1252"))
    return codecs.lookup(found["encoding"] or "utf-8").name


def as_utf8(blocks: Iterator[bytes], given: str | None, found: Callable[[str], object] = str) -> Iterator[bytes]:
    """Blocks of whole characters, without a byte order mark. `found` is told the encoding, unless all is ASCII."""
    for first in blocks:
        if given or not first.isascii() or 0 in first:
            break
        yield first
    else:
        return
    if first[:-_SAMPLE].isascii():
        # The sample goes on in the next block.
        first += next(blocks, b"")
    found(encoding := given if given and not first.startswith(_MARKS) else encoding_of(first))
    blocks = _decoded(chain([first], blocks), codecs.lookup(encoding).name.removesuffix("-sig"))
    if not (given or encoding in UNICODE):
        blocks = _legible(blocks, encoding)
    yield next(blocks).removeprefix(codecs.BOM_UTF8)
    yield from blocks


def _legible(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    """Stops where a block's first accents are garbled, since bytes decode in a wrong one-byte encoding too."""
    for block in blocks:
        start = max(first.start() - 1, 0) if (first := _NOT_ASCII.search(block)) else 0
        if found := GARBLED.search(text := block[start : start + 4 * _SAMPLE].decode(errors="ignore")):
            yield block[:start] + text[: found.start()].encode()
            raise UndecodableError(
                _("read as {encoding}, the text has {letters} here.", encoding=encoding, letters=found[0]),
                _("The file may mix two encodings. Save it again as UTF-8, or set Encoding, such as cp850."),
            )
        yield block


def _decoded(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for block in blocks:
            if encoding == "utf-8" and not decoder.getstate()[0] and _is_valid(block):
                yield block
            else:
                yield decoder.decode(block).encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            # A new decoder would have forgotten the byte order.
            decoder.setstate((b"", decoder.getstate()[1]))
            yield decoder.decode(error.object[: error.start]).encode()
        raise UndecodableError(
            _("the text is not {encoding} here.", encoding=encoding),
            _("The file may be cut short, or mix two encodings. Save it again as UTF-8, or set Encoding."),
        ) from None


def _is_valid(utf8: bytes) -> bool:
    """Arrow checks it without a copy, and lets other threads run meanwhile."""
    import pyarrow as pa

    try:
        buffers = [None, pa.py_buffer(struct.pack("2q", 0, len(utf8))), pa.py_buffer(utf8)]
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
