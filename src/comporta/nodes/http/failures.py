"""Tells a failure that came with status 200 from a page that has no more records."""

import re
from collections.abc import Iterator
from typing import Any

from comporta.formats.envelope import bare, complaint, unaccented
from comporta.nodes.http.replies import Page, as_count

_MESSAGE = re.compile(
    ".*(messages?|mensage(m|ns)|msgs?|motivo|reason|status)|details?|detalhes?|description|descricao|title|notes?"
    "|information|avisos?|warnings?|text|texto|result(ado)?|retorno|code|codigo"
)
_OF_AN_ERROR = ("message", "mensagem", "msg", "status", "code")
_CODE = re.compile("(http|response)?(status(code)?|code)|cod(igo)?(status|retorno|http)?")
_FAILED = re.compile(
    r"(?<!sem )(?<!no )(?<!nenhum )\berro|fail|falh|exce(ed|ss|pt|ca)|rate.?limit|query.?limit|limite? (de|ating|reach)"
    r"|too many|throttl|quota|\bcota|expir|invalid|unauth|nao autoriz|denied|negad|forbidden|bloque|blocked|indisponi"
    "|unavailable|manutenc|maintenance|time.?out|timed out|try again|tente nov|aguarde|indevid|overload|sobrecarg"
)
_FINE = re.compile(
    r"nenhum|nao (ha|exist|possui|retorn|fo(i|ram) (encontr|localiz))|nao (encontr|localiz)|\bsem |\bno |not.found"
    r"|empty|vazi[ao]|suc+es|\b(ok|0|zero|fim|end|done|20\d)\b|zero_results|conclu|complet|realizad"
)


def failure_in(page: Page) -> str | None:
    """The field by which the reply reports a failure."""
    records = page.records
    holders = [step for step in records.trail if isinstance(step, dict)]
    if field := next(filter(None, (complaint(holder, not records.items) for holder in holders)), None):
        return field
    if is_only_an_error(page):
        return complaint(records.items[0], True)
    for path, key, value in () if records.items else _values(page.document):
        if _CODE.fullmatch(key) and (value is False or 400 <= (as_count(value) or 0) < 600):
            return path
        if _MESSAGE.fullmatch(key) and isinstance(value, str):
            text = unaccented(value)
            # Where even the list is missing, any sentence but one for "no rows" is taken for a failure.
            if _FAILED.search(text) or (records.absent and " " in text.strip() and not _FINE.search(text)):
                return path
    return None


def stranger_in(page: Page, before: Page) -> str | None:
    """A field that stands in place of the records, and that the page before did not have."""
    if not page.records.absent:
        return None
    values = list(_values(page.document))
    if any(isinstance(value, str) and " " in value and _FINE.search(unaccented(value)) for *_names, value in values):
        return None
    known = {path for path, _key, _value in _values(before.document)}
    new = (path for path, key, value in values if value and path not in known and "sync" not in key)
    return next((path for path in new if not re.search("prev|anterior|total|count|pag|link", path.lower())), None)


def is_only_an_error(page: Page) -> bool:
    """Whether its one record has nothing but an error and its message. DataPath '@' asks for the reply as it is."""
    record = page.records.items[0] if len(page.records.items) == 1 else None
    if not isinstance(record, dict) or record is page.document or not complaint(record, True):
        return False
    return all(complaint({key: value}, True) or bare(key) in _OF_AN_ERROR for key, value in record.items())


def _values(document: Any) -> Iterator[tuple[str, str, Any]]:
    """Each plain value with its path and its bare name. Of a list, only the first few items."""
    waiting = [("", "", document)]
    for path, key, value in waiting:
        if isinstance(value, dict):
            waiting += [(f"{path}.{name}".removeprefix("."), bare(name), each) for name, each in value.items()]
        elif isinstance(value, list):
            waiting += [(path, key, each) for each in value[:3]]
        else:
            yield path, key, value
