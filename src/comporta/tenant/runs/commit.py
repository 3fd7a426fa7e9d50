"""The one door to a table: every change to one is committed here."""

from typing import Literal, NamedTuple

from comporta.api.records import RunRecord
from comporta.catalog.leases import Holder
from comporta.catalog.runs.records import Intent, Lineage
from comporta.model.errors import ComportaError
from comporta.tenant.runs.record import HeldRun
from comporta.warehouse.changes import ChangeSet
from comporta.warehouse.commit import commit
from comporta.warehouse.gate import check_arithmetic
from comporta.warehouse.snapshot import StaleSnapshotError

Chore = Literal["truncate", "compaction", "publish"]
"""A change that is no run, and so has no record, brake or checks."""


class Ending(NamedTuple):
    """A run that has passed the gate, with the record and lineage to save once its changes are committed."""

    run: HeldRun
    record: RunRecord
    lineage: Lineage | None


def commit_changes(holder: Holder, changes: list[ChangeSet], cause: Ending | Chore) -> dict[int, int]:
    """Confirms the lease, writes a run's record ahead, and commits. Gives each changed table's new version.

    The caller holds the tables. After a StaleSnapshotError, none has changed.
    """
    # The last chance to cancel: past here, stopping would leave some tables old and some new.
    holder.cancellation.check()
    if not (pending := [change for change in changes if not change.is_empty]):
        return {}
    holder.confirm()
    if isinstance(cause, Ending):
        _write_ahead(cause, pending)
        token = holder.name
        note = cause.record.model_dump(include={"action", "job_id", "flow_id", "agent_id", "undoes"}, exclude_none=True)
    else:
        for change in pending:
            check_arithmetic(change)
        # Recovery must not take a chore's commit for that of the holder's run.
        token, note = f"{holder.name}-{cause}", {"action": cause}
    versions: dict[int, int] = {}
    for change in pending:
        try:
            versions[change.snapshot.table] = commit(change, token, note)
        except StaleSnapshotError as error:
            if versions:
                raise ComportaError(error.cause, error.advice) from error
            raise
    return versions


def _write_ahead(ending: Ending, changes: list[ChangeSet]) -> None:
    """Stores how the run will end, so that recovery can close its record if it is killed among its commits."""
    planned_on = {change.snapshot.table: change.snapshot.version for change in changes}
    record = ending.record.model_copy(update={"samples": []})
    ending.run.intent = Intent(record=record, planned_on=planned_on, lineage=ending.lineage)
    ending.run.write_record()
