"""The usual ways in which a reply shows that more pages follow."""

import re
from typing import Any

import httpx

from comporta.nodes.http.replies import Page, as_count

_NEXT = re.compile("(odata)?next(link|url|cursor|page|pagetoken|pageurl)?|has(more|next|nextpage)|proximapagina")
_PAGES = re.compile("total(de)?(pages|paginas)|lastpage|pagecount")
_TOTAL = re.compile("total(de)?(count|elements|items|itens|records|registros|results)|odatacount")
_PAGING = {"page", "pagina", "perpage", "pagesize", "offset", "limit"}


def sign_of_more(page: Page, rows: list[Any]) -> str | None:
    """The name of what shows it, in a first page."""
    if next_link(page.reply.headers):
        return "header:Link"
    if not isinstance(page.document, dict) or _is_one_record(page, rows):
        return None
    nested = [item for value in page.document.values() if isinstance(value, dict) for item in value.items()]
    found = {re.sub("[^a-z]", "", name.lower()): (name, value) for name, value in [*page.document.items(), *nested]}
    for key, (name, value) in found.items():
        count = as_count(value) or 0
        # Alone, `total` may well be money.
        is_total = _TOTAL.fullmatch(key) or (key == "total" and _PAGING & found.keys())
        flagged = _NEXT.fullmatch(key) and value and value not in ("false", "N")
        if flagged or (_PAGES.fullmatch(key) and count > 1) or (is_total and count > len(rows)):
            return str(name)
    return None


def _is_one_record(page: Page, rows: list[Any]) -> bool:
    """Bare or wrapped. Its fields say nothing of pages."""
    return len(rows) == 1 and any(rows[0] is each for each in [page.document, *page.document.values()])


def next_link(headers: httpx.Headers) -> str | None:
    """httpx's own reading cuts a URL at a semicolon, and misses a `rel` of several words."""
    for url, rest in re.findall(r"<([^>]*)>([^<]*)", headers.get("link", "")):
        found = re.search(r';\s*rel\s*=\s*(?:"([^"]*)"|([^;,\s]+))', rest, re.I)
        if found and "next" in (found[1] or found[2] or "").lower().split():
            return str(url)
    return None
