"""An HTTP client that keeps a pace, a deadline and a size for each request, and retries passing failures."""

import asyncio
import logging
import random
import ssl
import time
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path

import httpx

from comporta.http_client.links import REDIRECTS, redirected
from comporta.http_client.messages import Call, Reply
from comporta.model.certificates import refused_certificate
from comporta.model.connection_failures import explained
from comporta.model.errors import SourceError
from comporta.model.i18n import _, tenths

FIRST_WAIT, LONGEST_WAIT, _LONGEST_RETRY_AFTER = 0.5, 60, 3600
_MAX_REDIRECTS = 10
_PASSING = (408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 529)
_HEADERS = {"accept": "application/json", "accept-encoding": "gzip, deflate", "user-agent": "comporta"}

# httpx logs each URL whole, keys included, to any program that embeds Comporta and turns logging on.
_ours = ContextVar("ours", default=False)
logging.getLogger("httpx").addFilter(lambda _record: not _ours.get())
MAX_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Terms:
    """The limits and checks that apply to every request of one client."""

    timeout: float
    """Seconds from sending a request to the end of its reply; 0 is no limit."""
    retries: int
    per_minute: float | None = None
    ca_file: Path | None = None
    admit: Callable[[Call], None] = lambda _call: None
    """Sees each request that carries credentials just before it is sent, and raises to stop it."""


class _PassingError(SourceError):
    """A failure that may pass, so the request is tried again."""


class Web:
    """An open HTTP client. Get one from `open_web`."""

    def __init__(self, client: httpx.AsyncClient, terms: Terms, log: Callable[[str], None]) -> None:
        self._client, self._terms, self._log = client, terms, log
        self._gate, self._opens = asyncio.Lock(), 0.0
        self.requests = 0

    async def insist(
        self, attempt: Callable[[], Awaitable[Reply]], final: Callable[[Reply], bool] = lambda _reply: False
    ) -> Reply:
        """Tries until a reply is not a passing failure, or the caller takes it as `final`."""
        tries = 0
        while True:
            wait = FIRST_WAIT * 2**tries * random.uniform(1, 1.25)
            tries, asked = tries + 1, None
            try:
                reply = await attempt()
            except _PassingError as error:
                cause, advice = error.cause, error.advice
            else:
                asked = _retry_after(reply)
                if not (reply.status in _PASSING or (reply.status == 403 and asked is not None)) or final(reply):
                    return reply
                cause = _("{reply} failed. {start}", reply=reply, start=reply.start)
                advice = _("Run it again later, raise Retries, or ask less of the server at a time.")
                # Quotas are mostly by the minute, which five such waits outlast.
                wait *= 4 if reply.status == 429 else 1
            if tries > self._terms.retries:
                gave_up = _("after {count} tries, {cause}", count=tries, cause=cause)
                raise SourceError(gave_up if tries > 1 else cause, advice)
            if asked is not None:
                if asked > _LONGEST_RETRY_AFTER:
                    raise SourceError(cause, _("The server asks to wait {seconds:.0f} s. Run it then.", seconds=asked))
                # The server speaks to every request of this node, not just to this one.
                self._opens = max(self._opens, time.monotonic() + asked)
            wait = asked or min(wait, LONGEST_WAIT)
            self._log(_("trying again in {seconds} s: {cause}", seconds=tenths(wait), cause=cause))
            await asyncio.sleep(wait)

    async def follow(
        self,
        call: Call,
        sign: Callable[[Call], Call] = lambda call: call,
        until: Callable[[Reply], bool] = lambda _reply: False,
    ) -> Reply:
        """Sends a request once, through its redirects. `sign` adds credentials, but never for another origin."""
        for _hop in range(_MAX_REDIRECTS + 1):
            reply = await self._exchange(call if call.abroad else sign(call))
            if reply.status not in REDIRECTS or "location" not in reply.headers or until(reply):
                return reply
            call = redirected(reply)
        raise SourceError(
            _("{reply} still redirects after {count} redirects.", reply=reply, count=_MAX_REDIRECTS),
            _("Check the URL, and whether the API wants a login."),
        )

    async def _exchange(self, call: Call) -> Reply:
        if not call.abroad:
            self._terms.admit(call)
        async with self._gate:
            while (wait := self._opens - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            self._opens = time.monotonic() + (60 / self._terms.per_minute if self._terms.per_minute else 0)
        self.requests += 1
        # A request that the client did not build gets none of the cookies that it has seen.
        headers = [(name.encode(), value.strip().encode()) for name, value in {**_HEADERS, **call.headers}.items()]
        request = httpx.Request(call.method, call.url, headers=headers, content=call.content)
        response, body = None, bytearray()
        try:
            async with asyncio.timeout(self._terms.timeout or None):
                response = await self._client.send(request, stream=True)
                try:
                    await _read_body(response, body)
                finally:
                    await response.aclose()
        except (httpx.HTTPError, httpx.InvalidURL, OSError, _TooLargeError) as error:
            begun = Reply(call, response.status_code, response.headers, bytes(body[:4096])) if response else None
            raise _explained(error, call, begun, self._terms) from None
        return Reply(call, response.status_code, response.headers, bytes(body))


@asynccontextmanager
async def open_web(terms: Terms, log: Callable[[str], None]) -> AsyncIterator[Web]:
    _ours.set(True)
    try:
        trusted = httpx.create_ssl_context()
        if terms.ca_file:
            trusted.load_verify_locations(terms.ca_file)
    except OSError as error:
        path = terms.ca_file or "SSL_CERT_FILE"
        raise SourceError(
            _("cannot read certificates from {path}: {reason}", path=path, reason=error.strerror),
            _("Name a PEM file that holds the certificate of the server's authority."),
        ) from None
    try:
        client = httpx.AsyncClient(verify=trusted, timeout=None, limits=httpx.Limits(max_connections=None))
    except (ImportError, ValueError, httpx.InvalidURL):
        raise SourceError(
            _("the proxy that the environment names cannot be used."),
            _("Check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY. A SOCKS proxy needs the package socksio."),
        ) from None
    async with client:
        yield Web(client, terms, log)


def _retry_after(reply: Reply) -> float | None:
    """Seconds to wait. A date is read against the server's own clock, which may differ from ours."""
    text = reply.headers.get("retry-after", "").strip()
    if text.isascii() and text.replace(".", "", 1).isdigit():
        return float(text)
    with suppress(ValueError, OverflowError):
        if until := parsedate_tz(text):
            now = parsedate_tz(reply.headers.get("date", ""))
            return max(mktime_tz(until) - (mktime_tz(now) if now else time.time()), 0)
    return None


def _explained(error: Exception, call: Call, begun: Reply | None, terms: Terms) -> SourceError:
    place, start = begun or call, f" {begun.start}" if begun else ""
    if isinstance(error, _TooLargeError):
        cause = _("the reply to {place} is larger than {size} MB.", place=place, size=MAX_BYTES >> 20)
        return SourceError(cause + start, _("Ask for it in pages, or for a shorter period."))
    if isinstance(error, TimeoutError):
        cause = _("{place} did not end within the Timeout of {seconds:g} s.", place=place, seconds=terms.timeout)
        return _PassingError(cause + start, _("Raise Timeout, or ask for less at a time."))
    root: BaseException = error
    while not isinstance(root, ssl.SSLError) and (deeper := root.__cause__ or root.__context__):
        root = deeper
    reason = str(root if isinstance(root, OSError) else error).rstrip(".") or type(error).__name__
    if refused := refused_certificate(error, _("CAFile or SSL_CERT_FILE")):
        cause = _("the certificate of {place} is not trusted: {reason}.", place=place, reason=refused.reason)
        return SourceError(cause, refused.advice)
    if begun:
        cause = _("the reply to {place} was cut short or damaged: {reason}.", place=place, reason=reason)
        return _PassingError(cause + start, _("Run it again, or ask for less at a time."))
    lasting = isinstance(error, httpx.LocalProtocolError | httpx.InvalidURL)
    return (SourceError if lasting else _PassingError)(
        _("{place} got no reply: {reason}.", place=place, reason=explained(reason)),
        _("Check the address, and that this machine reaches the server, through a proxy if it needs one."),
    )


class _TooLargeError(Exception):
    pass


async def _read_body(response: httpx.Response, into: bytearray) -> None:
    """Reads within a limit: httpx unpacks without one, and takes a cut gzip stream for a whole one.

    What came before a failure stays in `into`, for the error to quote.
    """
    packed = response.headers.get("content-encoding", "").strip().lower() in ("gzip", "x-gzip", "deflate")
    unpacker, received = None, 0
    async for chunk in response.aiter_raw():
        received += len(chunk)
        if not packed:
            into += chunk
        while packed and chunk and len(into) <= MAX_BYTES:
            if unpacker is None or unpacker.eof:
                # Some servers send `deflate` without its wrapper.
                wrapped = chunk[0] == 0x1F or chunk[0] & 0x0F == zlib.DEFLATED
                unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32 if wrapped else -zlib.MAX_WBITS)
            try:
                into += unpacker.decompress(chunk, MAX_BYTES + 1 - len(into))
            except zlib.error as error:
                raise httpx.DecodingError(str(error)) from None
            chunk = unpacker.unused_data
        if max(received, len(into)) > MAX_BYTES:
            raise _TooLargeError
    if unpacker and not unpacker.eof:
        raise httpx.DecodingError(_("incomplete compressed data"))
