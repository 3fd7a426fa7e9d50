"""Follows a redirect or a link. Credentials are sent along only within their own origin."""

from dataclasses import replace
from urllib.parse import unquote, unquote_plus

import httpx

from comporta.http_client.messages import Call, Reply, parse_url, shown
from comporta.model.errors import SourceError
from comporta.model.i18n import _
from comporta.model.redaction import Redactor
from comporta.model.variables import BoundSecret, plain

REDIRECTS = (301, 302, 303, 307, 308)


def linked(call: Call, url: httpx.URL) -> Call:
    """The same request at another address."""
    if not call.abroad and _at_home(call.url, url):
        return replace(call, url=url.copy_with(userinfo=url.userinfo or call.url.userinfo))
    target = url.raw_path.decode()
    if call.content or any(value in unquote(target) or value in unquote_plus(target) for value in call.private):
        raise SourceError(
            _(
                "{call} leads to another origin, {origin}, which would get the request's body or its credentials.",
                call=call,
                origin=shown(url.copy_with(raw_path=b"/")),
            ),
            _("If that origin is the API's own, name it in the URL."),
        )
    repeated = tuple(secret for secret in call.bound if _repeats(url, secret))
    return Call(call.method, url, private=call.private, abroad=True, bound=repeated, secret_url=bool(repeated))


def _repeats(url: httpx.URL, secret: BoundSecret) -> bool:
    sought = Redactor()
    sought.add([plain(secret.value)])
    # A link may carry another link, encoded once more.
    return any(map(sought.holds_whole, (str(url), unquote(str(url)), unquote_plus(unquote(str(url))))))


def redirected(reply: Reply) -> Call:
    """Only 303 turns a POST into a GET: without its body, a search would lose its filter and still give rows."""
    call = reply.call
    url = parse_url(reply.headers["location"], call.url)
    if reply.status == 303:
        headers = {name: value for name, value in call.headers.items() if name != "content-type"}
        call = replace(call, method="GET", headers=headers, content=None)
    return linked(call, url)


def _at_home(home: httpx.URL, url: httpx.URL) -> bool:
    # A scheme's own port reads as None, so this lets port 80 move up to 443.
    return (home.host, home.port) == (url.host, url.port) and url.scheme in (home.scheme, "https")
