"""A request and its reply, and how an error names them."""

import codecs
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from urllib.parse import unquote_plus

import httpx

from comporta.formats.text import GARBLED, UNICODE, encoding_of
from comporta.model.errors import DataError, RefusedError, SourceError
from comporta.model.i18n import _
from comporta.model.redaction import MASK
from comporta.model.secret_words import secret_sort
from comporta.model.secrets import require_host
from comporta.model.variables import BoundSecret

_EXCERPT = 300


@dataclass(frozen=True)
class Call:
    method: str
    url: httpx.URL = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Their names are in lower case."""
    content: bytes | None = field(default=None, repr=False)
    private: frozenset[str] = field(default=frozenset(), repr=False)
    """Values that a link to another origin must not repeat."""
    abroad: bool = False
    """It has left the origin that the user named, and carries no credentials."""
    bound: tuple[BoundSecret, ...] = ()
    """The secrets with `hosts` that it carries, or that its token came from. A Call to another host raises."""
    secret_url: bool = False
    """One of them is in the URL, so messages show only the origin."""

    def __post_init__(self) -> None:
        for secret in self.bound:
            require_host(secret, str(self.url), named=not self.secret_url)
            # A server that serves many sites picks one by this header.
            if self.headers.get("host", self.url.host).lower() not in (self.url.host, self.url.netloc.decode()):
                raise RefusedError(
                    _("the secret {name} is not sent with a Host header that names another host.", name=secret.name),
                    _("Remove that header."),
                )
        for name, value in self.headers.items():
            if re.search(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]", value):
                raise DataError(
                    _("the header {name} would hold a line break or a control character.", name=name),
                    _("Take it out of the value, or of the variable that fills it."),
                )

    def __str__(self) -> str:
        if self.secret_url:
            return f"{self.method} {self.url.scheme}://{self.url.netloc.decode()}/…"
        return f"{self.method} {shown(self.url)}"


@dataclass(frozen=True)
class Reply:
    call: Call
    status: int
    headers: httpx.Headers = field(repr=False)
    content: bytes = field(repr=False)

    def __str__(self) -> str:
        return f"{self.call} ({self.status} {httpx.codes.get_reason_phrase(self.status)}".rstrip() + ")"

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def start(self) -> str:
        """A sentence that quotes the start of the body."""
        head = self.content[: _EXCERPT * 8]
        text = head.decode(self._encoding(head), "replace")
        text = " ".join("".join(char if char.isprintable() else " " for char in text).split())
        if not text:
            return _("The reply is empty.")
        return _("The reply starts: {text}", text=text[:_EXCERPT] + "…" * (len(text) > _EXCERPT))

    def text(self, encoding: str | None = None) -> tuple[str, str]:
        """The body and its encoding."""
        name = encoding or self._encoding(self.content)
        stated = encoding or re.search("(?i)8859|1252|latin", self.headers.get("content-type", ""))
        with suppress(UnicodeError):
            text = self.content.decode(name).removeprefix("\ufeff")
            if stated or name in UNICODE or not GARBLED.search(text):
                return text, name
        raise DataError(
            _("the reply to {reply} is not text in one encoding. {start}", reply=self, start=self.start),
            _("Name its encoding in Encoding, such as cp1252."),
        )

    def _encoding(self, data: bytes) -> str:
        """The header only names a candidate, since old servers often get it wrong."""
        header = Message()
        header["content-type"] = self.headers.get("content-type", "")
        stated = "cp1252"
        with suppress(LookupError, ValueError):
            name = header.get_content_charset() or stated
            # This refuses a codec that is not for text, such as hex.
            "".encode(name)
            stated = codecs.lookup(name).name
        with suppress(ValueError):
            return encoding_of(data, (*UNICODE, "cp1252" if stated in ("utf-8", "ascii", "iso8859-1") else stated))
        # chardet does not know every charset.
        return stated


def parse_url(text: str, base: httpx.URL | None = None) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        url = base.join(text.strip()) if base else httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 65536:
            return url.copy_with(fragment=None)
    raise SourceError(
        _("{url} is not a web address.", url=re.sub(r"(?<=//)[^/]*@", "", text.partition("?")[0])[:_EXCERPT] or '""'),
        _("It must start with http:// or https:// and a host. Check the variables in it."),
    )


def shown(url: httpx.URL) -> str:
    pairs = [pair.partition("=") for pair in url.query.decode().split("&") if pair]
    query = "&".join(name + sign + (MASK if secret_sort(unquote_plus(name)) else v) for name, sign, v in pairs)
    text = f"{url.scheme}://{url.netloc.decode()}{url.raw_path.decode().partition('?')[0]}" + (query and f"?{query}")
    return text[:_EXCERPT] + "…" * (len(text) > _EXCERPT)


def turned_down(reply: Reply, advice: str) -> SourceError:
    if reply.call.abroad:
        advice = _(
            "A redirect or a link led to this other origin, which gets no credentials. If it is the API's own, "
            "name it in the URL."
        )
    return SourceError(_("{reply} failed. {start}", reply=reply, start=reply.start), advice)
