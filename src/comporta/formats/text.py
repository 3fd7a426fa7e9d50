"""Turns a text file's bytes into UTF-8. Unless the encoding is given, chardet tells it."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from comporta.model.errors import DataError
from comporta.model.i18n import _

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_SAMPLE = 16 << 10
"""As much as chardet weighs."""
_NOT_ASCII = re.compile(rb"[\0\x80-\xff]")


class UndecodableError(DataError):
    """At the end of the text that came before it. Its cause has no place yet."""


def encoding_of(data: bytes, among: Sequence[str] = (*UNICODE, "cp1252", "cp850", "mac-roman")) -> str:
    """Judged from where the bytes stop being ASCII, which may be far from the start."""
    if not (first := _NOT_ASCII.search(data)):
        return "utf-8"
    import chardet

    sample = data[max(first.start() - 128, 0) :]
    found = chardet.detect(sample, max_bytes=_SAMPLE, include_encodings=among, no_match_encoding=None)
    return codecs.lookup(found["encoding"] or "utf-8").name


def as_utf8(blocks: Iterator[bytes], given: str | None, found: Callable[[str], object] = str) -> Iterator[bytes]:
    """Blocks of whole characters, without a byte order mark. `found` is told the encoding, unless all is ASCII."""
    for first in blocks:
        if given or not first.isascii() or 0 in first:
            break
        yield first
    else:
        return
    # The first accent may be at the very end of its block.
    first += next(blocks, b"")
    found(encoding := given or encoding_of(first))
    if encoding == "mac-roman" and not given:
        # chardet says so of cp850 in capitals too.
        yield _NOT_ASCII.split(first, maxsplit=1)[0]
        raise UndecodableError(_("the accents may be those of mac-roman or of cp850."), _("Set Encoding."))
    blocks = _decoded(chain([first], blocks), codecs.lookup(encoding).name.removesuffix("-sig"))
    yield next(blocks).removeprefix(codecs.BOM_UTF8)
    yield from blocks


def _decoded(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for block in blocks:
            begun, text = decoder.getstate()[0], decoder.decode(block)
            # UTF-8 is only checked, since to write it again takes ten times as long.
            yield (begun + block).removesuffix(decoder.getstate()[0]) if encoding == "utf-8" else text.encode()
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
