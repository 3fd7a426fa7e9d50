"""A mail server and a webhook receiver, on loopback."""

import json
import socket
import ssl
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

from aiosmtpd.controller import Controller
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Mailbox:
    """Addresses that start with `nobody` are refused."""

    def __init__(self):
        self.received, self.port = [], 0

    async def handle_RCPT(self, _server, _session, envelope, address, _options):  # noqa: N802
        if address.startswith("nobody"):
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        message = message_from_bytes(envelope.content, policy=policy.default)
        self.received += [(address, message) for address in envelope.rcpt_tos]
        return "250 OK"

    def to(self, address):
        return [message for each, message in self.received if each == address]

    def settings(self, start="smtp+plain://"):
        return {"COMPORTA_SMTP_URL": f"{start}127.0.0.1:{self.port}", "COMPORTA_SMTP_FROM": "ETL <etl@example.com>"}


class _OnAnyPort(Controller):
    def _trigger_server(self):
        self.port = self.server.sockets[0].getsockname()[1]
        super()._trigger_server()


@contextmanager
def mail_server(**options):
    controller = _OnAnyPort(box := Mailbox(), "127.0.0.1", 0, ready_timeout=60, server_hostname="mail", **options)
    controller.start()
    box.port = controller.port
    try:
        yield box
    finally:
        controller.stop()


def self_signed(path):
    """A server's context for 127.0.0.1, whose certificate is written to `path`."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=loopback")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


class Webhook(ThreadingHTTPServer):
    """A path in `failing` gets a 500, and /hang no answer until `release` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.received, self.failing, self.release = [], set(), threading.Event()
        self.url = f"json://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_exception):
        self.release.set()
        self.shutdown()
        self.server_close()

    def at(self, path):
        return [body for each, body in self.received if each == path]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/hang":
            self.server.release.wait()
        if not (failing := self.path in self.server.failing):
            self.server.received.append((self.path, body))
        self.send_response(500 if failing else 200)
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *_arguments):
        pass


@contextmanager
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
