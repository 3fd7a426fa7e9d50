"""What a workspace or a command may ask of a tenant: the table of operations, whose other rows are in its areas."""

# mypy: disable-error-code="empty-body"
# ruff: noqa: B027

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from comporta.api.checks import TriedCheck, TryingChecks
from comporta.api.copies import CopyCheck, Delivered
from comporta.api.health import Health
from comporta.api.jobs import Counting, Inspection, Place, Rows
from comporta.api.operations import Operation, operation
from comporta.api.records import Commit, RunRecord, RunWarning, TableSize, Upkeep
from comporta.api.requests import Limit, NumberedKind, PathId, TableId
from comporta.api.resources import Change, Created, Saved, Stored, Waiting
from comporta.api.runs import NodeRequest, RunRequest, SweepTest, Watch
from comporta.api.source_check import CredentialTrial, SourceReport
from comporta.model.refs import Ref
from comporta.model.values import Body

if TYPE_CHECKING:
    import pyarrow as pa

    from comporta.api.access import Access
    from comporta.api.agents import Agents
    from comporta.api.backfills import Backfills
    from comporta.api.deploys import Deploys
    from comporta.api.desks import Desks
    from comporta.api.erasures import Erasures
    from comporta.api.retention import Retentions
    from comporta.api.schedules import Schedules
    from comporta.api.uploads import Files


class Tenant(ABC):
    """A tenant in this process or on a server. An area is imported at its first use, so that commands start fast."""

    @property
    @abstractmethod
    def id(self) -> int: ...

    @property
    @abstractmethod
    def timezone(self) -> str: ...

    @property
    @abstractmethod
    def identity(self) -> str: ...

    @abstractmethod
    def perform(self, row: Operation, arguments: dict[str, Any]) -> Any:
        """Carries out one row, given all its arguments in their order."""

    @abstractmethod
    def close(self) -> None: ...

    @property
    def access(self) -> "Access":
        from comporta.api.access import Access

        return Access(self.perform)

    @property
    def agents(self) -> "Agents":
        from comporta.api.agents import Agents

        return Agents(self.perform)

    @property
    def backfills(self) -> "Backfills":
        from comporta.api.backfills import Backfills

        return Backfills(self.perform)

    @property
    def deploys(self) -> "Deploys":
        from comporta.api.deploys import Deploys

        return Deploys(self.perform)

    @property
    def desks(self) -> "Desks":
        from comporta.api.desks import Desks

        return Desks(self.perform)

    @property
    def erasures(self) -> "Erasures":
        from comporta.api.erasures import Erasures

        return Erasures(self.perform)

    @property
    def files(self) -> "Files":
        from comporta.api.uploads import Files

        return Files(self.perform)

    @property
    def retention(self) -> "Retentions":
        from comporta.api.retention import Retentions

        return Retentions(self.perform)

    @property
    def schedules(self) -> "Schedules":
        from comporta.api.schedules import Schedules

        return Schedules(self.perform)

    # fmt: off
    @operation("resources.list_resources", "GET /resources", "viewer", "resources.operations:resources")
    def resources(self) -> list[Stored]: ...

    @operation("resources.show_resource", "GET /resources/{kind}/{id}", "viewer",
               "resources.operations:describe", reply="Described")
    def describe(self, ref: Ref) -> Body: ...

    @operation("resources.show_last_id", "GET /last-id/{kind}", "viewer",
               "resources.operations:last_id", reply="LastId")
    def last_id(self, kind: NumberedKind) -> int: ...

    # The new id is greater than `above`, and than every id that the tenant has seen.
    @operation("resources.create_resource", "POST /resources/{kind}", "editor",
               "resources.save:create", body="Creation")
    def create(self, kind: NumberedKind, body: Body, above: int, accept: Sequence[str] = ()) -> Created: ...

    # A change that breaks or moves flows is refused unless `accept` has its code.
    @operation("resources.save_resources", "POST /changes", "editor", "resources.save:save", long=True, body="Changes")
    def save(self, changes: list[Change], dry_run: bool = False, accept: Sequence[str] = ()) -> Saved:
        """All or nothing. A change whose `baseVersion` is not the resource's own is a conflict."""

    @operation("resources.remove_resource", "DELETE /resources/{kind}/{id}", "editor",
               "resources.save:remove", long=True)
    def remove(self, ref: Ref, force: bool = False) -> None:
        """Waits for the runs that use it. `force` removes it though others use it."""

    @operation("resources.show_waiting", "GET /resources/{kind}/{id}/approval", "viewer", "secrets.approvals:waiting")
    def waiting(self, ref: Ref) -> Waiting:
        """The scripts, ODBC connections, alerts' URLs and values in those that no admin saved or approved."""

    @operation("resources.approve_resource", "POST /resources/{kind}/{id}/approval", "admin",
               "secrets.approvals:approve", long=True, body="Approval")
    def approve(self, ref: Ref, digest: str) -> Waiting:
        """Gives what it approved."""

    # Waits for the end. A run that starts gives a record, also when it fails; a request that cannot start raises.
    @operation("runs.start_run", "POST /runs", "editor", "runs.run:run_here")
    def run(self, asked: RunRequest, watch: Watch) -> RunRecord:
        """Queues a load, sweep, verify, repair or undo."""

    # `writing_only` leaves out dry runs and verifies.
    @operation("runs.list_runs", "GET /runs", "viewer", "runs.wait:list_runs")
    def runs(self, flow_id: int, limit: int, writing_only: bool = False) -> list[RunRecord]:
        """The newest first."""

    @operation("runs.list_log_lines", "GET /runs/{run_id}/log", "viewer", "runs.wait:run_log")
    def run_log(self, flow_id: int, run_id: int) -> list[str]: ...

    # Gives their records when they have ended.
    @operation("runs.cancel_runs", "POST /flows/{flow_id}/cancel", "editor",
               "runs.wait:cancel", body="Cancelling")
    def cancel(self, flow_id: PathId, job_id: int | None, watch: Watch) -> list[RunRecord]:
        """One run, or all of the flow's that have not ended."""

    @operation("runs.preview_node", "POST /previews", "editor", "runs.preview:run_node", long=True)
    def run_node(self, asked: NodeRequest, watch: Watch) -> Rows:
        """The rows that leave a node. Nothing is stored."""

    # `body` is the flow as it is being edited.
    @operation("runs.test_sweep", "POST /flows/{flow_id}/test-sweep", "editor",
               "runs.sweep:test_sweep", long=True, body="EditedFlow")
    def test_sweep(self, flow_id: PathId, body: Body | None, watch: Watch) -> list[SweepTest]: ...

    # `as_of` is a run: the table as it stood when that run ended. With `as_user`, an admin gets what that user would.
    @operation("tables.preview_table", "GET /tables/{table_id}/preview", "viewer", "tables.read:preview_table")
    def preview_table(
        self, table_id: int, limit: int, as_of: int | None = None, as_user: str | None = None
    ) -> Rows: ...

    @operation("tables.read_table", "GET /tables/{table_id}/rows", "viewer", "tables.read:read_table")
    def read_table(
        self, table_id: int, as_of: int | None = None, as_user: str | None = None
    ) -> "pa.RecordBatchReader": ...

    # The newest first.
    @operation("tables.list_commits", "GET /tables/{table_id}/history", "viewer", "tables.read:history")
    def table_history(self, table_id: TableId, limit: Limit = 20) -> list[Commit]: ...

    @operation("monitoring.show_health", "GET /health", "viewer", "health.report:health")
    def health(self) -> Health:
        """The open problems, and how each table, schedule and agent stands."""

    @operation("tables.list_sizes", "GET /sizes", "viewer", "tables.sizes:sizes")
    def sizes(self) -> list[TableSize]: ...

    @operation("tables.maintain_table", "POST /tables/{table_id}/maintain", "editor",
               "tables.upkeep:maintain", long=True)
    def maintain(self, table_id: TableId, watch: Watch) -> Upkeep: ...

    @operation("tables.try_checks", "POST /tables/{table_id}/try-checks", "viewer",
               "tables.checks:try_checks", long=True)
    def try_checks(self, table_id: PathId, asked: TryingChecks, watch: Watch) -> list[TriedCheck]:
        """Tries checks on the stored rows that the caller may see. Nothing is saved."""

    # Gives the number of rows removed.
    @operation("tables.truncate_table", "POST /tables/{table_id}/truncate", "editor",
               "tables.upkeep:truncate", long=True, reply="Truncated")
    def truncate(self, table_id: TableId, watch: Watch) -> int: ...

    @operation("tables.deliver_table", "POST /tables/{table_id}/deliver", "editor",
               "copies.operations:deliver", long=True, body="Delivering")
    def deliver(
        self, table_id: PathId, watch: Watch, copy_name: str | None = None, replace: bool = False, approve: bool = False
    ) -> list[Delivered]:
        """Brings the table's copies up to date. One that was not reached has a `problem`."""

    @operation("tables.verify_copies", "POST /tables/{table_id}/verify-copies", "editor",
               "copies.operations:verify", long=True, body="CopyChoice")
    def verify_copies(self, table_id: PathId, watch: Watch, copy_name: str | None = None) -> list[CopyCheck]:
        """Compares each copy's rows with the table's, and changes neither."""

    @operation("tables.query_tables", "POST /sql", "viewer", "tables.read:sql", long=True, body="TableQuery")
    def sql(
        self, sql: str, limit: int | None, watch: Watch, as_of: int | None = None, as_user: str | None = None
    ) -> Rows:
        """One SELECT, in DuckDB's dialect, over the tenant's tables and nothing else."""

    # `take` is called once, with the columns and the rows, and must read them to their end.
    @operation("tables.read_query", "POST /sql/rows", "viewer", "tables.query_rows:read_query")
    def read_query(
        self, sql: str, limit: int | None, take: "Callable[[pa.Schema, Iterator[pa.RecordBatch]], None]", watch: Watch,
        as_of: int | None = None, as_user: str | None = None,
    ) -> list[RunWarning]:
        """Every row of a query, as an Arrow IPC stream that ends as a table's does.

        An empty batch with the metadata `note` holds a warning, as JSON.
        """

    @operation("credentials.inspect_credential", "POST /credentials/{credential_id}/inspect", "editor",
               "runs.preview:inspect_credential", long=True, body="Inspecting")
    def inspect_credential(
        self, credential_id: PathId, list_tables: bool, watch: Watch, counting: Counting | None = None,
        names_only: bool = False, places: list[Place] | None = None,
    ) -> Inspection:
        """Connects and, if asked, lists the tables."""

    @operation("credentials.check_credential", "POST /credentials/{credential_id}/check", "editor",
               "runs.source_check:check_credential", long=True)
    def check_credential(self, credential_id: PathId, watch: Watch) -> SourceReport:
        """Tries each type, literal and catalogue query, a timeout and a cancel. It only selects, and reads no row."""

    @operation("credentials.try_credential", "POST /credential-trials", "editor",
               "secrets.unsaved:try_credential", long=True)
    def try_credential(self, asked: CredentialTrial, watch: Watch) -> Inspection:
        """Connects with a credential as it would be once saved, and saves nothing."""

    @operation("credentials.query_credential", "POST /credentials/{credential_id}/query", "editor",
               "runs.preview:query_credential", long=True, body="SourceQuery")
    def query_credential(self, credential_id: PathId, sql: str, limit: int, watch: Watch) -> Rows: ...
