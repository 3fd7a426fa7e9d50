"""Where the pages of one request lead, and when they have truly ended."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from comporta.http_client.links import linked
from comporta.http_client.messages import Call, parse_url
from comporta.model.errors import SourceError
from comporta.model.i18n import _, number
from comporta.model.values import to_json
from comporta.model.variables import plain
from comporta.nodes.http.calls import with_parameter
from comporta.nodes.http.options import PaginationOptions
from comporta.nodes.http.replies import Page, as_count
from comporta.nodes.http.signs import may_go_on, next_link, records_in, sign_of_more, totals

_ANSWERS = {
    **dict.fromkeys(("true", "1", "s", "sim", "y", "yes"), True),
    **dict.fromkeys(("false", "0", "n", "nao", "não", "no"), False),
}


@dataclass
class Pager:
    options: PaginationOptions
    base: Call
    warn: Callable[[str, str, bool], None]
    """Takes a code, a message, and whether it is a doubt."""
    pages: int = 0
    rows: int = 0
    stated: dict[str, int] = field(default_factory=dict)
    """The greatest that TotalPath and PagesPath have said: rows deleted meanwhile push unread ones out of sight."""
    hinted: dict[str, int] = field(default_factory=dict)
    """Totals that the first page states, and that no option names."""
    seen: set[Any] = field(default_factory=set)
    records: int = 0
    """As the API counts them, before DataPath."""
    hashes: set[int] = field(default_factory=set)
    repeated: str = ""
    """A row that came on two pages. Looked for only beside a TotalPath."""

    def first(self) -> Call:
        return self._counted() if self.options.Type in ("page", "offset") else self.base

    def after(self, page: Page, rows: list[Any]) -> Call | None:
        self.pages, self.rows = self.pages + 1, self.rows + len(rows)
        self.records += records_in(page, rows)
        if self.options.TotalPath and not self.repeated:
            hashes = {hash(repr(row)): row for row in rows}
            self.repeated = next((to_json(row)[:80] for mark, row in hashes.items() if mark in self.hashes), "")
            self.hashes.update(hashes)
        if self.pages == 1 and not self.options.TotalPath:
            self.hinted = totals(page, rows)
        if rows:
            digest = hashlib.sha256(repr(rows).encode()).digest()
            self._refuse_repeat(digest, _("{reply} brought the same rows as an earlier page.", reply=page.reply))
        more = self._more(page, rows) if page.document is not None else False
        call = None if more is False else self._next(page, rows, more)
        if call is None:
            self._check_end(page, more)
        elif self.pages >= self.options.MaxPages:
            raise SourceError(
                _("the pages go on after {count}, at {reply}.", count=number(self.pages), reply=page.reply),
                _("Raise Pagination's MaxPages, or ask for larger pages."),
            )
        return call

    def _more(self, page: Page, rows: list[Any]) -> bool | None:
        """What the reply says of further pages, if anything."""
        for option in ("TotalPath", "PagesPath"):
            if (path := getattr(self.options, option)) is None:
                continue
            if (count := as_count(page.at(path, option))) is not None:
                self.stated[option] = max(count, self.stated.get(option, 0))
            elif rows and option not in self.stated:
                raise self._not_found(page, option, _("a whole number"))
        if self.options.HasMorePath:
            answer = _ANSWERS.get(plain(page.at(self.options.HasMorePath, "HasMorePath")).lower())
            if answer is None and rows:
                raise self._not_found(page, "HasMorePath", _("true or false"))
            return answer
        if "PagesPath" in self.stated:
            return self.pages < self.stated["PagesPath"]
        # A total that the rows have passed is no total, and one that the first page meets may count just that page.
        doubted = self.pages == 1 and rows and (self._onward(page) or sign_of_more(page, rows))
        return False if self.rows == self.stated.get("TotalPath") and not doubted else None

    def _onward(self, page: Page) -> Any:
        """The next cursor or link."""
        path = self.options.NextPath
        value = page.at(path, "NextPath") if path else next_link(page.reply.headers)
        return None if value is False or value == "" else value

    def _next(self, page: Page, rows: list[Any], more: bool | None) -> Call | None:
        options = self.options
        if options.Type in ("page", "offset"):
            return self._counted() if rows or (more and options.Type == "page") else None
        path, value = options.NextPath, self._onward(page)
        if value is None:
            present = page.has(path, "NextPath") if path else "link" in page.reply.headers
            if rows and not present and self.pages == 1 and more is None and not self.stated:
                message = _(
                    "only one page was read, since its reply has no {path}. Check NextPath; if it is right, "
                    "set TotalPath or HasMorePath to confirm the end.",
                    path=path or "header:Link",
                )
                self.warn("single-page", message, may_go_on(page, rows))
            return None
        if isinstance(value, list | dict) and (options.Type, options.In) != ("cursor", "body"):
            raise self._not_found(page, "NextPath", _("text or a number"))
        self._refuse_repeat(plain(value), _("{reply} gave a cursor or link that came before.", reply=page.reply))
        if options.Type == "cursor":
            return with_parameter(self.base, options.In, options.parameter, value)
        return linked(page.reply.call, parse_url(plain(value), page.reply.call.url))

    def _counted(self) -> Call:
        value = (self.options.Start or 0) + (self.pages if self.options.Type == "page" else self.rows)
        return with_parameter(self.base, self.options.In, self.options.parameter, value)

    def _check_end(self, page: Page, more: bool | None) -> None:
        total = self.stated.get("TotalPath", self.rows)
        advice = _("Check Pagination's Start, Parameter and NextPath. If rows changed meanwhile, run it again.")
        counts = {"rows": number(self.rows), "total": number(total)}
        if self.rows < total:
            cause = _("the pages ended at {reply} with {rows} of the {total} rows stated.", reply=page.reply, **counts)
            raise SourceError(cause, advice)
        if more or (self.rows and not self.options.HasMorePath and self.pages < self.stated.get("PagesPath", 0)):
            raise SourceError(_("the pages ended at {reply}, though more were stated.", reply=page.reply), advice)
        if short := [name for name, hint in self.hinted.items() if hint > self.records]:
            message = _(
                "the pages ended with {rows} rows, though the first reply's {name} is {total}.",
                name=short[0],
                rows=number(self.rows),
                total=number(self.hinted[short[0]]),
            )
            self.warn("more-pages", f"{message} {advice}", True)
        promised = self.pages > 1 and self.options.Type in ("cursor", "next_link") and not self.stated
        if promised and page.document is None and page.reply.status >= 400:
            message = _("the pages ended at {reply}, which the page before had pointed to.", reply=page.reply)
            self.warn("more-pages", f"{message} {advice}", True)
        if self.rows > total:
            message = _("{rows} rows came where TotalPath states {total}.", **counts)
            if self.repeated:
                message += " " + _("Some came twice, such as {example}.", example=self.repeated) + " " + advice
            # With no row twice, it is the total that is off: the pages were read to their end.
            self.warn("total-exceeded", message, bool(self.repeated))

    def _refuse_repeat(self, mark: Any, cause: str) -> None:
        if mark in self.seen:
            raise SourceError(
                cause,
                _(
                    "Check Pagination's Parameter and In, which the API may be ignoring. If it repeats its last page, "
                    "say where the end is with TotalPath, PagesPath or HasMorePath."
                ),
            )
        self.seen.add(mark)

    def _not_found(self, page: Page, option: str, wanted: str) -> SourceError:
        cause = _(
            "{option} ({path}) does not find {wanted} in the reply to {reply}. {start}",
            option=option,
            path=getattr(self.options, option),
            wanted=wanted,
            reply=page.reply,
            start=page.reply.start,
        )
        return SourceError(cause, _("Correct Pagination's {option}.", option=option))
