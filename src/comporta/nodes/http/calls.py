"""From options and variables to a request, and setting one parameter of it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from email.message import Message
from typing import Any
from urllib.parse import parse_qsl, unquote_plus

import httpx

from comporta.formats.json_values import parse_json
from comporta.http_client.messages import Call, parse_url
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.redaction import is_web
from comporta.model.secret_slots import SCHEME, SHORTEST_TOKEN
from comporta.model.secret_words import secret_sort
from comporta.model.secrets import require_host
from comporta.model.values import Body, to_json
from comporta.model.variables import plain
from comporta.model.web_landings import Scope, in_data, in_form, in_json, in_pairs, in_url, in_xml, percent

FORM = "application/x-www-form-urlencoded"


def build_call(
    method: str, url: str, query: Body, headers: dict[str, str], body: Any, scope: Scope, auth: Body | None = None
) -> Call:
    """`auth` is the options that will sign it. A token is as bound as the secrets that it was obtained with."""
    text, in_address = in_url(url, scope), scope.bound_in([url, query])
    for secret in in_address:
        # Before an error can quote a part of the text.
        require_host(secret, text, named=False)
        if not is_web(text):
            raise secret.misused()
    for secret in scope.bound_in([headers[name] for name in headers if name.lower() == "content-type"]):
        raise secret.misused()
    bound = scope.bound_in([url, query, headers, body, auth])
    secret_url = bool(in_address or (auth and auth.get("In") == "query" and scope.bound_in(auth)))
    address = parse_url(text)
    address = _with_query(address, "&".join(filter(None, [address.query.decode(), *in_pairs(query, scope)])))
    sent = {name.lower(): scope.fill(value) for name, value in headers.items()}
    content = None
    if body is not None:
        media = sent.setdefault("content-type", _media_type(body, scope))
        content = _encoded(_body_text(body, media.lower(), scope), media)
    return Call(method, address, sent, content, bound=bound, secret_url=secret_url)


def _media_type(body: Any, scope: Scope) -> str:
    opening = scope.fill(body).lstrip()[:1] if isinstance(body, str) else "{"
    if opening in ("{", "["):
        return "application/json"
    return "application/xml" if opening == "<" else FORM if re.match(r"[\w.\[\]-]+=", body) else "text/plain"


def _body_text(body: Any, media: str, scope: Scope) -> str:
    if not isinstance(body, str):
        is_form = media.startswith(FORM) and isinstance(body, dict)
        return "&".join(in_pairs(body, scope)) if is_form else to_json(in_data(body, scope))
    if media.startswith(FORM):
        return in_form(body, scope)
    # JSON is often sent under another type, and a value must not break out of it there either.
    if "json" in media or re.match(r'\s*(\[\s*)?\{\s*"', body):
        return in_json(body, scope)
    return in_xml(body, scope) if "xml" in media else scope.fill(body)


def _charset(media: str) -> str:
    header = Message()
    header["content-type"] = media
    return header.get_content_charset() or "utf-8"


def _encoded(text: str, media: str) -> bytes:
    try:
        return text.encode(_charset(media))
    except (LookupError, ValueError):
        raise DataError(
            _("the Body cannot be written in {charset}.", charset=_charset(media)),
            _("Name another charset in the Content-Type header."),
        ) from None


def _with_query(url: httpx.URL, query: str) -> httpx.URL:
    try:
        return url.copy_with(query=query.encode() or None)
    except (httpx.InvalidURL, ValueError):
        raise DataError(
            _("the URL's query is too long, or holds a character that is not encoded."),
            _("Send the values in a Body or through a Loop, and leave :raw off them."),
        ) from None


def with_parameter(call: Call, where: str, name: str, value: Any) -> Call:
    """The request with this parameter in place of any of that name. The rest keeps its spelling."""
    if where == "header":
        return replace(call, headers={**call.headers, name.lower(): plain(value)})
    if where == "query":
        return replace(call, url=_with_query(call.url, _with_pair(call.url.query.decode(), name, value)))
    media = call.headers["content-type"]
    text = (call.content or b"").decode(_charset(media))
    if media.lower().startswith(FORM):
        return replace(call, content=_encoded(_with_pair(text, name, value), media))
    try:
        document = parse_json(text, "Body")
    except DataError as error:
        # Its words quote a stretch of the body.
        raise DataError(_("the Body is not JSON."), error.advice) if call.bound else error from None
    return replace(call, content=_encoded(to_json(_with_member(document, name, value)), media))


def _with_pair(pairs: str, name: str, value: Any) -> str:
    found, wanted = [pair for pair in pairs.split("&") if pair], f"{percent(name)}={percent(plain(value))}"
    changed = [wanted if unquote_plus(pair.partition("=")[0]) == name else pair for pair in found]
    return "&".join(changed if wanted in changed else [*changed, wanted])


def _with_member(document: Any, path: str, value: Any) -> Any:
    steps, holder = re.findall(r"[^.\[\]]+", path), document
    try:
        for step in steps[:-1]:
            holder = holder[int(step)] if isinstance(holder, list) else holder.setdefault(step, {})
        holder[int(steps[-1]) if isinstance(holder, list) else steps[-1]] = value
    except (LookupError, ValueError, TypeError, AttributeError):
        raise DataError(
            _("the Body has no place {path} for the page.", path=path),
            _("Give Pagination's Parameter as a path into the Body, such as param[0].pagina."),
        ) from None
    return document


def named_secrets(call: Call) -> set[str]:
    """The values of the request that go by the name of a credential. Shorter ones are such as `max_tokens=100`."""
    named = [*parse_qsl(call.url.query.decode()), *call.headers.items()]
    media = call.headers.get("content-type", "")
    if text := call.content and call.content.decode(_charset(media)):
        with suppress(DataError):
            named += parse_qsl(text) if media.lower().startswith(FORM) else members(parse_json(text, "Body"))
    values = [SCHEME.sub("", value) for name, value in named if secret_sort(name) or SCHEME.match(value)]
    return {value for value in [*values, call.url.password] if len(value) >= SHORTEST_TOKEN}


def members(data: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each text in nested maps and lists, with the key that it is under."""
    if isinstance(data, str):
        yield name, data
    elif isinstance(data, list | dict):
        for key, item in data.items() if isinstance(data, dict) else ((name, item) for item in data):
            yield from members(item, str(key))
