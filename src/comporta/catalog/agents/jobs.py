"""The tenant's side of jobs: it offers each to an agent, and follows it to its outcome."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from comporta.api.records import UNENDED
from comporta.catalog.leases import CONNECTION, leave_lines
from comporta.catalog.schema.agents import agent_tokens, jobs
from comporta.catalog.schema.core import runs, tenants
from comporta.catalog.site import Site
from comporta.model.values import Value

OFFERS = "offers"
"""The notifier's topic when a job is offered or a token changes."""

_JOBS = jobs.c
THE_JOB = _JOBS.id == sa.bindparam("own")
SET_JOB = jobs.update().where(THE_JOB)
_ADD = jobs.insert().returning(_JOBS.id)
_REMOVE = jobs.delete().where(THE_JOB)
_RUN = sa.select(runs.c.id).where(runs.c.holder == sa.bindparam("holder"))
_LINES = sa.select(_JOBS.lines).where(THE_JOB)
_BUILT_IN_LOAD = sa.select(sa.func.count()).where(
    runs.c.tenant_id.in_(sa.select(tenants.c.id).where(tenants.c.built_in_agent)),
    runs.c.status.in_(UNENDED),
    ~sa.exists().where(agent_tokens.c.tenant_id == runs.c.tenant_id, agent_tokens.c.agent_id == runs.c.agent_id),
)
_TRY_COLUMNS = ("lease", "process", "built_in", "taken_when", "expires_at")
_REPORT_COLUMNS = ("heard", "lines", "progress", "pins", "outcome")


def news_of(job: int) -> str:
    """The notifier's topic for changes to one job."""
    return f"job {job}"


class Needs(Value):
    """What a job asks of an agent."""

    kinds: list[str] = []
    sweep: bool = False
    partial: bool = False
    """The flow reads by a cursor or a window."""
    secrets: bool = False
    """It names a secret variable, or a secret that was typed."""
    copies: bool = False
    """It writes or reads a table's copy."""
    features: list[str] = []
    """What the flow uses that an older agent would pass over, by the names that users write."""


class Grants(Value):
    """What a job names, and so may be given. These are names, never values."""

    credentials: list[str] = []
    variables: list[str] = []
    tables: list[int] = []
    files: list[str] = []
    """Patterns of uploaded files."""


class Terms(Value):
    kind: str
    flow_id: int | None
    language: str
    needs: Needs
    grants: Grants
    on_ray: bool = False
    needs_confinement: bool = False
    """It has scripts or ODBC that were not checked for approval, so a built-in agent must be confined to take it."""
    unsaved_login: str | None = None
    """That of a credential under test, encrypted, so that any server can give it to the agent. It goes with the job."""


class JobState(NamedTuple):
    lease: str | None
    process: str | None
    expires_at: datetime | None
    lines: list[str] | None
    progress: dict[str, int] | None
    outcome: str | None


class OfferedJob(NamedTuple):
    id: int
    tenant_id: int
    agent_id: int
    holder: str
    run_id: int | None
    cancelled: bool
    taken_when: datetime | None
    terms: Terms

    @classmethod
    def of(cls, row: sa.Row[Any]) -> "OfferedJob":
        return cls(*row[: len(cls._fields)])._replace(terms=Terms.model_validate_json(row.terms))


_STATE = sa.select(*(_JOBS[name] for name in JobState._fields)).where(THE_JOB)
OFFERED = sa.select(*(_JOBS[name] for name in OfferedJob._fields))
_LISTED = OFFERED.where(_JOBS.tenant_id == sa.bindparam("tenant"))


@dataclass(frozen=True)
class Jobs:
    site: Site
    tenant: int

    def built_in_load(self) -> int:
        """How many runs, of all tenants, the built-in agent has or will be offered."""
        return int(self.site.database.value(_BUILT_IN_LOAD))

    def run_of(self, holder: str) -> int | None:
        run: int | None = self.site.database.value(_RUN, {"holder": holder})
        return run

    def offer(self, agent: int, holder: str, run: int | None, terms: Terms, job: str) -> int:
        """Offers a job to an agent. It is stored encrypted, since a caller's variables may be secrets."""
        job = self.site.cipher.seal(job)
        values = {"tenant_id": self.tenant, "agent_id": agent, "holder": holder, "run_id": run, "cancelled": False}
        with self.site.database.write(durable=False) as connection:
            id: int = connection.execute(_ADD, {**values, "terms": terms.model_dump_json(), "job": job}).scalar_one()
        self.site.notifier.notify(OFFERS)
        return id

    def state(self, id: int) -> JobState | None:
        row = self.site.database.row(_STATE, {"own": id})
        if row and row.outcome:
            return JobState(*row)._replace(outcome=self.site.cipher.unseal(row.outcome, news_of(id)))
        return JobState(*row) if row else None

    def take_lines(self, id: int) -> list[str]:
        with self.site.database.write(durable=False) as connection:
            lines: list[str] | None = connection.scalar(_LINES, {"own": id})
            connection.execute(SET_JOB, {"own": id, "lines": None})
        return lines or []

    def ask_to_stop(self, id: int) -> None:
        self.site.database.change(SET_JOB, {"own": id, "cancelled": True}, durable=False)

    def offer_again(self, id: int, holder: str) -> None:
        self._end_try(holder, SET_JOB, {"own": id, **dict.fromkeys(_TRY_COLUMNS + _REPORT_COLUMNS)})
        self.site.notifier.notify(OFFERS)

    def remove(self, id: int, holder: str) -> None:
        self._end_try(holder, _REMOVE, {"own": id})

    def listed(self) -> list[OfferedJob]:
        return list(map(OfferedJob.of, sorted(self.site.database.rows(_LISTED, {"tenant": self.tenant}))))

    def _end_try(self, holder: str, statement: sa.Executable, values: dict[str, Any]) -> None:
        with self.site.database.write(durable=False) as connection:
            connection.execute(statement, values)
            leave_lines(connection, holder, CONNECTION)
