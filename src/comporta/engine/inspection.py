"""Asks a credential's server what it is, which tables it has, and how large they are."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from comporta.api.host import JobHost
from comporta.api.jobs import (
    Counting,
    Inspection,
    InspectJob,
)
from comporta.engine.session import Access, Session, config_of
from comporta.model.errors import DataError, SourceError
from comporta.sources.registry import SERVICES
from comporta.sources.source import Connection

_COUNT_SECONDS = 10
T = TypeVar("T")


def run_inspect(job: InspectJob, host: JobHost) -> Inspection:
    session = Session(job, host)
    with session.worded():
        login = session.login(job.credential)
        if not job.list_tables and (service := SERVICES.get(login.type)):
            return Inspection(server=service.check(config_of(login, service.config), login.password, session.runtime))
        access = session.access(login)
        with session.connect(access) as connection:
            server, tables = connection.server(), connection.tables() if job.list_tables else []
        counting = job.counting or Counting(tables=[], limit=0)
        counts = _counts(session, access, counting)
        columns = _ask_each(session, access, counting.queries, _column_names)
        return Inspection(server=server, tables=tables, counts=counts, columns=columns)


def _counts(session: Session, access: Access, counting: Counting) -> dict[str, int]:
    if (query := access.source.count_up_to) is None:
        return {}

    def count(connection: Connection, table: str) -> int:
        batches = connection.query(query.format(table=table, limit=counting.limit)).batches
        [found] = [int(value) for batch in batches for value in batch.column(0).to_pylist()]
        return found

    return _ask_each(session, access, counting.tables, count)


def _column_names(connection: Connection, query: str) -> list[str]:
    stream = connection.query(query)
    # The connection is free for the next query only once this one has ended.
    list(stream.batches)
    return list(stream.schema.names)


def _ask_each(session: Session, access: Access, asked: list[str], ask: Callable[[Connection, str], T]) -> dict[str, T]:
    """One that fails, or is slow to answer, is left out."""
    impatient = replace(access, visit=replace(access.visit, timeout=_COUNT_SECONDS))
    answers: dict[str, T] = {}
    waiting = list(asked)
    while waiting:
        before = len(waiting)
        try:
            with session.connect(impatient) as connection:
                while waiting:
                    each = waiting.pop()
                    answers[each] = ask(connection, each)
        except (SourceError, DataError):
            # A failed query may spoil its connection, so the others get a new one.
            if len(waiting) == before:
                raise
    return answers
