"""Finds the records that an API gives twice, as it does when they move between its pages during the reading."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from comporta.model.values import to_json

_IDS = ("id", "Id", "ID", "_id", "uuid")
_WITH_ID = re.compile("(?i)type|.*(filial|empresa|loja|branch|company|store)(_?id)?")
"""Each of these may number its records anew."""
_KEY = re.compile("id[_A-Z].*|.+[a-z]I[dD]|(?i:id_.*|.+_id|[nc]?cod.*|n[uú]mero|number|sku|cpf|cnpj|chave|key|email)")


@dataclass
class Repeats:
    """Counts repeats in three ways, since only all the pages show which of them suits the records."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, Any] = field(default_factory=dict)
    by_id: bool = True
    """An id tells a record, even one that was edited meanwhile. Not so once a page has different records of one id."""
    keys: set[str] | None = None
    """The fields named as keys that no page has had twice with one value."""
    alike: bool = False
    """A page has had equal records, so they may be real."""
    ids: set[int] = field(default_factory=set)
    wholes: set[int] = field(default_factory=set)
    previous: list[int] = field(default_factory=list)
    pages: int = 0

    def add(self, records: list[Any]) -> None:
        records = [_unwrapped(record) for record in records if record not in ({}, None)]
        if not records:
            return
        first = records[0] if isinstance(records[0], dict) else {}
        scopes = sorted(filter(_WITH_ID.fullmatch, first))
        wholes, ids = [hash(repr(record)) for record in records], [_id(record, scopes) for record in records]
        self.by_id &= None not in ids and len({*ids}) == len({*wholes})
        self.alike |= len({*wholes}) < len(wholes)
        keys = filter(_KEY.fullmatch, first) if self.keys is None else self.keys
        self.keys = {key for key in keys if _is_unique(key, records)}
        for record, whole, id in zip(records, wholes, ids, strict=True):
            if self.by_id and id is not None:
                self._count("id", record, id in self.ids)
                self.ids.add(id)
            if self.keys:
                self._count("key", record, whole in self.wholes)
                self.wholes.add(whole)
        overlap = _overlap(self.previous, wholes)
        self._count("edge" if overlap == 1 else "overlap", records[0], overlap)
        self.previous, self.pages = wholes, self.pages + 1

    def _count(self, way: str, record: Any, times: int) -> None:
        if times:
            self.counts[way] += times
            self.examples[way] = record

    @property
    def _ways(self) -> tuple[str, ...]:
        if self.by_id or self.keys:
            return ("id",) if self.by_id else ("key",)
        return ("overlap",) if self.alike else ("overlap", "edge")

    @property
    def found(self) -> int:
        """A single page cannot have lost a record to a repeat."""
        return sum(self.counts[way] for way in self._ways) if self.pages > 1 else 0

    @property
    def example(self) -> str:
        return next((to_json(self.examples[way])[:80] for way in self._ways if way in self.examples), "")


def _unwrapped(record: Any) -> Any:
    """The record in `{"pedido": {…}}`, or in a GraphQL edge."""
    if isinstance(record, dict) and (len(record) == 1 or record.keys() == {"node", "cursor"}):
        inner = record.get("node", next(iter(record.values())))
        return inner if isinstance(inner, dict) else record
    return record


def _id(record: Any, scopes: list[str]) -> int | None:
    value = next((record[key] for key in _IDS if key in record), None) if isinstance(record, dict) else None
    return None if value is None else hash(repr([value, *map(record.get, scopes)]))


def _is_unique(key: str, records: list[Any]) -> bool:
    return len({repr(record.get(key)) for record in records if isinstance(record, dict)}) == len(records)


def _overlap(previous: list[int], page: list[int]) -> int:
    """How many records end one page and also start the next. 0 if a page has the first of them twice."""
    if previous.count(page[0]) != 1 or page.count(page[0]) != 1:
        return 0
    end = previous[previous.index(page[0]) :]
    return len(end) if page[: len(end)] == end else 0
