"""Verify, which compares a table with its source, and repair, which commits the difference."""

from typing import NamedTuple

from comporta.api.jobs import Cursor, LoadResult
from comporta.api.records import RunWarning
from comporta.model.contexts import OPEN
from comporta.model.counts import changes
from comporta.model.i18n import _, rows
from comporta.model.loads import MODES
from comporta.model.writer_state import Proof, WriterState
from comporta.tenant.runs.attempt import Attempt, Planned, Snapshots
from comporta.tenant.runs.comparison import comparisons, note_differences
from comporta.tenant.runs.doubts import doubt_in, of_table
from comporta.tenant.runs.read import check_text, note_reads, read_source
from comporta.tenant.runs.request import RunSpec
from comporta.tenant.runs.window import with_window
from comporta.tenant.runs.writer import after_read, cursor_of, find_writer, lineage_of
from comporta.warehouse.changes import Plan
from comporta.warehouse.load_warnings import about, window_narrowed
from comporta.warehouse.plans.repair import Comparison, plan_repair


class Read(NamedTuple):
    before: WriterState
    cursor: Cursor
    result: LoadResult
    warnings: list[RunWarning]


def read(attempt: Attempt) -> Read:
    writer = find_writer(attempt)
    cursor = cursor_of(attempt.spec, writer, read_all=True)
    widened = with_window(attempt.spec, writer.state.days)
    text_warnings = check_text(attempt, widened.context.window)
    result = read_source(attempt, widened, cursor)
    note_reads(attempt, [result])
    return Read(writer.state, cursor, result, text_warnings)


def plan(attempt: Attempt, spec: RunSpec, snapshots: Snapshots, read: Read) -> Planned:
    """Compares each table with the source. Only a repair has plans; a verify has just their figures."""
    before, cursor, result, text_warnings = read
    compared, repairs = comparisons(attempt, spec, snapshots, [result]), spec.action == "repair"
    plans = {id: _repair(attempt, spec, snapshots, id, each) for id, each in compared.items()}
    found = {id: each.found for id, each in compared.items()}
    differences = note_differences(attempt, found, compared)
    warnings = result.warnings + text_warnings
    if not repairs:
        # The share may agree with the source while the table holds its rows twice.
        names = {each.id: each.table.nome for each in spec.targets}
        doubts = ("loaded-twice", "duplicate-keys", "window-narrowed")
        warnings += [of_table(names[id], each) for id in plans for each in plans[id].warnings if each.code in doubts]
    if not differences:
        message = _("The table agrees with the source, in {rows}.", rows=rows(attempt.record.rows_out))
    elif repairs:
        message = f"{differences} " + _("Repair: {changes}", changes=changes([each.counts for each in plans.values()]))
    else:
        message = f"{differences} " + _("Put them right with --repair.")
        warnings.append(RunWarning(code="differences", message=message))
    plans = plans if repairs else {}
    if not repairs and (differences or not spec.context.total or doubt_in(warnings, spec.accepted)):
        return Planned(plans, message, warnings)
    state = _state_after(attempt, before, cursor, result)
    return Planned(plans, message, warnings, lineage_of(spec, result, spec.context.total, state, snapshots, plans))


def _repair(attempt: Attempt, spec: RunSpec, snapshots: Snapshots, id: int, comparison: Comparison) -> Plan:
    found, load, runtime = comparison.found, comparison.load, attempt.runtime
    mode = spec.flow.write_mode
    keeps_extra = mode is not None and MODES[mode].needs_key and not spec.context.total
    plan = plan_repair(attempt.planner(snapshots[id]), comparison, found.lost.none() if keeps_extra else found.lost)
    text = _(
        "extra rows that were kept, as they may only have left the window: {count}, such as {example}. "
        "A repair without --context removes those that the source lacks."
    )
    plan.warnings.extend(about(found.lost - plan.removed, found.key, runtime, "differences", text))
    if spec.context.total and load.window_column and load.window != OPEN:
        plan.warnings.extend(window_narrowed(comparison.share, load.window_column, load.window, runtime))
    return plan


def _state_after(attempt: Attempt, before: WriterState, cursor: Cursor, result: LoadResult) -> WriterState:
    spec, record = attempt.spec, attempt.record
    state = after_read(spec, before, cursor, result)
    if result.window != OPEN:
        return state.model_copy(update={"definition": before.definition or result.definition})
    mended = {"missing": record.missing or 0, "different": record.different or 0, "removed": record.extra or 0}
    proof = Proof(at=result.started_at, job_id=record.job_id, **mended)
    return state.model_copy(update={"definition": result.definition, "proof": proof, "proving": None, "missing": None})
