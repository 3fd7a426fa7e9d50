"""A proxy on loopback in front of the tests' S3 store. It notes each request, and fails those that it is told to."""

import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers:
            size = int(line := self.rfile.readline(), 16)
            self.body += line + self.rfile.read(size + 2)
            if not size:
                break
        self.server.seen.append(f"{self.command} {unquote(self.path)}")
        self.server.treat(self)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve  # noqa: N815

    @property
    def is_commit(self):
        return self.command == "PUT" and "If-None-Match" in self.headers

    def ask(self):
        """The store's reply, which the client does not get."""
        with closing(HTTPConnection(self.server.store, timeout=60)) as store:
            store.request(self.command, self.path, self.body, dict(self.headers))
            reply = store.getresponse()
            return reply.status, reply.read(), dict(reply.getheaders())

    def answer(self, status, body=b"", headers=None):
        headers = {name: value for name, value in (headers or {}).items() if name != "Transfer-Encoding"}
        self.send_response_only(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def pass_on(self):
        self.answer(*self.ask())

    def cut(self):
        self.close_connection = True

    def log_message(self, *_arguments):
        pass


class Relay(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, endpoint):
        super().__init__(("127.0.0.1", 0), Request)
        self.store, self.url = urlsplit(endpoint).netloc, f"http://127.0.0.1:{self.server_port}"
        self.seen, self.treat = [], Request.pass_on

    def mend(self):
        self.treat = Request.pass_on

    def handle_error(self, _request, _address):
        """Clients hang up."""


@contextmanager
def relaying(endpoint):
    with Relay(endpoint) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
