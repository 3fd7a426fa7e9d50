"""Where the pages of one request lead, and when they have truly ended."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from comporta.formats.envelope import bare
from comporta.http_client.links import linked
from comporta.http_client.messages import Call, Reply, parse_url
from comporta.model.errors import SourceError
from comporta.model.i18n import _, number
from comporta.model.variables import plain
from comporta.nodes.http.calls import with_parameter
from comporta.nodes.http.failures import speaks_of_the_end
from comporta.nodes.http.options import PaginationOptions
from comporta.nodes.http.repeats import Repeats
from comporta.nodes.http.replies import Page, as_count, as_flag
from comporta.nodes.http.signs import Signs, is_own, link_to, signs_of

_PAGE_NUMBERS = ("page", "pagina", "pagenumber", "numeropagina", "npagina")


@dataclass
class Pager:
    options: PaginationOptions
    base: Call
    warn: Callable[[str, str, bool], None]
    """Takes a code, a message, and whether it is a doubt."""
    pages: int = 0
    filled: int = 0
    """The pages up to the last that had records."""
    records: int = 0
    """As the API counts them, before DataPath."""
    stated: dict[str, int] = field(default_factory=dict)
    """The greatest that TotalPath and PagesPath have said: rows deleted meanwhile push unread ones out of sight."""
    hinted: Signs = field(default_factory=Signs)
    """What the first page says in fields that no option names."""
    confirming: bool = False
    """The pages seem to have ended, and one more is asked for to be sure. The API may refuse it, or repeat itself."""
    last: Page | None = None
    """The latest page that had records."""
    seen: set[Any] = field(default_factory=set)
    repeats: Repeats = field(default_factory=Repeats)

    def first(self) -> Call:
        return self._counted() if self._counts else self.base

    def after(self, page: Page) -> Call | None:
        """The next request, or None at the end."""
        records = page.records.items
        if self.confirming and not records:
            self._check_counts(page)
            return None
        self.pages, self.records = self.pages + 1, self.records + len(records)
        if records:
            self._refuse_repeat(_digest(page), _("{reply} brought the same rows as an earlier page.", reply=page.reply))
            self.filled, self.last = self.pages, page
            self.repeats.add(records)
        signs = signs_of(page) if page.document is not None else Signs()
        if self.pages == 1:
            self.hinted = signs
        elif records:
            for name in self.hinted.totals.keys() & signs.totals.keys():
                self.hinted.totals[name] = max(self.hinted.totals[name], signs.totals[name])
        self.confirming = signs.ends(self.pages, self._distinct)
        more = self._more(page, signs) if page.document is not None else False
        self.confirming &= more is None
        call = None if more is False else self._next(page, signs, more)
        if call is None:
            self._check_counts(page)
            self._check_end(page, signs, more)
        elif self.pages >= self.options.MaxPages:
            raise SourceError(
                _("the pages go on after {count}, at {reply}.", count=number(self.pages), reply=page.reply),
                _("Raise Pagination's MaxPages, or ask for larger pages."),
            )
        return call

    def repeats_end(self, page: Page) -> bool:
        """Whether it is a page that came before, where the pages had ended or had become an envelope with no rows."""
        is_hollow = self.options.Type == "page" and self.pages > 1 and len(page.records.items) == 1 and not page.rows
        return (self.confirming or is_hollow) and _digest(page) in self.seen

    def is_past_end(self, reply: Reply) -> bool:
        """Whether a refusal confirms the end. A first page's count may be its own, so not any failure will do."""
        if not self.confirming or reply.status in (401, 403):
            return False
        is_refusal = 400 <= reply.status < (501 if self.stated else 500)
        said = self.records and (self.hinted.is_last or self.hinted.pages or self.hinted.leads_nowhere)
        return bool(self.pages > 1 or said or is_refusal or speaks_of_the_end(reply))

    @property
    def _counts(self) -> bool:
        return self.options.Type in ("page", "offset")

    @property
    def _distinct(self) -> int:
        return self.records - self.repeats.found

    def _more(self, page: Page, signs: Signs) -> bool | None:
        """What the fields that the options name say of further pages, if anything."""
        options, records = self.options, page.records.items
        for option in ("TotalPath", "PagesPath"):
            if (path := getattr(options, option)) is None:
                continue
            if (count := as_count(page.at(path, option))) is not None:
                self.stated[option] = max(count, self.stated.get(option, 0))
            elif records and option not in self.stated:
                raise self._not_found(page, option, _("a whole number"))
        if options.HasMorePath:
            answer = as_flag(page.at(options.HasMorePath, "HasMorePath"))
            if answer is None and records:
                raise self._not_found(page, "HasMorePath", _("true or false"))
            return answer
        if "PagesPath" in self.stated:
            return self.pages < self.stated["PagesPath"]
        # A total that the records have passed is no total.
        if self.stated.get("TotalPath") not in (self.records, self._distinct):
            return None
        # One that the first page meets may count just that page.
        own = self.pages == 1 and not self.confirming and is_own(options.TotalPath or "")
        led_on = self.pages == 1 and (self._onward(page) or signs.more(self.records))
        if records and (own or led_on or self.repeats.found):
            self.confirming |= not led_on
            return None
        return False

    def _onward(self, page: Page) -> Any:
        """The next cursor or link."""
        path = self.options.NextPath
        value = page.at(path, "NextPath") if path else link_to("next", page.reply.headers)
        return None if value is False or value == "" else value

    def _next(self, page: Page, signs: Signs, more: bool | None) -> Call | None:
        options = self.options
        if self._counts:
            if page.records.items or (more and options.Type == "page"):
                return self._counted()
            # An API that counts from 1 may have a page 0 with nothing in it, and one that filters, an empty page.
            may_go_on = (options.Start, self.pages) == (0, 1) or bool(signs.link and not signs.flag)
            self.confirming = options.Type == "page" and may_go_on and not self.confirming
            return self._counted() if self.confirming else None
        if (value := self._onward(page)) is None or (self.confirming and plain(value) in self.seen):
            return None
        if isinstance(value, list | dict) and (options.Type, options.In) != ("cursor", "body"):
            raise self._not_found(page, "NextPath", _("text or a number"))
        self._refuse_repeat(plain(value), _("{reply} gave a cursor or link that came before.", reply=page.reply))
        # An empty page that names a next one is not the end.
        self.confirming &= bool(page.records.items)
        if options.Type == "cursor":
            return with_parameter(self.base, options.In, options.parameter, value)
        return linked(page.reply.call, parse_url(plain(value), page.reply.call.url))

    def _counted(self) -> Call:
        value = (self.options.Start or 0) + (self.pages if self.options.Type == "page" else self.records)
        return with_parameter(self.base, self.options.In, self.options.parameter, value)

    def _check_counts(self, page: Page) -> None:
        """Compares what was read with the totals."""
        options, total = self.options, self.stated.get("TotalPath")
        counts = {"rows": number(self.records), "total": number(total or 0)}
        if total and self.records < total:
            cause = _(
                "the pages ended at {reply} with {rows} of the {total} records stated.", reply=page.reply, **counts
            )
            raise SourceError(cause, _advice())
        twice = _("Some came twice, such as {example}.", example=self.repeats.example) if self.repeats.found else ""
        if total is not None and self.records > total:
            message = _("{rows} records came where TotalPath states {total}.", **counts)
            # With no record twice, it is the total that is off: the pages were read to their end.
            self.warn("total-exceeded", f"{message} {twice} {_advice()}" if twice else message, bool(twice))
        elif twice:
            self._doubt(_("the pages overlap, so records are doubled and others may be missing.") + f" {twice}")
        if total is not None:
            return
        hinted = replace(self.hinted, pages=self.hinted.pages | self.stated)
        met = self.records in hinted.totals.values()
        if short := hinted.short(self.filled, self.records):
            self._doubt(_("the pages ended with {rows} records, though a reply has {sign}.", sign=short, **counts))
        elif hinted.earlier and options.Start and self._counts:
            self._doubt(_("the first page that was read has {sign}, so others come before it.", sign=hinted.earlier))
        elif options.Type == "offset" and bare(options.parameter) in _PAGE_NUMBERS and self.records > 1 and not met:
            message = _(
                "{name} is sent an offset, though it is named as a page. Use Type: page.", name=options.parameter
            )
            self.warn("more-pages", message, True)

    def _check_end(self, page: Page, signs: Signs, more: bool | None) -> None:
        """Looks in the last reply for a sign of more that was not followed."""
        options, path, records = self.options, self.options.NextPath, page.records.items
        if more or (self.records and not options.HasMorePath and self.pages < self.stated.get("PagesPath", 0)):
            raise SourceError(_("the pages ended at {reply}, though more were stated.", reply=page.reply), _advice())
        if page.document is None:
            if self.pages > 1 and not (self._counts or self.stated) and page.reply.status >= 400:
                self._doubt(_("the pages ended at {reply}, which the page before had pointed to.", reply=page.reply))
            return
        if signs.ends(self.pages, self.records):
            return
        # Some APIs lead on from any page, an empty one too, so an option that has proved itself outranks a link.
        ended = more is False and (options.HasMorePath or self.pages > 1)
        leads = not ended and (records or (self.pages == 1 and not self._counts))
        sign = signs.flag or (signs.link if leads else "")
        if self.pages == 1 and records and more is None and not self.stated:
            sign = sign or signs.more(self.records)
            if not (page.has(path, "NextPath") if path else "link" in page.reply.headers):
                message = _(
                    "only one page was read, since its reply has no {path}. Check NextPath; if it is right, "
                    "set TotalPath or HasMorePath to confirm the end.",
                    path=path or "header:Link",
                )
                self.warn("single-page", message, bool(sign))
                return
            sign = "" if sign == signs.size else sign
        if sign:
            self._doubt(_("the pages ended at {reply}, though it has {sign}.", reply=page.reply, sign=sign))

    def _doubt(self, message: str) -> None:
        self.warn("more-pages", f"{message} {_advice()}", True)

    def _refuse_repeat(self, mark: Any, cause: str) -> None:
        if mark in self.seen:
            raise SourceError(
                cause,
                _(
                    "Check Pagination's Start, and its Parameter and In, which the API may be ignoring. If it repeats "
                    "its last page, say where the end is with TotalPath, PagesPath or HasMorePath."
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


def _digest(page: Page) -> bytes:
    return hashlib.sha256(repr(page.records.items).encode()).digest()


def _advice() -> str:
    return _("Check Pagination's Type, Start, Parameter and paths. If records changed meanwhile, run it again.")
