"""A run's record: writing it while the run is open, and closing it."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from comporta.api.records import Counts, RunRecord, RunWarning, TableFigures
from comporta.api.stores import StoreError
from comporta.catalog.health.endings import Terms
from comporta.catalog.leases import Holder
from comporta.catalog.runs.records import Intent, Lineage
from comporta.model.errors import ComportaError, RefusedError
from comporta.model.i18n import _
from comporta.model.messages import joined, sentences
from comporta.tenant.state import TenantState


@dataclass
class HeldRun:
    """A run that this process is carrying out, with its open record."""

    tenant: TenantState
    holder: Holder
    record: RunRecord
    intent: Intent | None = None
    """What it is about to commit, once it has got that far."""
    late_warnings: list[RunWarning] = field(default_factory=list)
    """Of what follows its commits."""

    def warned(self, record: RunRecord) -> RunRecord:
        return record.model_copy(update={"warnings": [*record.warnings, *self.late_warnings]})

    def write_record(self) -> None:
        if not self.tenant.catalog.runs.update(self.record, self.holder.name, self.intent):
            raise RefusedError(_("another process took this one for dead, and took over the run."))


def totals(tables: list[TableFigures]) -> dict[str, int]:
    return {name: sum(getattr(table, name) for table in tables) for name in Counts.model_fields}


def with_versions(record: RunRecord, versions: dict[int, int]) -> RunRecord:
    tables = [table.model_copy(update={"version": versions.get(table.id, table.version)}) for table in record.tables]
    return record.model_copy(update={"tables": tables})


def close(tenant: TenantState, record: RunRecord, holder: str, lineage: Lineage | None) -> RunRecord:
    """Closes a run's record, saves its lineage and the writer's state, and deletes its staged files."""
    finished = record.finished_when or datetime.now(UTC)
    duration = (finished - record.started_when) // timedelta(milliseconds=1)
    record = record.model_copy(update={"finished_when": finished, "duration": duration})
    lines = [f"{warning.code}: {warning.message}" for warning in record.warnings]
    clear_staging(tenant, holder)
    terms = Terms.of(tenant.resources(), record.flow_id, tenant.catalog.zone)
    writers = {each.id: tenant.resources().writers(each.id) for each in record.tables} if record.undoes else None
    tenant.catalog.runs.close(record, holder, lineage, [*lines, record.message], terms, writers)
    return record


def clear_staging(tenant: TenantState, holder: str | None) -> None:
    """Deletes the holder's staged files, and any that tasks or uploads wrote after their own work had ended."""
    leases = tenant.catalog.leases
    with suppress(StoreError, OSError):
        storage = tenant.storage
        for name in storage.stagings():
            if name == holder:
                storage.clear_staging(name)
            elif name.startswith(f"{leases.tenant}-") and not leases.is_alive(name):
                # Under another site's prefix, all work would seem to have ended.
                storage.confirm()
                storage.clear_staging(name)


def unchanged(has_code: bool) -> str:
    if has_code:
        return _("No table was changed; what the flow's code did is not taken back.")
    return _("Nothing was changed.")


def failure_message(error: ComportaError, state: str) -> str:
    return joined("\n", filter(None, [error.cause, sentences(state, error.advice)]))
