"""Where the server listens."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from comporta.model.errors import RefusedError
from comporta.model.i18n import _

if TYPE_CHECKING:
    from comporta.server.tls import Tls

USUAL_SQL_PORT = 5470


@dataclass(frozen=True)
class Ports:
    """Where the server listens. Port 0 is any that is free."""

    host: str
    http: int
    sql: tuple[int, ...] = ()
    """The SQL endpoint takes the first of these that is free. With none, it is off until an admin turns it on."""
    tls: "Tls | None" = None
    allows_plain: bool = False
    """The SQL endpoint takes logins without TLS from other machines too."""
    forbids_sql: bool = False
    """No admin can turn the SQL endpoint on."""

    @property
    def switched_host(self) -> str:
        """Where an endpoint that an admin turned on listens. Without TLS that is never beyond loopback."""
        return self.host if self.tls or self.host == "::1" else "127.0.0.1"


def listen(host: str, ports: Sequence[int], flag: str) -> socket.socket:
    """Listens on the first of the ports that is free."""
    try:
        listener = socket.create_server((host, ports[0]), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if ports[1:]:
            return listen(host, ports[1:], flag)
        raise RefusedError(
            _("cannot listen on {host}:{port}: {reason}.", host=host, port=ports[0], reason=error.strerror),
            _("Choose another with --host and {flag}.", flag=flag),
        ) from None
    # Connections inherit it. Without it each small reply waits 40 ms for the caller to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
