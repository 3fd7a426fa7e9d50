"""What an undo changes in the catalog's account of earlier runs, in the transaction that closes it."""

from collections.abc import Collection, Iterator, Mapping

import sqlalchemy as sa

from comporta.api.records import RunRecord
from comporta.catalog.runs.figures import is_load
from comporta.catalog.schema.alerts import freshness
from comporta.catalog.schema.core import runs

_PAGE = 200


def note_undo(connection: sa.Connection, tenant: int, undo: RunRecord, writers: Mapping[int, Collection[int]]) -> None:
    """Marks the undone run, and gives each table's last load back to one that still stands."""
    if undo.undoes is None or undo.dry_run:
        return
    undone = runs.c.id == undo.undoes
    if undo.success and (stored := connection.scalar(sa.select(runs.c.record).where(undone))):
        marked = RunRecord.model_validate(stored).model_copy(update={"undone_by": undo.job_id})
        connection.execute(runs.update().where(undone).values(record=marked.as_json()))
    for table, flows in writers.items():
        loads = _standing_loads(connection, tenant, {undo.flow_id, *flows}, undo)
        last = next((run for run in loads if any(each.id == table for each in run.tables)), None)
        credit = {"loaded_when": last and last.finished_when, "loaded_by": last and last.job_id}
        connection.execute(freshness.update().filter_by(tenant_id=tenant, table_id=table).values(credit))


def _standing_loads(connection: sa.Connection, tenant: int, flows: set[int], undo: RunRecord) -> Iterator[RunRecord]:
    """The newest first. An undo also voids its flow's loads since the undone run, which vouched for the same rows."""
    own = runs.c.tenant_id == tenant, runs.c.flow_id.in_(flows)
    undos = sa.select(runs.c.flow_id, runs.c.undoes, runs.c.id).where(*own, runs.c.undoes > 0)
    void = [(undo.flow_id, undo.undoes, undo.job_id), *connection.execute(undos)]
    loads = sa.select(runs.c.id, runs.c.flow_id, runs.c.record).where(*own, runs.c.load_type.is_not(None))
    loads = loads.order_by(runs.c.id.desc()).limit(_PAGE)
    page = connection.execute(loads).all()
    while page:
        for id, flow, stored in page:
            stands = not any(flow == whose and first <= id < end for whose, first, end in void)
            if stands and is_load(record := RunRecord.model_validate(stored)):
                yield record
        page = connection.execute(loads.where(runs.c.id < page[-1].id)).all()
