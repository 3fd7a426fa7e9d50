"""Reading a reply's body within a limit. httpx unpacks without one, and takes a cut gzip stream for a whole one."""

import zlib

import httpx

from comporta.model.i18n import _

MAX_BYTES = 256 * 2**20


class TooLargeError(Exception):
    pass


async def read_body(response: httpx.Response, into: bytearray) -> None:
    """What came before a failure stays in `into`, for the error to quote."""
    packed = response.headers.get("content-encoding", "").strip().lower() in ("gzip", "x-gzip", "deflate")
    unpacker, received = None, 0
    async for chunk in response.aiter_raw():
        received += len(chunk)
        if not packed:
            into += chunk
        while packed and chunk and len(into) <= MAX_BYTES:
            if unpacker is None or unpacker.eof:
                # Some servers send `deflate` without its wrapper.
                wrapped = chunk[0] == 0x1F or chunk[0] & 0x0F == zlib.DEFLATED
                unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32 if wrapped else -zlib.MAX_WBITS)
            try:
                into += unpacker.decompress(chunk, MAX_BYTES + 1 - len(into))
            except zlib.error as error:
                raise httpx.DecodingError(str(error)) from None
            chunk = unpacker.unused_data
        if max(received, len(into)) > MAX_BYTES:
            raise TooLargeError
    if unpacker and not unpacker.eof:
        raise httpx.DecodingError(_("incomplete compressed data"))
