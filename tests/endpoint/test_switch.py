"""An admin turns the endpoint on, where the server was started without it."""

import socket
from contextlib import nullcontext
from types import SimpleNamespace

import psycopg
import pytest

from comporta.model.errors import RefusedError
from comporta.server.sockets import Ports
from comporta.server.sql_switch import SqlSwitch
from tests.support.project import TENANT, Project
from tests.support.server import Server


def test_it_lasts_past_a_restart_and_only_an_admin_of_every_tenant_turns_it(tmp_path):
    project = Project(tmp_path / "work")
    with Server(project, "--jobs", 0) as server:
        token = server.user("viewer", "bi")

        def turn(on):
            return server.api.put("sql-endpoint", json={"on": on})

        def user():
            with psycopg.connect(host="127.0.0.1", port=port, dbname=str(TENANT), user="bi", password=token) as bi:
                return bi.execute("SELECT current_user").fetchone()[0]

        def restart():
            server.stop()
            server.sql_port = None
            server.start()

        assert server.client(token).get("sql-endpoint").json()["maySwitch"] is False
        port = turn(True).json()["port"]
        assert (turn(True).json()["port"], user()) == (port, "bi")
        restart()
        assert user() == "bi"

        server.stop()
        with socket.create_server(("127.0.0.1", port)):
            server.sql_port = None
            server.start()
        assert (server.api.get("sql-endpoint").json()["port"], "stays off" in server.log) == (None, True)

        port = turn(True).json()["port"]
        assert turn(False).json()["port"] is None
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))
        assert not (project.root / ".lumo" / "sql.port").exists()
        [last] = server.api.get("audit", params={"operation": "switch_sql_endpoint", "limit": 1}).json()
        assert last["subjects"] == ["sql-endpoint:off"]

        project("tenants", "add", 8)
        assert (turn(True).status_code, server.api.get("sql-endpoint").json()["maySwitch"]) == (403, False)


def test_what_the_servers_options_turned_on_stays_on(endpoint):
    assert endpoint.server.api.put("sql-endpoint", json={"on": False}).json()["error"] == "refused"


def test_the_operator_can_forbid_it_and_without_tls_it_stays_on_loopback(tmp_path, monkeypatch):
    monkeypatch.setattr("comporta.endpoint.listener.listening", lambda *_all: nullcontext())
    (tmp_path / "sql.port").write_text("0")
    tenants = SimpleNamespace(site=SimpleNamespace(folder=tmp_path))
    with (switch := SqlSwitch(tenants, Ports("0.0.0.0", 0))).as_set(None):
        # Only an endpoint on loopback needs no TLS.
        assert (switch.endpoint.local_only, switch.endpoint.needs_tls) == (True, False)
    with (switch := SqlSwitch(tenants, Ports("127.0.0.1", 0, forbids_sql=True))).as_set(None):
        with pytest.raises(RefusedError):
            switch.turn(True)
        assert switch.endpoint is None
    assert Ports("0.0.0.0", 0, tls=object()).switched_host == "0.0.0.0"
