"""Audits what comes too often for an entry each: like deeds of some minutes share a few entries."""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from comporta.catalog.access import audit
from comporta.catalog.access.audit import LONGEST_SQL, MOST_SUBJECTS, Deed
from comporta.catalog.database import CatalogError, Database
from comporta.catalog.site import Site
from comporta.model.i18n import _

SECONDS, MOST_ENTRIES = 600, 5
"""How long a fold lasts, and how many entries it fills with SQL. Only a table new to it opens a further one."""
_BETWEEN = ";\n"
_ROOM = MOST_SUBJECTS - 2
"""For tables, beside the two counts."""
log = logging.getLogger("comporta.server")


@dataclass
class _Entry:
    tables: set[int] = field(default_factory=set)
    texts: list[str] = field(default_factory=list)
    tried: set[str] = field(default_factory=set)
    """The operations that were refused."""
    count: int = 0
    unlisted: int = 0
    """The queries whose SQL found no room."""
    ids: list[int] = field(default_factory=list)
    written: int = 0
    """The count that the catalog has."""

    def deed(self, like: Deed) -> Deed:
        subjects = [*(f"table:{id}" for id in sorted(self.tables)), f"count:{self.count}"]
        subjects += [f"tried:{name}" for name in sorted(self.tried)]
        subjects += [f"unlisted:{self.unlisted}"] if self.unlisted else []
        return like._replace(subjects=subjects, sql=_BETWEEN.join(self.texts) or None)


@dataclass
class Fold:
    tenants: tuple[int, ...]
    like: Deed
    until: float
    entries: list[_Entry] = field(default_factory=lambda: [_Entry()])

    def add(self, sql: str, tables: set[int]) -> bool:
        """Counts a deed, and tells whether it must be written at once, as the first or the first to read a table."""
        last = self.entries[-1]
        is_news = not last.count or bool(tables.difference(*(each.tables for each in self.entries)))
        is_listed = not sql or any(sql in each.texts for each in self.entries)
        fits = not last.texts or len(_BETWEEN.join([*last.texts, sql])) <= LONGEST_SQL
        is_full = len(last.tables | tables) > _ROOM or not (is_listed or fits)
        if is_full and (is_news or len(self.entries) < MOST_ENTRIES):
            self.entries.append(last := _Entry())
            fits = True
        last.count += 1
        if len(last.tables | tables) <= _ROOM:
            last.tables |= tables
        if not is_listed and fits:
            last.texts.append(sql)
        elif not is_listed:
            last.unlisted += 1
        return is_news


class FoldedAudit:
    """The open folds of one site in this process."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._open: dict[tuple[tuple[int, ...], Deed], Fold] = {}
        self._ended: list[Fold] = []
        # Two locks, so that a query that is only counted never waits for the catalog.
        self._counting, self._writing = threading.Lock(), threading.Lock()

    def note(
        self, tenants: Sequence[int], like: Deed, sql: str = "", tables: Sequence[int] = (), tried: Sequence[str] = ()
    ) -> None:
        key, is_news = (tuple(tenants), like), False
        with self._counting:
            if (fold := self._open.get(key)) and fold.until <= time.monotonic():
                self._ended.append(self._open.pop(key))
            fold = self._open.setdefault(key, Fold(*key, time.monotonic() + SECONDS))
            for start in range(0, len(tables) or 1, _ROOM):
                is_news |= fold.add(sql[: LONGEST_SQL + 1], set(tables[start : start + _ROOM]))
            fold.entries[-1].tried.update(tried)
        if is_news:
            self._write(fold)

    def flush(self, user_id: int | None = None) -> None:
        """Brings the entries up to date: this user's, or all."""
        with self._counting:
            over = [key for key, fold in self._open.items() if fold.until <= time.monotonic()]
            ended = [*self._ended, *map(self._open.pop, over)]
            self._ended = []
            going = [fold for fold in self._open.values() if user_id in (None, fold.like.user_id)]
        for fold in going:
            self._write(fold)
        unwritten = [fold for fold in ended if not self._write(fold)]
        with self._counting:
            self._ended += unwritten

    def _write(self, fold: Fold) -> bool:
        """A failure is logged, and what it left out is written by a later flush."""
        try:
            for entry in [each for each in fold.entries if each.written < each.count]:
                with self._writing:
                    with self._counting:
                        deed, count = entry.deed(fold.like), entry.count
                    if not entry.ids:
                        entry.ids = audit.record(self._database, fold.tenants, deed, durable=bool(entry.tables))
                    elif entry.written < count:
                        audit.conclude(self._database, entry.ids, deed)
                    entry.written = count
        except CatalogError as error:
            log.error("%s", _("the audit log lacks an entry: {cause}", cause=error.cause))
            return False
        return True


_of_sites: WeakKeyDictionary[Site, FoldedAudit] = WeakKeyDictionary()


def folded_audit(site: Site) -> FoldedAudit:
    return _of_sites.setdefault(site, FoldedAudit(site.database))
