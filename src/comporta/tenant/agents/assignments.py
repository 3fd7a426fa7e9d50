"""Who an agent is, which job it is handed, and what it is given for that job: no more than the job names."""

import json
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from comporta.api.assignments import Assignment, RayStaging, Report
from comporta.api.cancellation import Cancellation
from comporta.api.files import Folder
from comporta.api.host import Login, TableRead
from comporta.api.uploads import FileVersion
from comporta.catalog.agents.job_leases import JobLeases, LeaseGoneError, lease_of
from comporta.catalog.agents.jobs import OfferedJob
from comporta.catalog.agents.processes import BUILT_IN, AgentKey, AgentTokens, lease_length
from comporta.catalog.database import CatalogError
from comporta.catalog.files import FileRows
from comporta.catalog.leases import CONNECTION
from comporta.columnar.stream import Stream
from comporta.columnar.wire import sent
from comporta.engine.credentials import resolved
from comporta.model.errors import NotAllowedError, SignedOutError
from comporta.model.i18n import _
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resources import MAX_CONNECTIONS, Agent, Credential, Table
from comporta.model.secrets import Secret
from comporta.tenant.agents.dispatch import LOOK_SECONDS
from comporta.tenant.agents.fitness import unfitness
from comporta.tenant.agents.terms import RESOLVING
from comporta.tenant.agents.uploads import uploads_of
from comporta.tenant.copies.rows import delivered_rows
from comporta.tenant.files.jobs import pin_matches
from comporta.tenant.runs.table_reads import answered, together
from comporta.tenant.secrets.password_env import offered_passwords, password_variables
from comporta.tenant.secrets.stored import stored_login, stored_secrets
from comporta.tenant.state import TenantState
from comporta.tenant.tables.earlier import earlier_rows
from comporta.tenant.tenants import TenantStates
from comporta.warehouse import files
from comporta.warehouse.queries.askers import Asker

_WATCH_SECONDS = 0.5


def identify_agent(tenants: TenantStates, token: str) -> AgentKey:
    key = AgentTokens(tenants.site.database).owner(token)
    if key is None or Ref("agent", key.agent) not in tenants.get(key.tenant).resources().bodies:
        raise SignedOutError(
            _("the server knows no agent by this token; it may have been revoked or replaced."),
            _("Have an admin issue one with: comporta agent token"),
        )
    return key


def hand_out(tenants: TenantStates, key: AgentKey, report: Report, looks: bool) -> Assignment | None:
    """Leases the oldest job that this process can run: a preview or query if it `looks`, else a run's.

    A job that no process can run is refused, with the reason, by the work that waits for it.
    """
    leases, built_in = JobLeases(tenants.site, key), key == BUILT_IN
    for job in leases.waiting():
        only_looks = job.run_id is None and not job.terms.needs.copies
        if looks != only_looks or (not built_in and unfitness("", report, job.terms.needs)):
            continue
        # Another server of the site may have a kernel that can.
        if built_in and job.terms.needs_confinement and not (tenants.serving and tenants.serving.confines_scripts):
            continue
        tenant = tenants.get(job.tenant_id)
        resources = tenant.resources()
        agent = resources.find(Agent, job.agent_id)
        if (agent is None or agent.ativo) and (taken := leases.take(job, report.process)):
            hidden = password_variables(tenant, built_in) | (tenant.key_variables if built_in else set())
            tested = {login.password_env} if (login := _unsaved_login(tenant, job)) and login.password_env else set()
            return Assignment(
                lease=(lease := lease_of(taken[0])),
                key=taken[0],
                lease_seconds=lease_length().total_seconds(),
                title=_title(job),
                language=job.terms.language,
                job=json.loads(taken[1]),
                hidden_environment=sorted(hidden),
                passwords=sorted(offered_passwords(tenant, built_in) | tested),
                has_secret_variables=VARIABLES in resources.bodies or bool(job.terms.grants.variables),
                patience=LOOK_SECONDS if looks else None,
                ray=_ray_staging(tenant, job, lease) if job.terms.on_ray and built_in else None,
            )
    return None


def _unsaved_login(tenant: TenantState, job: OfferedJob) -> Login | None:
    sealed = job.terms.unsaved_login
    return Login.model_validate(tenant.catalog.site.cipher.unseal(sealed, _title(job))) if sealed else None


def _ray_staging(tenant: TenantState, job: OfferedJob, lease: str) -> RayStaging:
    name = uploads_of(tenant, job.holder, lease).path.removeprefix(f"{tenant.storage.root}/_staging/")
    return RayStaging(warehouse=tenant.storage.uri, name=name)


def _title(job: OfferedJob) -> str:
    flow, run = job.terms.flow_id, job.run_id
    return " ".join(filter(None, [job.terms.kind, f"flow:{flow}" if flow else "", f"#{run}" if run else ""]))


@dataclass(frozen=True)
class Leased:
    """A job that an agent holds under a lease, and what the agent may ask for it."""

    tenant: TenantState
    leases: JobLeases
    lease: str
    job: OfferedJob

    @property
    def trusted(self) -> bool:
        """The built-in agent runs on the machine that holds the secrets, as an embedded run does."""
        return self.leases.key == BUILT_IN

    def login(self, key: str) -> Login:
        self._credential(key)
        login = _unsaved_login(self.tenant, self.job)
        if login is None or login.key != key:
            login = stored_login(self.tenant, self.tenant.resources(), key, self.job.agent_id)
        if login.template is None or self.trusted or RESOLVING in self.job.terms.needs.features:
            return login
        # The agent may be an older one, which would pass over the template.
        if login.template.names or login.template.secrets:
            raise NotAllowedError(_("the credential {key} was changed while the job ran.", key=key), _("Run it again."))
        return resolved(login, {}, {}, {})

    def secret_variables(self) -> dict[str, Secret]:
        """A remote agent gets only those that its job names, and so does any agent of the typed ones."""
        values = stored_secrets(self.tenant, self.tenant.resources(), self.job.agent_id)
        named = self.job.terms.grants.variables
        return {name: each for name, each in values.items() if name in named or (self.trusted and not each.option)}

    def ask_for_connection(self, key: str) -> tuple[int, int]:
        """A ticket, and how many may hold one at a time. A key that no credential has stands for a connection URL."""
        room = self._room(key)
        return self.leases.ask_for_connection(self.lease, key), room

    def has_connection(self, key: str, ticket: int, room: int) -> bool:
        return not self.tenant.catalog.leases.is_behind(self.job.holder, CONNECTION + key, ticket, room)

    def keep_spare_connections(self, key: str, wanted: int) -> int:
        return self.tenant.catalog.leases.keep_spare(self.job.holder, CONNECTION + key, self._room(key), wanted)

    def uploads(self) -> Folder:
        if self.job.terms.kind not in ("load", "sweep"):
            raise NotAllowedError(_("this job stages no files."))
        return uploads_of(self.tenant, self.job.holder, self.lease)

    def find_uploads(self, pattern: str) -> list[FileVersion]:
        return pin_matches(self.tenant, self.job.holder, pattern, None if self.trusted else self.job.terms.grants.files)

    def read_upload(self, key: str) -> Iterator[bytes]:
        if (version := FileRows(self.tenant.catalog).pinned(self.job.holder, key)) is None:
            raise NotAllowedError(_("this job was given no such file."))
        return files.read(self.tenant.storage, version)

    def rows(self, read: TableRead, held: ExitStack) -> Iterator[bytes]:
        """A table's rows for the job. They can be read until `held` is closed."""
        resources, granted = self.tenant.resources(), self.job.terms.grants.tables
        for id in read.tables:
            if not (self.trusted or id in granted):
                raise NotAllowedError(
                    _("the flow does not name table:{id}, so its agent may not read it.", id=id),
                    _("Write the table's id in the node's TableID."),
                )
            resources.get(Table, id)
        if (read.version is not None) != self.job.terms.needs.copies:
            raise NotAllowedError(_("only a copy's job reads a table by its version."))
        now = together(self.tenant, {*read.tables, *(id for id in read.beside if id in granted)})
        rows = {id: now[id].rows for id in read.tables}
        if read.version is None:
            pins = self.leases.pin(self.lease, {id: each.version for id, each in now.items()})
            for id in (id for id in rows if pins[id] != now[id].version):
                rows[id] = earlier_rows(self.tenant, now[id], -1 if (version := pins[id]) is None else version, held)
        _holder, runtime = held.enter_context(self.tenant.work(held.enter_context(self._while_held())))
        notes: list[str] = []
        asker: Asker = "preview" if self.job.terms.kind == "preview" else "load"
        if read.version is None:
            stream = held.enter_context(answered(read, rows, resources, runtime, notes.append, asker))
        else:
            stream = delivered_rows(now[read.table_id], read, runtime)

        def while_held(batch: Any) -> Any:
            runtime.cancellation.check()
            return batch

        return sent(Stream(stream.schema, map(while_held, stream.batches)), notes)

    @contextmanager
    def _while_held(self) -> Iterator[Cancellation]:
        """Cancelled with the job, and when the lease ends."""
        cancellation, over = Cancellation(), threading.Event()

        def watch() -> None:
            with suppress(LeaseGoneError):
                while not over.wait(_WATCH_SECONDS):
                    with suppress(CatalogError):
                        if self.leases.held(self.lease).cancelled:
                            break
            cancellation.cancel()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield cancellation
        finally:
            over.set()

    def _room(self, key: str) -> int:
        credential = self._credential(key)
        return credential.max_connections if credential else MAX_CONNECTIONS

    def _credential(self, key: str) -> Credential | None:
        resources, agent = self.tenant.resources(), self.job.agent_id
        if (id := resources.credential_ids().get(key)) is None:
            return None
        credential = resources.get(Credential, id)
        if self.trusted or key in self.job.terms.grants.credentials or credential.agent_id == agent:
            return credential
        raise NotAllowedError(
            _("the job does not name the credential {key}, nor is it bound to agent:{agent}.", key=key, agent=agent),
            _(
                "To let that agent's flows choose it as they run, set agentId: {agent} in credential:{id}.",
                agent=agent,
                id=id,
            ),
        )
