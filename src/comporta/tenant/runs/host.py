"""What a job gets from its tenant: credentials, tables, staging, and threads or Ray for its slices."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from comporta.api.cancellation import Cancellation
from comporta.api.executors import Executor
from comporta.api.files import Folder
from comporta.api.host import Login, TableRead
from comporta.api.runs import Progress, Watch
from comporta.catalog.leases import CONNECTION, Holder
from comporta.catalog.site import CACHE_FOLDER
from comporta.columnar.runtime import Runtime
from comporta.executors.threads import Threads
from comporta.model.environment import for_flows
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Table
from comporta.model.secrets import Secret
from comporta.tenant.agents.health import standings
from comporta.tenant.runs.request import RunSpec
from comporta.tenant.runs.table_reads import answered, together
from comporta.tenant.secrets.password_env import password_variables, require_readable
from comporta.tenant.secrets.stored import stored_login, stored_secrets
from comporta.tenant.state import TenantState
from comporta.warehouse.rowset import RowSet

if TYPE_CHECKING:
    from comporta.api.uploads import FileVersion


def progress_to(watch: Watch, expected: Mapping[str, int] | None = None) -> Callable[[Progress], None]:
    """Passes a job's progress on to `watch`. `expected` is the rows that each node gave in an earlier run."""
    totals = expected or {}
    return lambda progress: watch.progress(progress.model_copy(update={"expected": totals.get(progress.node or "")}))


@dataclass(frozen=True)
class Unsaved:
    """The login of a credential that is being tested before it is saved."""

    login: Login
    approved: bool
    """Saving it would count as an admin's approval."""


@dataclass(frozen=True)
class EmbeddedHost:
    tenant: TenantState
    resources: ResourceSet
    holder: Holder
    agent: int
    log: Callable[[str], None] = lambda _line: None
    on_progress: Callable[[Progress], None] = lambda _progress: None
    executor: Executor = field(default_factory=Threads)
    unsaved: Unsaved | None = None
    _read: dict[int, RowSet] = field(default_factory=dict)
    reach = None

    @property
    def cancellation(self) -> Cancellation:
        return self.holder.cancellation

    @property
    def home(self) -> Path:
        return self.tenant.home

    @property
    def scratch(self) -> Path:
        return self.holder.scratch

    @property
    def cache(self) -> Path:
        (folder := self.tenant.catalog.site.folder / CACHE_FOLDER).mkdir(exist_ok=True)
        return folder

    @property
    def staging(self) -> Folder:
        return self.tenant.storage.staging(self.holder.name)

    def login(self, key: str) -> Login:
        if self.unsaved and self.unsaved.login.key == key:
            return self.unsaved.login
        return stored_login(self.tenant, self.resources, key, acting_as=self.agent)

    def connection_slot(self, login: Login) -> AbstractContextManager[None]:
        def waiting(_lease: str) -> None:
            self.log(
                _("Waiting for one of the {count} connections of {key}.", count=login.max_connections, key=login.key)
            )

        return self.holder.hold([CONNECTION + login.key], waiting, login.max_connections)

    def spare_connections(self, login: Login, wanted: int) -> AbstractContextManager[int]:
        return self.holder.spare(CONNECTION + login.key, login.max_connections, wanted)

    @contextmanager
    def read_table(self, read: TableRead, log: Callable[[str], None]) -> Iterator[tuple[Any, Iterator[Any]]]:
        id = read.table_id
        runtime = Runtime(self.tenant.catalog.zone, self.scratch, self.cancellation)
        if read.version is not None:
            from comporta.tenant.copies.rows import delivered_rows

            stream = delivered_rows(self.tenant.snapshot(id), read, runtime)
            yield stream.schema, stream.batches
            return
        for each in read.tables:
            self.resources.get(Table, each)
        unread = {*read.tables, *read.beside} - self._read.keys()
        self._read.update({id: found.rows for id, found in together(self.tenant, unread).items()})
        with answered(read, self._read, self.resources, runtime, log) as stream:
            yield stream.schema, stream.batches

    def find_uploads(self, pattern: str) -> list["FileVersion"]:
        from comporta.tenant.files.jobs import pin_matches

        return pin_matches(self.tenant, self.holder.name, pattern, None)

    def copy_upload(self, version: "FileVersion", path: Path) -> None:
        from comporta.tenant.files.jobs import copy_upload

        copy_upload(self.tenant, version, path, self.cancellation)

    def secret_variables(self) -> Mapping[str, Secret]:
        return stored_secrets(self.tenant, self.resources, self.agent)

    def environment(self) -> Mapping[str, str]:
        return for_flows(os.environ, password_variables(self.tenant) | self.tenant.key_variables)

    def password_in(self, name: str) -> str | None:
        require_readable(self.tenant, name)
        return os.environ.get(name)

    def progress(self, node: str, rows: int) -> None:
        self.on_progress(Progress(step="reading", node=node, rows=rows))


def require_executor(spec: RunSpec) -> None:
    """Raises if the request names an executor that the run cannot have."""
    if spec.request.executor == "ray" and (obstacle := _obstacle(spec)):
        raise obstacle


def executor_for(spec: RunSpec, holder: Holder, log: Callable[[str], None]) -> Executor:
    if spec.action == "undo" or (spec.request.executor or spec.tenant.catalog.about.executor) != "ray":
        return Threads()
    require_executor(spec)
    if obstacle := _obstacle(spec):
        log(_("Using threads, though the tenant's executor is ray: {cause}", cause=obstacle.cause))
        return Threads()
    from comporta.executors.ray.executor import Ray

    return Ray(holder.scratch, holder.cancellation, log)


def _obstacle(spec: RunSpec) -> RefusedError | None:
    tenant = spec.tenant
    if tenant.storage.is_local:
        return RefusedError(
            _("Ray needs the warehouse on S3, where every node can write, and this tenant's is a folder."),
            advise(
                _("Run with --executor threads, or in a tenant made with --warehouse s3://BUCKET/PREFIX."),
                _("Have whoever runs the server set the tenant's executor to threads, or keep its tables on S3."),
            ),
        )
    if tenant.serving and not (found := standings(tenant, [spec.agent])[0]).built_in:
        return RefusedError(
            _("{agent} is remote and holds no keys to the warehouse, so it cannot use Ray.", agent=found.name),
            advise(
                _("Run with --executor threads, or move the flow to an agent that runs on the server."),
                _("Move the flow to an agent that runs on the server."),
                "open",
            ),
        )
    return None
