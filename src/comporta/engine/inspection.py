"""Asks a credential's server what it is, which tables it has, and how large they are."""

from dataclasses import replace

from comporta.api.host import JobHost
from comporta.api.jobs import (
    Counting,
    Inspection,
    InspectJob,
)
from comporta.engine.session import Access, Session, config_of
from comporta.model.errors import SourceError
from comporta.sources.registry import SERVICES

_COUNT_SECONDS = 10


def run_inspect(job: InspectJob, host: JobHost) -> Inspection:
    session = Session(job, host)
    with session.worded():
        login = session.login(job.credential)
        if not job.list_tables and (service := SERVICES.get(login.type)):
            return Inspection(server=service.check(config_of(login, service.config), login.password, session.bench))
        access = session.access(login)
        with session.connect(access) as connection:
            server, tables = connection.server(), connection.tables() if job.list_tables else []
        counts = _counts(session, access, job.counting) if job.counting else {}
        return Inspection(server=server, tables=tables, counts=counts)


def _counts(session: Session, access: Access, counting: Counting) -> dict[str, int]:
    """A table that fails, or is slow to answer, is left out."""
    query = access.source.count_up_to
    impatient = replace(access, visit=replace(access.visit, timeout=_COUNT_SECONDS))
    counts: dict[str, int] = {}
    waiting = list(counting.tables)
    while query and waiting:
        before = len(waiting)
        try:
            with session.connect(impatient) as connection:
                while waiting:
                    table = waiting.pop()
                    batches = connection.query(query.format(table=table, limit=counting.limit)).batches
                    [counts[table]] = [int(value) for batch in batches for value in batch.column(0).to_pylist()]
        except SourceError:
            # A failed query may spoil its connection, so the others get a new one.
            if len(waiting) == before:
                raise
    return counts
