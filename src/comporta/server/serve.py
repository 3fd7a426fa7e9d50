"""Starts the server's parts, and stops them in the order that loses no work."""

import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import uvicorn

from comporta.api.cancellation import Cancellation
from comporta.catalog.notifier import RUNS
from comporta.model.errors import CancelledError, ComportaError, RefusedError
from comporta.model.i18n import _
from comporta.server.alerts import alerting
from comporta.server.app import build_app
from comporta.server.built_in_agent import BuiltIn, built_in_agent
from comporta.server.connections import UVICORN_SETTINGS
from comporta.server.scheduler import scheduling
from comporta.server.services import repeating
from comporta.tenant.runs.recovery import close_killed_runs
from comporta.tenant.runs.worker import QueueWorker
from comporta.tenant.state import TenantState
from comporta.tenant.tenants import TenantStates

_SAMPLES_KEPT = timedelta(days=1)


def serve(
    tenants: TenantStates, host: str, port: int, agent: BuiltIn, stop: Cancellation, ready: Callable[[str], None]
) -> None:
    """Serves until `stop` is cancelled, and gives `ready` its URL once it answers."""
    app, worker = build_app(tenants), QueueWorker()
    with ExitStack() as parts:
        listener = parts.enter_context(_listen(host, port))
        config = uvicorn.Config(app, **UVICORN_SETTINGS)
        answering = parts.enter_context(_answering(uvicorn.Server(config), listener))
        parts.enter_context(built_in_agent(tenants, app, url := _own_url(listener), agent))
        parts.callback(worker.stop)
        parts.enter_context(repeating(tenants, close_killed_runs, 1))
        parts.enter_context(repeating(tenants, _forget_samples, 3600))
        parts.enter_context(repeating(tenants, worker.step, 0.25, RUNS))
        parts.enter_context(alerting(tenants))
        parts.enter_context(scheduling(tenants))
        ready(url)
        with suppress(CancelledError):
            while answering.is_alive():
                stop.sleep(1)
            raise ComportaError(_("the server stopped answering."), _("See its log."))


def _forget_samples(tenant: TenantState) -> None:
    tenant.catalog.runs.forget_samples(datetime.now(UTC) - _SAMPLES_KEPT)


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
