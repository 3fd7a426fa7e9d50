"""A tenant used in this process: by a command beside its folder, or by a server on behalf of a user."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from comporta.api.approvals import Waiting
from comporta.api.jobs import Counting, Inspection, Rows
from comporta.api.records import Commit, RunRecord, Upkeep
from comporta.api.resources import Change, Saved, Stored
from comporta.api.runs import NodeRequest, RunFilter, RunRequest, SweepTest, Watch
from comporta.model.flow import Flow
from comporta.model.refs import Ref
from comporta.model.resource_set import not_found
from comporta.model.values import Body
from comporta.tenant.desks.privacy import require_seen, sees
from comporta.tenant.runs import wait
from comporta.tenant.runs.record import close_known_runs
from comporta.tenant.state import TenantState

if TYPE_CHECKING:
    import pyarrow as pa

    from comporta.tenant.access.embedded import EmbeddedAccess
    from comporta.tenant.agents.embedded import EmbeddedAgents
    from comporta.tenant.backfills.embedded import EmbeddedBackfills
    from comporta.tenant.desks.embedded import EmbeddedDesks
    from comporta.tenant.schedules.embedded import EmbeddedSchedules


@dataclass(frozen=True)
class EmbeddedTenant:
    """Each use case is imported when it is called, so that a command pays only for the libraries that it uses."""

    state: TenantState

    def close(self) -> None:
        self.state.catalog.site.close()

    @property
    def id(self) -> int:
        return self.state.catalog.tenant

    @property
    def timezone(self) -> str:
        return self.state.catalog.zone.key

    @property
    def identity(self) -> str:
        return self.state.catalog.site.identity_of(self.id)

    @property
    def access(self) -> EmbeddedAccess:
        from comporta.tenant.access.embedded import EmbeddedAccess

        return EmbeddedAccess(self.state)

    @property
    def agents(self) -> EmbeddedAgents:
        from comporta.tenant.agents.embedded import EmbeddedAgents

        return EmbeddedAgents(self.state)

    @property
    def backfills(self) -> EmbeddedBackfills:
        from comporta.tenant.backfills.embedded import EmbeddedBackfills

        return EmbeddedBackfills(self.state)

    @property
    def desks(self) -> EmbeddedDesks:
        from comporta.tenant.desks.embedded import EmbeddedDesks

        return EmbeddedDesks(self.state)

    @property
    def schedules(self) -> EmbeddedSchedules:
        from comporta.tenant.schedules.embedded import EmbeddedSchedules

        return EmbeddedSchedules(self.state)

    def resources(self) -> list[Stored]:
        return [each for each in self.state.stored().values() if sees(self.state.actor, each)]

    def describe(self, ref: Ref) -> Body:
        require_seen(self.state, ref)
        if (stored := self.state.stored().get(ref)) is None:
            raise not_found(ref)
        payload = {"id": ref.id, **stored.payload()} if ref.id else stored.payload()
        if ref.kind == "table":
            from comporta.tenant.tables.read import describe_table

            payload |= describe_table(self.state, ref.id)
        elif ref.kind == "agent":
            from comporta.tenant.agents.health import reported

            payload |= reported(self.state, ref.id)
        if ref.kind in ("flow", "table"):
            from comporta.tenant.tables.proofs import Proofs

            proofs = Proofs(self.state)
            payload["_proof"] = (proofs.of_flow if ref.kind == "flow" else proofs.of_table)(ref.id).as_json()
        return payload

    def last_id(self, kind: str) -> int:
        return max((ref.id for ref in self.state.catalog.resources.ever_used() if ref.kind == kind), default=0)

    def create(self, kind: str, body: Body, above: int, accept: Sequence[str] = ()) -> Stored:
        from comporta.tenant.resources.save import create

        return create(self.state, kind, body, above, accept)

    def save(self, changes: list[Change], dry_run: bool = False, accept: Sequence[str] = ()) -> Saved:
        from comporta.tenant.resources.save import save

        return save(self.state, changes, dry_run, accept)

    def remove(self, ref: Ref, force: bool = False) -> None:
        from comporta.tenant.resources.save import remove

        remove(self.state, ref, force)

    def waiting(self, ref: Ref) -> Waiting:
        from comporta.tenant.secrets.approvals import waiting

        return waiting(self.state, ref)

    def approve(self, ref: Ref, digest: str) -> Waiting:
        from comporta.tenant.secrets.approvals import approve, subjects_of

        with self.access.audited("approve_resource", str(ref)) as subjects:
            subjects += subjects_of(approved := approve(self.state, ref, digest))
        return approved

    def run(self, request: RunRequest, watch: Watch) -> RunRecord:
        from comporta.tenant.runs.queue import run_here

        return run_here(self._seeing(request.flow_id), request, watch)

    def runs(self, flow_id: int, limit: int, writing_only: bool = False) -> list[RunRecord]:
        close_known_runs(self._seeing(flow_id))
        records = self.state.catalog.history.search(RunFilter(flow_id=flow_id, limit=limit, writing_only=writing_only))
        if not records:
            self.state.resources().get(Flow, flow_id)
        return records

    def run_log(self, flow_id: int, job_id: int) -> list[str]:
        wait.run_state(self.state, job_id, flow_id)
        return [line.text for line in self.state.catalog.history.lines(job_id)]

    def cancel(self, flow_id: int, job_id: int | None, watch: Watch) -> list[RunRecord]:
        asked = wait.ask_to_stop(self._seeing(flow_id), flow_id, job_id)
        return [wait.ended(self.state, id, watch.cancellation) for id in asked]

    def run_node(self, request: NodeRequest, watch: Watch) -> Rows:
        from comporta.tenant.runs.preview import run_node

        return run_node(self._seeing(request.flow_id), request, watch)

    def test_sweep(self, flow_id: int, body: Body | None, watch: Watch) -> list[SweepTest]:
        from comporta.tenant.runs.sweep import test_sweep

        return test_sweep(self._seeing(flow_id), flow_id, body, watch)

    def read_table(self, table_id: int, as_of: int | None = None) -> pa.RecordBatchReader:
        from comporta.tenant.tables.read import read_table

        return read_table(self.state, table_id, as_of)

    def preview_table(self, table_id: int, limit: int, as_of: int | None = None) -> Rows:
        from comporta.tenant.tables.read import preview_table

        return preview_table(self.state, table_id, limit, as_of)

    def table_history(self, table_id: int, limit: int) -> list[Commit]:
        from comporta.tenant.tables.read import history

        return history(self.state, table_id, limit)

    def maintain(self, table_id: int, watch: Watch) -> Upkeep:
        from comporta.tenant.tables.read import maintain

        return maintain(self.state, table_id, watch)

    def truncate(self, table_id: int, watch: Watch) -> int:
        from comporta.tenant.tables.read import truncate

        return truncate(self.state, table_id, watch)

    def sql(self, query: str, limit: int | None, watch: Watch, as_of: int | None = None) -> Rows:
        from comporta.tenant.tables.query import sql

        return sql(self.state, query, limit, watch, as_of)

    def inspect_credential(
        self, credential_id: int, list_tables: bool, watch: Watch, counting: Counting | None = None
    ) -> Inspection:
        from comporta.tenant.runs.preview import inspect_credential

        return inspect_credential(self.state, credential_id, list_tables, watch, counting)

    def query_credential(self, credential_id: int, sql: str, limit: int, watch: Watch) -> Rows:
        from comporta.tenant.runs.preview import query_credential

        return query_credential(self.state, credential_id, sql, limit, watch)

    def _seeing(self, flow_id: int) -> TenantState:
        require_seen(self.state, Ref("flow", flow_id))
        return self.state
