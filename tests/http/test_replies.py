"""Replies that are odd, late or broken."""

import gzip
import signal
import threading
import time
import zlib

import pytest

from comporta.http_client import client
from tests.http.flows import failure, items, log, reads
from tests.http.server import Answer, in_turn
from tests.support.project import finish

TEXT = '[{"nome": "Pão – ç"}]'  # noqa: RUF001
GZIP = {"Content-Encoding": "gzip"}


def charset(name):
    return {"Content-Type": f"application/json; charset={name}"}


def test_encodings_and_compressions_give_one_table(offline, serve):
    answers = [
        Answer(TEXT.encode("cp1252"), headers=charset("ISO-8859-1")),
        Answer(TEXT.encode("cp1252")),
        Answer(TEXT.encode("cp1252"), headers=charset("nonsense")),
        Answer(TEXT.encode(), headers=charset("ISO-8859-1")),
        Answer(TEXT.encode("mac-roman"), headers=charset("macintosh")),
        Answer(TEXT.encode("utf-8-sig"), headers={"Content-Type": "text/html"}),
        Answer(TEXT.encode("utf-16")),
        Answer(gzip.compress(TEXT.encode()[:9]) + gzip.compress(TEXT.encode()[9:]), headers=GZIP),
        Answer(zlib.compress(TEXT.encode()), headers={"Content-Encoding": "deflate"}),
        Answer(zlib.compress(TEXT.encode(), wbits=-15), headers={"Content-Encoding": "deflate"}),
    ]
    reads(offline, serve(in_turn(*answers)).url + "/${n}", Loop={"Name": "n", "Values": list(range(len(answers)))})
    offline.run()
    assert offline.rows("NOME") == [(TEXT[11:-3],)] * len(answers)
    assert "read as cp1252" in log(offline)


def dripping():
    yield b"[1"
    while True:
        time.sleep(0.02)
        yield b" "


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda: Answer(b"<html>\n  Entre</html>"), ["(200 OK)", "starts: <html> Entre"]),
        (lambda: Answer(b""), ["The reply is empty"]),
        (lambda: Answer(iter([b'[{"id": 2}, {"i'])), ['starts: [{"id": 2}']),
        (lambda: Answer(iter([b"[]"]), headers={"Content-Length": 9}), ["after 2 tries", "cut short", "starts: []"]),
        (lambda: Answer(gzip.compress(b"[]")[:-4], headers=GZIP), ["cut short"]),
        (lambda: Answer(b"[]", headers=GZIP), ["damaged"]),
        (lambda: Answer(dripping()), ["(200 OK) did not end within the Timeout of 1 s", "starts: [1"]),
        (lambda: Answer(iter(lambda: b" " * 2**16, None)), ["larger than 1 MB"]),
        (lambda: Answer(gzip.compress(b" " * 2**23), headers=GZIP), ["larger than 1 MB"]),
        (lambda: Answer(b"[" * 100_000), ["starts: [[["]),
        (lambda: Answer('["São João, Conceição'.encode() + b'\xe7"]'), ["not text in one encoding"]),
        (lambda: Answer({"erro": "fora"}, 503), ["after 2 tries", "503 Service Unavailable", "fora"]),
        (lambda: Answer(status=429, headers={"Retry-After": 86400}), ["asks to wait 86400 s"]),
        (lambda: Answer(items(2), 202), ["202 Accepted"]),
        (lambda: Answer(status=302, headers={"Location": "/v"}), ["still redirects"]),
        (lambda: Answer(status=302, headers={"Location": "ftp://127.0.0.1/"}), ["not a web address"]),
    ],
)
def test_a_bad_reply_fails_the_run_and_changes_nothing(offline, serve, monkeypatch, answer, words):
    monkeypatch.setattr(client, "MAX_BYTES", 2**20)
    api = serve(lambda _request: answer() if len(api.requests) > 1 else items(1))
    reads(offline, api.url + "/v?api_key=Zq7xW9kPv2", Retries=1, Timeout=1)
    offline.run()
    message = failure(offline)
    assert [word for word in ["node api", *words] if word not in message] == []
    assert api.url in message or "ftp" in message
    assert "Zq7xW9" not in message + log(offline)
    assert offline.ids() == [1]


def test_a_server_that_hangs_up_is_tried_again(offline, serve):
    def respond(_request):
        raise ConnectionResetError

    api = serve(respond)
    reads(offline, api.url, Retries=2)
    assert f"after 3 tries, GET {api.url}/ got no reply" in failure(offline)
    assert len(api.requests) == 3


def test_no_content_is_no_rows(offline, serve):
    reads(offline, serve(in_turn(items(1), Answer(status=204))).url)
    offline.run()
    assert offline.run()["deleted"] == 1
    assert offline.ids() == []


def test_retry_after_as_a_date_is_read_by_the_servers_clock(offline, serve):
    headers = {"Date": "Mon, 01 Jan 2001 10:00:00 GMT", "Retry-After": "Mon, 01 Jan 2001 10:00:01 GMT"}
    times, answers = [], in_turn(Answer(status=503, headers=headers), items(1))
    reads(offline, serve(lambda request: times.append(time.monotonic()) or answers(request)).url)
    offline.run()
    assert times[1] - times[0] >= 1
    assert "trying again in 1.0 s" in log(offline)


def test_the_rate_limit_spans_concurrent_requests(offline, serve):
    times = []
    api = serve(lambda _request: times.append(time.monotonic()) or items(1))
    reads(offline, api.url + "/${n}", Loop={"Name": "n", "Values": "1,2,3,4"}, RequestsPerMinute=120)
    began = time.monotonic()
    offline.run()
    assert times[-1] - began >= 1.5


@pytest.mark.parametrize(
    "answer", [lambda: Answer(dripping()), lambda: Answer(status=429, headers={"Retry-After": 999})]
)
def test_a_cancel_stops_a_request_or_a_wait(offline, serve, answer):
    asked = threading.Event()
    reads(offline, serve(lambda _request: asked.set() or answer()).url, Timeout=0)
    process = offline.start("flow", "run", "flow:1")
    assert asked.wait(60)
    process.send_signal(signal.SIGINT)
    assert finish(process, code=9)["status"] == "cancelled"
