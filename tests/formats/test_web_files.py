"""Files on a web server, over real TLS."""

import base64
import gzip
import io
import logging
import re
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from comporta.api.cancellation import Cancellation
from comporta.model import typed_secrets
from tests.formats.places import failure, fetch
from tests.http.conftest import serve  # noqa: F401
from tests.http.server import Answer, in_turn
from tests.support.project import node
from tests.support.receivers import self_signed

CSV, TOKEN = b"id\n1\n", "Zq7xW9kPv2Lm4Tb8"
TABLE = b"<html><body><table><tr><th>id</th></tr><tr><td>1</td></tr></table></body></html>"
LOGIN_PAGE = b'\n<!-- portal -->\n<!DOCTYPE html><html><form><input type="password"></form></html>'


@pytest.fixture
def site(serve, tmp_path, monkeypatch):  # noqa: F811
    """Starts a server with a trusted certificate."""
    tls = self_signed(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return lambda respond: serve(respond, tls)


def file(body=CSV, type="application/octet-stream", status=200, **headers):
    return Answer(body, status, {"Content-Type": type, **{key.replace("_", "-"): headers[key] for key in headers}})


def test_a_file_is_named_by_its_url_its_reply_or_its_content(tmp_path, site):
    pq.write_table(pa.table({"id": [1]}), parquet := io.BytesIO())
    with xlsxwriter.Workbook(workbook := io.BytesIO()) as book:
        book.add_worksheet().write_column(0, 0, ["id", 1])
    named = "attachment; filename*=UTF-8''..%2Fmar%C3%A7o.csv"
    cases = {
        f"/Vendas%20SP.CSV?sig={TOKEN}": (file(type="text/html"), "Vendas SP.CSV"),
        "/baixar.php?id=3": (file(Content_Disposition=named), "março.csv"),
        "/exportar.action": (file(workbook.getvalue(), Content_Disposition="inline; filename=a.xlsx"), "a.xlsx"),
        "/relatorio": (file(TABLE, "application/vnd.ms-excel"), "relatorio.xls"),
        "/rel.aspx": (file(TABLE, "text/html", Content_Disposition="attachment; filename=b.xls"), "b.xls"),
        "/packed.csv": (file(gzip.compress(CSV), Content_Encoding="gzip"), "packed.csv"),
        "/export": (file(workbook.getvalue()), "export.xlsx"),
        f"/{TOKEN}": (file(parquet.getvalue()), "download.parquet"),
        "/v1.0/": (file(b'[{"id": 1}]', "text/plain"), "download.json"),
    }
    api = site(lambda request: cases[request.target][0])
    for target, (_answer, name) in cases.items():
        kind = "ExtractStaticCSV" if name.lower().endswith("csv") else "ExtractFile"
        assert fetch(tmp_path, api.url + target, kind=kind) == [(1, name)]


def test_what_is_not_the_whole_file_stops_the_run(tmp_path, site, serve, monkeypatch):  # noqa: F811
    cases = {
        "SourceError: .* in place of the file.* login page": file(LOGIN_PAGE, "text/csv"),
        "SourceError: .* in place of the file.*expirou": file(b'{"erro": "expirou"}', "application/json"),
        "TransientError: .*complete message body": file(Content_Length=99, Connection="close"),
        "TransientError: .*503": file(status=503),
        "SourceError: .*206": file(status=206),
        "SourceError: .*403.*expired": file(status=403),
        "SourceError: .*not encrypted": file(status=302, Location=serve(file()).url),
        "SourceError: .*still redirects": file(status=302, Location="/a.csv"),
    }
    api = site(None)
    for words, answer in cases.items():
        api.respond = lambda _request, answer=answer: answer
        assert re.match(words, message := failure(tmp_path, f"{api.url}/a.csv?x={TOKEN}")), message
        assert TOKEN not in message
    api.respond = in_turn(file(TABLE, "text/html"))
    assert "login page" in failure(tmp_path, f"{api.url}/a.xls", kind="ExtractFile")
    api.RequestHandlerClass = type("Heads", (base := api.RequestHandlerClass,), {"do_HEAD": base.answer})
    on_disk = {"Accept_Ranges": "bytes", "Last_Modified": "Mon, 03 Aug 2026 10:00:00 GMT"}
    api.respond = in_turn(file(**on_disk), file(CSV * 2, **on_disk))
    assert "TransientError: a.csv changed" in failure(tmp_path, f"{api.url}/a.csv")
    self_signed(tmp_path / "other.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "other.pem"))
    assert "SourceError: the certificate" in failure(tmp_path, f"{api.url}/a.csv")


def test_a_reply_of_no_length_is_asked_for_twice(tmp_path, serve):  # noqa: F811
    url, whole = f"{(api := serve(None)).url}/a.csv", CSV + b"2\n"
    for bodies in ((CSV, whole), (whole, CSV)):
        api.respond = in_turn(*(file(iter([each])) for each in bodies))
        assert re.match("TransientError: .*stopped short", failure(tmp_path, url))
    for second in (file(iter([whole])), file(iter([b"id\n3\n"])), file(status=410)):
        api.respond = in_turn(file(iter([whole])), second)
        assert fetch(tmp_path, url) == [(1, "a.csv"), (2, "a.csv")]


def test_a_cancel_does_not_wait_for_a_silent_server(tmp_path, site):
    cancellation, ended = Cancellation(), threading.Event()
    api = site(lambda _request: (cancellation.cancel(), ended.wait(60), file())[-1])
    assert "CancelledError" in failure(tmp_path, f"{api.url}/a.csv", cancellation=cancellation)
    ended.set()


def test_a_login_goes_only_to_its_own_origin(tmp_path, site):
    other = site(file())
    api = site(lambda request: file(status=302, Location="/b" if request.path == "/a.csv" else other.url))
    basic = "Basic " + base64.b64encode(f"ana:{TOKEN}".encode()).decode()
    for config, header, value in (
        ({"username": "ana"}, "Authorization", basic),
        ({}, "Authorization", f"Bearer {TOKEN}"),
        ({"header": "X-Key"}, "X-Key", TOKEN),
    ):
        assert fetch(tmp_path, f"{api.url}/a.csv", {"url": api.url, **config}, TOKEN) == [(1, "a.csv")]
        assert [each.headers[header] for each in (*api.requests[-2:], other.requests[-1])] == [value, value, None]
    for url in (other.url, api.url.replace("https", "http")):
        assert "its credential is only for" in failure(tmp_path, f"{url}/a.csv", {"url": api.url}, TOKEN)
    assert len(other.requests) == 3


def test_a_run_retries_and_keeps_a_variable_as_text_and_counts_the_address(offline, site):
    api, other = site(in_turn(file(status=503), file())), site(file())
    offline.save("credential", 2, key="web", type="https", config={"url": api.url}, password=TOKEN)
    nodes = [node("file", "ExtractStaticCSV", Path="{BASE}/{X}.csv?q={X}", Credential="web")]
    offline.ready(nodes, development_variables=[{"key": "X", "value": "a/b?c&d"}])
    offline.run(None, "--var", f"BASE={api.url}")
    assert [each.target for each in api.requests] == ["/a%2Fb%3Fc%26d.csv?q=a%2Fb%3Fc%26d"] * 2
    assert [len(each.definition["address"]) for each in offline.states().values()] == [12]
    assert "only for" in offline.run(None, "--var", f"BASE={other.url}", code=9)["message"]
    assert "200 OK" in offline.text("credential", "test", "credential:2")
    assert not other.requests


def test_a_typed_token_is_stored_encrypted_and_bound_to_its_host(offline, site, caplog):
    caplog.set_level(logging.INFO)
    api, other = site(in_turn(file(), file(f"bad {TOKEN}".encode(), status=403))), site(file())
    offline.ready([node("file", "ExtractStaticCSV", Path=f"{api.url}/a.csv?sig={TOKEN}", FileColumn="F")])
    offline.run()
    assert (offline.rows("ID", "F"), api.requests[0].query) == ([(1, "a.csv")], {"sig": TOKEN})
    offline.edit("flow", "/a.csv", "/b.csv")
    offline("push")
    assert "bad ***" in offline.run(code=9)["message"]
    offline.edit("flow", api.url, other.url)
    offline("push")
    assert "given for another address" in offline.run(code=9)["message"]
    assert not other.requests
    assert TOKEN not in caplog.text
    assert not [path for path in offline.root.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("path", "secrets"),
    [
        ("https://ana:s3nha@h/a.csv?mes=2026-08&token=abcd", ["s3nha", "abcd"]),
        ("https://h/download.aspx?tempauth=eyJhbGc.eyJzdWI.c2ln&v=2", ["eyJhbGc.eyJzdWI.c2ln"]),
        ("sftp://ana:a/b@c@h/a.csv", ["a/b@c"]),
        ("s3://id:a/b+c@bucket/a.csv", ["a/b+c"]),
        ("sftp://h:22/ana@loja/?token=abcd", []),
        ("upload://a:b@c.csv", []),
        ("dados/token=abcd/*.csv", []),
    ],
)
def test_the_secrets_in_a_path(path, secrets):
    assert [spot.value for spot in typed_secrets.in_options("ExtractFile", {"Path": path})] == secrets
