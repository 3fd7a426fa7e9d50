"""The usual ways in which a reply shows that more pages follow."""

import re
from collections.abc import Iterator
from typing import Any

import httpx

from comporta.nodes.http.replies import Page, as_count

_NEXT = re.compile(
    "(odata)?next(link|url|cursor|page|pagetoken|pageurl|recordsurl)?|has(more|next|nextpage)|proximapagina"
)
_PAGES = re.compile("total(de)?(pages|paginas)|lastpage|pagecount")
_TOTAL = re.compile("total(de)?(count|elements|items|itens|records|registros|results)|odatacount|totalsize")


def sign_of_more(page: Page, rows: list[Any]) -> str | None:
    """The name of what shows it, in a first page."""
    if next_link(page.reply.headers):
        return "header:Link"
    for key, name, value in _beside(page, rows):
        flagged = _NEXT.fullmatch(key) and value and value not in ("false", "N")
        if flagged or (_PAGES.fullmatch(key) and (as_count(value) or 0) > 1):
            return name
    return next((name for name, total in totals(page, rows).items() if total > len(rows)), None)


def totals(page: Page, rows: list[Any]) -> dict[str, int]:
    """By name, what looks like the number of rows in all pages. With a fraction, `total` is money."""
    return {
        name: as_count(value) or 0
        for key, name, value in _beside(page, rows)
        if _TOTAL.fullmatch(key) or (key in ("total", "count") and type(value) is int)
    }


def _beside(page: Page, rows: list[Any]) -> Iterator[tuple[str, str, Any]]:
    """The fields around the rows: each name in bare letters, as written, and its value."""
    waiting = [page.document] if isinstance(page.document, dict) else []
    for holder in waiting:
        # The fields of a lone record say nothing of pages.
        if not (len(rows) == 1 and holder is rows[0]):
            waiting += [value for value in holder.values() if isinstance(value, dict)]
            yield from ((re.sub("[^a-z]", "", name.lower()), name, value) for name, value in holder.items())


def next_link(headers: httpx.Headers) -> str | None:
    """httpx's own reading cuts a URL at a semicolon, and misses a `rel` of several words."""
    for url, rest in re.findall(r"<([^>]*)>([^<]*)", headers.get("link", "")):
        found = re.search(r';\s*rel\s*=\s*(?:"([^"]*)"|([^;,\s]+))', rest, re.I)
        if found and "next" in (found[1] or found[2] or "").lower().split():
            return str(url)
    return None
