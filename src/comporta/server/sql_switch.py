"""The SQL endpoint's port: opened by the server's options, or else by an admin in the web app."""

import logging
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from ipaddress import ip_address

from comporta.catalog.secrets.cipher import replace_private
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.model.values import Value
from comporta.server.sockets import USUAL_SQL_PORT, Ports, listen
from comporta.tenant.tenants import TenantStates

_PORT_FILE = "sql.port"
"""In the site's folder, while an admin has the endpoint on."""


class SqlEndpoint(Value):
    port: int | None = None
    """None if the endpoint is off."""
    database: str = ""
    offers_tls: bool = False
    needs_tls: bool = False
    """A login from another machine is refused without it."""
    local_only: bool = False
    """Only the server's own machine can log in."""
    may_switch: bool = False
    """The caller may turn it on and off."""


class SqlSwitch:
    def __init__(self, tenants: TenantStates, ports: Ports) -> None:
        self.endpoint: SqlEndpoint | None = None
        self.is_fixed = bool(ports.sql) or ports.forbids_sql
        """The server's options turned it on or forbade it, so no admin changes that."""
        self._tenants, self._ports, self._file = tenants, ports, tenants.site.folder / _PORT_FILE
        self._parts, self._turning = ExitStack(), threading.Lock()

    @contextmanager
    def as_set(self, given: socket.socket | None) -> Iterator[None]:
        """Inside, it listens on the socket that the options gave, or else where an admin last had it."""
        try:
            with self._turning:
                if given:
                    self._serve(given)
                elif not self.is_fixed:
                    self._resume()
            yield
        finally:
            with self._turning:
                self.is_fixed = True
                self._parts.close()

    def turn(self, on: bool) -> None:
        with self._turning:
            if self.is_fixed:
                raise RefusedError(
                    _("the server's own options set the SQL endpoint."), _("Ask whoever runs the server.")
                )
            if on and not self.endpoint:
                replace_private(self._file, b"%d" % self._open([USUAL_SQL_PORT, 0]))
            elif not on:
                self._file.unlink(missing_ok=True)
                self._parts.close()
                self.endpoint = None

    def _resume(self) -> None:
        try:
            with suppress(FileNotFoundError):
                self._open([int(self._file.read_bytes())])
        except (RefusedError, ValueError, OverflowError) as error:
            # Loads matter more, and the app offers to turn it on again.
            text = _("the SQL endpoint stays off: {reason}", reason=str(error))
            logging.getLogger("comporta.server").warning("%s", text)

    def _open(self, ports: Sequence[int]) -> int:
        return self._serve(self._parts.enter_context(listen(self._ports.switched_host, ports, "--sql-port")))

    def _serve(self, listener: socket.socket) -> int:
        from comporta.endpoint.listener import listening

        tls, allows_plain = self._ports.tls, self._ports.allows_plain
        context, certificate = (tls.for_sql, tls.certificate) if tls else (None, None)
        self._parts.enter_context(listening(self._tenants, listener, context, certificate, allows_plain))
        host, port = listener.getsockname()[:2]
        on_loopback = ip_address(host).is_loopback
        self.endpoint = SqlEndpoint(
            port=port,
            offers_tls=tls is not None,
            needs_tls=not (allows_plain or on_loopback),
            local_only=on_loopback or not (allows_plain or tls),
        )
        return int(port)
