"""Reconcile: reads the source as a Total run does, and commits only the difference."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from comporta.api.jobs import Cursor, LoadResult, Part
from comporta.api.records import RunWarning
from comporta.model.backfills import context_of
from comporta.model.contexts import OPEN, Context, Window
from comporta.model.counts import changes
from comporta.model.cursors import no_further
from comporta.model.days import between, merged, whole_periods
from comporta.model.errors import RefusedError
from comporta.model.i18n import _, rows
from comporta.model.writer_state import Days, Position, Proof, Proving, WriterState
from comporta.tenant.runs.attempt import Attempt, Planned, Planning, Snapshots
from comporta.tenant.runs.changes import OTHER_ROWS, described, what_changed
from comporta.tenant.runs.comparison import comparisons, in_windows, missing_columns_of, note_differences
from comporta.tenant.runs.extra_rows import ExtraRows, kept_warnings
from comporta.tenant.runs.mended import mended_warnings
from comporta.tenant.runs.missing_keys import still_missing
from comporta.tenant.runs.proof_slices import days_of, in_part, next_part
from comporta.tenant.runs.read import check_text, note_reads, read_source
from comporta.tenant.runs.request import RunSpec
from comporta.tenant.runs.window import history_warnings
from comporta.tenant.runs.writer import Seen, Writer, after_plans, after_read, cursor_of, lineage_of, see_writer
from comporta.warehouse.changes import Plan
from comporta.warehouse.load_warnings import window_narrowed
from comporta.warehouse.plans.mend import Comparison, plan_mend

_COUNTS = ("missing", "different", "removed", "extra")


@dataclass(frozen=True)
class _Reads:
    cursor: Cursor
    windows: list[Window]
    """As they were asked for. A Configurator may have cut them."""
    results: list[LoadResult]
    part: Part | None = None
    done: float = 1
    """The fraction of the rows that is proved after them."""


def reconcile(attempt: Attempt) -> Planning:
    seen = see_writer(attempt)
    windows = _windows(attempt, seen.writer.state.days)
    slice = next_part(attempt, seen.writer.state.proving)
    warnings = check_text(attempt, _cut(attempt, windows, slice[0] if slice else None)[-1])
    reads = _read(attempt, seen.writer, windows, *slice) if slice else None
    # After a change, every row is in question.
    if reads is None or what_changed(attempt.spec, seen.writer, reads.results[-1]):
        reads = _read(attempt, seen.writer, windows)
    return _planning(attempt, seen, reads, [], warnings)


def reconcile_first(
    attempt: Attempt, seen: Seen, load: LoadResult, window: Window, read_all: bool, warnings: list[RunWarning]
) -> Planning:
    """In place of a load whose rows have been read, and in one commit. With `read_all`, those rows will do.

    `window` is the one that the load was asked for.
    """
    spec, days = attempt.spec, seen.writer.state.days
    asked = [window] if spec.window_column else []
    if read_all:
        reads = _Reads(cursor_of(spec, seen.writer, read_all=True), [OPEN], [load])
    else:
        loaded = days.model_copy(update={"loaded": merged([*days.loaded, load.window]) if asked else []})
        reads = _read(attempt, seen.writer, _windows(attempt, loaded))
    return _planning(attempt, seen, reads, asked, warnings + history_warnings(spec, days, load.window))


def _windows(attempt: Attempt, days: Days) -> list[Window]:
    spec = attempt.spec
    if not spec.traits.by_period:
        loaded = merged(whole_periods(each, spec.traits.grain) for each in days.loaded)
        return loaded if spec.window_column and loaded else [OPEN]
    today = attempt.record.started_when.astimezone(attempt.runtime.zone).date()
    if periods := [each for each in days.periods if each.last >= today or not spec.traits.snapshot]:
        return periods
    raise RefusedError(
        _("the flow computes each period by itself, and none that it loaded can be computed again."),
        _("Load a window, or compare one with: comporta flow verify {ref} --context …", ref=spec.ref),
    )


def _cut(attempt: Attempt, windows: list[Window], part: Part | None) -> list[Window]:
    if not (part and attempt.spec.window_column):
        return windows
    days = days_of(part)
    return between(windows, days.first, days.last) or windows[-1:]


def _read(attempt: Attempt, writer: Writer, windows: list[Window], part: Part | None = None, done: float = 1) -> _Reads:
    spec = attempt.spec
    cursor = cursor_of(spec, writer, read_all=True)
    windows = _cut(attempt, windows, part)
    if part and spec.cursor_column:
        cursor = cursor.model_copy(update={"part": part})
    contexts = [Context("Total") if each == OPEN else Context(context_of(each), each) for each in windows]
    results = [read_source(attempt, replace(spec, context=each), cursor, "reconcile") for each in contexts]
    return _Reads(cursor, windows, results, part, done)


def _planning(attempt: Attempt, seen: Seen, reads: _Reads, asked: list[Window], earlier: list[RunWarning]) -> Planning:
    note_reads(attempt, reads.results)
    writer, runtime, proving = seen.writer, attempt.runtime, seen.writer.state.proving
    changed = what_changed(attempt.spec, writer, reads.results[-1])
    cause = described([name for name in changed if name in OTHER_ROWS])
    for_a_load = attempt.spec.action == "load"
    extra = ExtraRows(attempt, asked, proving if reads.part else None, for_a_load or attempt.spec.request.automatic)
    terms = {
        # A load takes two rows with one key as two states of a row, also when it reconciles first.
        "whole_source": not for_a_load,
        "keeps_newer": writer.state.several_states,
        "only_arriving": extra.unasked and "query" not in changed,
    }

    def plan(spec: RunSpec, snapshots: Snapshots) -> Planned | None:
        if seen.is_stale(spec, snapshots):
            return None
        part, column = reads.cursor.part, spec.cursor_column or ""
        narrow = (lambda rows: in_part(rows, column, part, runtime.zone)) if part else (lambda rows: rows)
        compared = comparisons(attempt, spec, snapshots, reads.results, narrow, **terms)
        plans, found = {}, {}
        for id, comparison in compared.items():
            planner = attempt.planner(snapshots[id])
            removed, warnings = extra.removed(planner, comparison)
            plans[id] = extra.braked_by_window(comparison, plan_mend(planner, comparison, removed))
            found[id] = replace(comparison.found, lost=comparison.found.lost - removed)
            warnings += extra.past_removed(comparison, plans[id]) + _narrowed(attempt, comparison, reads)
            warnings += kept_warnings(found[id].lost, found[id].key, cause, attempt)
            plans[id].warnings.extend(
                warnings + ([] if changed else mended_warnings(attempt, writer, comparison, removed))
            )
        differences = note_differences(attempt, found, missing_columns_of(compared))
        state = after_plans(spec, _state_after(attempt, writer.state, reads, compared, plans), snapshots, plans)
        lineage = lineage_of(spec, reads.results[-1], reads.windows == [OPEN] and not reads.part, state)
        warnings = [*earlier, *(each for result in reads.results for each in result.warnings)]
        return Planned(plans, _message(attempt, reads, differences, plans), warnings, lineage)

    return plan


def _message(attempt: Attempt, reads: _Reads, differences: str, plans: dict[int, Plan]) -> str:
    facts = {"rows": rows(attempt.record.rows_out), "changes": changes([each.counts for each in plans.values()])}
    if attempt.spec.action != "reconcile":
        return _("Reconciled first. {rows} arrived: {changes}", **facts)
    message = _("The table agrees with the source, in {rows}.", rows=facts["rows"])
    if differences or any(each.removed for each in plans.values()):
        message = f"{differences} {_('{rows} arrived: {changes}', **facts)}".strip()
    if reads.part:
        message += " " + _(
            "This was a slice; the proof has passed {percent}% of the rows.", percent=int(reads.done * 100)
        )
    return message


def _narrowed(attempt: Attempt, comparison: Comparison, reads: _Reads) -> list[RunWarning]:
    load = comparison.load
    if not load.window_column or [each.window for each in reads.results] == reads.windows:
        return []
    unread = in_windows(comparison.share, load, reads.windows, attempt) - comparison.compared
    return window_narrowed(unread, load.window_column, load.window, attempt.runtime)


def _state_after(
    attempt: Attempt, state: WriterState, reads: _Reads, compared: dict[int, Comparison], plans: dict[int, Plan]
) -> WriterState:
    spec, record, first = attempt.spec, attempt.record, reads.results[0]
    before, definition = state, reads.results[-1].definition
    for result in reads.results if not reads.cursor.part else ():
        state = after_read(spec, state, reads.cursor, result)
    if (part := reads.cursor.part) and part.high is None:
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
    proving = before.proving if reads.part and reads.part.low is not None else None
    if proving:
        sums = {name: getattr(proving.so_far, name) + getattr(proof, name) for name in _COUNTS}
        proof = proof.model_copy(update={**sums, "at": proving.so_far.at})
    share = max(reads.done - (proving.done if proving else 0), 0.001)
    update: dict[str, object] = {
        "definition": definition,
        "full_read_seconds": (datetime.now(UTC) - first.started_at).total_seconds() / share,
    }
    if reads.part and reads.part.high is not None:
        found_rows = bool(record.rows_out or (proving and proving.found_rows))
        update["proving"] = Proving(so_far=proof, through=reads.part.high, done=reads.done, found_rows=found_rows)
    else:
        # The past of a snapshot, and the days that a Configurator kept out, were not compared.
        cut = spec.traits.by_period or [each.window for each in reads.results] != reads.windows
        unread = cut and any(each.share - each.compared for each in compared.values())
        update |= {"proof": None if unread else proof, "proving": None}
    if not reads.part:
        gained = [(compared[each.id].found.gained, each.key) for each in spec.targets if each.id in compared]
        update |= {
            "several_states": False,
            "missing": None,
            "outside": still_missing(before.missing, gained) or before.outside,
        }
    return state.model_copy(update=update)
