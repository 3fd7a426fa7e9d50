"""All that a workspace or a command may ask of a tenant, embedded or not."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from comporta.api.approvals import Waiting
from comporta.api.jobs import Counting, Inspection, Rows
from comporta.api.records import Commit, RunRecord, Upkeep
from comporta.api.resources import Change, Saved, Stored
from comporta.api.runs import NodeRequest, RunRequest, SweepTest, Watch
from comporta.model.refs import Ref
from comporta.model.values import Body

if TYPE_CHECKING:
    import pyarrow as pa

    from comporta.api.access import Access
    from comporta.api.agents import Agents
    from comporta.api.backfills import Backfills
    from comporta.api.desks import Desks
    from comporta.api.schedules import Schedules


class Tenant(Protocol):
    @property
    def id(self) -> int: ...

    @property
    def timezone(self) -> str: ...

    @property
    def identity(self) -> str: ...

    @property
    def access(self) -> "Access": ...

    @property
    def agents(self) -> "Agents": ...

    @property
    def backfills(self) -> "Backfills": ...

    @property
    def desks(self) -> "Desks": ...

    @property
    def schedules(self) -> "Schedules": ...

    def close(self) -> None: ...

    def resources(self) -> list[Stored]: ...

    def describe(self, ref: Ref) -> Body:
        """The resource with its managed keys, and for a table its location, rows and stored columns."""

    def last_id(self, kind: str) -> int:
        """The greatest id that a resource of this kind has or had; 0 if there was none."""

    def create(self, kind: str, body: Body, above: int, accept: Sequence[str] = ()) -> Stored:
        """Save a new resource under an id greater than `above` and than every id that the tenant has seen."""

    def save(self, changes: list[Change], dry_run: bool = False, accept: Sequence[str] = ()) -> Saved:
        """All or nothing. A change that breaks or moves flows is refused unless `accept` has its code."""

    def remove(self, ref: Ref, force: bool = False) -> None: ...

    def waiting(self, ref: Ref) -> Waiting:
        """The resource's texts that no admin saved or approved."""

    def approve(self, ref: Ref, digest: str) -> Waiting:
        """Those that `waiting` gave with this digest. Gives them again."""

    def run(self, request: RunRequest, watch: Watch) -> RunRecord:
        """A run that starts gives a record, also when it fails; a request that cannot start raises."""

    def runs(self, flow_id: int, limit: int, writing_only: bool = False) -> list[RunRecord]:
        """The newest first. `writing_only` leaves out dry runs and verifies."""

    def run_log(self, flow_id: int, job_id: int) -> list[str]: ...

    def cancel(self, flow_id: int, job_id: int | None, watch: Watch) -> list[RunRecord]:
        """That run, or all of the flow's that have not ended. Gives their records when they have."""

    def run_node(self, request: NodeRequest, watch: Watch) -> Rows: ...

    def test_sweep(self, flow_id: int, body: Body | None, watch: Watch) -> list[SweepTest]:
        """`body` is the flow as it is being edited."""

    def preview_table(self, table_id: int, limit: int, as_of: int | None = None) -> Rows:
        """`as_of` is a run: the table as it stood when that ended."""

    def read_table(self, table_id: int, as_of: int | None = None) -> "pa.RecordBatchReader": ...

    def table_history(self, table_id: int, limit: int) -> list[Commit]:
        """The newest first."""

    def maintain(self, table_id: int, watch: Watch) -> Upkeep: ...

    def truncate(self, table_id: int, watch: Watch) -> int:
        """Gives the number of rows removed."""

    def sql(self, query: str, limit: int | None, watch: Watch, as_of: int | None = None) -> Rows: ...

    def inspect_credential(
        self, credential_id: int, list_tables: bool, watch: Watch, counting: Counting | None = None
    ) -> Inspection: ...

    def query_credential(self, credential_id: int, sql: str, limit: int, watch: Watch) -> Rows: ...
