"""A run's commits. Its record is written ahead of them, so that the tables' logs can tell how a killed run ended."""

from dataclasses import dataclass

from comporta.api.records import RunRecord
from comporta.catalog.leases import Holder
from comporta.catalog.runs.records import Intent, Lineage, OpenRun
from comporta.model.errors import ComportaError, RefusedError, explain
from comporta.model.i18n import _
from comporta.tenant.runs.record import close_cut_run, with_versions
from comporta.tenant.state import TenantState
from comporta.warehouse.changes import ChangeSet
from comporta.warehouse.commit import StaleSnapshotError, commit


@dataclass
class HeldRun:
    """A run whose open record this holder writes."""

    tenant: TenantState
    holder: Holder
    record: RunRecord
    intent: Intent | None = None

    def write_record(self) -> None:
        if not self.tenant.catalog.runs.update(self.record, self.holder.name, self.intent):
            raise RefusedError(_("another process took this one for dead, and took over the run."))

    def commit(self, changes: list[ChangeSet], ending: RunRecord, lineage: Lineage | None) -> RunRecord:
        """Gives `ending` with the new versions. After a StaleSnapshotError, no table has changed."""
        # The last chance to cancel: past here, stopping would leave some tables old and some new.
        self.holder.cancellation.check()
        if not (pending := [change for change in changes if not change.is_empty]):
            return ending
        planned_on = {change.snapshot.table: change.snapshot.version for change in pending}
        self.holder.confirm()
        self.intent = Intent(record=ending.model_copy(update={"samples": []}), planned_on=planned_on, lineage=lineage)
        self.write_record()
        note = ending.model_dump(include={"action", "job_id", "flow_id", "agent_id", "undoes"}, exclude_none=True)
        versions: dict[int, int] = {}
        for change in pending:
            try:
                versions[change.snapshot.table] = commit(change, self.holder.name, note)
            except StaleSnapshotError as error:
                if versions:
                    raise ComportaError(error.cause, error.advice) from error
                raise
        return with_versions(ending, versions)

    def close_after(self, error: BaseException, resumed: int = 0, again: bool = False) -> RunRecord:
        """As `close_cut_run`. An interruption is raised again once the record is closed."""
        cut = OpenRun(self.record, self.holder.name, self.intent, resumed=resumed)
        record = close_cut_run(self.tenant, cut, explain(error), again)
        if not isinstance(error, Exception):
            raise error
        return record
