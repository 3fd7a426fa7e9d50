"""Verify, which compares a table with its source, and repair, which commits the difference.

A reconcile compares in the same way.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

from comporta.api.jobs import Cursor, LoadResult
from comporta.api.records import RunWarning
from comporta.model.contexts import OPEN, Window
from comporta.model.counts import changes
from comporta.model.i18n import _, number, rows
from comporta.model.loads import MODES
from comporta.model.messages import advise, sentences
from comporta.model.writer_state import Proof, WriterState
from comporta.tenant.runs.attempt import Attempt, Planned, Snapshots
from comporta.tenant.runs.doubts import doubt_in, of_table
from comporta.tenant.runs.read import lint_first, load_of, note_reads, read_source, staged_by_table
from comporta.tenant.runs.request import RunSpec
from comporta.tenant.runs.scope import with_window
from comporta.tenant.runs.writer import after_read, cursor_of, find_writer, lineage_of
from comporta.warehouse.changes import Plan
from comporta.warehouse.difference import Difference, by_month, samples
from comporta.warehouse.filters import within
from comporta.warehouse.load_warnings import about, window_narrowed
from comporta.warehouse.plans.arrival import Load, window_column
from comporta.warehouse.plans.repair import Comparison, compare, plan_repair
from comporta.warehouse.rowset import RowSet


class Read(NamedTuple):
    before: WriterState
    cursor: Cursor
    result: LoadResult
    warnings: list[RunWarning]


def read(attempt: Attempt) -> Read:
    writer = find_writer(attempt)
    cursor = cursor_of(attempt.spec, writer, read_all=True)
    widened = with_window(attempt.spec, writer.state.days)
    from_lint = lint_first(attempt, widened.context.window)
    result = read_source(attempt, widened, cursor)
    note_reads(attempt, [result])
    return Read(writer.state, cursor, result, from_lint)


def plan(attempt: Attempt, spec: RunSpec, snapshots: Snapshots, read: Read) -> Planned:
    """Compares each table with the source. A repair plans the difference; a verify only reports it."""
    before, cursor, result, from_lint = read
    compared, repairs = comparisons(attempt, spec, snapshots, [result]), spec.action == "repair"
    plans = {id: _repair(attempt, spec, snapshots, id, each) for id, each in compared.items()}
    found = {id: each.found for id, each in compared.items()}
    differences = note_differences(attempt, found, compared)
    warnings = result.warnings + from_lint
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
        message = f"{differences} " + advise(
            _("Put them right with --repair."), _("A repair puts them right."), "repair"
        )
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
    text = sentences(
        _("extra rows that were kept, as they may only have left the window: {count}, such as {example}."),
        advise(
            _("A repair without --context removes those that the source lacks."),
            _("A repair of all rows removes those that the source lacks."),
            "repair",
        ),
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


def comparisons(
    attempt: Attempt,
    spec: RunSpec,
    snapshots: Snapshots,
    results: list[LoadResult],
    narrow: Callable[[RowSet], RowSet] = lambda rows: rows,
    **terms: Any,
) -> dict[int, Comparison]:
    """Compares each table with what was read. `terms` are more fields of each table's `Load`.

    Only stored rows in the windows that were read are compared, and of those only the ones that `narrow` keeps.
    """
    staged = [(result.window, staged_by_table(attempt, result, snapshots)) for result in results]
    found = {}
    for target in spec.targets:
        if reads := [(window, tables[target.id]) for window, tables in staged if target.id in tables]:
            load = replace(load_of(spec, target, results[-1]), **terms)

            def scope(share: RowSet, load: Load = load) -> RowSet:
                return narrow(in_windows(share, load, [result.window for result in results], attempt))

            found[target.id] = compare(attempt.planner(snapshots[target.id]), reads, load, scope)
    return found


def in_windows(rows: RowSet, load: Load, windows: list[Window], attempt: Attempt) -> RowSet:
    if not (rows and load.window_column) or OPEN in windows:
        return rows
    picked = (within(rows, window_column(rows, load), window, attempt.runtime.zone) for window in windows)
    return reduce(RowSet.__or__, picked, rows.none())


def note_differences(attempt: Attempt, found: dict[int, Difference], compared: dict[int, Comparison]) -> str:
    """Puts the differences in the record, and gives them as a sentence, which is empty if there are none."""
    runtime, column = attempt.runtime, attempt.spec.flow.load_type_column
    missing_columns = list(dict.fromkeys(name for each in compared.values() for name in each.missing_columns))
    counts = {
        "missing": sum(len(each.gained) for each in found.values()),
        "extra": sum(len(each.lost) for each in found.values()),
        "different": sum(len(each.changed_to) for each in found.values()),
    }
    attempt.note(
        **counts,
        missing_columns=missing_columns,
        months=[month for id in found for month in by_month(found[id], id, column, runtime)],
        samples=[each for id in found for each in samples(found[id], id, ("missing", "different", "extra"), runtime)],
    )
    facts = {name: number(count) for name, count in counts.items()}
    sentences = [_("Rows missing: {missing}; extra: {extra}; different: {different}.", **facts)] * any(counts.values())
    if missing_columns:
        sentences.append(_("Columns that the table lacked: {names}.", names=", ".join(missing_columns)))
    return " ".join(sentences)
