"""A flow's runs that changed rows or tried to, from the newest back, along the index of its runs."""

from collections.abc import Iterator

import sqlalchemy as sa

from comporta.api.records import UNENDED, RunRecord
from comporta.catalog.catalog import Catalog
from comporta.catalog.tables.core import runs

_MOST_AT_ONCE = 512
_ENDED = (
    sa.select(runs.c.record)
    .where(runs.c.tenant_id == sa.bindparam("tenant"), runs.c.flow_id == sa.bindparam("flow"))
    .where(runs.c.id > sa.bindparam("after"), runs.c.id < sa.bindparam("before"))
    .where(runs.c.writing == sa.true(), runs.c.status.not_in(UNENDED))
    .order_by(runs.c.id.desc())
    .limit(sa.bindparam("most"))
)
_ENDED_BUT_LOADS = _ENDED.where(runs.c.load_type.is_(None))


def ended_runs(catalog: Catalog, flow: int, after: int, *, good_loads: bool) -> Iterator[RunRecord]:
    """Those with an id beyond `after`. Most callers stop at the first, so the pages start small."""
    page = {"tenant": catalog.tenant, "flow": flow, "after": after, "before": 2**62, "most": 1}
    while True:
        with catalog.database.read() as connection:
            found = connection.scalars(_ENDED if good_loads else _ENDED_BUT_LOADS, page).all()
        for record in map(RunRecord.model_validate, found):
            page["before"] = record.job_id
            yield record
        if len(found) < page["most"]:
            return
        page["most"] = min(page["most"] * 8, _MOST_AT_ONCE)


def open_runs(catalog: Catalog) -> tuple[dict[int, tuple[int, str]], int]:
    """By flow, the id and status of its oldest run that has not ended; and an id up to which all runs have."""
    query = sa.select(runs.c.id, runs.c.flow_id, runs.c.status).where(runs.c.tenant_id == catalog.tenant)
    with catalog.database.read() as connection:
        newest = connection.scalar(sa.select(sa.func.max(runs.c.id))) or 0
        rows = sorted(connection.execute(query.where(runs.c.status.in_(UNENDED))), key=lambda row: -row.id)
    return {flow: (id, status) for id, flow, status in rows}, min([newest, *(row.id - 1 for row in rows)])
