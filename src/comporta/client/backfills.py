"""The Backfills of a remote tenant."""

from dataclasses import dataclass

from comporta.api import wire
from comporta.api.backfills import BackfillEnding, BackfillPlan, BackfillRequest
from comporta.api.runs import Watch
from comporta.client.link import Link


@dataclass(frozen=True)
class RemoteBackfills:
    link: Link
    base: str
    """The tenant's path."""

    def plan(self, request: BackfillRequest, watch: Watch) -> BackfillPlan:
        return self.link.long(f"{self.base}/backfills/plan", BackfillPlan, request, watch)

    def finish(self, ending: BackfillEnding, watch: Watch) -> None:
        self.link.long(f"{self.base}/backfills/finish", wire.Done, ending, watch)
