"""Waits for a run or a firing on a server. The work goes on if the wait is cut short."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from comporta.api.records import RunRecord
from comporta.api.runs import Progress, RunState, Watch
from comporta.api.schedules import Firing
from comporta.api.wire import Cancelling
from comporta.client.link import Link
from comporta.model.errors import RefusedError, UnreachableError
from comporta.model.i18n import _

_Work = TypeVar("_Work", RunRecord, Firing)
_PATIENCE = 60.0
"""Seconds, for a server that is starting again."""
_WAIT_SECONDS = 0.5
_WAITING = [Progress(step="waiting")]


def follow_run(link: Link, base: str, record: RunRecord, watch: Watch) -> RunRecord:
    def look() -> tuple[RunRecord, list[Progress]]:
        state = link.get(f"{base}/runs/{record.job_id}", RunState, wait=_WAIT_SECONDS)
        return state.record, _WAITING if state.record.status == "queued" else state.progress

    def cancel(_now: RunRecord) -> None:
        _cancel(link, f"{base}/flows/{record.flow_id}", Cancelling(job_id=record.job_id))

    advice = _(
        "Run {run} goes on when the server is back. See how it ends with: comporta flow logs flow:{id}",
        run=record.job_id,
        id=record.flow_id,
    )
    return _follow(record, look, cancel, watch, advice)


def follow_firing(link: Link, base: str, firing: Firing, watch: Watch) -> Firing:
    def look() -> tuple[Firing, list[Progress]]:
        now = link.get(f"{base}/firings/{firing.id}", Firing, wait=_WAIT_SECONDS)
        run = next((step.job_id for step in now.steps if step.status == "running"), None)
        return now, link.get(f"{base}/runs/{run}", RunState).progress if run else _WAITING

    def cancel(now: Firing) -> None:
        if now.coalesced:
            raise RefusedError(_("others asked for this firing too, so only the wait was cancelled."), advice)
        _cancel(link, f"{base}/firings/{firing.id}")

    advice = _(
        "Firing {firing} goes on. See it with: comporta schedule logs schedule:{id}",
        firing=firing.id,
        id=firing.schedule_id,
    )
    return _follow(firing, look, cancel, watch, advice)


def _follow(
    work: _Work,
    look: Callable[[], tuple[_Work, list[Progress]]],
    cancel: Callable[[_Work], None],
    watch: Watch,
    advice: str,
) -> _Work:
    """Polls until the work has ended, and passes a cancel on to it. `advice` is for when the server is lost."""
    passed_on, heard = False, time.monotonic()
    while not work.ended:
        try:
            if watch.cancellation.requested and not passed_on:
                cancel(work)
                passed_on = True
            work, progress = look()
        except UnreachableError as error:
            if watch.cancellation.requested or time.monotonic() - heard > _PATIENCE:
                raise UnreachableError(error.cause, advice) from None
            time.sleep(_WAIT_SECONDS)
            continue
        heard = time.monotonic()
        for each in progress:
            watch.progress(each)
    return work


def _cancel(link: Link, path: str, body: Cancelling | None = None) -> None:
    # It may have just ended.
    with suppress(RefusedError):
        link.tell("POST", f"{path}/cancel", body)
