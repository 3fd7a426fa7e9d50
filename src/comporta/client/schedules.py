"""The Schedules of a remote tenant."""

import time
from contextlib import suppress
from dataclasses import dataclass

from comporta.api.schedules import Coming, ComingRequest, Firing, ScheduleState
from comporta.api.tenant import Progress, RunState, Stored, Watch
from comporta.client.following import PATIENCE
from comporta.client.link import Link
from comporta.model.errors import RefusedError, UnreachableError
from comporta.model.i18n import _
from comporta.model.values import Body


@dataclass(frozen=True)
class RemoteSchedules:
    link: Link
    base: str
    """The tenant's path."""

    def states(self) -> list[ScheduleState]:
        return self.link.get(f"{self.base}/schedules", list[ScheduleState])

    def coming(self, id: int, count: int, body: Body | None = None) -> Coming:
        if body is None:
            return self.link.get(f"{self.base}/schedules/{id}/next", Coming, count=count)
        return self.link.post(
            f"{self.base}/schedules/next", Coming, ComingRequest(body=body, count=count), scheduleId=id
        )

    def firings(self, id: int, limit: int, before: int | None = None) -> list[Firing]:
        return self.link.get(f"{self.base}/schedules/{id}/firings", list[Firing], limit=limit, before=before)

    def set_active(self, id: int, active: bool) -> Stored:
        return self.link.post(f"{self.base}/schedules/{id}/{'resume' if active else 'pause'}", Stored)

    def run(self, id: int, watch: Watch) -> Firing:
        """The firing goes on whatever becomes of the wait, but for a cancel."""
        firing = self.link.post(f"{self.base}/schedules/{id}/firings", Firing)
        advice = _(
            "Firing {firing} goes on. See it with: comporta schedule logs schedule:{id}", firing=firing.id, id=id
        )
        passed_on, heard = False, time.monotonic()
        while not firing.ended:
            try:
                if watch.cancellation.requested and not passed_on:
                    self._cancel(firing, advice)
                    passed_on = True
                firing = self.link.get(f"{self.base}/firings/{firing.id}", Firing, wait=0.5)
                self._show(firing, watch)
                heard = time.monotonic()
            except UnreachableError as error:
                if watch.cancellation.requested or time.monotonic() - heard > PATIENCE:
                    raise UnreachableError(error.cause, advice) from None
                time.sleep(0.5)
        return firing

    def _cancel(self, firing: Firing, advice: str) -> None:
        if firing.coalesced:
            raise RefusedError(_("others asked for this firing too, so only the wait was cancelled."), advice)
        # It may have just ended.
        with suppress(RefusedError):
            self.link.tell("POST", f"{self.base}/firings/{firing.id}/cancel")

    def _show(self, firing: Firing, watch: Watch) -> None:
        run = next((step.job_id for step in firing.steps if step.status == "running"), None)
        for progress in (
            self.link.get(f"{self.base}/runs/{run}", RunState).progress if run else [Progress(step="waiting")]
        ):
            watch.progress(progress)
