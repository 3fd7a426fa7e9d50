"""The tenant that lives in a workspace's own folder and needs no daemon."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from comporta.api.jobs import Counting, Inspection, Rows
from comporta.api.records import Commit, RunRecord
from comporta.api.tenant import Change, NodeRequest, RunRequest, Saved, Stored, SweepTest, Upkeep, Watch
from comporta.catalog.catalog import open_catalog
from comporta.model.errors import NotFoundError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import not_found
from comporta.model.values import Body
from comporta.tenant.closing import close_killed_runs
from comporta.tenant.estate import Estate

if TYPE_CHECKING:
    import pyarrow as pa


class EmbeddedTenant:
    """Each use case is imported when it is called, so that a command pays only for the libraries that it uses."""

    def __init__(self, folder: Path, home: Path, id: int, timezone: str | None = None) -> None:
        """With `timezone`, a tenant that is not there yet is made."""
        catalog = open_catalog(folder, id, timezone)
        if catalog is None:
            raise NotFoundError(
                _("{folder} does not hold tenant {id}.", folder=folder, id=id),
                _("Restore the folder from a backup, or start anew with: comporta init {id}", id=id),
            )
        self._estate = Estate(catalog, folder / "warehouse", folder / "cache", home)
        self._catalog = catalog
        close_killed_runs(self._estate)

    def close(self) -> None:
        self._catalog.database.close()

    @property
    def id(self) -> int:
        return self._catalog.tenant

    @property
    def timezone(self) -> str:
        return self._catalog.zone.key

    def resources(self) -> list[Stored]:
        return list(self._catalog.resources.all().values())

    def describe(self, ref: Ref) -> Body:
        if (stored := self._catalog.resources.all().get(ref)) is None:
            raise not_found(ref)
        payload = {"id": ref.id, **stored.payload()} if ref.id else stored.payload()
        if ref.kind == "table":
            from comporta.tenant.tables import describe_table

            payload |= describe_table(self._estate, ref.id)
        return payload

    def last_id(self, kind: str) -> int:
        return max((ref.id for ref in self._catalog.resources.ever_used() if ref.kind == kind), default=0)

    def create(self, kind: str, body: Body, above: int) -> Stored:
        from comporta.tenant.saving import create

        return create(self._estate, kind, body, above)

    def save(self, changes: list[Change], dry_run: bool = False) -> Saved:
        from comporta.tenant.saving import save

        return save(self._estate, changes, dry_run)

    def remove(self, ref: Ref, force: bool = False) -> None:
        from comporta.tenant.saving import remove

        remove(self._estate, ref, force)

    def run(self, request: RunRequest, watch: Watch) -> RunRecord:
        from comporta.tenant.running import run_flow

        return run_flow(self._estate, request, watch)

    def runs(self, flow_id: int, limit: int, writing_only: bool = False) -> list[RunRecord]:
        close_killed_runs(self._estate)
        records = self._catalog.runs.latest(flow_id, limit, writing_only)
        if not records:
            self._estate.resources().get(Flow, flow_id)
        return records

    def run_log(self, flow_id: int, job_id: int) -> list[str]:
        if (lines := self._catalog.runs.lines(flow_id, job_id)) is None:
            raise NotFoundError(
                _("the flow has no run {id}.", id=job_id),
                _("See its runs with: comporta flow logs flow:{id}", id=flow_id),
            )
        return lines

    def run_node(self, request: NodeRequest, watch: Watch) -> Rows:
        from comporta.tenant.looking import run_node

        return run_node(self._estate, request, watch)

    def test_sweep(self, flow_id: int, body: Body | None, watch: Watch) -> list[SweepTest]:
        from comporta.tenant.sweeping import test_sweep

        return test_sweep(self._estate, flow_id, body, watch)

    def read_table(self, table_id: int, as_of: int | None = None) -> pa.RecordBatchReader:
        from comporta.tenant.tables import read_table

        return read_table(self._estate, table_id, as_of)

    def preview_table(self, table_id: int, limit: int, as_of: int | None = None) -> Rows:
        from comporta.tenant.tables import preview_table

        return preview_table(self._estate, table_id, limit, as_of)

    def table_history(self, table_id: int, limit: int) -> list[Commit]:
        from comporta.tenant.tables import history

        return history(self._estate, table_id, limit)

    def maintain(self, table_id: int, watch: Watch) -> Upkeep:
        from comporta.tenant.tables import maintain

        return maintain(self._estate, table_id, watch)

    def truncate(self, table_id: int, watch: Watch) -> int:
        from comporta.tenant.tables import truncate

        return truncate(self._estate, table_id, watch)

    def sql(self, query: str, limit: int | None, watch: Watch, as_of: int | None = None) -> Rows:
        from comporta.tenant.querying import sql

        return sql(self._estate, query, limit, watch, as_of)

    def inspect_credential(
        self, credential_id: int, list_tables: bool, watch: Watch, counting: Counting | None = None
    ) -> Inspection:
        from comporta.tenant.looking import inspect_credential

        return inspect_credential(self._estate, credential_id, list_tables, watch, counting)

    def query_credential(self, credential_id: int, sql: str, limit: int, watch: Watch) -> Rows:
        from comporta.tenant.looking import query_credential

        return query_credential(self._estate, credential_id, sql, limit, watch)
