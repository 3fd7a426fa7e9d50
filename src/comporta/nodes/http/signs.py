"""What a reply says of other pages, in the words that APIs usually have for it, in English and Portuguese."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations
from typing import Any
from urllib.parse import unquote_plus

import httpx

from comporta.formats.envelope import META, bare, is_entity, is_order, is_side
from comporta.nodes.http.records import speaks_of_pages
from comporta.nodes.http.replies import Page, as_count, as_flag

# These patterns are matched whole, against `bare` names.
_UNIT = "(elements?|elementos|ite[mn]s|records?|registros|results?|resultados|rows?|linhas|entries|hits|docs|objects)"
_PAGE = "(pages?|paginas?|pag)"
_MARK = "(link|url|uri|href|cursor|token|offset|start|skip|marker?|key|chave|id|number|index|query|path|position|after)"
_COUNT = "(n?tot(al)?|qt(de?)?|quantidade|num(ero|ber)?|nb|nr)+(de|of)?"
_MORE = re.compile(
    f"((has|tem|possui|existem?|ha)(more|next|mais|proxim[ao])|more|mais)({_UNIT}|{_PAGE}|data|dados|available|incollection)*"
    "|continua"
)
_CUT = re.compile("(is)?trunca(ted|do)|exceededtransferlimit|incompleteresults")
_LEFT = re.compile(f"remaining{_UNIT}|{_UNIT}(remaining|restantes)|restantes")
_LAST = re.compile(f"(is|eh?)?(last|ultim[ao]){_PAGE}?|endofstream|done|finished|fim")
_FIRST = re.compile(f"(is|eh?)?(first|primeir[ao]){_PAGE}?")
_EARLIER = re.compile(f"(has|tem|possui){_PAGE}?(prev(ious)?|anterior){_PAGE}?")
_NEXT = re.compile(
    f"(odata|{_MARK}|{_PAGE})*(next|prox(im[ao])?|seguinte|continuation|continuacao)"
    f"({_MARK}|{_PAGE}|{_UNIT}|continuation|batch|lote|set)*|lastevaluatedkey|continue"
)
_CURSOR = re.compile(
    f"(end|last|page|ultimo)?cursor|(search|starting)?after|scroll(id|token)|marker|bookmark|{_PAGE}token"
    "|(pagination|skip|resumption)(token|key)|token(de)?(paginacao|pagina)"
)
_PAGES = re.compile(
    f"{_COUNT}(pages|paginas)|(total|last|max){_PAGE}|ultima{_PAGE}?|{_PAGE}(count|total)|pages|paginas"
)
_CURRENT = re.compile("(current|first)?page|pagina(atual)?")
_TOTAL = re.compile(
    f"{_COUNT}{_UNIT}(count)?|total(count|size)|counttotal|{_UNIT}(total|filtered)|(odata|inline)count|numfound"
    f"|(qtde?|quantidade)total|total{_UNIT}?available|totalmatches|{_UNIT}(totais|encontrados|found)"
)
_ANY_COUNT = re.compile(f"total(geral)?|count|quantidade|qtde?|{_UNIT}count|{_COUNT}ite[mn]s")
"""These may as well count the page alone, or be an amount."""
_SIZE = re.compile(f"(page)?limite?|(n?reg|{_UNIT})?(per|por){_PAGE}|max{_UNIT}|{_PAGE}size|tamanho(da)?{_PAGE}")
_ASKED_SIZE = re.compile(f"{_SIZE.pattern}|size|tamanho|top|take|count|first|rows")
_FIGURES = re.compile(
    ".*(resumo|summary|tota(is|ls)|stat(istic)?s|shards|rate(limit)?|quota|cost|usage|timings?|filt(er|ro)s?"
    "|saldo|balance|estoque|stock|carteira|credito?s?|valor(es)?|amounts?)"
)
_ONWARD = ("next", "proximo", "proxima", "after")
_PLAIN_WORDS = ("pages", "paginas", "ultima", "done", "finished", "fim")
"""These may as well be about the thing that has them, such as its next due date."""
_DAY = re.compile(r"\d{4}-\d\d-\d\d|\d\d/\d\d/\d{4}")
_KEY = re.compile("^id|id$|^cod")
_AMOUNT = re.compile(r"-?\d{1,15}([.,]\d+)?")
_NO = frozenset({"false", "0", "-1", "n", "no", "nao", "não", "null", "none"})


@dataclass
class Signs:
    """Each text is the name of the field or the header that says so."""

    flag: str = ""
    """It says outright that more follow."""
    link: str = ""
    """It leads to a next page."""
    cursor: str = ""
    """It may lead to one; many APIs give it with their last page too."""
    earlier: str = ""
    """It says that pages come before."""
    size: str = ""
    """A page size that the records fill."""
    is_last: bool = False
    """A flag says that none follow."""
    leads_nowhere: bool = False
    """The field for a next page is empty."""
    totals: dict[str, int] = field(default_factory=dict)
    pages: dict[str, int] = field(default_factory=dict)

    def ends(self, pages: int, records: int) -> bool:
        """Whether it is the last page by its own words, after so many pages and records."""
        if self.flag or self.short(pages, records):
            return False
        # The count of a first page may be its own.
        met = [name for name, total in self.totals.items() if total == records and (pages > 1 or not is_own(name))]
        return self.is_last or pages in self.pages.values() or (not self.link and (self.leads_nowhere or bool(met)))

    def short(self, pages: int, records: int) -> str:
        """A count of records or of pages beyond those that were read, with its value."""
        beyond = [(name, total) for name, total in self.totals.items() if total > records]
        # A total that several pages have met is no page's own, and outranks a count of pages.
        if pages < 2 or records not in self.totals.values():
            beyond += [(name, count) for name, count in self.pages.items() if count > max(pages, 1)]
        return f"{beyond[0][0]} = {beyond[0][1]}" if beyond else ""

    def more(self, records: int) -> str:
        """What shows that a first page is not all."""
        if self.ends(1, records):
            return ""
        full = "" if records in self.totals.values() else self.size
        return self.flag or self.link or self.short(1, records) or self.cursor or full


def is_own(name: str) -> bool:
    """Whether a count of that name is as often the page's as the whole's."""
    return not re.search("tot|odata|found|filtered", name.rpartition(".")[2].lower()) and ".total." not in f".{name}"


def signs_of(page: Page) -> Signs:
    signs, records = Signs(), page.records.items
    asked = page.asked
    for name, value in re.findall(r"([A-Za-z][\w\[\]-]{0,40})\W{1,4}(\d{1,9})\b", asked):
        if _ASKED_SIZE.fullmatch(bare(name)) and int(value) == len(records) > 1:
            signs.size = f"{name} = {value}"
    if link_to("next", page.reply.headers):
        signs.link = "header:Link"
    if last := _last_page(link_to("last", page.reply.headers)):
        signs.pages["header:Link"] = last
    for holder, above in [*_in_headers(page.reply.headers), *_beside(page)]:
        paged = speaks_of_pages(holder) or above == "header:" or bool(META.fullmatch(bare(above)))
        fields = holder if paged else {name: holder[name] for name in holder if not _is_data(name, holder)}
        _read_words(signs, fields, above, len(records), asked)
        _read_counts(signs, fields, above, records, paged)
    return signs


def _is_data(name: str, holder: dict[str, Any]) -> bool:
    """Whether a field of an object that does not speak of pages only has the name of a sign."""
    key, value = bare(name), holder[name]
    if key in _ONWARD:
        return bool(_DAY.fullmatch(str(value))) and (key != "next" or is_entity(holder))
    return key in _PLAIN_WORDS and not isinstance(value, dict | list) and is_entity(holder)


def _read_words(signs: Signs, holder: dict[str, Any], above: str, records: int, asked: str) -> None:
    keys = [_key(name, above) for name in holder]
    for key, (name, value) in zip(keys, holder.items(), strict=True):
        path, flag = above + name, as_flag(value)
        # As numbers, `last` and `first` are pages.
        word = None if str(value).isdecimal() and not key.startswith("is") else flag
        if ((_MORE.fullmatch(key) or _CUT.fullmatch(key)) and flag) or (_LAST.fullmatch(key) and word is False):
            signs.flag = f"{path} = {str(value).lower()}"
        elif (_MORE.fullmatch(key) and flag is False) or (_LAST.fullmatch(key) and word):
            signs.is_last = True
        elif _LEFT.fullmatch(key) and as_count(value):
            signs.flag = f"{path} = {value}"
        elif (_FIRST.fullmatch(key) and word is False) or (_EARLIER.fullmatch(key) and flag):
            signs.earlier = f"{path} = {str(value).lower()}"
        elif _NEXT.fullmatch(key):
            if _is_set(value) and value != holder.get("self"):
                signs.link = path
            else:
                signs.leads_nowhere = True
        elif _CURSOR.fullmatch(key) and _is_set(value):
            # With a start beside it, it only marks the page's edge; and one that was sent is an echo.
            if not ({"before", "startcursor"} & {*keys} or f"={value}" in asked):
                signs.cursor = path
        elif key == "offset" and isinstance(value, str) and re.search("[A-Za-z]", value) and f"={value}" not in asked:
            signs.cursor = path
        elif _LAST.fullmatch(key) and _last_page(value):
            signs.pages[path] = _last_page(value)
        elif isinstance(value, list) and key.endswith(("link", "links", "navigation", "navegacao")):
            signs.link = path if any(map(_is_next, value)) else signs.link
            for link in value:
                if isinstance(link, dict) and link.get("rel") == "last" and (last := _last_page(link.get("href"))):
                    signs.pages[path] = last
        elif _SIZE.fullmatch(key) and as_count(value) == records > 1:
            signs.size = f"{path} = {value}"


def _read_counts(signs: Signs, holder: dict[str, Any], above: str, records: list[Any], paged: bool) -> None:
    keys = [_key(name, above) for name in holder]
    lists = [key for key, value in zip(keys, holder.values(), strict=True) if isinstance(value, list)]
    # An order with its items has a total of its own.
    thing = not paged and (is_order(holder) if lists else is_entity(holder))
    figures = thing or (bool(_FIGURES.fullmatch(bare(above))) and not paged)
    # As totalPedidos beside pedidos.
    named = {start + key for key in lists if not is_side(key) for start in ("total", "totalde", "qtd", "quantidade")}
    for key, (name, value) in zip(keys, holder.items(), strict=True):
        if isinstance(value, dict) and key == "total" and "relation" in value:
            name, value = f"{name}.value", value.get("value")
        if (count := as_count(value)) is None or (key == "recordstotal" and "recordsfiltered" in keys):
            continue
        if _PAGES.fullmatch(key) and not thing:
            current = [as_count(holder[own]) for own in holder if _CURRENT.fullmatch(bare(own))]
            from_zero = key.startswith(("last", "ultima")) and 0 in current
            signs.pages[above + name] = count + from_zero
        elif _ANY_COUNT.fullmatch(key) or key in named:
            if paged or not (figures or isinstance(value, Decimal) or _is_amount(count, records)):
                signs.totals[above + name] = count
        elif _TOTAL.fullmatch(key):
            signs.totals[above + name] = count


def _key(name: str, above: str) -> str:
    """A bare name. A header's loses the words before its usual ones, as in X-WP-Total."""
    if above != "header:":
        return bare(name).removeprefix("hydra")
    if re.search("limit|quota|rate|cost|time|request|retry|usage|quer(y|ies)|cache|error", name):
        return ""
    words = name.split("-")
    ends = [bare("".join(words[start:])) for start in range(len(words))]
    known = (_MORE, _CUT, _NEXT, _PAGES, _TOTAL, _CURSOR, _SIZE)
    usual = next((end for end in ends if end == "total" or any(each.fullmatch(end) for each in known)), "")
    if re.fullmatch(f"x(count|records|({_UNIT}|pagination)count)", ends[0]):
        return "count"
    return "" if usual == "after" else usual


def _in_headers(headers: httpx.Headers) -> Iterator[tuple[dict[str, Any], str]]:
    for name, value in headers.items():
        if name.endswith(("range", "resources")) and not value.startswith("bytes"):
            if found := re.search(r"/\s*(\d+)\s*$", value):
                yield {"total": found[1]}, f"header:{name}."
        elif "pagina" in name and value.startswith("{"):
            with suppress(ValueError, RecursionError):
                yield json.loads(value), f"header:{name}."
    yield dict(headers), "header:"


def _beside(page: Page) -> Iterator[tuple[dict[str, Any], str]]:
    """The objects around the records, with their paths. Not those of another list, which has pages of its own."""
    trail, records = {*map(id, page.records.trail)}, {*map(id, page.records.items)}
    waiting = [(page.document, "")] if id(page.document) in trail else []
    for holder, above in waiting:
        if isinstance(holder, list):
            waiting += [(each, above) for each in holder if isinstance(each, dict) and id(each) not in records]
            continue
        yield holder, above
        for name, value in holder.items():
            if id(value) in records or not isinstance(value, dict | list):
                continue
            is_meta = META.fullmatch(bare(name)) and (isinstance(value, dict) or len(value) == 1)
            if id(value) in trail or is_meta or (isinstance(value, dict) and not _has_records(value)):
                waiting.append((value, f"{above}{name}."))


def _has_records(holder: dict[str, Any]) -> bool:
    lists = (value for key, value in holder.items() if isinstance(value, list) and not is_side(key))
    return any(isinstance(item, dict) for each in lists for item in each[:1])


def _is_amount(total: int, records: list[Any]) -> bool:
    """Whether a field of the records adds up to it, or a price by a quantity does."""
    if total <= len(records):
        return False
    sums: Counter[Any] = Counter()
    for record in records:
        fields = record.items() if isinstance(record, dict) else ()
        numbers = [
            (name, float(str(value).replace(",", ".")))
            for name, value in fields
            if not isinstance(value, dict | list) and _AMOUNT.fullmatch(str(value)) and not _KEY.search(name.lower())
        ]
        sums.update(dict(numbers))
        sums.update({(one[0], other[0]): one[1] * other[1] for one, other in combinations(numbers[:8], 2)})
    return any(abs(each - total) < 0.005 for each in sums.values())


def _last_page(link: Any) -> int:
    """The number in a link to the last page, or 0."""
    found = re.search(r"[?&](?:page|pagina|page\[number\])=(\d{1,9})\b", unquote_plus(str(link)))
    return int(found[1]) if found else 0


def _is_set(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_is_set, [value[key] for key in ("href", "url") if key in value] or value.values()))
    return bool(value) and str(value).lower() not in _NO


def _is_next(link: Any) -> bool:
    """Whether an item of a list of links is named as the next, and has an address."""
    fields = {bare(key): value for key, value in link.items()} if isinstance(link, dict) else {}
    names = (fields.get(key) for key in ("rel", "relation", "relacao", "name", "nome", "type", "tipo", "label"))
    words = [bare(str(name).removesuffix("&raquo;")) for name in names if name]
    has_address = any(fields.get(key) for key in ("href", "url", "uri", "link"))
    return (has_address and any(map(_NEXT.fullmatch, words))) or _is_set(fields.get("next"))


def link_to(relation: str, headers: httpx.Headers) -> str | None:
    """httpx's own reading cuts a URL at a semicolon, and misses a `rel` of several words."""
    for url, rest in re.findall(r"<([^>]*)>([^<]*)", headers.get("link", "")):
        found = re.search(r';\s*rel\s*=\s*(?:"([^"]*)"|([^;,\s]+))', rest, re.I)
        if found and relation in (found[1] or found[2] or "").lower().strip("'").split():
            return str(url)
    return None
