"""A load: all of the source, a window of it, or what is past the cursor."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from comporta.api.jobs import Cursor, LoadResult
from comporta.api.records import RunWarning
from comporta.columnar.stream import find_column
from comporta.columnar.types import columns_of
from comporta.engine.known_columns import retyped_in_table
from comporta.lint.traits import reconcile_interval
from comporta.model.contexts import OPEN
from comporta.model.counts import changes
from comporta.model.cursors import MANY_NULLS
from comporta.model.days import without
from comporta.model.i18n import _, number, rows
from comporta.model.messages import advise, filled, sentences
from comporta.model.writer_state import Days, MissingKeys, Proof, WriterState
from comporta.tenant.backfills.slices import mark_slice
from comporta.tenant.runs import reconcile, upstream
from comporta.tenant.runs.attempt import Attempt, Planned, Snapshots
from comporta.tenant.runs.read import arrived_rows, lint_first, load_of, note_reads, read_source, staged_by_table
from comporta.tenant.runs.request import RunSpec
from comporta.tenant.runs.scope import history_warnings, with_window
from comporta.tenant.runs.sweep import still_missing, unexplained
from comporta.tenant.runs.writer import Writer, after_read, cursor_of, described, find_writer, lineage_of, what_changed
from comporta.warehouse.filters import with_null
from comporta.warehouse.matches import found_in
from comporta.warehouse.plans.load import plan_load
from comporta.warehouse.plans.unchanged import less_unchanged

_LONG_HELD = timedelta(days=1)


class Read(NamedTuple):
    writer: Writer
    cursor: Cursor
    result: LoadResult
    asked_from: date | None
    """The first day that was asked for, if the window was stretched back."""
    after: WriterState
    """The writer's state once these rows are committed."""
    warnings: list[RunWarning]


def read(attempt: Attempt) -> Read | reconcile.Read:
    """Stages the source's rows: all, a window, or those past the cursor. If stored rows may be wrong, it reconciles."""
    writer = find_writer(attempt)
    spec = with_window(attempt.spec, writer.state.days)
    warnings = lint_first(attempt, spec.context.window, by_cursor=not spec.context.total)
    if spec.context != attempt.spec.context:
        attempt.host.log(_("The window is {window}, so that no day is left unfinished.", window=spec.context.window))
    cursor = cursor_of(spec, writer)
    upstream.note_upstream(attempt)
    result = _read_with_new_nulls(attempt, spec, cursor)
    note_reads(attempt, [result])
    mark_slice(spec, attempt.record.job_id, result.window)
    changed = [] if _needs_no_reconcile(spec, writer, result) else what_changed(spec, writer, result)
    missing = still_missing(writer.state.missing, arrived_rows(attempt, result))
    unexplained_keys = 0 if cursor.empty else unexplained(missing, writer.state.outside)
    unstretched = with_window(attempt.spec, Days()).context.window
    # A Configurator may have set a window of its own.
    asked = unstretched if result.window == spec.context.window else result.window
    behind = "" if changed else _behind_upstream(attempt, writer, cursor, result)
    if result.loss or (not spec.request.backfill and (changed or behind or unexplained_keys)):
        read_all = spec.flow.load_kind.has_cursor and (cursor.empty or not result.uses_cursor)
        if read_all or result.loss or (reconcile_interval(spec.flow, spec.traits) and not spec.traits.by_period):
            cause = described(changed) or behind or _("the last sweep found keys that the load did not bring")
            attempt.host.log(_("Reconciling first: {cause}.", cause=cause))
            whole = reconcile.read_for_load(attempt, writer, result, asked, read_all, warnings)
            return whole._replace(why=cause, follows=bool(behind))
        warnings += _unread(changed, unexplained_keys)
    warnings += history_warnings(spec, writer.state.days, result.window)
    after = _state_after(attempt, writer, cursor, result, missing, changed)
    warnings += _held_warnings(after, result.started_at)
    return Read(writer, cursor, result, asked.first if asked != result.window else None, after, warnings)


def plan(attempt: Attempt, spec: RunSpec, snapshots: Snapshots, read: Read) -> Planned | None:
    """Plans each table by its write mode. None if the writer's rows changed during the read."""
    writer, cursor, result = read.writer, read.cursor, read.result
    if not spec.context.total and writer.is_stale(spec, snapshots):
        return None
    staged, plans, warnings = staged_by_table(attempt, result, snapshots), {}, result.warnings + read.warnings
    keeps_newer = writer.state.several_states and not cursor.empty
    for target in (each for each in spec.targets if each.id in staged):
        load = replace(load_of(spec, target, result), asked_from=read.asked_from, keeps_newer=keeps_newer)
        planner = attempt.planner(snapshots[target.id])
        plans[target.id] = planned = plan_load(planner, staged[target.id], load)
        if load.writes.removes_rows and planned.removed:
            # Whether a flow may append is told from the load_type of the runs that wrote its rows.
            restamped = spec.tenant.catalog.history.under_other_load_types(spec.ref.id, spec.flow.load_type)
            plans[target.id] = less_unchanged(planner, planned, load.share, bool(load.key), restamped)
        if stored := snapshots[target.id].rows:
            warnings += retyped_in_table(columns_of(stored.schema), staged[target.id].columns, result, spec.flow)
    lineage = lineage_of(spec, result, _reads_all(spec, cursor), read.after, snapshots, plans)
    counts = [each.counts for each in plans.values()]
    message = _("{rows} arrived: {changes}", rows=rows(attempt.record.rows_in), changes=changes(counts))
    return Planned(plans, message, warnings, lineage)


def _read_with_new_nulls(attempt: Attempt, spec: RunSpec, cursor: Cursor) -> LoadResult:
    """Reads the source, and again if that may have skipped new rows whose cursor column is null.

    Where such rows are many, they are read only when their count changes. If it stayed the same, yet some of them
    now have a cursor, then as many others are new.
    """
    result, starts = read_source(attempt, spec, cursor), cursor.readers or {}
    many = {name: nulls for name in starts if (nulls := starts[name].nulls) and nulls.count > MANY_NULLS}
    same_count = any(
        many[name].last_key is None and many[name] == result.readings[name].nulls
        for name in many.keys() & result.readings
    )
    if not (same_count and _some_gained_one(attempt, result)):
        return result
    all_nulls = {name: start.model_copy(update={"nulls": None}) for name, start in starts.items()}
    return read_source(attempt, spec, cursor.model_copy(update={"readers": all_nulls}))


def _some_gained_one(attempt: Attempt, result: LoadResult) -> bool:
    spec = attempt.spec
    with attempt.host.holder.hold(spec.table_refs):
        for target, (arrived, key) in zip(spec.targets, arrived_rows(attempt, result), strict=True):
            stored = spec.tenant.snapshot(target.id).rows
            cursor = find_column(spec.flow.cursor_column or "", stored.schema.names)
            names = [find_column(name, stored.schema.names) or name for name in key]
            nulls = with_null(stored, cursor) if cursor and key else None
            if nulls and found_in(nulls, arrived.read_as(stored.schema), names, attempt.runtime):
                return True
    return False


def _reads_all(spec: RunSpec, cursor: Cursor) -> bool:
    return spec.context.total or (spec.flow.load_kind.has_cursor and cursor.empty)


def _needs_no_reconcile(spec: RunSpec, writer: Writer, result: LoadResult) -> bool:
    """Whether the load replaces all that the flow has loaded, or the source cannot give the past again."""
    modes = [each.writes for each in spec.targets]
    covers = all(mode.by_window for mode in modes) and not without(writer.state.days.loaded, [result.window])
    appends_all = all(mode.only_adds for mode in modes) and not result.uses_cursor
    return spec.context.total or covers or spec.traits.snapshot or appends_all


def _behind_upstream(attempt: Attempt, writer: Writer, cursor: Cursor, result: LoadResult) -> str:
    """Why the load would leave rows that no longer follow the tables which the flow names. Empty if it would not."""
    spec = attempt.spec
    is_partial = writer.state.days.loaded if spec.flow.window_column else result.uses_cursor and not cursor.empty
    if not (attempt.upstream and is_partial) or spec.request.backfill or _needs_no_reconcile(spec, writer, result):
        return ""
    return upstream.missed(attempt, writer.state, cursor, result.window)


def _unread(changed: list[str], absent: int) -> list[RunWarning]:
    """The doubts to give where a load should reconcile first, and its flow does not do that by itself."""
    advice = sentences(
        _("This flow does not reconcile by itself."),
        advise(_("Run it once with --context Reconcile."), _("Reconcile it once."), "run", context="Reconcile"),
    )
    warnings = []
    if known := [name for name in changed if name != "unknown"]:
        message = _("{cause}, so older rows may be wrong or missing. {advice}", cause=described(known), advice=advice)
        warnings.append(RunWarning(code="definition-changed", message=message))
    if absent:
        text = _("keys that the last sweep found at the source, and that this load does not bring: {count}. {advice}")
        warnings.append(RunWarning(code="keys-missing", message=filled(text, count=number(absent), advice=advice)))
    return warnings


def _state_after(
    attempt: Attempt, writer: Writer, cursor: Cursor, result: LoadResult, gap: MissingKeys | None, changed: list[str]
) -> WriterState:
    """The writer's state after the load. `gap` is the keys that a sweep found and that are still missing."""
    spec, before = attempt.spec, writer.state
    replaced = spec.context.total or not (any(writer.filled) or before.days.loaded)
    base = WriterState(definition=before.definition, readers=before.readers) if replaced else before
    state = after_read(spec, base, cursor, result)
    # Whatever is missing now is outside the flow, or was accepted as such.
    update: dict[str, object] = {"missing": None, "outside": gap or before.outside}
    update["upstream"] = (base.upstream if spec.request.backfill else None) or upstream.versions(attempt)
    # A backfill leaves a changed definition as it was, so that the next load reconciles.
    if not (spec.request.backfill and changed) and before.definition != result.definition:
        update |= {"definition": result.definition, "proof": None, "proving": None}
    if replaced and _reads_all(spec, cursor) and result.window == OPEN:
        seconds = (datetime.now(UTC) - result.started_at).total_seconds()
        update |= {"proof": Proof(at=result.started_at, job_id=attempt.record.job_id), "full_read_seconds": seconds}
    return state.model_copy(update=update)


def _held_warnings(state: WriterState, now: datetime) -> list[RunWarning]:
    since = min((each.since for reader in state.readers.values() for each in reader.pending), default=now)
    message = _(
        "a transaction has been open at the source since before {time}, so each run reads all that came after. "
        "Have it ended there.",
        time=f"{since:%Y-%m-%d %H:%M} UTC",
    )
    return [RunWarning(code="cursor-held", message=message)] if now - since > _LONG_HELD else []
