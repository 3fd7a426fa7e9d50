"""Reads a tenant's run records and their logs."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby

import sqlalchemy as sa

from comporta.api.records import UNENDED, Caveat, RunRecord
from comporta.api.runs import LogLine, RunFilter, RunState
from comporta.catalog.database import TenantStore
from comporta.catalog.schema.core import run_lines, runs
from comporta.model.i18n import _
from comporta.model.messages import advise, sentences
from comporta.model.sweep_messages import retold
from comporta.model.values import Body

# Those that every load uses are built once.
_OF_FLOW = sa.and_(runs.c.tenant_id == sa.bindparam("tenant"), runs.c.flow_id == sa.bindparam("flow"))
_LATEST = sa.select(runs.c.record).where(_OF_FLOW).order_by(runs.c.id.desc()).limit(sa.bindparam("most"))
_LATEST_LOADS = _LATEST.where(runs.c.load_type.is_not(None))
_UNDOS = sa.select(runs.c.id, runs.c.undoes).where(_OF_FLOW, runs.c.undoes > 0)
_FULL_READS = sa.select(runs.c.id).where(_OF_FLOW, runs.c.read_all == sa.true()).order_by(runs.c.id.desc())
_FULL_READS_ON_AGENT = _FULL_READS.where(runs.c.agent_id == sa.bindparam("agent"))
_ONE = sa.select(runs.c.record, runs.c.passing).filter_by(tenant_id=sa.bindparam("tenant"), id=sa.bindparam("run"))
_LAST_OF_OTHER_TYPE = sa.select(sa.func.max(runs.c.id)).where(_OF_FLOW, runs.c.load_type != sa.bindparam("type"))
_MOST_AT_ONCE = 512
_ENDED = (
    sa.select(runs.c.record)
    .where(_OF_FLOW, runs.c.id > sa.bindparam("after"), runs.c.id < sa.bindparam("before"))
    .where(runs.c.writing == sa.true(), runs.c.status.not_in(UNENDED))
    .order_by(runs.c.id.desc())
    .limit(sa.bindparam("most"))
)


def _translated(stored: Body) -> RunRecord:
    """A stored record, with a sweep's message in the reader's language."""
    record = RunRecord.model_validate(stored)
    return record.model_copy(update={"message": retold(record.message)}) if record.action == "sweep" else record


class RunHistory(TenantStore):
    def search(self, wanted: RunFilter, hidden: frozenset[int] = frozenset()) -> list[RunRecord]:
        """The runs that match, the newest first, leaving out those of the `hidden` flows."""
        query = sa.select(runs.c.id, runs.c.record).where(runs.c.tenant_id == self.tenant)
        for applies, condition in (
            (wanted.flow_id, runs.c.flow_id == wanted.flow_id),
            (wanted.schedule_id, runs.c.schedule_id == wanted.schedule_id),
            (wanted.writing_only, runs.c.writing == sa.true()),
            (wanted.before, runs.c.id < (wanted.before or 0)),
            (hidden, runs.c.flow_id.not_in(hidden)),
        ):
            query = query.where(condition) if applies else query
        query = query.order_by(runs.c.id.desc()).limit(wanted.limit)
        # A status at a time: for several at once, SQLite would walk through every run.
        queries = [query.where(runs.c.status == status) for status in set(wanted.status)] or [query]
        found = {id: record for each in queries for id, record in self.database.rows(each)}
        return [_translated(found[id]) for id in sorted(found, reverse=True)[: wanted.limit]]

    def latest(self, flow: int, limit: int) -> list[RunRecord]:
        return self._records(_LATEST, flow, limit)

    def last_load(self, flow: int) -> RunRecord | None:
        """The flow's last successful load."""
        return next(iter(self._records(_LATEST_LOADS, flow, 1)), None)

    def _records(self, query: sa.Executable, flow: int, limit: int) -> list[RunRecord]:
        return [RunRecord.model_validate(row.record) for row in self._rows(query, flow=flow, most=limit)]

    def find(self, run: int) -> RunRecord | None:
        record = self.database.value(_ONE, {"tenant": self.tenant, "run": run})
        return _translated(record) if record else None

    def caveats(self, ids: Iterable[int | None]) -> dict[int | None, list[Caveat]]:
        """Of those of these runs that are still kept."""
        query = sa.select(runs.c.id, runs.c.record).where(runs.c.tenant_id == self.tenant)
        wanted = sorted(set(filter(None, ids)))
        pages = (wanted[start : start + _MOST_AT_ONCE] for start in range(0, len(wanted), _MOST_AT_ONCE))
        rows = (row for page in pages for row in self.database.rows(query.where(runs.c.id.in_(page))))
        return {id: RunRecord.model_validate(record).caveats for id, record in rows}

    def asked_once(self, names: Sequence[str]) -> dict[str, RunRecord]:
        """The runs that were asked for under any of these names."""
        query = sa.select(runs.c.once, runs.c.record).where(runs.c.tenant_id == self.tenant, runs.c.once.in_(names))
        return {once: _translated(record) for once, record in self.database.rows(query)} if names else {}

    def state(self, run: int) -> RunState | None:
        if (row := self.database.row(_ONE, {"tenant": self.tenant, "run": run})) is None:
            return None
        passing = row.passing or {}
        record = _translated({**row.record, "samples": passing.get("samples", [])})
        return RunState.model_validate({"record": record, "progress": passing.get("progress", [])})

    def lines(self, run: int, after: int = 0, limit: int | None = None) -> list[LogLine]:
        """A run's log. The caller has checked that the run is this tenant's."""
        query = sa.select(run_lines.c.id, run_lines.c.at, run_lines.c.text).order_by(run_lines.c.id).limit(limit)
        rows = self.database.rows(query.where(run_lines.c.run_id == run, run_lines.c.id > after))
        # A run is closed with a line, so a clean-up has taken the log of a closed run that has none.
        logless = sa.select(runs.c.started_at).filter_by(id=run, holder=None)
        logless = logless.where(~sa.exists().where(run_lines.c.run_id == run))
        if not (rows or after) and (began := self.database.value(logless)):
            text = sentences(
                _("This run's log is no longer kept."),
                advise(
                    _("An admin sees for how long logs are: comporta retention"),
                    _("An admin sets for how long logs are kept."),
                    "retention",
                ),
            )
            return [LogLine(id=1, at=began, text=text)]
        return [LogLine(id=id, at=at, text=retold(text)) for id, at, text in rows]

    def under_other_load_types(self, flow: int, load_type: str) -> list[range]:
        """The spans of run ids in which the flow loaded so. A clean-up keeps the last load of each span."""
        if (last := self._rows(_LAST_OF_OTHER_TYPE, flow=flow, type=load_type)[0][0]) is None:
            return []
        loads = sa.select(runs.c.id, runs.c.load_type).where(_OF_FLOW, runs.c.load_type.is_not(None), runs.c.id <= last)
        spans, start = [], 0
        for is_other, group in groupby(self._rows(loads.order_by("id"), flow=flow), lambda row: row[1] != load_type):
            stop = max(row.id for row in group) + 1
            spans += [range(start, stop)] if is_other else []
            start = stop
        return spans

    def last_full_read(self, flow: int, agent: int) -> RunRecord | None:
        """The last run that read the whole source and was not undone: this agent's, or else another's."""
        place = {"tenant": self.tenant, "flow": flow, "agent": agent}
        with self.database.read() as connection:
            undone = {run: undo for undo, run in connection.execute(_UNDOS, place)}
            found = [id for query in (_FULL_READS_ON_AGENT, _FULL_READS) for id in connection.scalars(query, place)]
        # An undo also voids a verify that vouched for the rows in between.
        standing = next((id for id in found if all(not run <= id < undone[run] for run in undone)), None)
        return self.find(standing) if standing else None

    def ended_runs(self, flow: int, after: int) -> Iterator[RunRecord]:
        """Yields the flow's ended runs after that id, the newest first, leaving out dry runs and verifies."""
        page = {"tenant": self.tenant, "flow": flow, "after": after, "before": 2**62, "most": 1}
        while True:
            found = self.database.column(_ENDED, page)
            for record in map(RunRecord.model_validate, found):
                page["before"] = record.job_id
                yield record
            if len(found) < page["most"]:
                return
            page["most"] = min(page["most"] * 8, _MOST_AT_ONCE)

    def open_runs(self) -> dict[int, tuple[int, str]]:
        """Each flow's oldest unended run, as id and status."""
        query = sa.select(runs.c.id, runs.c.flow_id, runs.c.status).where(runs.c.tenant_id == self.tenant)
        rows = sorted(self.database.rows(query.where(runs.c.status.in_(UNENDED))), key=lambda row: -row.id)
        return {flow: (id, status) for id, flow, status in rows}

    def named_runs(self, prefix: str, after: int, since: datetime) -> tuple[list[RunRecord], int]:
        """The runs after that id whose `once` has the prefix, the oldest first; and the last id looked at."""
        named = sa.and_(runs.c.tenant_id == self.tenant, runs.c.once.startswith(prefix))
        recent = runs.c.id > after if after else runs.c.started_at >= since
        with self.database.read() as connection:
            newest = connection.scalar(sa.select(sa.func.max(runs.c.id))) or 0
            found = connection.scalars(sa.select(runs.c.record).where(named, recent, runs.c.id <= newest)).all()
        return sorted(map(RunRecord.model_validate, found), key=lambda record: record.job_id), newest
