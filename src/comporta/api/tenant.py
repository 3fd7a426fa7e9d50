"""All that a workspace or a command may ask of a tenant, embedded or not."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Literal, Protocol

from comporta.api.cancellation import Cancellation
from comporta.api.jobs import Inspection, Rows
from comporta.api.records import RunRecord
from comporta.model.findings import Finding
from comporta.model.refs import Ref
from comporta.model.values import Body, Exact, Value


class Stored(Value):
    ref: Ref
    version: int
    body: Exact
    """What users edit, less the secrets."""
    managed: dict[str, Exact] = {}
    """What the tenant works out: `_state`, `version`, `criado_em`."""

    def payload(self) -> Body:
        """The body with all that the tenant manages, as a pull writes it."""
        body = {**deepcopy(self.body), **self.managed}
        for node in body["nodes"]["Processors"] if self.ref.kind == "flow" else ():
            node["complete_id"] = f"{node['kind']}|{node['internalId']}"
        return body


class Change(Value):
    ref: Ref
    body: Exact
    """With any secrets that are to be set."""
    base_version: int | None
    """The version that the change was made on; None for a resource that the tenant has not seen."""


class Saved(Value):
    resources: list[Stored]
    findings: list[Finding]


class RunRequest(Value):
    flow_id: int
    context: str | None = None
    variables: dict[str, str] = {}
    agent: int | None = None
    dry_run: bool = False


class NodeRequest(Value):
    flow_id: int
    body: Exact = None
    """The flow as it is being edited; by default, as it was pushed."""
    node: str
    context: str | None = None
    variables: dict[str, str] = {}
    limit: int = 100
    count_all: bool = False


class Progress(Value):
    step: Literal["waiting", "reading", "writing"]
    node: str | None = None
    rows: int = 0
    expected: int | None = None
    """What the node gave in the last run of this context."""


@dataclass(frozen=True)
class Watch:
    """The caller's hold on a long call."""

    progress: Callable[[Progress], None] = lambda _progress: None
    cancellation: Cancellation = field(default_factory=Cancellation)


class Tenant(Protocol):
    @property
    def id(self) -> int: ...

    def resources(self) -> list[Stored]: ...

    def describe(self, ref: Ref) -> Body:
        """The resource with its managed keys, and for a table its location, rows and stored columns."""

    def create(self, kind: str, body: Body, above: int) -> Stored:
        """Save a new resource under an id greater than `above` and than every id that the tenant has seen."""

    def save(self, changes: list[Change], dry_run: bool = False) -> Saved:
        """All or nothing."""

    def remove(self, ref: Ref, force: bool = False) -> None: ...

    def run(self, request: RunRequest, watch: Watch) -> RunRecord:
        """A run that starts gives a record, also when it fails; a request that cannot start raises."""

    def runs(self, flow_id: int, limit: int) -> list[RunRecord]:
        """The newest first."""

    def run_log(self, flow_id: int, job_id: int) -> list[str]: ...

    def run_node(self, request: NodeRequest, watch: Watch) -> Rows: ...

    def preview_table(self, table_id: int, limit: int) -> Rows: ...

    def truncate(self, table_id: int, watch: Watch) -> int:
        """Gives the number of rows removed."""

    def sql(self, query: str, limit: int | None, watch: Watch) -> Rows: ...

    def inspect_credential(self, credential_id: int, list_tables: bool, watch: Watch) -> Inspection: ...

    def query_credential(self, credential_id: int, sql: str, limit: int, watch: Watch) -> Rows: ...
