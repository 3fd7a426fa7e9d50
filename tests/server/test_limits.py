"""Oversized and malformed requests."""

import http.client
import json
import re
import socket
import threading

import pytest
import uvicorn

from comporta.model.values import decode
from comporta.server import protection
from comporta.server.app import build_app
from comporta.server.json_limits import DEEPEST
from comporta.server.protection import AGENT_BODY, CHANGES_BODY, SMALL_BODY, USUAL_BODY
from comporta.server.serve import UVICORN_SETTINGS
from tests.support.project import TENANT, Project
from tests.support.server import Server

OWN = f"/api/v1/tenants/{TENANT}"
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(Project(tmp_path_factory.mktemp("limits") / "site"), "--jobs", 0) as running:
        yield running


def reply_to(port, sent):
    """The request is never finished, so an answer shows that the server did not wait for the rest."""
    with socket.create_connection(("127.0.0.1", port), timeout=50) as connection:
        connection.sendall(sent)
        with http.client.HTTPResponse(connection) as reply:
            reply.begin()
            return reply.status, json.loads(reply.read())["error"]


def head(path, token, framing):
    authorization = f"Authorization: Bearer {token}\r\n" if token else ""
    return f"POST {path} HTTP/1.1\r\nHost: x\r\n{authorization}{framing}\r\n\r\n".encode()


LARGEST = {"/api/v1/auth/login": SMALL_BODY, f"{OWN}/sql": USUAL_BODY, f"{OWN}/changes": CHANGES_BODY}


@pytest.mark.parametrize(("path", "most"), [*LARGEST.items(), ("/api/v1/agent/jobs", AGENT_BODY)])
def test_a_body_declared_too_large_is_not_waited_for(server, path, most):
    assert reply_to(server.port, head(path, server.token, f"Content-Length: {most + 1}")) == (413, "usage")


@pytest.mark.parametrize(("path", "most"), LARGEST.items())
def test_a_body_may_reach_its_limit_and_not_pass_it_in_chunks(server, path, most):
    api = server.client(server.token, "")
    assert api.post(path, content=b"[]".ljust(most), headers=JSON).status_code == 422
    chunk = b"%x\r\n%s\r\n" % (most + 1, b" " * (most + 1))
    assert reply_to(server.port, head(path, server.token, "Transfer-Encoding: chunked") + chunk) == (413, "usage")
    assert api.post(path, content=b" " * (most + 1), headers=JSON).status_code == 413


@pytest.mark.parametrize("token", [None, "cpu_unknown"])
def test_a_stranger_s_large_body_is_not_read(server, token):
    assert reply_to(server.port, head(f"{OWN}/changes", token, f"Content-Length: {CHANGES_BODY}"))[0] == 401
    chunk = b"%x\r\n%s\r\n" % (SMALL_BODY + 1, b" " * (SMALL_BODY + 1))
    assert reply_to(server.port, head(f"{OWN}/changes", token, "Transfer-Encoding: chunked") + chunk)[0] == 401


def nested(depth):
    return b"[" * depth + b"1" + b"]" * depth


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b"NaN", "not finite"),
        (b"-Infinity", "not finite"),
        (b"1e999", "not finite"),
        (b"9" * 5000, "digits"),
        (rb'"s3cret\u0000"', "NUL"),
        (rb'{"s3cret\ud800": 1}', "surrogate"),
        (b'"s3cret\xed\xa0\x80"', "UTF-8"),
        (b'"s3cret', "line 1"),
        (nested(DEEPEST - 1), "nested"),
        (nested(200_000), "nested"),
    ],
    ids=lambda each: each if isinstance(each, str) else len(each),
)
def test_json_that_nothing_could_hold_is_refused(server, value, reason):
    reply = server.api.post("/resources/dw-desk", content=b'{"body": {"nome": "x", "a": %s}}' % value, headers=JSON)
    assert (reply.status_code, reply.json()["error"]) == (400, "usage")
    assert reason in reply.json()["cause"]
    assert "s3cret" not in reply.text


def test_json_at_the_limits_is_kept_exactly(server):
    sent = b'{"nome": "\\ud83c\\udf0a \\\\u0000", "deep": %s, "large": %s}' % (nested(DEEPEST - 2), b"9" * 100)
    server.api.post("/resources/dw-desk", content=b'\xef\xbb\xbf{"body": %s}' % sent, headers=JSON).raise_for_status()
    [stored] = server.api.get("/resources", params={"kind": "dw-desk"}).json()
    assert decode(stored["body"]) == json.loads(sent)


@pytest.mark.parametrize(
    ("path", "body", "said"),
    [
        ("/runs", {"flowId": 1, "dryrun": True}, "body.dryrun is not a known key"),
        ("/runs", {}, "body.flowId is missing"),
        ("/runs", {"flowId": 0}, "body.flowId must be at least 1"),
        ("/users", {"name": "x", "role": "s3cret"}, "body.role must be one of 'viewer', 'editor', 'admin'"),
        (
            "/changes",
            {"changes": [{"ref": ["s3cret", 1], "body": {}, "baseVersion": 1}]},
            "body.changes.0 is not valid",
        ),
    ],
)
def test_a_body_of_the_wrong_shape_is_refused_with_its_place(server, path, body, said):
    reply = server.api.post(path, json=body)
    assert (reply.status_code, reply.json()["cause"]) == (422, f"the request is malformed: {said}.")


def test_a_misspelt_query_parameter_is_refused(server):
    reply = server.api.get("/runs", params={"flowid": 1, "limit": 5})
    assert (reply.status_code, reply.json()["cause"]) == (
        422,
        "the request is malformed: query.flowid is not a known key.",
    )


def test_every_query_parameter_that_a_route_describes_is_known(server):
    paths = server.api.get(f"{server.url}/api/v1/openapi.json").json()["paths"]
    asked = 0
    for path, methods in paths.items():
        for method, route in methods.items():
            if names := [each["name"] for each in route.get("parameters", []) if each["in"] == "query"]:
                url = server.url + re.sub(r"{\w+}", "1", path)
                assert "not a known key" not in server.api.request(method, url, params=dict.fromkeys(names, "")).text
                asked += 1
    assert asked > 10


def test_urls_and_headers_have_limits(server):
    assert server.api.get("/runs", params={"x": "a" * protection.LONGEST_URL}).status_code == 414
    assert server.api.get("/runs", headers={"X": "a" * protection.LARGEST_HEADERS}).status_code == 431
    assert server.api.get("/runs?status=%00").status_code == 400
    assert server.api.get(f"/runs/{'9' * 5000}").status_code == 422


def test_every_reply_has_the_security_headers(server):
    for reply in (server.api.get("/runs"), server.api.get("/absent"), server.api.post("/sql", json=float("1e30"))):
        names = ("X-Content-Type-Options", "X-Frame-Options", "Cache-Control", "Referrer-Policy")
        assert [reply.headers[name] for name in names] == ["nosniff", "DENY", "no-store", "same-origin"]


def test_a_head_without_end_and_a_body_that_stalls_are_cut_off(monkeypatch):
    monkeypatch.setattr(protection, "PAUSE_SECONDS", 0.1)
    config = uvicorn.Config(build_app(None), **UVICORN_SETTINGS)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port, serving = listener.getsockname()[1], uvicorn.Server(config)
        thread = threading.Thread(target=serving.run, args=[[listener]])
        thread.start()
        try:
            assert reply_to(port, head("/api/v1/auth/login", None, "Content-Length: 10")) == (408, "usage")
            with socket.create_connection(("127.0.0.1", port), timeout=50) as connection:
                connection.sendall(b"GET / HTTP/1.1\r\nX: ")
                with pytest.raises(ConnectionError):
                    connection.sendall(b"a" * (64 << 20))
        finally:
            serving.should_exit = True
            thread.join()
