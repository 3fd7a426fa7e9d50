"""Writes run records. Only a run's holder may write its record."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from comporta.api.records import UNENDED, RunRecord
from comporta.api.runs import Progress, RunRequest
from comporta.catalog.database import TenantStore
from comporta.catalog.health.endings import Reading, Terms
from comporta.catalog.health.flows import note_health
from comporta.catalog.notifier import RUNS, Notifier
from comporta.catalog.runs.figures import note_run
from comporta.catalog.runs.undos import note_undo
from comporta.catalog.runs.writers import note_state, proving_since
from comporta.catalog.schema.core import run_lines, runs
from comporta.catalog.secrets.cipher import Cipher
from comporta.model.contexts import Window
from comporta.model.i18n import _
from comporta.model.values import Body, Value
from comporta.model.writer_state import WriterState

NOBODY = "queue"
"""The holder of a run that waits for a server to take it up."""

# Those that every run uses are built once.
_OPEN = runs.insert().returning(runs.c.id)
_UPDATE = runs.update().where(runs.c.id == sa.bindparam("run"), runs.c.holder == sa.bindparam("own"))
_ADD_LINE = run_lines.insert()
_OWN = runs.c.tenant_id == sa.bindparam("tenant")
_UNCLOSED = runs.c.status.in_(UNENDED)
_HOLDERS = sa.select(runs.c.holder).where(_OWN, _UNCLOSED, runs.c.holder != NOBODY)
_LINE_UP = sa.select(runs.c.id, runs.c.flow_id, runs.c.agent_id, runs.c.holder).where(_OWN, _UNCLOSED)
_ASKED_ONCE = sa.select(runs.c.record).where(_OWN, runs.c.once == sa.bindparam("once"))
_CANCELLED = sa.select(runs.c.cancelled).where(runs.c.id == sa.bindparam("run"))


class Lineage(Value):
    """How a run's rows came about."""

    load_type: str | None = None
    """None for a run that brought no rows, such as a sweep."""
    definition: dict[str, str] = {}
    read_all: bool = False
    """Whether it read the whole source, with no cursor or window."""
    window: Window | None = None
    """The days that it read, which may be more than it was asked for."""
    state: WriterState | None = None
    """The writer's state to save when the run is closed. None leaves it as it was."""


class Intent(Value):
    """Written just before a run's commits, so that its record can be closed rightly after a kill."""

    record: RunRecord
    """As it will be if every commit lands."""
    planned_on: dict[int, int | None]
    """The version of each table that has something to commit."""
    lineage: Lineage | None


class Queued(Value):
    """All that a server needs to carry a run out, and to start it again."""

    request: RunRequest
    """The request without its variables."""
    language: str
    sealed: str | None = None
    """The caller's variables, encrypted: any may be a secret."""
    by_admin: bool = False

    @classmethod
    def of(cls, request: RunRequest, language: str, cipher: Cipher, by_admin: bool) -> "Queued":
        sealed = cipher.seal(request.variables) if request.variables else None
        bare = request.model_copy(update={"variables": {}})
        return cls(request=bare, language=language, sealed=sealed, by_admin=by_admin)

    def whole_request(self, cipher: Cipher) -> RunRequest:
        variables = cipher.unseal(self.sealed, _("a queued run")) if self.sealed else {}
        return self.request.model_copy(update={"variables": self.request.variables | variables})


@dataclass(frozen=True)
class OpenRun:
    record: RunRecord
    holder: str
    intent: Intent | None = None
    queued: Queued | None = None
    resumed: int = 0
    """How often it was cut and put back in the queue."""
    cancelled: bool = False


@dataclass(frozen=True)
class Runs(TenantStore):
    notifier: Notifier

    def open(self, record: RunRecord, holder: str, queued: Queued | None = None, once: str | None = None) -> RunRecord:
        """Gives the record its id. If `once` was given before, that run's record comes back instead."""
        values = {
            "tenant_id": self.tenant,
            "flow_id": record.flow_id,
            "schedule_id": record.schedule_id,
            "started_at": record.started_when,
            "writing": not record.dry_run and record.action != "verify",
            "holder": holder,
            "request": queued and queued.as_json(),
            "once": once,
            "resumed": 0,
            "cancelled": False,
        }
        with self.database.write(durable=queued is not None) as connection:
            if once and (found := connection.scalar(_ASKED_ONCE, {"tenant": self.tenant, "once": once})):
                return RunRecord.model_validate(found)
            id = connection.execute(_OPEN, values | _columns(record)).scalar_one()
            record = record.model_copy(update={"job_id": id})
            _update(connection, id, holder, _columns(record))
        self.notifier.notify(RUNS)
        return record

    def claim(self, run: int, holder: str) -> bool:
        """Takes a run from the queue, or returns False if another holder was first."""
        return self._change(run, NOBODY, {"holder": holder}, durable=False)

    def update(self, record: RunRecord, holder: str, intent: Intent | None = None) -> bool:
        values = {**_columns(record), "intent": intent and intent.as_json()}
        return self._change(record.job_id, holder, values, durable=intent is not None)

    def put_back(self, run: OpenRun, line: str) -> None:
        """Returns an interrupted run to the queue."""
        record = run.record.model_copy(update={"status": "queued"})
        values = {**_columns(record), "holder": NOBODY, "intent": None, "passing": None, "resumed": run.resumed}
        with self.database.write() as connection:
            _update(connection, record.job_id, run.holder, values, [line])
        self.notifier.notify(RUNS)

    def close(
        self,
        record: RunRecord,
        holder: str,
        lineage: Lineage | None,
        lines: list[str],
        terms: Terms,
        writers: Mapping[int, Collection[int]] | None = None,
    ) -> bool:
        """`writers`, for an undo, are the flows that load each of its tables."""
        # A server's caller fetches them later.
        samples = record.requested_by and record.samples and {"samples": record.as_json()["samples"]}
        values = {**_columns(record), "holder": None, "intent": None, "request": None, "passing": samples or None}
        if record.success and not record.dry_run:
            values["undoes"] = record.undoes
        if lineage and lineage.load_type:
            definition = json.dumps(lineage.definition, sort_keys=True)
            values |= {"load_type": lineage.load_type, "definition": definition, "read_all": lineage.read_all}
        with self.database.write() as connection:
            if closed := _update(connection, record.job_id, holder, values, lines):
                note_run(connection, self.tenant, record)
                note_undo(connection, self.tenant, record, writers or {})
                read = lineage or Lineage()
                since = proving_since(connection, self.tenant, record) if record.action == "reconcile" else None
                reading = Reading(read.read_all, read.window, read.state, since)
                note_health(connection, self.tenant, record, reading, terms)
                note_state(connection, self.tenant, record, read.state)
        self.notifier.notify(RUNS)
        return closed

    def show(self, run: int, holder: str, progress: list[Progress]) -> None:
        self._change(run, holder, {"passing": {"progress": [each.as_json() for each in progress]}}, durable=False)

    def forget_samples(self, before: datetime) -> None:
        old = sa.and_(runs.c.tenant_id == self.tenant, runs.c.started_at < before, runs.c.holder.is_(None))
        self.database.change(runs.update().where(old, runs.c.passing.is_not(None)).values(passing=None), durable=False)

    def log(self, run: int, *lines: str) -> None:
        with self.database.write(durable=False) as connection:
            _add_lines(connection, run, lines)

    def ask_to_stop(self, run: int) -> None:
        self.database.change(runs.update().where(runs.c.id == run).values(cancelled=True))
        self.notifier.notify(RUNS)

    def must_stop(self, run: int) -> bool:
        return bool(self.database.value(_CANCELLED, {"run": run}))

    def holders(self) -> set[str]:
        """The holders of the runs that are not closed."""
        return {row.holder for row in self._rows(_HOLDERS)}

    def unclosed(self, flow: int | None = None, run: int | None = None) -> list[OpenRun]:
        """The runs that are not closed, the oldest first."""
        query = runs.select().where(_OWN, _UNCLOSED)
        query = query.where(runs.c.flow_id == flow) if flow else query
        rows = self._rows(query.where(runs.c.id == run) if run else query)
        return [
            OpenRun(
                RunRecord.model_validate(row.record),
                row.holder,
                row.intent and Intent.model_validate(row.intent),
                row.request and Queued.model_validate(row.request),
                row.resumed,
                row.cancelled,
            )
            # Asked to order them, SQLite would walk through every run.
            for row in sorted(rows, key=lambda row: row.id)
        ]

    def line_up(self) -> list[tuple[int, int, int, bool]]:
        """For each unclosed run, the oldest first: its id, flow and agent, and whether it is still in the queue."""
        return sorted((id, flow, agent, holder == NOBODY) for id, flow, agent, holder in self._rows(_LINE_UP))

    def _change(self, run: int, holder: str, values: Body, durable: bool) -> bool:
        with self.database.write(durable) as connection:
            return _update(connection, run, holder, values)


def _update(connection: sa.Connection, run: int, holder: str, values: Body, lines: Sequence[str] = ()) -> bool:
    """Changes a run and adds to its log, or returns False if `holder` no longer holds it."""
    if changed := bool(connection.execute(_UPDATE, {"run": run, "own": holder, **values}).rowcount):
        _add_lines(connection, run, lines)
    return changed


def _columns(record: RunRecord) -> Body:
    return {"record": record.as_json() | {"samples": []}, "status": record.status, "agent_id": record.agent_id}


def _add_lines(connection: sa.Connection, run: int, lines: Sequence[str]) -> None:
    now = datetime.now(UTC)
    if lines:
        connection.execute(_ADD_LINE, [{"run_id": run, "at": now, "text": line} for line in lines])
