import os
from functools import cache

import httpx
import pytest

from comporta.http_client import client
from tests.http.reading import read
from tests.http.server import Server

_ONE_SSL_CONTEXT = cache(httpx.create_ssl_context)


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


@pytest.fixture
def ask(serve, tmp_path, monkeypatch):
    """`ask(respond, **options)` runs the node alone against such an API."""
    monkeypatch.setattr(httpx, "create_ssl_context", _ONE_SSL_CONTEXT)
    api = serve(None)

    def run(respond, **options):
        api.respond = respond if callable(respond) else lambda _request: respond
        return read(tmp_path, api.url, **options)

    return run
