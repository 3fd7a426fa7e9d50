"""Reads blobs to their end.

The driver trusts the length that a blob states, which is that before any conversion: it may then wait for ever.
"""

from ctypes import c_uint, create_string_buffer, string_at
from typing import Any

_SEGMENT = 65_535


class Blobs:
    def __init__(self, fb: Any, connection: Any) -> None:
        self._fb, self._connection = fb, connection
        self._buffer = create_string_buffer(_SEGMENT)

    def read(self, row: bytes, meta: Any) -> bytes | None:
        if row[meta.null_offset]:
            return None
        id = self._fb.fbapi.ISC_QUAD.from_buffer_copy(row, meta.offset)
        blob = self._connection._att.open_blob(self._connection.main_transaction._tra, id)
        parts, count = [], c_uint()
        while blob.get_segment(_SEGMENT, self._buffer, count) != self._fb.types.StateResult.NO_DATA:
            parts.append(string_at(self._buffer, count.value))
        blob.close()
        return b"".join(parts)
