"""A tenant on a server. A row of the table of operations gives its request; only the calls that differ are written."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic.alias_generators import to_camel

from comporta.api import wire
from comporta.api.access import Access, IssuedToken, Me, NewToken
from comporta.api.operations import Operation
from comporta.api.parameters import MOST_LISTED
from comporta.api.records import RunRecord
from comporta.api.resources import About
from comporta.api.runs import LogLine, RunRequest, Watch
from comporta.api.schedules import Firing, Schedules
from comporta.api.tenant import Tenant
from comporta.client.link import Link, server_url
from comporta.client.logins import token_for
from comporta.client.wait import follow_firing, follow_run
from comporta.model.errors import NotAllowedError
from comporta.model.i18n import _

if TYPE_CHECKING:
    import pyarrow as pa

_PAGED_BY = {"list_runs": "job_id", "list_audit": "id", "list_versions": "version"}
"""The lists that may outgrow a page, and the field of a page's last item that is the next one's `before`."""


@dataclass(frozen=True)
class RemoteTenant(Tenant):
    link: Link
    base: str
    """The tenant's path."""
    about: About

    @classmethod
    def at(cls, server: str, id: int) -> RemoteTenant:
        link, base = Link(server, token_for(server_url(server))), f"/tenants/{id}"
        try:
            return cls(link, base, link.get(base, About))
        except BaseException:
            link.close()
            raise

    def close(self) -> None:
        self.link.close()

    @property
    def id(self) -> int:
        return self.about.id

    @property
    def timezone(self) -> str:
        return self.about.timezone

    @property
    def identity(self) -> str:
        return self.about.identity

    @property
    def access(self) -> Access:
        return _RemoteAccess(self.perform, self)

    @property
    def schedules(self) -> Schedules:
        return _RemoteSchedules(self.perform, self)

    def perform(self, row: Operation, arguments: dict[str, Any]) -> Any:
        if row.name not in _PAGED_BY:
            return self._request(row, arguments)
        found: list[Any] = []
        while (size := min(arguments["limit"] - len(found), MOST_LISTED)) > 0:
            found += (page := self._request(row, arguments | {"limit": size}))
            if len(page) < size:
                break
            arguments["before"] = getattr(page[-1], _PAGED_BY[row.name])
        return found

    def _request(self, row: Operation, given: dict[str, Any]) -> Any:
        arguments = dict(given)
        asked, watch = arguments.pop("asked", None), arguments.pop("watch", Watch())
        if "ref" in arguments:
            arguments["kind"], arguments["id"] = arguments.pop("ref")
        if row.body:
            body = getattr(wire, row.body)
            asked = body(**{name: arguments.pop(name) for name in body.model_fields})
        path = self.base + row.path.format(**arguments)
        query = {to_camel(name): value for name, value in arguments.items() if f"{{{name}}}" not in row.path}
        shape = wire.reply_type(row)
        if row.long:
            reply = self.link.long(path, shape, asked, watch, row.method, **query)
        else:
            reply = self.link.ask(row.method, path, shape, asked, **query)
        return wire.from_reply(row, reply)

    def run(self, asked: RunRequest, watch: Watch) -> RunRecord:
        return follow_run(self.link, self.base, super().run(asked, watch), watch)

    def cancel(self, flow_id: int, job_id: int | None, watch: Watch) -> list[RunRecord]:
        stopping = super().cancel(flow_id, job_id, watch)
        return [follow_run(self.link, self.base, each, watch) for each in stopping]

    def run_log(self, flow_id: int, run_id: int) -> list[str]:
        lines: list[LogLine] = []
        path = f"{self.base}/runs/{run_id}/log"
        while page := self.link.get(path, list[LogLine], flowId=flow_id, after=lines[-1].id if lines else 0):
            lines += page
        return [line.text for line in lines]

    def read_table(self, table_id: int, as_of: int | None = None) -> pa.RecordBatchReader:
        import pyarrow as pa

        from comporta.columnar.wire import received

        def chunks() -> Iterator[bytes]:
            with self.link.reply("GET", f"{self.base}/tables/{table_id}/rows", asOf=as_of) as reply:
                yield from reply.iter_bytes()

        stream = received(chunks())
        return pa.RecordBatchReader.from_batches(stream.schema, stream.batches)


@dataclass(frozen=True)
class _RemoteAccess(Access):
    tenant: RemoteTenant

    def issue_token(self, user_id: int | None, asked: NewToken) -> IssuedToken:
        if user_id and user_id != self.tenant.link.get("/auth/me", Me).id:
            raise NotAllowedError(
                _("through a server, users make only their own tokens."),
                _("Leave out --user, or run it on the server's own machine."),
            )
        return super().issue_token(None, asked)


@dataclass(frozen=True)
class _RemoteSchedules(Schedules):
    tenant: RemoteTenant

    def run(self, schedule_id: int, watch: Watch) -> Firing:
        return follow_firing(self.tenant.link, self.tenant.base, super().run(schedule_id, watch), watch)
