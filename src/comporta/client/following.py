"""Waits for a run on a server. The run goes on whatever becomes of the wait."""

import time
from contextlib import suppress

from comporta.api.records import RunRecord
from comporta.api.tenant import Progress, RunState, Watch
from comporta.api.wire import Cancelling
from comporta.client.link import Link
from comporta.model.errors import RefusedError, UnreachableError
from comporta.model.i18n import _

PATIENCE = 60.0
"""Seconds, for a server that is starting again."""


def follow(link: Link, base: str, record: RunRecord, watch: Watch) -> RunRecord:
    """A cancel is passed on, and the record that the run then ends with is waited for."""
    passed_on, heard = False, time.monotonic()
    while not record.ended:
        try:
            if watch.cancellation.requested and not passed_on:
                _cancel(link, base, record)
                passed_on = True
            state = link.get(f"{base}/runs/{record.job_id}", RunState, wait=0.5)
        except UnreachableError as error:
            if watch.cancellation.requested or time.monotonic() - heard > PATIENCE:
                advice = _(
                    "Run {run} goes on when the server is back. See how it ends with: comporta flow logs flow:{id}",
                    run=record.job_id,
                    id=record.flow_id,
                )
                raise UnreachableError(error.cause, advice) from None
            time.sleep(0.5)
            continue
        record, heard = state.record, time.monotonic()
        for progress in [Progress(step="waiting")] if record.status == "queued" else state.progress:
            watch.progress(progress)
    return record


def _cancel(link: Link, base: str, record: RunRecord) -> None:
    # It may have just ended.
    with suppress(RefusedError):
        link.tell("POST", f"{base}/flows/{record.flow_id}/cancel", Cancelling(job_id=record.job_id))
