"""What a reconcile does with the rows that the source lacks. It removes only those that the flow itself would."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from comporta.api.jobs import SweepResult
from comporta.api.records import RunWarning
from comporta.model.contexts import OPEN, Context, Window, resolve_context
from comporta.model.errors import UsageError
from comporta.model.i18n import _, number
from comporta.model.messages import advise, sentences
from comporta.model.writer_state import Proving
from comporta.tenant.runs.attempt import Attempt
from comporta.tenant.runs.doubts import doubt_in
from comporta.tenant.runs.read import lint_warnings
from comporta.tenant.runs.sweep import read_keys, sweep_refusal
from comporta.tenant.runs.verify import in_windows
from comporta.warehouse.changes import Plan, Planner, Reach
from comporta.warehouse.filters import oldest_day
from comporta.warehouse.gate import trips
from comporta.warehouse.load_warnings import about
from comporta.warehouse.matches import found_in
from comporta.warehouse.plans.arrival import window_column
from comporta.warehouse.plans.repair import Comparison
from comporta.warehouse.plans.sweep import SweepRefusedError, plan_sweep
from comporta.warehouse.rowset import RowSet


@dataclass(frozen=True)
class ExtraRows:
    attempt: Attempt
    asked: list[Window]
    """The window of the load that reconciles first. It is replaced as that load would."""
    proving: Proving | None
    """The earlier slices of this proof."""
    unasked: bool
    """Nobody asked for a reconcile by name."""
    rebuilt: bool = False
    """The source's table may be another than the one that was loaded, so a sweep need not be scheduled."""

    def removed(self, planner: Planner, comparison: Comparison) -> tuple[RowSet, list[RunWarning]]:
        spec, load, lost = self.attempt.spec, comparison.load, comparison.found.lost
        if not lost or not spec.flow.load_kind.partial:
            return lost, []
        if load.writes.by_window:
            first = oldest_day(comparison.arrived, load.window_column or "", planner.runtime.zone)
            first = OPEN.first if self.proving and self.proving.found_rows else first
            # Not the open window, which holds the rows without a date too.
            since = [Window(first=max(first, OPEN.first), last=date(9998, 12, 31))] if first else []
            return in_windows(lost, load, [*since, *self.asked], self.attempt), []
        if not (spec.flow.key_sweep and (self.rebuilt or "KeySweep" in spec.scheduled_contexts)):
            return lost.none(), []
        warnings = self._keys.warnings + lint_warnings(spec, "sweep")
        try:
            if doubt := doubt_in(warnings, spec.accepted):
                return lost.none(), [sweep_refusal(doubt)]
            return lost & plan_sweep(planner, self._keys, load.key, load.share).plan.removed, []
        except SweepRefusedError as error:
            return lost.none(), [sweep_refusal(error)]

    @cached_property
    def _keys(self) -> SweepResult:
        """Read only if there are extra rows."""
        return read_keys(replace(self.attempt.spec, context=Context("KeySweep")), self.attempt.host)

    def past_removed(self, comparison: Comparison, plan: Plan) -> list[RunWarning]:
        load, runtime = comparison.load, self.attempt.runtime
        if not (self.unasked and load.window_column and plan.removed):
            return []
        windows = [*self.asked, *self._scheduled_windows()]
        gone, came = (
            rows - in_windows(rows, load, windows, self.attempt)
            for rows in (plan.removed, plan.added.read_as(plan.schema))
        )
        text = sentences(
            _(
                "rows outside the windows that the flow's schedules load would be fewer by {fewer}, such as "
                "{example}. The source may have purged them."
            ),
            advise(
                _("If they should go, run with --context Reconcile."),
                _("If they should go, reconcile the flow."),
                "run",
                context="Reconcile",
            ),
        )
        # A row whose date moved back was added by an earlier slice.
        earlier = max(self.proving.so_far.missing - self.proving.so_far.removed, 0) if self.proving else 0
        if (fewer := len(gone) - len(came) - earlier) <= 0:
            return []
        shown = [*dict.fromkeys([*(comparison.found.key or gone.data_columns[:1]), window_column(gone, load)])]
        example = gone - found_in(gone, came, shown, runtime) or gone
        return about(example, shown, runtime, "past-removed", text, fewer=number(fewer))

    def braked_by_window(self, comparison: Comparison, plan: Plan) -> Plan:
        """Makes the brake measure the loss in each loaded window, since over the whole table it would look small."""
        load, windows = comparison.load, [*self.asked, *self._scheduled_windows()]
        if not (self.unasked and load.window_column and plan.counts.deleted):
            return plan
        for window in windows:
            before, gone, came = (
                in_windows(rows, load, [window], self.attempt)
                for rows in (comparison.compared, plan.removed, plan.added.read_as(plan.schema))
            )
            reach = Reach(before, len(before) - len(gone) + len(came))
            if trips(reach, self.attempt.spec.flow.loss_limit):
                return replace(plan, reach=reach)
        return plan

    def _scheduled_windows(self) -> list[Window]:
        spec, windows = self.attempt.spec, []
        today = self.attempt.record.started_when.astimezone(self.attempt.runtime.zone).date()
        for text in spec.scheduled_contexts - {"Reconcile"}:
            with suppress(UsageError):
                windows.append(resolve_context(text, spec.flow.load_type, today).window)
        return windows


def kept_warnings(kept: RowSet, key: list[str], cause: str, attempt: Attempt) -> list[RunWarning]:
    """Warns of extra rows that stay. It is a doubt if there is a `cause`: a change of the query, key or address."""
    text = sentences(
        _("rows that the source lacks, and that were kept: {count}, such as {example}."),
        advise(_("To remove them, run 'flow verify --repair'."), _("A repair removes them."), "repair"),
    )
    if cause:
        text = sentences(
            _("{cause}, and rows would stay that the source does not have: {count}, such as {example}."),
            advise(
                _("If they are leftovers, remove them with 'flow verify --repair'."),
                _("If they are leftovers, a repair removes them."),
                "repair",
            ),
        )
    return about(kept, key or kept.data_columns[:1], attempt.runtime, "extra-rows", text, bool(cause), cause=cause)
