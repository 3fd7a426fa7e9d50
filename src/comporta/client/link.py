"""Calls to a server's API. What goes wrong there is raised here as the same error."""

import os
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from comporta.api.problems import Problem
from comporta.api.requests import Asked
from comporta.api.runs import Watch
from comporta.api.wire import EVENTS, PREFIX, Event
from comporta.model.certificates import refused_certificate
from comporta.model.errors import ComportaError, UnreachableError, UsageError
from comporta.model.i18n import _, language

T = TypeVar("T")
CA_VARIABLE = "COMPORTA_SERVER_CA"
_TIMEOUT = httpx.Timeout(120, connect=10, pool=None)


def server_url(text: str) -> str:
    """Checks a server's address, and gives the one spelling under which its login is stored."""
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query or url.fragment:
        raise UsageError(_("the server's address is not a plain URL."), _("Write it as in https://etl.example.com."))
    return str(url).rstrip("/")


def authorities(server: str) -> ssl.SSLContext | bool:
    """What a server's certificate is checked against. Loading that takes longer than a call, so http goes without."""
    if not server.startswith("https"):
        return False
    setting = "SSL_CERT_FILE"
    try:
        context = httpx.create_ssl_context()
        if own := os.environ.get(setting := CA_VARIABLE):
            context.load_verify_locations(own)
            # So the server's own certificate will do, whoever signed it.
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    except OSError:
        raise UsageError(
            _("{name} names no readable file of certificates.", name=setting),
            _("Name the authority's certificate, in PEM."),
        ) from None
    return context


_reader: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Link:
    """A connection to one server.

    Paths are those after /api/v1. A body is a Value, or bytes as httpx takes them. A None parameter is left out.
    """

    def __init__(self, server: str, token: str | None, **settings: Any) -> None:
        """`settings` are those of `httpx.Client`."""
        self.server = server_url(server)
        if token and not (token.strip().isascii() and token.strip().isprintable()):
            raise UsageError(_("the token holds characters that no token has."), _("Copy it again."))
        headers = {"Accept-Language": language()} | ({"Authorization": f"Bearer {token.strip()}"} if token else {})
        settings = {"timeout": _TIMEOUT, "verify": authorities(self.server), **settings}
        self._http = httpx.Client(base_url=self.server + PREFIX, headers=headers, **settings)

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, shape: type[T], **parameters: Any) -> T:
        return self.ask("GET", path, shape, **parameters)

    def post(self, path: str, shape: type[T], body: Any = None, **parameters: Any) -> T:
        return self.ask("POST", path, shape, body, **parameters)

    def ask(self, method: str, path: str, shape: type[T], body: Any = None, **parameters: Any) -> T:
        with self.reply(method, path, body, **parameters) as reply:
            found: T = _reader(shape).validate_json(reply.read())
        return found

    def tell(self, method: str, path: str, body: Any = None, **parameters: Any) -> None:
        with self.reply(method, path, body, **parameters) as reply:
            reply.read()

    def long(self, path: str, shape: type[T], body: Any, watch: Watch, method: str = "POST", **parameters: Any) -> T:
        """A call that reports its progress. The server stops the work when the caller hangs up."""
        with self.reply(method, path, body, {"Accept": EVENTS}, **parameters) as reply:
            for event in map(Event.model_validate_json, _lines(reply.iter_bytes())):
                if event.problem:
                    raise event.problem.as_error()
                if event.result is not None:
                    found: T = _reader(shape).validate_python(event.result)
                    return found
                watch.cancellation.check()
                if event.progress:
                    watch.progress(event.progress)
        raise self._unreachable(_("the answer was cut short"))

    @contextmanager
    def reply(
        self,
        method: str,
        path: str,
        body: Any = None,
        headers: dict[str, str] | None = None,
        silence: float | None = _TIMEOUT.read,
        **parameters: Any,
    ) -> Iterator[httpx.Response]:
        """Sends a request and gives its reply, not yet read. A refusal is raised, and so is a longer `silence`."""
        headers = headers or {}
        if isinstance(body, BaseModel):
            # So an older server refuses a newer key only when it is used.
            text = body.model_dump_json(exclude_defaults=isinstance(body, Asked))
            body, headers = text, {"Content-Type": "application/json", **headers}
        given = {name: value for name, value in parameters.items() if value is not None}
        timeout = httpx.Timeout(**self._http.timeout.as_dict() | {"read": silence})
        try:
            with self._http.stream(method, path, content=body, headers=headers, params=given, timeout=timeout) as reply:
                if not reply.is_success:
                    raise self._refusal(reply)
                yield reply
        except httpx.HTTPError as error:
            if refused := refused_certificate(error, CA_VARIABLE):
                cause = _(
                    "the certificate of {place} is not trusted: {reason}.", place=self.server, reason=refused.reason
                )
                raise UnreachableError(cause, refused.advice) from None
            raise self._unreachable(_reason(error)) from None
        except ValidationError:
            raise self._unreachable(_("its answer is not one of this version of Comporta")) from None

    def _refusal(self, reply: httpx.Response) -> ComportaError:
        try:
            return Problem.model_validate_json(reply.read()).as_error()
        except ValidationError:
            return self._unreachable(f"HTTP {reply.status_code} {reply.reason_phrase}")

    def _unreachable(self, reason: str) -> UnreachableError:
        return UnreachableError(
            _("the server {server} cannot be reached: {reason}.", server=self.server, reason=reason),
            _("Check the address, and that 'comporta serve' is running there."),
        )


def _reason(error: httpx.HTTPError) -> str:
    """Why a call failed, in the user's language for the usual causes."""
    if isinstance(error, httpx.TimeoutException):
        return _("it did not answer in time")
    cause: BaseException | None = error
    while cause := cause and (cause.__cause__ or cause.__context__):
        if isinstance(cause, ConnectionRefusedError):
            return _("it refused the connection")
        if isinstance(cause, socket.gaierror):
            return _("its name was not found")
        if isinstance(cause, ssl.SSLError) and cause.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
            return _("it does not speak https")
    if (
        isinstance(error, httpx.RemoteProtocolError)
        and error.request.url.scheme == "http"
        and "disconnected" in str(error)
    ):
        return _("it hung up without an answer, as one that speaks only https does")
    return str(error).rstrip(".") or type(error).__name__


def _lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Splits at newlines only. httpx would also split at Unicode's line separators, which JSON leaves as they are."""
    parts: list[bytes] = []
    for chunk in chunks:
        *whole, rest = chunk.split(b"\n")
        for ending in whole:
            yield b"".join([*parts, ending])
            parts = []
        parts.append(rest)
