"""Reads a source by running a job, which leaves its rows in staged files."""

from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from comporta.api.jobs import AnyJob, Cursor, LoadJob, LoadResult, Result, RunMode, Staged
from comporta.api.records import RunWarning
from comporta.columnar.types import columns_of, stamped_schema
from comporta.engine.jobs import run_job
from comporta.engine.tidying import tidying_of
from comporta.lint.rules import run_findings
from comporta.model.codes import CODES, Reach
from comporta.model.contexts import OPEN, Window
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.messages import advise, rewritten, sentences
from comporta.tenant.erasures.arrivals import without_erased
from comporta.tenant.erasures.quotes import without_examples
from comporta.tenant.runs.attempt import Attempt, Snapshots
from comporta.tenant.runs.doubts import doubt_in, with_accepted
from comporta.tenant.runs.host import EmbeddedHost
from comporta.tenant.runs.request import RunSpec, Target
from comporta.tenant.runs.second_look import confirmed_rows
from comporta.warehouse.plans.arrival import Load
from comporta.warehouse.rowset import RowSet

_MODES: dict[str, RunMode] = {"load": "load", "verify": "verify", "repair": "reconcile", "reconcile": "reconcile"}
R = TypeVar("R", bound=Result)


def perform(job: AnyJob, host: EmbeddedHost, expected: type[R]) -> R:
    """Runs a job in this process, or on its agent if the tenant is served."""
    if host.tenant.serving:
        from comporta.tenant.agents.dispatch import dispatch

        result = dispatch(job, host)
    else:
        # Ray's driver ends with the job, not with the run.
        with host.executor if isinstance(host.executor, AbstractContextManager) else nullcontext():
            result = run_job(job, host)
    assert isinstance(result, expected)
    return result


def lint_warnings(spec: RunSpec, *reaches: Reach, window: Window = OPEN) -> list[RunWarning]:
    found = run_findings(spec.resources, spec.ref, None if window == OPEN else window, spec.tenant.catalog.zone)
    return [RunWarning(code=each.code, message=each.message) for each in found if CODES[each.code].reach in reaches]


def lint_first(attempt: Attempt, window: Window, by_cursor: bool = False) -> list[RunWarning]:
    """Lints the flow before the source is read, and gives the warnings. A doubt among them stops a run that writes."""
    spec = attempt.spec
    reaches: list[Reach] = ["any", "partial"] if by_cursor or window != OPEN else ["any"]
    warnings = lint_warnings(spec, *reaches, window=window)
    if spec.traits.by_period and spec.context.total and spec.flow.nodes.mentions("StartDate", "EndDate"):
        message = sentences(
            _("the flow computes each period by itself, and would take {window} for one period.", window=OPEN),
            advise(_("Give it a window, or run 'flow backfill'."), _("Run it for one period at a time."), "run"),
        )
        warnings.append(RunWarning(code="total-by-period", message=message))
    if not spec.request.dry_run and spec.action != "verify" and (doubt := doubt_in(warnings, spec.accepted)):
        attempt.note(warnings=with_accepted(warnings, spec.accepted))
        raise doubt
    return warnings


def read_source(attempt: Attempt, spec: RunSpec, cursor: Cursor, mode: RunMode | None = None) -> LoadResult:
    """Runs the job that stages the flow's rows. `spec` is the attempt's, or a copy with another window."""
    mode = mode or _MODES[attempt.spec.action]
    job = LoadJob(
        run_id=attempt.record.job_id,
        sinks=spec.sinks,
        mode="dry-run" if spec.request.dry_run else mode,
        replaces_all=attempt.spec.context.total and attempt.spec.action == "load",
        **spec.job_fields(cursor),
    )
    return confirmed_rows(attempt, mode, lambda: _staged(attempt, job))


def _staged(attempt: Attempt, job: LoadJob) -> LoadResult:
    if not any(attempt.spec.tenant.catalog.erasures.of(each.id) for each in attempt.spec.targets):
        return perform(job, attempt.host, LoadResult)
    # The job cannot tell an erased row, and may have taken one as its example.
    try:
        result = perform(job, attempt.host, LoadResult)
    except DataError as error:
        raise DataError(rewritten(error.cause, without_examples(error.cause)), error.advice) from None
    warnings = [
        each.model_copy(update={"message": rewritten(each.message, without_examples(each.message))})
        for each in result.warnings
    ]
    return result.model_copy(update={"warnings": warnings})


def note_reads(attempt: Attempt, results: list[LoadResult]) -> None:
    staged = [each for result in results for each in result.staged]
    rows_in, discarded = sum(each.rows_in for each in staged), sum(each.discarded for each in staged)
    attempt.note(rows_in=rows_in, rows_out=rows_in - discarded, discarded=discarded, nodes=results[-1].nodes)


def arrived_rows(attempt: Attempt, result: LoadResult) -> list[tuple[RowSet, list[str]]]:
    """The staged rows of each of the flow's tables, with that table's key."""
    staged, filesystem = {each.table_id: each for each in result.staged}, attempt.host.staging.filesystem
    return [
        (RowSet.of(filesystem, stamped_schema(staged[each.id].columns), staged[each.id].files), each.key)
        for each in attempt.spec.targets
    ]


def staged_by_table(attempt: Attempt, result: LoadResult, snapshots: Snapshots) -> dict[int, Staged]:
    """The staged rows less the erased ones, by table. A read with no columns takes its table's, or is left out."""
    return {
        each.table_id: without_erased(attempt, each.model_copy(update={"columns": columns}))
        for each in result.staged
        if (columns := each.columns or columns_of(snapshots[each.table_id].schema))
    }


def load_of(spec: RunSpec, target: Target, result: LoadResult) -> Load:
    appends = spec.flow.cursor_column and not target.key
    tidying = tidying_of(spec.flow.nodes.processors)
    return Load(
        mode=target.mode,
        share=target.share,
        key=target.key,
        window=result.window,
        window_column=spec.flow.window_column,
        cursor_column=spec.flow.cursor_column,
        uses_cursor=result.uses_cursor,
        key_kept=target.key == target.table.key,
        # With a key, a column that only depends on the clock is kept up to date. Without one it would double the row.
        clock_columns=spec.traits.clock_derived if appends else spec.traits.clock_columns,
        snapshot=spec.traits.snapshot,
        typed_columns=frozenset(map(str.casefold, tidying.text_dates + tidying.utc_times)),
    )
