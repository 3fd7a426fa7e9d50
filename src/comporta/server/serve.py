"""Starts the server's parts, and stops them in the order that loses no work."""

import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from ipaddress import ip_address
from typing import Any

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from comporta.api.cancellation import Cancellation
from comporta.api.problems import Problem
from comporta.model.errors import CancelledError, ComportaError, RefusedError
from comporta.model.i18n import _, number
from comporta.server.app import build_app
from comporta.server.built_in_agent import BuiltIn, built_in_agent
from comporta.server.protection import LARGEST_HEADERS, LONGEST_URL
from comporta.server.services import background_work
from comporta.tenant.tenants import TenantStates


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


def serve(
    tenants: TenantStates, host: str, port: int, agent: BuiltIn, stop: Cancellation, ready: Callable[[str], None]
) -> None:
    """Serves until `stop` is cancelled, and gives `ready` its URL once it answers."""
    app = build_app(tenants)
    with ExitStack() as parts:
        listener = parts.enter_context(_listen(host, port))
        config = uvicorn.Config(app, **UVICORN_SETTINGS)
        answering = parts.enter_context(_answering(uvicorn.Server(config), listener))
        parts.enter_context(built_in_agent(tenants, app, url := _own_url(listener), agent))
        parts.enter_context(background_work(tenants))
        ready(url)
        with suppress(CancelledError):
            while answering.is_alive():
                stop.sleep(1)
            raise ComportaError(_("the server stopped answering."), _("See its log."))


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise RefusedError(
            _("cannot listen on {host}:{port}: {reason}.", host=host, port=port, reason=error.strerror),
            _("Choose another with --host and --port."),
        ) from None
    # Connections inherit it. Without it each small reply waits 40 ms for the caller to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _own_url(listener: socket.socket) -> str:
    """The URL by which this machine reaches the server."""
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def _answering(server: uvicorn.Server, listener: socket.socket) -> Iterator[threading.Thread]:
    thread = threading.Thread(target=server.run, args=[[listener]], name="http", daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        # It would report each caller that it hangs up on.
        logging.getLogger("uvicorn.error").disabled = True
        server.should_exit = True
        thread.join(10)
