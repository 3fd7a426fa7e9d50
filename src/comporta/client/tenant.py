"""The Tenant protocol over HTTP."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from comporta.api import wire
from comporta.api.approvals import Approval, Waiting
from comporta.api.jobs import Counting, Inspection, Rows
from comporta.api.records import Commit, RunRecord, Upkeep
from comporta.api.resources import About, Change, Saved, Stored
from comporta.api.runs import LogLine, NodeRequest, RunRequest, SweepTest, Watch
from comporta.client.access import RemoteAccess
from comporta.client.agents import RemoteAgents
from comporta.client.backfills import RemoteBackfills
from comporta.client.desks import RemoteDesks
from comporta.client.link import Link, server_url
from comporta.client.logins import token_for
from comporta.client.schedules import RemoteSchedules
from comporta.client.wait import follow_run
from comporta.model.refs import Ref
from comporta.model.values import Body

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class RemoteTenant:
    link: Link
    base: str
    id: int
    timezone: str
    identity: str

    @classmethod
    def at(cls, server: str, id: int) -> RemoteTenant:
        link, base = Link(server, token_for(server_url(server))), f"/tenants/{id}"
        try:
            about = link.get(base, About)
        except BaseException:
            link.close()
            raise
        return cls(link, base, id, about.timezone, about.identity)

    def close(self) -> None:
        self.link.close()

    @property
    def access(self) -> RemoteAccess:
        return RemoteAccess(self.link, self.base)

    @property
    def agents(self) -> RemoteAgents:
        return RemoteAgents(self.link, self.base)

    @property
    def backfills(self) -> RemoteBackfills:
        return RemoteBackfills(self.link, self.base)

    @property
    def desks(self) -> RemoteDesks:
        return RemoteDesks(self.link, self.base)

    @property
    def schedules(self) -> RemoteSchedules:
        return RemoteSchedules(self.link, self.base)

    def resources(self) -> list[Stored]:
        return self.link.get(f"{self.base}/resources", list[Stored])

    def describe(self, ref: Ref) -> Body:
        return dict(self.link.get(f"{self.base}/resources/{ref.kind}/{ref.id}", wire.Described).payload)

    def last_id(self, kind: str) -> int:
        return self.link.get(f"{self.base}/last-id/{kind}", wire.LastId).id

    def create(self, kind: str, body: Body, above: int, accept: Sequence[str] = ()) -> Stored:
        asked = wire.Creation(body=body, above=above, accept=list(accept))
        return self.link.post(f"{self.base}/resources/{kind}", Stored, asked)

    def save(self, changes: list[Change], dry_run: bool = False, accept: Sequence[str] = ()) -> Saved:
        asked = wire.Changes(changes=changes, dry_run=dry_run, accept=list(accept))
        return self.link.long(f"{self.base}/changes", Saved, asked, Watch())

    def remove(self, ref: Ref, force: bool = False) -> None:
        path = f"{self.base}/resources/{ref.kind}/{ref.id}"
        self.link.long(path, wire.Done, None, Watch(), "DELETE", force=force)

    def waiting(self, ref: Ref) -> Waiting:
        return self.link.get(f"{self.base}/resources/{ref.kind}/{ref.id}/approval", Waiting)

    def approve(self, ref: Ref, digest: str) -> Waiting:
        path = f"{self.base}/resources/{ref.kind}/{ref.id}/approval"
        return self.link.long(path, Waiting, Approval(digest=digest), Watch())

    def run(self, request: RunRequest, watch: Watch) -> RunRecord:
        return follow_run(self.link, self.base, self.link.post(f"{self.base}/runs", RunRecord, request), watch)

    def runs(self, flow_id: int, limit: int, writing_only: bool = False) -> list[RunRecord]:
        wanted = {"flowId": flow_id, "writingOnly": writing_only}
        return self.link.pages(f"{self.base}/runs", list[RunRecord], limit, lambda each: each.job_id, **wanted)

    def run_log(self, flow_id: int, job_id: int) -> list[str]:
        lines: list[LogLine] = []
        path = f"{self.base}/runs/{job_id}/log"
        while page := self.link.get(path, list[LogLine], flowId=flow_id, after=lines[-1].id if lines else 0):
            lines += page
        return [line.text for line in lines]

    def cancel(self, flow_id: int, job_id: int | None, watch: Watch) -> list[RunRecord]:
        asked = self.link.post(f"{self.base}/flows/{flow_id}/cancel", list[RunRecord], wire.Cancelling(job_id=job_id))
        return [follow_run(self.link, self.base, record, watch) for record in asked]

    def run_node(self, request: NodeRequest, watch: Watch) -> Rows:
        return self.link.long(f"{self.base}/previews", Rows, request, watch)

    def test_sweep(self, flow_id: int, body: Body | None, watch: Watch) -> list[SweepTest]:
        path = f"{self.base}/flows/{flow_id}/test-sweep"
        return self.link.long(path, list[SweepTest], wire.EditedFlow(body=body), watch)

    def preview_table(self, table_id: int, limit: int, as_of: int | None = None) -> Rows:
        return self.link.get(f"{self.base}/tables/{table_id}/preview", Rows, limit=limit, asOf=as_of)

    def read_table(self, table_id: int, as_of: int | None = None) -> pa.RecordBatchReader:
        import pyarrow as pa

        from comporta.columnar.wire import received

        def chunks() -> Iterator[bytes]:
            with self.link.reply("GET", f"{self.base}/tables/{table_id}/rows", asOf=as_of) as reply:
                yield from reply.iter_bytes()

        stream = received(chunks())
        return pa.RecordBatchReader.from_batches(stream.schema, stream.batches)

    def table_history(self, table_id: int, limit: int) -> list[Commit]:
        return self.link.get(f"{self.base}/tables/{table_id}/history", list[Commit], limit=limit)

    def maintain(self, table_id: int, watch: Watch) -> Upkeep:
        return self.link.long(f"{self.base}/tables/{table_id}/maintain", Upkeep, None, watch)

    def truncate(self, table_id: int, watch: Watch) -> int:
        return self.link.long(f"{self.base}/tables/{table_id}/truncate", wire.Truncated, None, watch).deleted

    def sql(self, query: str, limit: int | None, watch: Watch, as_of: int | None = None) -> Rows:
        return self.link.long(f"{self.base}/sql", Rows, wire.TableQuery(sql=query, limit=limit, as_of=as_of), watch)

    def inspect_credential(
        self, credential_id: int, list_tables: bool, watch: Watch, counting: Counting | None = None
    ) -> Inspection:
        asked = wire.Inspecting(list_tables=list_tables, counting=counting)
        return self.link.long(f"{self.base}/credentials/{credential_id}/inspect", Inspection, asked, watch)

    def query_credential(self, credential_id: int, sql: str, limit: int, watch: Watch) -> Rows:
        path = f"{self.base}/credentials/{credential_id}/query"
        return self.link.long(path, Rows, wire.SourceQuery(sql=sql, limit=limit), watch)
