"""A real HTTP server on loopback, which answers with a function of the request."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Answer:
    """`body` is bytes, a generator of bytes (sent with no length), or else a value to send as JSON."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(request := Request(self.command, self.path, self.headers, body))
        answer = self.server.respond(request)
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        streamed = hasattr(answer.body, "__next__")
        body = answer.body if streamed or isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        framing = {"Connection": "close"} if streamed else {"Content-Length": len(body)}
        self.send_response_only(answer.status)
        for name, value in {"Content-Type": "application/json", **framing, **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        for chunk in body if streamed else [body]:
            self.wfile.write(chunk)

    do_GET = do_POST = do_PUT = answer  # noqa: N815


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, respond, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.requests = respond if callable(respond) else lambda _request: respond, []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


def in_turn(*answers):
    """Gives each answer once, and the last one from then on."""
    waiting = list(answers)
    return lambda _request: waiting.pop(0) if len(waiting) > 1 else waiting[0]
