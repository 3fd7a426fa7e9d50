"""Reads the latest runs, for callers that remember which they have seen."""

from collections.abc import Iterator
from datetime import datetime

import sqlalchemy as sa

from comporta.api.records import UNENDED, Action, RunRecord
from comporta.catalog.catalog import Catalog
from comporta.catalog.schema.core import runs

_MOST_AT_ONCE = 512
_ENDED = (
    sa.select(runs.c.record)
    .where(runs.c.tenant_id == sa.bindparam("tenant"), runs.c.flow_id == sa.bindparam("flow"))
    .where(runs.c.id > sa.bindparam("after"), runs.c.id < sa.bindparam("before"))
    .where(runs.c.writing == sa.true(), runs.c.status.not_in(UNENDED))
    .order_by(runs.c.id.desc())
    .limit(sa.bindparam("most"))
)
_OF_ACTION = _ENDED.where(runs.c.record["action"].as_string() == sa.bindparam("action"))
# The first test spares the database most records: a good load has a load type.
_SWEEPS = _ENDED.where(runs.c.load_type.is_(None), runs.c.record["action"].as_string() == "sweep")


def ended_runs(catalog: Catalog, flow: int, after: int, action: Action | None = None) -> Iterator[RunRecord]:
    """Yields the flow's ended runs after that id, the newest first, leaving out dry runs and verifies."""
    page = {"tenant": catalog.tenant, "flow": flow, "after": after, "before": 2**62, "most": 1}
    query = _ENDED if action is None else _SWEEPS if action == "sweep" else _OF_ACTION.params(action=action)
    while True:
        found = catalog.database.column(query, page)
        for record in map(RunRecord.model_validate, found):
            page["before"] = record.job_id
            yield record
        if len(found) < page["most"]:
            return
        page["most"] = min(page["most"] * 8, _MOST_AT_ONCE)


def open_runs(catalog: Catalog) -> tuple[dict[int, tuple[int, str]], int]:
    """Each flow's oldest unended run, as id and status; and an id up to which every run has ended."""
    query = sa.select(runs.c.id, runs.c.flow_id, runs.c.status).where(runs.c.tenant_id == catalog.tenant)
    with catalog.database.read() as connection:
        newest = connection.scalar(sa.select(sa.func.max(runs.c.id))) or 0
        rows = sorted(connection.execute(query.where(runs.c.status.in_(UNENDED))), key=lambda row: -row.id)
    return {flow: (id, status) for id, flow, status in rows}, min([newest, *(row.id - 1 for row in rows)])


def named_runs(catalog: Catalog, prefix: str, after: int, since: datetime) -> tuple[list[RunRecord], int]:
    """The runs after that id whose `once` has the prefix, the oldest first; and the last id looked at."""
    named = sa.and_(runs.c.tenant_id == catalog.tenant, runs.c.once.startswith(prefix))
    recent = runs.c.id > after if after else runs.c.started_at >= since
    with catalog.database.read() as connection:
        newest = connection.scalar(sa.select(sa.func.max(runs.c.id))) or 0
        found = connection.scalars(sa.select(runs.c.record).where(named, recent, runs.c.id <= newest)).all()
    return sorted(map(RunRecord.model_validate, found), key=lambda record: record.job_id), newest
