"""Whether each table is fresh, by the schedules that load it and the tables that feed it, and how its copies stand."""

import shlex
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from comporta.api.health import HealthProblem, TableHealth
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.marks import Remedy
from comporta.model.troubles import FlowHealth
from comporta.tenant.desks.privacy import hidden_flows
from comporta.tenant.health.flows import flow_remedy
from comporta.tenant.health.schedules import Timetable
from comporta.tenant.health.words import problem, subjects
from comporta.tenant.state import TenantState
from comporta.tenant.tables.freshness import Freshness, freshness

_UNLOADED = ("failed", "not-started", "skipped")


class _Lag(NamedTuple):
    since: datetime
    flow: int
    feeder: int | None = None
    """The table that changed after the flow read it. None where a schedule's time passed with no load."""


class Tables:
    def __init__(self, tenant: TenantState, healths: dict[int, FlowHealth], timetable: Timetable) -> None:
        self._tenant, self._resources, self._healths, self._timetable = tenant, tenant.resources(), healths, timetable
        self._known = {each.table_id: each for each in freshness(tenant)}
        self._stale, self._behind = dict[int, _Lag](), dict[int, _Lag]()
        self._read: dict[int, set[int]] = {}
        for id, flow in self._resources.all(Flow).items():
            read = self._resources.tables_read(id) - set(flow.table_ids)
            stale = timetable.stale_since(id, healths[id])
            for table in flow.table_ids:
                self._read.setdefault(table, set()).update(read)
                _keep_earliest(self._stale, table, _Lag(stale, id) if stale else None)
                for feeder in read & self._known.keys():
                    changed, loaded = self._known[feeder].changed_when, healths[id].loaded
                    if changed and loaded and changed > loaded:
                        _keep_earliest(self._behind, table, _Lag(changed, id, feeder))

    def _upstream_lag(self, id: int) -> datetime | None:
        """A table is no fresher than any that its rows come from."""
        seen, waiting = {id}, [id]
        while waiting:
            waiting += (further := self._read.get(waiting.pop(), set()) - seen)
            seen |= further
        lags = (each[table].since for table in seen for each in (self._stale, self._behind) if table in each)
        return min(lags, default=None)

    def problems(self) -> Iterator[HealthProblem]:
        """A lag is a problem of its own only if no other explains it, and no schedule is to make it up."""
        tenant, hidden = self._tenant, hidden_flows(self._tenant)
        under_way = {flow for _run, flow, _agent, _queued in tenant.catalog.runs.line_up()}
        for id, table in self._known.items():
            yield from self._of_copies(table)
            lag = self._stale.get(id) or self._behind.get(id)
            if lag is None or lag.flow in hidden or lag.flow in under_way:
                continue
            loading, troubles = self._timetable.loading(lag.flow), self._healths[lag.flow].troubles
            if any(each.action == "load" and each.kind in _UNLOADED for each in troubles):
                continue
            about = [*subjects(tenant, "table", [id]), *subjects(tenant, "flow", [lag.flow])]
            if lag.feeder is None and not any(map(self._timetable.is_late, loading)):
                remedy = flow_remedy(tenant, lag.flow, "run", next(iter(loading.values())))
                about += subjects(tenant, "schedule", loading)
                yield problem("table-stale", about, remedy, _("A firing ended without loading it."), since=lag.since)
            elif lag.feeder is not None and not loading:
                is_windowed = self._resources.get(Flow, lag.flow).load_kind.has_window
                remedy = flow_remedy(tenant, lag.flow, "run", "Reconcile" if is_windowed else None)
                text = _(
                    "Its rows come from {table}, which has changed, and no schedule loads it.",
                    table=self._known[lag.feeder].nome,
                )
                # Where nothing is scheduled, whoever loads the one by hand decides when to load the other.
                fed = any(map(self._timetable.loading, self._resources.writers(lag.feeder)))
                is_kept = fed and lag.flow not in self._resources.clones
                yield problem("table-behind", about, remedy, text, since=lag.since, needs_person=is_kept)

    def _of_copies(self, table: Freshness) -> Iterator[HealthProblem]:
        for copy in (each for each in table.copies if each.status in ("failed", "held")):
            words = ["comporta", "table", "deliver", f"table:{table.table_id}", "--copy", copy.name]
            remedy = Remedy(action="deliver", command=shlex.join(words + ["--approve"] * (copy.status == "held")))
            detail = _("Nothing is reaching {name}.", name=copy.name)
            if copy.status == "failed" and copy.problem:
                detail = copy.problem if copy.name in copy.problem else f"{copy.name}: " + copy.problem
            about = subjects(self._tenant, "table", [table.table_id])
            yield problem(
                "copy-held" if copy.status == "held" else "copy-failed", about, remedy, detail, since=copy.failing_since
            )

    def healths(self, problems: list[HealthProblem]) -> list[TableHealth]:
        own, hidden = dict[int, list[HealthProblem]](), hidden_flows(self._tenant)
        for each in problems:
            for subject in (one for one in each.subjects if one.kind == "table"):
                own.setdefault(subject.id, []).append(each)
        found = []
        for id, table in self._known.items():
            writers, lag = self._resources.writers(id), self._upstream_lag(id)
            troubles = (each for flow in writers if flow not in hidden for each in self._healths[flow].troubles)
            # An undo of its only load is a change too.
            is_loaded = table.loaded_when or (table.changed_when and table.rows != 0)
            status = "fresh" if any(map(self._timetable.loading, writers)) else "unscheduled"
            status = "stale" if id in self._stale else "not-loaded" if not is_loaded else "behind" if lag else status
            facts = {
                "freshness": status,
                "stale_since": lag if status in ("stale", "behind") else None,
                "proved_when": table.proof.proved_when,
                "problems": list(dict.fromkeys(each.code for each in own.get(id, ()))),
                "doubts": sorted({code for each in own.get(id, ()) if each.code != "notice" for code in each.warnings}),
                "accepted_doubts": sorted({each.warning or "" for each in troubles if each.kind == "accepted"}),
            }
            found.append(TableHealth.model_validate(dict(table) | facts))
        return found


def _keep_earliest(lags: dict[int, _Lag], table: int, lag: _Lag | None) -> None:
    if lag and (table not in lags or lag.since < lags[table].since):
        lags[table] = lag
