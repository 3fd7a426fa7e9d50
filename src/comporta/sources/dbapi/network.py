"""Tells a host that does not exist from one that is down, which some drivers report alike."""

import socket

from comporta.sources.dbapi.connection import Trouble


def look_up(hostname: str) -> None:
    """Raises what `network_trouble` takes."""
    try:
        socket.getaddrinfo(hostname, None)
    except socket.gaierror as error:
        raise socket.gaierror(error.errno, f"{hostname}: {error.strerror}") from None


def network_trouble(error: BaseException) -> Trouble | None:
    """If a socket's error is behind this one."""
    causes: list[BaseException] = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    for cause in causes:
        if isinstance(cause, socket.gaierror):
            return Trouble(str(cause.strerror), cause.errno == socket.EAI_AGAIN)
        if isinstance(cause, ConnectionError | TimeoutError):
            return Trouble(str(cause), transient=True)
    return None
