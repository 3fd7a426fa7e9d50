"""The audit log."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa

from comporta.api.access import AuditEntry
from comporta.catalog.database import Database
from comporta.catalog.schema.access import audit_entries as entries
from comporta.catalog.schema.base import Prose

NO_TENANT = 0
DONE, STARTED = "done", "started"
ANY_ERROR = "error"
BACKED_UP = "back_up"
LONGEST_SQL, MOST_SUBJECTS = 10_000, 1000


class Deed(NamedTuple):
    operation: str
    address: str
    outcome: str
    subjects: Sequence[object] = ()
    user_id: int | None = None
    user_name: str | None = None
    token_id: int | None = None
    sql: str | None = None


class Filter(NamedTuple):
    """Which entries are wanted. What is not given lets all through."""

    user: str | None = None
    operation: str | None = None
    subject: str | None = None
    outcome: str | None = None
    first: datetime | None = None
    last: datetime | None = None


def record(database: Database, tenants: Iterable[int], deed: Deed, durable: bool = True) -> list[int]:
    """Adds an entry to the log of each tenant, and returns the entries' ids."""
    adding = entries.insert().values(made_when=datetime.now(UTC), **_row(deed)).returning(entries.c.id)
    with database.write(durable) as connection:
        return [connection.execute(adding.values(tenant_id=id)).scalar_one() for id in list(tenants) or [NO_TENANT]]


def conclude(database: Database, ids: list[int], deed: Deed) -> None:
    database.change(entries.update().where(entries.c.id.in_(ids)).values(_row(deed)), durable=False)


def _row(deed: Deed) -> dict[str, object]:
    subjects = list(dict.fromkeys(str(each)[:200] for each in deed.subjects))
    if len(subjects) > MOST_SUBJECTS:
        subjects[MOST_SUBJECTS:] = [f"+{len(subjects) - MOST_SUBJECTS}"]
    sql = f"{deed.sql[:LONGEST_SQL]}…" if deed.sql and len(deed.sql) > LONGEST_SQL else deed.sql
    return deed._asdict() | {"subjects": subjects, "sql": sql}


def backups(database: Database, tenant: int) -> list[str]:
    """The folders to which the tenant was backed up, as far as the log reaches."""
    query = sa.select(entries.c.subjects).filter_by(tenant_id=tenant, operation=BACKED_UP).order_by(entries.c.id)
    return list(dict.fromkeys(path for subjects in database.column(query) for path in subjects))


def latest(
    database: Database, tenants: list[int], before: int | None, limit: int, wanted: Filter | None = None
) -> list[AuditEntry]:
    query = sa.select(entries, entries.c.made_when.label("at"), entries.c.user_name.label("user"))
    query = query.where(entries.c.tenant_id.in_(tenants), entries.c.id < (before or 2**62))
    query = query.where(*_conditions(database, wanted or Filter()))
    return [AuditEntry(**row._mapping) for row in database.rows(query.order_by(entries.c.id.desc()).limit(limit))]


def _conditions(database: Database, wanted: Filter) -> Iterator[sa.ColumnElement[bool]]:
    if wanted.user:
        yield sa.func.lower(entries.c.user_name) == sa.func.lower(sa.literal(wanted.user, Prose))
    if wanted.operation:
        yield (entries.c.operation == wanted.operation) | _names(database, f"tried:{wanted.operation}")
    if wanted.outcome == ANY_ERROR:
        yield entries.c.outcome.not_in((DONE, STARTED))
    elif wanted.outcome:
        yield entries.c.outcome == wanted.outcome
    if wanted.first:
        yield entries.c.made_when >= wanted.first
    if wanted.last:
        yield entries.c.made_when <= wanted.last
    if wanted.subject:
        yield _names(database, wanted.subject)


def _names(database: Database, subject: str) -> sa.ColumnElement[bool]:
    """Whether a subject holds these whole parts, as `update:flow:21` holds `flow:21` and `flow`."""
    items = sa.func.json_each if database.is_sqlite else sa.func.json_array_elements_text
    each = items(entries.c.subjects).table_valued(sa.column("value", sa.Text))
    parts = sa.type_coerce(":" + each.c.value + ":", Prose)
    return sa.exists().select_from(each).where(parts.icontains(f":{subject}:", autoescape=True))
