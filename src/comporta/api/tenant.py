"""All that a workspace or a command may ask of a tenant, embedded or not."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Protocol

from pydantic import Field

from comporta.api.cancellation import Cancellation
from comporta.api.executors import ExecutorName
from comporta.api.jobs import Counting, Inspection, Rows
from comporta.api.records import Commit, RunRecord, Status
from comporta.model.backfills import Backfill
from comporta.model.findings import Finding
from comporta.model.refs import Ref
from comporta.model.shape import Id
from comporta.model.values import Body, Exact, Map, Value

if TYPE_CHECKING:
    import pyarrow as pa

    from comporta.api.access import Access
    from comporta.api.agents import Agents
    from comporta.api.backfills import Backfills
    from comporta.api.desks import Desks
    from comporta.api.schedules import Schedules


class About(Value):
    id: int
    nome: str
    timezone: str
    identity: str
    """Tells this tenant from one of the same id on another server."""


class Stored(Value):
    ref: Ref
    version: int
    body: Map
    """What users edit, less the secrets."""
    managed: dict[str, Exact] = {}
    """What the tenant works out: `_state`, `version`, `criado_em`."""

    @cached_property
    def json_text(self) -> bytes:
        """Kept, since a server lists the same thousands again and again."""
        return self.model_dump_json().encode()

    def payload(self) -> Body:
        """The body with all that the tenant manages, as a pull writes it."""
        body = {**deepcopy(self.body), **self.managed}
        for node in body["nodes"]["Processors"] if self.ref.kind == "flow" else ():
            node["complete_id"] = f"{node['kind']}|{node['internalId']}"
        return body


class Change(Value):
    ref: Ref
    body: Map
    """With any secrets that are to be set."""
    base_version: int | None
    """The version that the change was made on; None for a resource that the tenant has not seen."""


class Saved(Value):
    resources: list[Stored]
    findings: list[Finding]


class RunRequest(Value):
    flow_id: Id
    context: str | None = None
    variables: dict[str, str] = {}
    agent: Id | None = None
    action: Literal["run", "verify", "repair", "undo"] = "run"
    dry_run: bool = False
    force: bool = False
    """Lift the brake."""
    executor: ExecutorName | None = None
    """Where the slices run. None is the tenant's setting."""
    version: int | None = None
    """Of the flow, as the caller saw it. It is a conflict if the flow has another."""
    undoes: int | None = None
    """For an undo: it is refused if it would take back another run than this."""
    backfill: Backfill | None = None
    """That this load is a slice of, as its plan gave it."""


class SweepTest(Value):
    """What a sweep would do to one table."""

    table_id: int
    nome: str
    ok: bool
    message: str
    missing_columns: list[str]
    surplus_columns: list[str]
    keys: int
    rows: int
    """In the flow's share of the table."""
    deleted: int | None = None
    missing: int | None = None


class Upkeep(Value):
    files_merged: int = 0
    files_written: int = 0
    files_deleted: int = 0
    bytes_freed: int = 0


class NodeRequest(Value):
    flow_id: Id
    body: Map | None = None
    """The flow as it is being edited; by default, as it was pushed."""
    node: str
    context: str | None = None
    variables: dict[str, str] = {}
    limit: int = Field(100, ge=1, le=10**9)
    count_all: bool = False


class Progress(Value):
    step: Literal["waiting", "reading", "writing"]
    node: str | None = None
    rows: int = 0
    expected: int | None = None
    """What the node gave in the last run of this context."""


class RunState(Value):
    """A run as it is now."""

    record: RunRecord
    progress: list[Progress] = []
    """While it runs: the latest of each node, then the step that it is at."""


class RunFilter(Value):
    flow_id: int | None = None
    schedule_id: int | None = None
    status: list[Status] = []
    writing_only: bool = False
    """Leaves out dry runs and verifies."""
    before: int | None = None
    """A run's id: only those older than it."""
    limit: int = 20


class LogLine(Value):
    id: int
    at: datetime
    text: str


@dataclass(frozen=True)
class Watch:
    """The caller's hold on a long call."""

    progress: Callable[[Progress], None] = lambda _progress: None
    cancellation: Cancellation = field(default_factory=Cancellation)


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

    def create(self, kind: str, body: Body, above: int) -> Stored:
        """Save a new resource under an id greater than `above` and than every id that the tenant has seen."""

    def save(self, changes: list[Change], dry_run: bool = False) -> Saved:
        """All or nothing."""

    def remove(self, ref: Ref, force: bool = False) -> None: ...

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
