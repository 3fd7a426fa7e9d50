"""Reads every page of every loop value, and gives the rows in the loop's order."""

import pickle
import uuid
from base64 import b64encode
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice, takewhile
from pathlib import Path
from typing import IO, Any

from comporta.columnar.stream import Stream, find_column
from comporta.formats.access import certificates
from comporta.formats.declared import declared_types
from comporta.formats.records import table_of
from comporta.http_client.client import Terms, Web, open_web
from comporta.http_client.messages import Call, Reply
from comporta.http_client.tasks import complete, for_each
from comporta.model.disk import discard, writing_to
from comporta.model.errors import ComportaError, DataError, RefusedError, SourceError
from comporta.model.i18n import _, number
from comporta.model.messages import advise
from comporta.model.variables import plain
from comporta.model.web_landings import Scope
from comporta.nodes.http.auth import Signer
from comporta.nodes.http.calls import build_call, named_secrets
from comporta.nodes.http.failures import error_as_record, failure_in, stranger_in
from comporta.nodes.http.loop import kept_type, loop_values, with_value
from comporta.nodes.http.options import HTTPOptions
from comporta.nodes.http.pages import Pager
from comporta.nodes.http.replies import Page, page_of, says_empty
from comporta.nodes.http.signs import signs_of
from comporta.nodes.http.usage import note_variables, possible_secrets
from comporta.nodes.kind import Input, NodeContext


def read(options: HTTPOptions, inputs: Sequence[Input], context: NodeContext) -> Stream:
    note_variables(options, context.rendering)
    loop, types = options.Loop, declared_types(options.Types)
    values = loop_values(loop, inputs, context) if loop else [None]
    if loop and loop.As and not find_column(loop.As, types) and (type := kept_type(values)):
        types[loop.As] = type
    reading = _Reading(options, context, context.scratch / f"{uuid.uuid4().hex}.pages")
    try:
        complete(partial(reading.fetch, values), context.runtime.cancellation)
    finally:
        # A reply's complaint is often why the pages then fail.
        for (code, doubt), message in reading.warnings.items():
            context.warn(code, message, doubt)
    with closing(reading.records()) as records:
        return table_of(islice(records, context.limit), types, context.runtime, context, context.known_columns)


@dataclass
class _Reading:
    """Pages go to disk as they come, so a slow loop value holds up neither the others nor memory."""

    options: HTTPOptions
    context: NodeContext
    file: Path
    places: list[tuple[int, int]] = field(default_factory=list)
    """For each page, its loop value's turn and its offset in the file."""
    rows: int = 0
    empty: int = 0
    notes: dict[str, None] = field(default_factory=dict)
    warnings: dict[tuple[str, bool], str] = field(default_factory=dict)
    """By code, and whether it is a doubt: one loop value's notice must not hide another's doubt."""

    async def fetch(self, values: list[Any]) -> None:
        options, context = self.options, self.context
        terms = Terms(options.Timeout, options.Retries, options.RequestsPerMinute, self._authority(), self._admit)
        turns = takewhile(lambda _turn: not self._has_enough(), enumerate(values))
        async with open_web(terms, context.log) as web:
            signer = Signer(options.Auth, web, context.hide, context.hide_in_rows)
            with writing_to(self.file.parent), self.file.open("wb") as file:
                at_once = options.Concurrency if context.limit is None else 1
                await for_each(turns, lambda turn: self._turn(*turn, web, signer, file), at_once)
        counts = {"requests": number(web.requests), "empty": number(self.empty), "rows": number(self.rows)}
        for line in [*self.notes, _("requests: {requests}; with no rows: {empty}; rows: {rows}.", **counts)]:
            context.log(line)

    @cached_property
    def _scope(self) -> Scope:
        return Scope(self.context.rendering.values, zones=self.context.rendering.zones).opened()

    def _admit(self, call: Call) -> None:
        self.context.admit(str(call.url))
        if call.url.userinfo:
            # It is sent as a Basic header, which an API may echo.
            self.context.hide_in_rows(b64encode(f"{call.url.username}:{call.url.password}".encode()).decode())

    def _authority(self) -> Path | None:
        options, reach = self.options, self.context.runtime.reach
        path = self.context.home / options.CAFile if options.CAFile else None
        if path and reach:
            path = certificates(path, reach)
            bound = self._scope.bound_in(options.model_dump(include={"URL", "Query", "Headers", "Body", "Auth"}))
            if bound and reach.allows(path, write=True):
                raise RefusedError(
                    _("the secret {name} is not sent with a CAFile that a job can write.", name=bound[0].name),
                    advise(
                        _("Put the file among the workspace's data files, or in a remote agent's home."),
                        _("Upload the file, or put it in a remote agent's home."),
                        "files",
                    ),
                )
        return path

    def records(self) -> Generator[Any, None, None]:
        with self.file.open("rb") as file:
            for _turn, offset in sorted(self.places):
                self.context.check_cancelled()
                file.seek(offset)
                yield from pickle.load(file)
        discard(self.file)

    def _warn(self, code: str, message: str, doubt: bool) -> None:
        self.warnings[code, doubt] = message

    def _has_enough(self) -> bool:
        return self.context.limit is not None and self.rows >= max(self.context.limit, 1)

    async def _turn(self, turn: int, value: Any, web: Web, signer: Signer, file: IO[bytes]) -> None:
        options, loop = self.options, self.options.Loop
        scope = replace(self._scope, loop={loop.Name: value} if loop else {})
        try:
            first = self._first_call(scope)
            if turn == 0:
                self.context.log(str(first))
            pager = Pager(options.Pagination, first, self._warn) if options.Pagination else None
            call: Call | None = pager.first() if pager else first
            while call and not self._has_enough():
                reply = await web.insist(partial(signer.send, call, scope), partial(self._is_final, pager))
                page = self._page(reply, pager)
                call, rows = pager.after(page) if pager else None, page.rows
                self.rows, self.empty = self.rows + len(rows), self.empty + (not rows)
                self.places.append((turn, file.tell()))
                pickle.dump(with_value(rows, loop.As, value) if loop and loop.As else rows, file)
        except ComportaError as error:
            if loop:
                error.cause = _("for {name} = {value}: {cause}", name=loop.Name, value=plain(value), cause=error.cause)
            raise

    def _first_call(self, scope: Scope) -> Call:
        options = self.options
        method = options.Method or ("GET" if options.Body is None else "POST")
        call = build_call(
            method, options.URL, options.Query, options.Headers, options.Body, scope, dict(options.Auth or {})
        )
        self.context.hide(*(secrets := named_secrets(call)))
        return replace(call, private=frozenset(secrets | possible_secrets(options, scope)))

    def _is_final(self, pager: Pager | None, reply: Reply) -> bool:
        return says_empty(reply, self.options) or bool(pager and reply.status == 500 and pager.is_past_end(reply))

    def _page(self, reply: Reply, pager: Pager | None) -> Page:
        if says_empty(reply, self.options):
            return Page(reply, None)
        try:
            page = page_of(reply, self.options, lambda line: self.notes.setdefault(line))
        except (DataError, SourceError):
            if pager and pager.is_past_end(reply):
                return Page(reply, None)
            raise
        before = pager.last if pager else None
        field = failure_in(page, before) or (before and stranger_in(page, before))
        # Only where no other path would do is '@' not a wish for the reply as it is.
        if (pager or self.options.Loop or self.options.DataPath != "@") and (error := error_as_record(page)):
            field, page = error, Page(reply, page.document)
        if pager and (pager.repeats_end(page) or (field and not page.records.items and pager.is_past_end(reply))):
            return Page(reply, None)
        if field:
            message = _(
                "the reply to {reply} complains in {field}, so it may lack rows. {start}",
                reply=reply,
                field=field,
                start=reply.start,
            )
            advice = _("Correct the request. If this is how the API says that there are no rows, set EmptyWhen.")
            self._warn("reply-errors", f"{message} {advice}", True)
        if pager is None and (sign := signs_of(page).more(len(page.records.items))):
            message = _("only one page was read, though its reply has {sign}. Set Pagination.", sign=sign)
            self._warn("more-pages", message, True)
        return page
