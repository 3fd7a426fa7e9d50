"""Reconcile: reads the source as a Total run does, and commits only the difference."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple

from comporta.api.jobs import Cursor, LoadResult, Part
from comporta.api.records import RunWarning
from comporta.columnar.stream import find_column
from comporta.model.backfills import context_of
from comporta.model.contexts import OPEN, Context, Window
from comporta.model.counts import changes
from comporta.model.cursors import no_further
from comporta.model.days import between, merged, whole_periods
from comporta.model.errors import RefusedError
from comporta.model.i18n import _, rows
from comporta.model.messages import advise
from comporta.model.writer_state import Days, Position, Proof, Proving, WriterState
from comporta.tenant.runs import upstream
from comporta.tenant.runs.attempt import Attempt, Planned, Snapshots
from comporta.tenant.runs.extra_rows import ExtraRows, kept_warnings
from comporta.tenant.runs.read import lint_first, note_reads, read_source
from comporta.tenant.runs.request import RunSpec
from comporta.tenant.runs.scope import days_of, history_warnings, in_part, next_part, part_column
from comporta.tenant.runs.sweep import still_missing
from comporta.tenant.runs.verify import comparisons, in_windows, note_differences
from comporta.tenant.runs.writer import Writer, after_read, cursor_of, described, find_writer, lineage_of, what_changed
from comporta.warehouse.changes import Plan
from comporta.warehouse.filters import beyond
from comporta.warehouse.load_warnings import about, window_narrowed
from comporta.warehouse.plans.repair import Comparison, plan_repair
from comporta.warehouse.rowset import RowSet

_OTHER_ROWS = frozenset({"query", "key", "address"})
"""After a change to one of these, a stored row that the source lacks may be history or a leftover."""
_COUNTS = ("missing", "different", "removed", "extra")


@dataclass(frozen=True)
class _Jobs:
    """The jobs that read the source, one for each window."""

    cursor: Cursor
    windows: list[Window]
    """As they were asked for. A Configurator may have cut them."""
    results: list[LoadResult]
    part: Part | None = None
    done: float = 1
    """The fraction of the rows that is proved after them."""


class Read(NamedTuple):
    writer: Writer
    jobs: _Jobs
    asked: list[Window]
    """The window of the load that reconciles first, if it has one."""
    warnings: list[RunWarning]
    lost_mark: bool = False
    """That load found that its row versions no longer hold."""
    why: str = ""
    """What made that load reconcile."""
    follows: bool = False
    """It was a change to a table that the flow names, so differences are to be expected."""


def read(attempt: Attempt) -> Read:
    writer = find_writer(attempt)
    upstream.note_upstream(attempt)
    windows = _windows(attempt, writer.state.days)
    slice = next_part(attempt, writer.state.proving)
    warnings = lint_first(attempt, _cut(attempt, windows, slice[0] if slice else None)[-1])
    jobs = _run_jobs(attempt, writer, windows, *slice) if slice else None
    # After a change, every row is in question.
    if jobs is None or what_changed(attempt.spec, writer, jobs.results[-1]):
        jobs = _run_jobs(attempt, writer, windows)
    note_reads(attempt, jobs.results)
    return Read(writer, jobs, [], warnings)


def read_for_load(
    attempt: Attempt, writer: Writer, load: LoadResult, window: Window, read_all: bool, warnings: list[RunWarning]
) -> Read:
    """Reads the source for a load that must reconcile first, and that was asked for this `window`.

    With `read_all`, the load has just read all of it, and its rows are used.
    """
    spec, days = attempt.spec, writer.state.days
    asked = [window] if spec.flow.window_column else []
    if read_all:
        jobs = _Jobs(cursor_of(spec, writer, read_all=True), [OPEN], [load])
    else:
        loaded = days.model_copy(update={"loaded": merged([*days.loaded, load.window]) if asked else []})
        jobs = _run_jobs(attempt, writer, _windows(attempt, loaded))
    note_reads(attempt, jobs.results)
    return Read(writer, jobs, asked, warnings + history_warnings(spec, days, load.window), bool(load.loss))


def _windows(attempt: Attempt, days: Days) -> list[Window]:
    spec = attempt.spec
    if not spec.traits.by_period:
        loaded = merged(whole_periods(each, spec.traits.grain) for each in days.loaded)
        return loaded if spec.flow.window_column and loaded else [OPEN]
    today = attempt.record.started_when.astimezone(attempt.runtime.zone).date()
    if periods := [each for each in days.periods if each.last >= today or not spec.traits.snapshot]:
        return periods
    raise RefusedError(
        _("the flow computes each period by itself, and none that it loaded can be computed again."),
        advise(
            _("Load a window, or compare one with: comporta flow verify {ref} --context …", ref=spec.ref),
            _("Load a window, or verify one."),
            "verify",
            spec.ref,
        ),
    )


def _cut(attempt: Attempt, windows: list[Window], part: Part | None) -> list[Window]:
    if not (part and attempt.spec.flow.window_column):
        return windows
    days = days_of(part)
    return between(windows, days.first, days.last) or windows[-1:]


def _run_jobs(
    attempt: Attempt, writer: Writer, windows: list[Window], part: Part | None = None, done: float = 1
) -> _Jobs:
    spec = attempt.spec
    cursor = cursor_of(spec, writer, read_all=True)
    windows = _cut(attempt, windows, part)
    if part and spec.flow.load_kind.has_cursor:
        cursor = cursor.model_copy(update={"part": part})
    contexts = [Context("Total") if each == OPEN else Context(context_of(each), each) for each in windows]
    results = [read_source(attempt, replace(spec, context=each), cursor, "reconcile") for each in contexts]
    return _Jobs(cursor, windows, results, part, done)


def plan(attempt: Attempt, spec: RunSpec, snapshots: Snapshots, read: Read) -> Planned | None:
    """Plans the difference between each table and the source. None if the writer's rows changed during the read."""
    writer, jobs, asked, earlier, lost_mark, why, follows = read
    if writer.is_stale(spec, snapshots):
        return None
    runtime, proving = attempt.runtime, writer.state.proving
    changed = what_changed(attempt.spec, writer, jobs.results[-1])
    cause = described([name for name in changed if name in _OTHER_ROWS])
    # A model's row whose inputs have left, such as the total of an emptied group, may be history or a leftover.
    cause = cause or (why if follows and spec.flow.load_kind.has_cursor else "")
    for_a_load = attempt.spec.action == "load"
    unasked = for_a_load or attempt.spec.request.automatic
    extra = ExtraRows(attempt, asked, proving if jobs.part else None, unasked, lost_mark or follows)
    terms = {
        # A load takes two rows with one key as two states of a row, also when it reconciles first.
        "whole_source": not for_a_load,
        "keeps_newer": writer.state.several_states,
        "only_arriving": extra.unasked and "query" not in changed,
    }

    part, column = jobs.cursor.part, part_column(spec)
    narrow = (lambda rows: in_part(rows, column, part, runtime.zone)) if part else (lambda rows: rows)
    compared = comparisons(attempt, spec, snapshots, jobs.results, narrow, **terms)
    plans, found = {}, {}
    for id, comparison in compared.items():
        planner = attempt.planner(snapshots[id])
        removed, warnings = extra.removed(planner, comparison)
        plans[id] = extra.braked_by_window(comparison, plan_repair(planner, comparison, removed))
        found[id] = replace(comparison.found, lost=comparison.found.lost - removed)
        # Rows that left a table upstream have passed its own gate.
        warnings += [] if follows else extra.past_removed(comparison, plans[id])
        warnings += _narrowed(attempt, comparison, jobs)
        warnings += kept_warnings(found[id].lost, found[id].key, cause, attempt)
        plans[id].warnings.extend(
            warnings + ([] if changed or follows else _mended_warnings(attempt, writer, comparison, removed))
        )
    differences = note_differences(attempt, found, compared)
    state = _state_after(attempt, writer.state, jobs, compared, plans)
    lineage = lineage_of(spec, jobs.results[-1], jobs.windows == [OPEN] and not jobs.part, state, snapshots, plans)
    warnings = [*earlier, *(each for result in jobs.results for each in result.warnings)]
    return Planned(plans, _message(attempt, jobs, differences, plans, why), warnings, lineage)


def _message(attempt: Attempt, jobs: _Jobs, differences: str, plans: dict[int, Plan], why: str) -> str:
    facts = {"rows": rows(attempt.record.rows_out), "changes": changes([each.counts for each in plans.values()])}
    if attempt.spec.action != "reconcile":
        return _("Reconciled first. Cause: {cause}. {rows} arrived: {changes}", cause=why, **facts)
    message = _("The table agrees with the source, in {rows}.", rows=facts["rows"])
    if differences or any(each.removed for each in plans.values()):
        message = f"{differences} {_('{rows} arrived: {changes}', **facts)}".strip()
    if jobs.part:
        message += " " + _(
            "This was a slice; the proof has passed {percent}% of the rows.", percent=int(jobs.done * 100)
        )
    return message


def _narrowed(attempt: Attempt, comparison: Comparison, jobs: _Jobs) -> list[RunWarning]:
    load = comparison.load
    if not load.window_column or [each.window for each in jobs.results] == jobs.windows:
        return []
    unread = in_windows(comparison.share, load, jobs.windows, attempt) - comparison.compared
    return window_narrowed(unread, load.window_column, load.window, attempt.runtime)


def _state_after(
    attempt: Attempt, state: WriterState, jobs: _Jobs, compared: dict[int, Comparison], plans: dict[int, Plan]
) -> WriterState:
    spec, record, first = attempt.spec, attempt.record, jobs.results[0]
    before, definition = state, jobs.results[-1].definition
    for result in jobs.results if not jobs.cursor.part else ():
        state = after_read(spec, state, jobs.cursor, result)
    if (part := jobs.cursor.part) and part.high is None:
        ends = {name: part.low if each.greatest is None else each.greatest for name, each in first.readings.items()}
        readers = {
            name: no_further(each, Position(value=ends.get(name), null_key=each.settled.null_key))
            for name, each in state.readers.items()
        }
        state = state.model_copy(update={"readers": readers})
    proof = Proof(
        at=first.started_at,
        job_id=record.job_id,
        missing=record.missing or 0,
        different=record.different or 0,
        removed=sum(each.counts.deleted for each in plans.values()),
        extra=record.extra or 0,
    )
    proving = before.proving if jobs.part and jobs.part.low is not None else None
    if proving:
        sums = {name: getattr(proving.so_far, name) + getattr(proof, name) for name in _COUNTS}
        proof = proof.model_copy(update={**sums, "at": proving.so_far.at})
    share = max(jobs.done - (proving.done if proving else 0), 0.001)
    update: dict[str, object] = {
        "definition": definition,
        "full_read_seconds": (datetime.now(UTC) - first.started_at).total_seconds() / share,
    }
    if jobs.part and jobs.part.high is not None:
        found_rows = bool(record.rows_out or (proving and proving.found_rows))
        update["proving"] = Proving(so_far=proof, through=jobs.part.high, done=jobs.done, found_rows=found_rows)
    else:
        # The past of a snapshot, and the days that a Configurator kept out, were not compared.
        cut = spec.traits.by_period or [each.window for each in jobs.results] != jobs.windows
        unread = cut and any(each.share - each.compared for each in compared.values())
        update |= {"proof": None if unread else proof, "proving": None}
    if not jobs.part:
        gained = [(compared[each.id].found.gained, each.key) for each in spec.targets if each.id in compared]
        update |= {
            "several_states": False,
            "upstream": upstream.versions(attempt),
            "missing": None,
            "outside": still_missing(before.missing, gained) or before.outside,
        }
    return state.model_copy(update=update)


def _mended_warnings(attempt: Attempt, writer: Writer, comparison: Comparison, removed: RowSet) -> list[RunWarning]:
    """Gives a notice, with the likely cause, if rows were mended that no load would have put right."""
    found, load, runtime = comparison.found, comparison.load, attempt.runtime
    column = find_column(load.cursor_column or load.window_column or "", comparison.arrived.schema.names)
    if column is None or not any(writer.filled):
        return []

    def next_load(rows: RowSet) -> RowSet:
        """Those that it would have put right anyway."""
        if load.window_column:
            return in_windows(rows, load, writer.state.days.unfinished, attempt)
        return rows if writer.newest.value is None else beyond(rows, column, writer.newest.value, runtime.zone)

    edited = _("Most likely they were edited and {column} was left alone, or a joined table changed.")
    backdated = _("Most likely they came with an old {column}, or the source was restored.")
    causes = [(found.changed_to, edited), (found.gained, backdated)]
    if load.window_column:
        moved = _("Most likely they changed after their days were loaded, or their {column} moved.")
        causes = [(rows, moved) for rows in (found.changed_to, found.gained, removed)]
    text = _("rows that were mended, and that no load would have put right: {count}, such as {example}.")
    for mended, cause in causes:
        if unseen := mended - next_load(mended):
            shown = [*dict.fromkeys([*(found.key or mended.data_columns[:1]), column])]
            return about(unseen, shown, runtime, "rows-mended", f"{text} {cause}", column=column)
    return []
