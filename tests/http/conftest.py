import os

import pytest

from comporta.http_client import client
from tests.http.server import Server


@pytest.fixture
def serve(monkeypatch):
    """Starts servers. No request leaves for the machine's proxy, and back-off is short."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(client, "FIRST_WAIT", 0.002)
    servers = []

    def start(respond, tls=None):
        servers.append(Server(respond, tls))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
