"""Tells a failure that came with status 200 from a page that has no more records."""

import re
from collections.abc import Iterator
from typing import Any

from comporta.formats.envelope import bare, complaint, is_order, is_side, unaccented
from comporta.http_client.messages import Reply
from comporta.model.errors import DataError
from comporta.nodes.http.replies import Page, as_count, document_of

_MESSAGE = re.compile(".*(messages?|mensage(m|ns)|msgs?)|details?|detalhes?|information|avisos?|warnings?|texto?")
_STATE = re.compile(".*(motivo|reason|status)|description|descricao|title|notes?|result(ado)?|retorno|code|codigo")
"""These may as well be a record's own."""
_CODE = re.compile("(http|response)?(status(code)?|code)|cod(igo)?(status|retorno|http)?")
_FAILED = re.compile(
    r"(?<!sem )(?<!\bno )(?<!nenhum )(?<!nenhuma )(\berro|fail|falh)|exce(e?d|ss|pt|ca)|rate.?limit|query.?limit"
    r"|too many|limite? (de|ating|reach)|muitas (req|chamad|consult)|throttl|quota|\bcota|expir|invalid|unauth"
    r"|denied|negad|forbidden|permiss|\btoken|\bsessao|bloque|blocked|indisponi|unavailable|manutenc|maintenance"
    "|time.?out|timed out|try again|tente nov|aguarde|indevid|overload|sobrecarg|nao foi possivel|unable to|could not"
    "|sem (acesso|conex|autoriz|licenc|credit|suces)|no (access|connection)|nao (foi )?(realiz|conclu|process|autoriz)"
    "|unsucc"
)
_NO_ROWS = re.compile(
    r"nenhum|nao (ha|exist|possui|retorn|fo(i|ram) (encontr|localiz|retorn))|nao (encontr|localiz)|not.?found"
    r"|\bsem |(^|are |has |is )no |inexist|empty|vazi[ao]|\b(0|zero|fim|end|last|ultima)\b|zero_results"
    "|no.?(content|data|record|result)"
)
_FINE = re.compile(
    rf"{_NO_ROWS.pattern}|suc+es|\b(ok|done|20\d)\b|conclu|complet|(realiz|efetu|process)ad|fini?(ali[sz]|sh)"
)
_PAST_THE_END = re.compile(r"\b(pagina|page|offset)\b")


def failure_in(page: Page, before: Page | None) -> str | None:
    """The field by which the reply reports a failure. `before` is the latest page that had records."""
    records = page.records
    if records.items:
        holders = (_news(step, None, page.asked, deep=False) for step in records.trail if isinstance(step, dict))
        return next(filter(None, (complaint(holder, False) for holder in holders)), None)
    return _failure_without_records(page, before)


def _failure_without_records(page: Page, before: Page | None) -> str | None:
    news = _news(page.document, before.document if before else None, page.asked)
    texts = {path: unaccented(value) for path, key, value in _values(news) if _is_said(key) and isinstance(value, str)}
    if before and any(re.match("(a |the )?pag(e|ina) .*(exce|out of|fora d)", text) for text in texts.values()):
        return None
    if field := next((path for path, text in texts.items() if _FAILED.search(text)), None):
        return field
    has_none = any(map(_NO_ROWS.search, texts.values()))
    for path, key, value in _values(news):
        if _CODE.fullmatch(key) and has_none and as_count(value) == 404:
            return None
        if _CODE.fullmatch(key) and (value is False or 400 <= (as_count(value) or 0) < 600):
            return path
    objects = [each for each in (news if isinstance(news, list) else [news]) if isinstance(each, dict)]
    if field := next(filter(None, (complaint(each, True) for each in objects)), None):
        return field
    # Where the list is missing, or the page before said otherwise, any words but those for "no rows" are a failure.
    strange = (
        path
        for path, text in texts.items()
        if re.search("[a-z]", text)
        and (before or (page.records.absent and " " in text.strip()))
        and not _FINE.search(text)
    )
    return None if has_none else next(strange, None)


def stranger_in(page: Page, before: Page) -> str | None:
    """A field that stands in place of the records, and that the page before did not have."""
    if not page.records.absent:
        return None
    values = list(_values(page.document))
    if any(isinstance(value, str) and " " in value and _FINE.search(unaccented(value)) for *_names, value in values):
        return None
    known = {path for path, _key, _value in _values(before.document)}
    new = (path for path, _key, value in values if value and path not in known)
    usual = r"prev|anterior|total|count|pag|link|sync|\b(fim|end|done|last)\b"
    return next((path for path in new if not re.search(usual, path.lower())), None)


def error_as_record(page: Page) -> str | None:
    """The field of failure in a reply's only record, if that has nothing but an error and its message."""
    record = page.records.items[0] if len(page.records.items) == 1 else None
    if not isinstance(record, dict):
        return None
    others = [key for key in record if not (_MESSAGE.fullmatch(bare(key)) or complaint({key: record[key]}, True))]
    if len(others) < len(record) and {*map(bare, others)} <= {"status", "statuscode", "code", "codigo"}:
        return failure_in(Page(page.reply, record), None)
    return None


def speaks_of_the_end(reply: Reply) -> bool:
    """Whether the words of a refusal are about the page that was asked for, or say that there are no rows."""
    try:
        texts = [unaccented(value) for *_names, value in _values(document_of(reply)) if isinstance(value, str)]
    except DataError:
        return False
    return any(_PAST_THE_END.search(text) or (_NO_ROWS.search(text) and not _FAILED.search(text)) for text in texts)


def _is_said(key: str) -> bool:
    return bool(_MESSAGE.fullmatch(key) or _STATE.fullmatch(key))


def _news(value: Any, before: Any, asked: str, deep: bool = True) -> Any:
    """Without the states and messages that the request named, that the page before had, or that are an order's own."""
    if not isinstance(value, dict):
        return value
    news, earlier, own = {}, before if isinstance(before, dict) else {}, before is None and is_order(value)
    for name, each in value.items():
        key = bare(name)
        is_state = _STATE.fullmatch(key) or key == "situacao"
        is_own = (is_state and not complaint({name: each}, True)) or (isinstance(each, dict) and not is_side(name))
        if (own and is_own) or key in ("link", "links") or (isinstance(each, list) and each == earlier.get(name)):
            continue
        if isinstance(each, str | int) and (is_state or _MESSAGE.fullmatch(key)):
            is_echo = re.search(rf"\b{re.escape(name)}\W{{1,4}}{re.escape(str(each))}(?!\w)", asked)
            if is_echo or _wording(each) == _wording(earlier.get(name)):
                continue
        news[name] = _news(each, earlier.get(name), asked) if deep else each
    return news


def _wording(value: Any) -> Any:
    """A sentence without its numbers, which change from page to page."""
    return re.sub(r"\d+", "", value) if isinstance(value, str) and " " in value else value


def _values(document: Any) -> Iterator[tuple[str, str, Any]]:
    """Each plain value with its path and its bare name. Of a list, only the first few items."""
    waiting = [("", "message", document)]
    for path, key, value in waiting:
        if isinstance(value, dict):
            waiting += [(f"{path}.{name}".removeprefix("."), bare(name), each) for name, each in value.items()]
        elif isinstance(value, list):
            waiting += [(path, key, each) for each in value[:3]]
        else:
            yield path or "@", key, value
