"""The usual ways in which a reply shows that more pages follow."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import httpx

from comporta.nodes.http.replies import Page, as_count

_NEXT = re.compile(
    "(odata)?next(link|url|cursor|page|pagetoken|pageurl|recordsurl)?|has(more|next|nextpage)|proximapagina"
)
_PAGES = re.compile("total(de)?(pages|paginas)|lastpage|pagecount")
_TOTAL = re.compile("total(de)?(count|elements|items|itens|records|registros|results)|odatacount|totalsize")
_ONWARD = re.compile("next|prox|seguinte|cursor|continu|after|scroll|marker|pagetoken|paginatoken")
_SIZE = re.compile("limite?|size|top|take|count|first|(max|per|por|page|pagina|tamanho|registros|itens).*")
_KEY = re.compile("^id|id$|^cod")
_NO = frozenset({"false", "0", "-1", "n", "no", "nao", "não", "null", "none"})


def sign_of_more(page: Page, rows: list[Any]) -> str | None:
    """What shows it in a first page, with its value."""
    if next_link(page.reply.headers):
        return "header:Link"
    fields = list(_beside(page, rows))
    # Some APIs give a cursor even with their last page, and say apart that it is the last.
    ended = any(key.startswith("has") and _NEXT.fullmatch(key) and not _is_set(value) for key, _name, value in fields)
    for key, name, value in fields:
        if (_NEXT.fullmatch(key) and _is_set(value) and not ended) or (key == "links" and _links_on(value)):
            return name
        if _PAGES.fullmatch(key) and (as_count(value) or 0) > 1:
            return f"{name} = {value}"
    listed = records_in(page, rows)
    return next((f"{name} = {total}" for name, total in totals(page, rows).items() if total > listed), None)


def may_go_on(page: Page, rows: list[Any]) -> bool:
    """Whether more may follow a first page that lacks the expected cursor, as the last page of many APIs does."""
    if sign_of_more(page, rows):
        return True
    fields = list(_beside(page, rows))
    if records_in(page, rows) in totals(page, rows).values():
        return False
    if any(_ONWARD.search(key) and _is_set(value) for key, _name, value in fields):
        return True
    sizes = [(_bare(name), value) for name, value in page.reply.call.url.params.multi_items()]
    sizes += [(key, value) for key, _name, value in fields]
    return any(_SIZE.fullmatch(key) and as_count(value) == len(rows) for key, value in sizes)


def totals(page: Page, rows: list[Any]) -> dict[str, int]:
    """The values that look like the number of rows in all pages, by name."""
    return {
        name: as_count(value) or 0
        for key, name, value in _beside(page, rows)
        if _TOTAL.fullmatch(key) or (key in ("total", "count") and type(value) is int and not _is_amount(value, rows))
    }


def records_in(page: Page, rows: list[Any]) -> int:
    """The page's records as the API counts them; DataPath may keep only some."""
    return max([len(rows), *(len(value) for _key, _name, value in _beside(page, rows) if isinstance(value, list))])


def _is_amount(total: int, rows: list[Any]) -> bool:
    """A `total` that a field of the rows adds up to is money, as one with a fraction is."""
    sums: Counter[str] = Counter()
    for row in rows:
        for name, value in row.items() if isinstance(row, dict) else ():
            if type(value) in (int, Decimal) and not _KEY.search(name.lower()):
                sums[name] += value
    return total != len(rows) and total in sums.values()


def _is_set(value: Any) -> bool:
    return bool(value) and str(value).lower() not in _NO


def _links_on(links: Any) -> bool:
    found = (link for link in links if isinstance(link, dict)) if isinstance(links, list) else ()
    return any(link.get("rel") == "next" and (link.get("href") or link.get("url")) for link in found)


def _bare(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def _beside(page: Page, rows: list[Any]) -> Iterator[tuple[str, str, Any]]:
    """The fields around the rows: each name in bare letters, as written, and its value."""
    waiting = [page.document] if isinstance(page.document, dict) else []
    for holder in waiting:
        # The fields of a lone record say nothing of pages.
        if not (len(rows) == 1 and holder is rows[0]):
            waiting += [value for value in holder.values() if isinstance(value, dict)]
            yield from ((_bare(name), name, value) for name, value in holder.items())


def next_link(headers: httpx.Headers) -> str | None:
    """httpx's own reading cuts a URL at a semicolon, and misses a `rel` of several words."""
    for url, rest in re.findall(r"<([^>]*)>([^<]*)", headers.get("link", "")):
        found = re.search(r';\s*rel\s*=\s*(?:"([^"]*)"|([^;,\s]+))', rest, re.I)
        if found and "next" in (found[1] or found[2] or "").lower().split():
            return str(url)
    return None
