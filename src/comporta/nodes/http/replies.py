"""What a reply holds: its JSON, its rows, and the values that steer the paging."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any
from urllib.parse import unquote_plus

from jmespath.exceptions import JMESPathTypeError

from comporta.formats.json_values import parse_json, pick, search
from comporta.http_client.messages import Reply, turned_down
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.nodes.http.fields import IN_HEADER
from comporta.nodes.http.options import HTTPOptions
from comporta.nodes.http.records import Records, records_of

_ANSWERS = {
    **dict.fromkeys(("true", "1", "s", "sim", "y", "yes"), True),
    **dict.fromkeys(("false", "0", "n", "nao", "não", "no"), False),
}


@dataclass(frozen=True)
class Page:
    reply: Reply
    document: Any
    """None when the reply only says that there are no rows."""
    rows: list[Any] = field(default_factory=list)
    """What DataPath leaves of the records."""
    records: Records = field(default_factory=Records)

    @property
    def asked(self) -> str:
        """The request's query and the start of its body, which a reply may echo."""
        call = self.reply.call
        return unquote_plus(call.url.query.decode()) + " " + (call.content or b"")[:10_000].decode(errors="ignore")

    def at(self, path: str, option: str) -> Any:
        """A header's value, or what a path finds. Keys such as @odata.nextLink need no quotes."""
        if path.startswith(IN_HEADER):
            return self.reply.headers.get(path.removeprefix(IN_HEADER).strip())
        with suppress(KeyError):
            return _walk(self.document, path)
        try:
            return search(self.document, path, option)
        except DataError as error:
            # As contains(erro, 'x') fails on a reply that has no erro.
            if isinstance(error.__context__, JMESPathTypeError):
                return None
            raise

    def has(self, path: str, option: str) -> bool:
        """Whether the reply has that path, if only as a null."""
        with suppress(KeyError):
            _walk(self.document, path)
            return True
        return self.at(path, option) is not None


def _walk(document: Any, path: str) -> Any:
    """Unlike `search`, it tells an absent key from a null, and finds keys with dots in them at any depth."""
    for key, value in document.items() if isinstance(document, dict) else ():
        if key == path:
            return value
        if path.startswith(f"{key}."):
            with suppress(KeyError):
                return None if value is None else _walk(value, path[len(key) + 1 :])
    raise KeyError(path)


def as_count(value: Any) -> int | None:
    text = str(value).strip().removesuffix(".0") if isinstance(value, str | int | Decimal) else ""
    if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", text):
        text = text.replace(".", "")
    return int(text) if text.isdecimal() and len(text) < 30 else None


def as_flag(value: Any) -> bool | None:
    return _ANSWERS.get(str(value).lower()) if isinstance(value, str | int) else None


def document_of(reply: Reply, encoding: str | None = None, note: Callable[[str], None] = lambda _line: None) -> Any:
    text, found = reply.text(encoding)
    if not found.startswith("utf-8"):
        note(_("the replies are read as {encoding}.", encoding=found))
    try:
        return parse_json(text, _("the reply to {reply}", reply=reply))
    except DataError as error:
        advice = _("Check the URL and Auth. If the API sends this for no rows, name its status in EmptyStatus.")
        raise DataError(f"{error.cause} {reply.start}", advice) from None


def says_empty(reply: Reply, options: HTTPOptions) -> bool:
    if reply.status == 204 or reply.status in options.EmptyStatus:
        return True
    if options.EmptyWhen is None:
        return False
    try:
        document = document_of(reply, options.Encoding)
    except DataError:
        return False
    return Page(reply, document).at(options.EmptyWhen, "EmptyWhen") is True


def page_of(reply: Reply, options: HTTPOptions, note: Callable[[str], None]) -> Page:
    # A 202 or a 206 is a promise of the rows, or a part of them.
    if reply.status in (200, 201, 203) or (reply.status == 206 and options.Pagination):
        document = document_of(reply, options.Encoding, note)
        rows, records = _rows_of(Page(reply, document), options), records_of(document, options.DataPath)
        # Of an empty object, a path such as dados.{id: id} makes a row of nulls.
        is_blank = not records.items and all(
            isinstance(row, dict) and {*map(repr, row.values())} == {"None"} for row in rows
        )
        return Page(reply, document, [] if is_blank else rows, records)
    if reply.status == 206:
        raise turned_down(reply, _("It is only a part of the rows. Set Pagination."))
    if reply.status in (401, 403):
        raise turned_down(reply, _("Check Auth, the variables in it, and what that login may read."))
    raise turned_down(
        reply, _("Check the request. If this is how the API says that there are no rows, set EmptyStatus or EmptyWhen.")
    )


def _rows_of(page: Page, options: HTTPOptions) -> list[Any]:
    place = _("the reply to {reply}", reply=page.reply)
    several = options.Pagination or options.Loop
    if several and options.DataPath is None and not isinstance(page.document, list):
        # Told reply by reply, an empty page or an error would pass for a row, and an order's items for the order.
        raise DataError(
            _("{place} is not a list, so its rows cannot be told. {start}", place=place, start=page.reply.start),
            _("Name the list in DataPath, or write DataPath: '@' if each reply is one row."),
        )
    try:
        return pick(page.document, options.DataPath, place)
    except DataError as error:
        error.cause += f" {page.reply.start}"
        raise
