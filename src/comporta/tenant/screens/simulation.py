"""What a load pair does to a few sample rows, found by running the planner on a throwaway table."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from typing import Any

import pyarrow as pa

from comporta.api.files import RUN_ID
from comporta.api.jobs import Staged, SweepResult
from comporta.api.loads import ResultRow, SampleRow, Simulation, SourceRow
from comporta.columnar.parquet import write_files
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.columnar.types import STAMP_FIELDS, columns_of
from comporta.model.contexts import OPEN, Window
from comporta.model.loads import KINDS, MODES, LoadType, WriteMode
from comporta.model.share import Share
from comporta.tenant.state import TenantState
from comporta.warehouse.changes import Plan, Planner, change_set
from comporta.warehouse.cursor import table_cursor
from comporta.warehouse.plans.arrival import Load
from comporta.warehouse.plans.load import plan_load
from comporta.warehouse.plans.sweep import plan_sweep
from comporta.warehouse.snapshot import Snapshot, open_snapshot
from comporta.warehouse.storage import Storage


def _row(id: int, issued: str, modified: str, amount: int) -> SampleRow:
    return SampleRow(id=id, issued=_day(issued), modified=_day(modified), amount=amount)


def _day(text: str) -> date:
    return date.fromisoformat(f"2025-{text}")


_LOADED_ON, _RUN_ON = _day("10-10"), _day("10-31")
_WINDOW = Window(first=_day("10-01"), last=_RUN_ON)
_BEFORE = [
    _row(1, "08-15", "08-15", 100),
    _row(2, "10-03", "10-03", 200),
    _row(3, "08-20", "08-20", 300),
    _row(4, "10-06", "10-06", 400),
    _row(5, "10-08", "10-10", 500),
]
_SOURCE = [
    _row(1, "08-15", "10-20", 150),
    _row(2, "10-03", "10-21", 250),
    _row(5, "10-08", "10-10", 500),
    _row(6, "10-25", "10-25", 600),
    # Entered with an old date: outside the window, and behind the cursor.
    _row(7, "09-05", "09-05", 700),
]
_IDS = sorted({row.id for row in (*_BEFORE, *_SOURCE)})
_FIELDS = [("id", pa.int64()), ("issued", pa.date32()), ("modified", pa.date32()), ("amount", pa.int64())]
_SHARE = Share(1, 1, whole=True)
_FIRST, _SECOND = 1, 2
_answers: dict[tuple[LoadType, WriteMode, bool, bool], Simulation] = {}


def simulation(tenant: TenantState, load_type: LoadType, mode: WriteMode, unique: bool, sweep: bool) -> Simulation:
    """A sweep follows the load only where a flow may have one."""
    asked = (load_type, mode, unique, sweep and unique and KINDS[load_type].has_cursor)
    if asked not in _answers:
        with tenant.work() as (_holder, runtime):
            storage = Storage.local(runtime.scratch.resolve() / "simulation")
            _answers[asked] = _simulate(_Table(open_snapshot(storage, 1), runtime), *asked)
    return _answers[asked]


@dataclass
class _Table:
    """Nothing is committed to it: its rows stay in the staged files."""

    snapshot: Snapshot
    runtime: Runtime

    def planner(self) -> Planner:
        return Planner(self.snapshot, self.runtime, self.snapshot.storage.staging("rows"))

    def load(self, rows: list[SampleRow], load: Load, run: int, day: date) -> None:
        planner, schema = self.planner(), pa.schema([*_FIELDS, *STAMP_FIELDS])
        stamps = (_SHARE.flow, _SHARE.agent, run, datetime.combine(day, time(12), UTC))
        stamped = [dict(zip(schema.names, (*dict(row).values(), *stamps), strict=True)) for row in rows]
        files = write_files(Stream(schema, iter([pa.RecordBatch.from_pylist(stamped, schema)])), planner.staging)
        staged = Staged(table_id=1, columns=columns_of(schema), files=files, rows_in=len(rows), discarded=0)
        self._apply(planner, plan_load(planner, staged, load))

    def sweep(self, ids: list[int]) -> None:
        planner, keys = self.planner(), pa.record_batch({"id": ids})
        files = write_files(Stream(keys.schema, iter([keys])), planner.staging)
        result = SweepResult(columns=columns_of(keys.schema), files=files)
        self._apply(planner, plan_sweep(planner, result, ["id"], _SHARE).plan)

    def rows(self) -> list[dict[str, Any]]:
        stored = self.snapshot.rows
        rows = [row for batch in stored.stream(stored.schema.names).batches for row in batch.to_pylist()]
        return sorted(rows, key=lambda row: row[RUN_ID])

    def _apply(self, planner: Planner, plan: Plan) -> None:
        self.snapshot = replace(self.snapshot, rows=change_set(planner, plan).result)


def _simulate(table: _Table, load_type: LoadType, mode: WriteMode, unique: bool, sweep: bool) -> Simulation:
    key, windowed, incremental = ["id"] if unique else [], KINDS[load_type].has_window, KINDS[load_type].has_cursor
    table.load(_BEFORE, Load("replace_all", _SHARE, key, OPEN), _FIRST, _LOADED_ON)
    cursor = table_cursor(table.snapshot.rows, "modified", _SHARE, table.runtime.zone).value

    def reached(row: SampleRow) -> bool:
        """The flow's query, which reads the cursor's own rows again."""
        return _WINDOW.first <= row.issued <= _WINDOW.last if windowed else not incremental or row.modified >= cursor

    after = None
    if windowed or not MODES[mode].by_window:
        columns = ("issued" if windowed else None, "modified" if incremental or MODES[mode].only_adds else None)
        load = Load(mode, _SHARE, key, _WINDOW if windowed else OPEN, *columns, uses_cursor=incremental)
        table.load(list(filter(reached, _SOURCE)), load, _SECOND, _RUN_ON)
        loaded = {row["id"] for row in table.rows()}
        if sweep:
            table.sweep([row.id for row in _SOURCE])
        stored = table.rows()
        after = [row for id in _IDS for row in _outcome(id, [row for row in stored if row["id"] == id], id in loaded)]
    source = []
    for id in _IDS:
        old, new, row = _versions(id)
        story = "new" if not old else "deleted" if not new else "same" if old == new else "changed"
        source.append(SourceRow.model_validate({**dict(row), "story": story, "reached": reached(row)}))
    days = {"loaded_on": _LOADED_ON, "run_on": _RUN_ON, "cursor": cursor}
    return Simulation(**days, window=_WINDOW, source=source, before=_BEFORE, after=after)


def _versions(id: int) -> tuple[SampleRow | None, SampleRow | None, SampleRow]:
    """A row as it was loaded, as the source has it now, and as it was last seen."""
    old, new = ({row.id: row for row in rows} for rows in (_BEFORE, _SOURCE))
    return old.get(id), new.get(id), (old | new)[id]


def _outcome(id: int, copies: list[dict[str, Any]], loaded: bool) -> list[ResultRow]:
    """Read off the table's copies of one row, the oldest first. `loaded`: it was there before the sweep."""
    old, new, last = _versions(id)
    if not copies:
        fate = "swept" if loaded else "removed" if old else "absent"
        return [ResultRow.model_validate({**dict(old or last), "fate": fate, "fault": "missing" if new else None})]
    rows = []
    for place, copy in enumerate(copies, 1):
        row = SampleRow.model_validate(copy)
        replaced = "inserted" if not old or place > 1 else "rewritten" if row == old else "updated"
        fault = "extra" if not new else "duplicate" if place < len(copies) else "outdated" if row != new else None
        fate = "kept" if copy[RUN_ID] == _FIRST else replaced
        rows.append(ResultRow.model_validate({**dict(row), "fate": fate, "fault": fault}))
    return rows
