"""How the HTTP server treats a connection, before a request reaches the application."""

from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from comporta.api.problems import Problem
from comporta.model.i18n import _, number
from comporta.server.protection import LARGEST_HEADERS, LONGEST_URL


class _BoundedHeads(HttpToolsProtocol):
    """Limits the size of a request's line and headers, which the parser would keep in memory however long."""

    _head: int | None = None
    """The bytes of a head that has not ended, less those of the read in which it began."""

    def on_message_begin(self) -> None:
        self._head = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head = None
        super().on_headers_complete()

    def data_received(self, data: bytes) -> None:
        if self._head is not None:
            self._head += len(data)
        super().data_received(data)
        if (self._head or 0) > LONGEST_URL + LARGEST_HEADERS and not self.transport.is_closing():
            cause = _("the headers are larger than {count} bytes.", count=number(LARGEST_HEADERS))
            body = Problem(error="usage", cause=cause).model_dump_json().encode()
            head = b"HTTP/1.1 431 \r\ncontent-type: application/json\r\nconnection: close\r\ncontent-length: %d\r\n\r\n"
            self.transport.write(head % len(body) + body)
            self.transport.close()


UVICORN_SETTINGS: dict[str, Any] = {
    "http": _BoundedHeads,
    "ws": "none",
    "lifespan": "off",
    "log_config": None,
    "access_log": False,
    "server_header": False,
    "timeout_graceful_shutdown": 2,
    # Anyone else could name an address of their choosing, to the throttle and to the audit log.
    "proxy_headers": True,
    "forwarded_allow_ips": ["127.0.0.1", "::1"],
}
