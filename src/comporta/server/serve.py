"""Starts the server's parts, and stops them in the order that loses no work."""

import asyncio
import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from ipaddress import ip_address
from typing import Any, NamedTuple

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from comporta.api.cancellation import Cancellation
from comporta.api.problems import Problem
from comporta.columnar.parser_process import parser
from comporta.model.errors import CancelledError, ComportaError
from comporta.model.i18n import _, number
from comporta.server.app import build_app
from comporta.server.built_in_agent import BuiltIn, built_in_agent
from comporta.server.loops import repeating
from comporta.server.protection import LARGEST_HEADERS, LONGEST_URL
from comporta.server.services import background_work
from comporta.server.sockets import Ports, listen
from comporta.server.sql_switch import SqlEndpoint, SqlSwitch
from comporta.tenant.access.folded_audit import folded_audit
from comporta.tenant.state import TenantState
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


class Listening(NamedTuple):
    url: str
    host: str
    """The SQL endpoint's."""
    sql: SqlEndpoint | None


class _Server(uvicorn.Server):
    """Its first socket has the TLS. A second is the built-in agent's, which is plain."""

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        public, *own = sockets or []
        await super().startup([public])
        # In one loop, since the requests of both take turns in it.
        protocol = partial(_BoundedHeads, self.config, self.server_state, self.lifespan.state)
        self.servers += [await asyncio.get_running_loop().create_server(protocol, sock=each) for each in own]


def serve(
    tenants: TenantStates, ports: Ports, agent: BuiltIn, stop: Cancellation, ready: Callable[[Listening], None]
) -> None:
    """Serves until `stop` is cancelled, and tells `ready` where once it answers."""
    app, tls = build_app(tenants), ports.tls
    with ExitStack() as parts:
        listeners = [parts.enter_context(listen(ports.host, [ports.http], "--port"))]
        sql = parts.enter_context(listen(ports.host, ports.sql, "--sql-port")) if ports.sql else None
        parts.enter_context(parser.apart())
        app.state.sql = switch = SqlSwitch(tenants, ports)
        config = uvicorn.Config(app, **UVICORN_SETTINGS)
        if tls:
            config.load()
            config.ssl = tls.for_http
            agent = agent._replace(allowed=replace(agent.allowed, closed=(*agent.allowed.closed, tls.key_file)))
        if tls and agent.jobs:
            # The certificate may be for another name, or have expired, and no check is to be turned off for that.
            listeners.append(parts.enter_context(listen("127.0.0.1", [0], "--port")))
        parts.callback(folded_audit(tenants.site).flush)
        parts.enter_context(repeating(tenants, _flush_audit, 5))
        answering = parts.enter_context(_answering(_Server(config), listeners))
        own = listeners[-1]
        parts.enter_context(built_in_agent(tenants, app, _url("http", _own_host(own), own), agent))
        parts.enter_context(background_work(tenants))
        parts.enter_context(switch.as_set(sql))
        host = _certified_host(listeners[0], ports.host, tls.names) if tls else _own_host(listeners[0])
        sql_host = host if sql or tls else ports.switched_host
        ready(Listening(_url("https" if tls else "http", host, listeners[0]), sql_host, switch.endpoint))
        with suppress(CancelledError):
            while answering.is_alive():
                stop.sleep(1)
            raise ComportaError(_("the server stopped answering."), _("See its log."))


def _flush_audit(tenant: TenantState) -> None:
    folded_audit(tenant.catalog.site).flush()


def _own_host(listener: socket.socket) -> str:
    """The address by which this machine reaches the server."""
    host: str = listener.getsockname()[0]
    return ("::1" if ":" in host else "127.0.0.1") if ip_address(host).is_unspecified else host


def _certified_host(listener: socket.socket, asked: str, names: list[str]) -> str:
    """A name that reaches the server and that its certificate is for, if one is known."""
    address, own = ip_address(listener.getsockname()[0]), _own_host(listener)
    reaching = names if address.is_unspecified else [asked, own, "localhost"] if address.is_loopback else [asked, own]
    return next((name for name in reaching if name in names), own if address.is_unspecified else asked)


def _url(scheme: str, host: str, listener: socket.socket) -> str:
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


@contextmanager
def _answering(server: uvicorn.Server, listeners: list[socket.socket]) -> Iterator[threading.Thread]:
    thread = threading.Thread(target=server.run, args=[listeners], name="http", daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        # It would report each caller that it hangs up on.
        logging.getLogger("uvicorn.error").disabled = True
        server.should_exit = True
        thread.join(10)
