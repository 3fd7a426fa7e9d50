"""Run records and their logs."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from comporta.api.records import RunRecord
from comporta.catalog.database import Database
from comporta.catalog.tables import run_lines, runs
from comporta.model.values import Value

# Those that every run uses are built once.
_OPEN = runs.insert().returning(runs.c.id)
_UPDATE = runs.update().where(runs.c.id == sa.bindparam("run"))
_CLOSE = _UPDATE.where(runs.c.holder.is_not(None))
_ADD_LINE = run_lines.insert()
_HOLDERS = sa.select(runs.c.holder).where(runs.c.holder > "")
_LATEST = (
    sa.select(runs.c.record)
    .where(runs.c.tenant_id == sa.bindparam("tenant"), runs.c.flow_id == sa.bindparam("flow"))
    .order_by(runs.c.id.desc())
    .limit(sa.bindparam("most"))
)
_LATEST_WRITING = _LATEST.where(runs.c.writing)
_LATEST_LOADS = _LATEST.where(runs.c.load_type.is_not(None))


class Lineage(Value):
    """How a run's rows came about."""

    load_type: str
    definition: dict[str, str]
    read_all: bool
    """No cursor or window held it back."""


class Intent(Value):
    """Written just before a run's commits, so that its record can be closed rightly after a kill."""

    record: RunRecord
    """As it will be if every commit lands."""
    planned_on: dict[int, int | None]
    """The version of each table that has something to commit."""
    lineage: Lineage | None


@dataclass(frozen=True)
class OpenRun:
    record: RunRecord
    holder: str
    intent: Intent | None


@dataclass(frozen=True)
class Runs:
    database: Database
    tenant: int

    def open(self, record: RunRecord, holder: str) -> RunRecord:
        """Gives the record its id."""
        writing = not record.dry_run and record.action != "verify"
        values = {"flow_id": record.flow_id, "agent_id": record.agent_id, "holder": holder, "writing": writing}
        with self.database.write(durable=False) as connection:
            id = connection.execute(_OPEN, {"tenant_id": self.tenant, "record": {}, **values}).scalar_one()
            record = record.model_copy(update={"job_id": id})
            connection.execute(_UPDATE, {"run": id, "record": record.as_json()})
        return record

    def update(self, record: RunRecord, intent: Intent | None = None) -> None:
        values = {"record": record.as_json(), "agent_id": record.agent_id, "intent": intent and intent.as_json()}
        with self.database.write(durable=intent is not None) as connection:
            connection.execute(_UPDATE, {"run": record.job_id, **values})

    def close(self, record: RunRecord, lineage: Lineage | None, lines: list[str]) -> None:
        """Only the first to close a run has its way."""
        values: dict[str, object] = {"record": record.as_json(), "holder": None, "intent": None}
        if record.success and not record.dry_run:
            values["undoes"] = record.undoes
        if lineage:
            values |= {**dict(lineage), "definition": json.dumps(lineage.definition, sort_keys=True)}
        with self.database.write() as connection:
            if connection.execute(_CLOSE, {"run": record.job_id, **values}).rowcount:
                _add_lines(connection, record.job_id, lines)

    def log(self, run: int, line: str) -> None:
        with self.database.write(durable=False) as connection:
            _add_lines(connection, run, [line])

    def holders(self) -> set[str]:
        """Of the runs that are not closed."""
        with self.database.read() as connection:
            return set(connection.scalars(_HOLDERS))

    def unclosed(self) -> list[OpenRun]:
        with self.database.read() as connection:
            rows = connection.execute(runs.select().where(runs.c.holder > "")).all()
        return [
            OpenRun(RunRecord.model_validate(row.record), row.holder, row.intent and Intent.model_validate(row.intent))
            for row in rows
            if row.tenant_id == self.tenant
        ]

    def latest(self, flow: int, limit: int, writing_only: bool = False) -> list[RunRecord]:
        return self._records(_LATEST_WRITING if writing_only else _LATEST, flow, limit)

    def last_load(self, flow: int) -> RunRecord | None:
        """The last that ended well."""
        return next(iter(self._records(_LATEST_LOADS, flow, 1)), None)

    def _records(self, query: sa.Executable, flow: int, limit: int) -> list[RunRecord]:
        with self.database.read() as connection:
            found = connection.scalars(query, {"tenant": self.tenant, "flow": flow, "most": limit})
            return list(map(RunRecord.model_validate, found))

    def find(self, run: int) -> RunRecord | None:
        with self.database.read() as connection:
            record = connection.scalar(
                sa.select(runs.c.record).where(runs.c.tenant_id == self.tenant, runs.c.id == run)
            )
        return RunRecord.model_validate(record) if record else None

    def lines(self, flow: int, run: int) -> list[str] | None:
        with self.database.read() as connection:
            if connection.scalar(sa.select(runs.c.id).where(self._of(flow), runs.c.id == run)) is None:
                return None
            query = sa.select(run_lines.c.text).where(run_lines.c.run_id == run).order_by(run_lines.c.id)
            return list(connection.scalars(query))

    def under_other_load_types(self, flow: int, load_type: str) -> set[int]:
        with self.database.read() as connection:
            return set(connection.scalars(sa.select(runs.c.id).where(self._of(flow), runs.c.load_type != load_type)))

    def definitions_in_force(self, flow: int, agent: int) -> list[dict[str, str]]:
        """Those of the last run that read everything and of the runs since; on another agent if this has none."""
        with self.database.read() as connection:
            undos = sa.select(runs.c.id, runs.c.undoes).where(self._of(flow), runs.c.undoes > 0)
            undone = {run: undo for undo, run in connection.execute(undos)}
            for scope in (sa.and_(self._of(flow), runs.c.agent_id == agent), self._of(flow)):
                query = sa.select(runs.c.id).where(scope, runs.c.read_all == sa.true()).order_by(runs.c.id.desc())
                # An undo also voids a verify that vouched for the rows in between.
                standing = (
                    id for id in connection.scalars(query).all() if all(not run <= id < undone[run] for run in undone)
                )
                if (since := next(standing, None)) is not None:
                    later = sa.select(runs.c.definition).where(scope, runs.c.id >= since, runs.c.id.not_in(undone))
                    return [json.loads(text) for text in connection.scalars(later.distinct()) if text]
        return []

    def _of(self, flow: int) -> sa.ColumnElement[bool]:
        return sa.and_(runs.c.tenant_id == self.tenant, runs.c.flow_id == flow)


def _add_lines(connection: sa.Connection, run: int, lines: list[str]) -> None:
    now = datetime.now(UTC)
    connection.execute(_ADD_LINE, [{"run_id": run, "at": now, "text": line} for line in lines])
