"""Finds the records that an API gives twice, as it does when they move between its pages during the reading."""

import re
from dataclasses import dataclass, field
from typing import Any

from comporta.formats.envelope import bare
from comporta.model.values import to_json

_KEY = re.compile("id.*|.+id|n?cod.*|code|numero|number|sku|cpf|cnpj|chave|key|email")


@dataclass
class Repeats:
    count: int = 0
    example: str = ""
    by_id: bool = True
    """An id tells a record, even one that was edited meanwhile. Not so once a page has different records of one id."""
    seen: set[int] = field(default_factory=set)
    previous: list[int] = field(default_factory=list)
    pages: int = 0

    def add(self, records: list[Any]) -> None:
        records = [_unwrapped(record) for record in records]
        wholes, ids = [hash(repr(record)) for record in records], [_id(record) for record in records]
        if self.by_id and len({*ids}) < len({*wholes}) and None not in ids:
            self.by_id, self.count, self.seen = False, 0, set()
        overlap = _overlap(self.previous, wholes)
        for place, (record, whole, id) in enumerate(zip(records, wholes, ids, strict=True)):
            mark = id if self.by_id and id is not None else whole
            # Records without a key may be alike by nature, so they count only where two pages overlap.
            if place < overlap or (mark in self.seen and (mark == id or _has_key(record, wholes, whole))):
                self.count, self.example = self.count + 1, to_json(record)[:80]
            self.seen.add(mark)
        self.previous, self.pages = wholes, self.pages + bool(records)

    @property
    def found(self) -> int:
        """A single page cannot have lost a record to a repeat."""
        return self.count if self.pages > 1 else 0


def _unwrapped(record: Any) -> Any:
    """The record in `{"pedido": {…}}`, or in a GraphQL edge."""
    if isinstance(record, dict) and (len(record) == 1 or record.keys() == {"node", "cursor"}):
        inner = record.get("node", next(iter(record.values())))
        return inner if isinstance(inner, dict) else record
    return record


def _id(record: Any) -> int | None:
    if not isinstance(record, dict):
        return None
    value = next((record[key] for key in ("id", "Id", "ID", "_id", "uuid") if key in record), None)
    return None if value is None else hash(repr((value, record.get("type"))))


def _has_key(record: Any, page: list[int], whole: int) -> bool:
    return isinstance(record, dict) and any(map(_KEY.fullmatch, map(bare, record))) and page.count(whole) == 1


def _overlap(previous: list[int], page: list[int]) -> int:
    """How many records end one page and also start the next. 0 if a page has the first of them twice."""
    if not page or previous.count(page[0]) != 1 or page.count(page[0]) != 1:
        return 0
    end = previous[previous.index(page[0]) :]
    return len(end) if page[: len(end)] == end else 0
