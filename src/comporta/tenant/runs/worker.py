"""Takes runs from the queue, and carries each out on a thread."""

import logging
import threading
import time
from collections import Counter

from comporta.api.records import RunRecord
from comporta.api.runs import Watch
from comporta.catalog.notifier import RUNS
from comporta.model.i18n import _
from comporta.tenant.agents.fitness import is_awaited, offline
from comporta.tenant.agents.health import standings
from comporta.tenant.runs.queue import take_up
from comporta.tenant.state import TenantState

_RUNS_PER_AGENT = 16
"""Those beyond stay in the queue, where they cost nothing."""


class QueueWorker:
    def __init__(self) -> None:
        self._at_work: dict[int, tuple[threading.Thread, Watch]] = {}
        self._stopping = threading.Event()
        self._awaiting: dict[int, dict[int, RunRecord | None]] = {}
        """By tenant, the queued runs whose agents are offline."""

    def step(self, tenant: TenantState) -> None:
        """A flow's runs go one at a time, the oldest first."""
        line = [
            (id, flow, agent, queued and id not in self._at_work)
            for id, flow, agent, queued in tenant.catalog.runs.line_up()
        ]
        held_back = self._held_back(tenant, {id: agent for id, _flow, agent, queued in line if queued})
        line = [each for each in line if each[0] not in held_back]
        busy = {flow for _id, flow, _agent, queued in line if not queued}
        load = Counter(agent for _id, _flow, agent, queued in line if not queued)
        for id, flow, agent, queued in line:
            if queued and flow not in busy and load[agent] < _RUNS_PER_AGENT and not self._stopping.is_set():
                load[agent] += 1
                watch = Watch()
                thread = threading.Thread(target=self._carry, args=[tenant, id, watch], name=f"run {id}", daemon=True)
                self._at_work[id] = (thread, watch)
                thread.start()
            busy.add(flow)

    def _held_back(self, tenant: TenantState, agents: dict[int, int]) -> set[int]:
        """Those that wait for an agent. Taken up, each would hold its flow against the flow's other agents."""
        found = standings(tenant, set(agents.values())) if agents and tenant.serving else []
        absent = {each.id: each for each in found if not each.online}
        known, records, held = self._awaiting.get(tenant.catalog.tenant, {}), {}, set()
        for id, agent in agents.items():
            if agent not in absent:
                continue
            record = records[id] = known.get(id) or tenant.catalog.history.find(id)
            if record and record.action != "undo" and is_awaited(absent[agent], record.started_when):
                held.add(id)
                if id not in known:
                    tenant.catalog.runs.log(id, _("Waiting: {cause}", cause=offline(absent[agent]).cause))
        self._awaiting[tenant.catalog.tenant] = records
        return held

    def _carry(self, tenant: TenantState, id: int, watch: Watch) -> None:
        try:
            take_up(tenant, id, watch, self._stopping)
        except Exception as error:
            # Its holder is gone now, so it is settled as a killed run is.
            logging.getLogger("comporta.server").error("run %s: %s", id, error)
            self._stopping.wait(1)
        finally:
            del self._at_work[id]
            tenant.catalog.site.notifier.notify(RUNS)

    def stop(self, seconds: float = 60) -> None:
        """A run that has begun to commit ends; the others go back in the queue."""
        self._stopping.set()
        at_work, until = list(self._at_work.copy().values()), time.monotonic() + seconds
        for _thread, watch in at_work:
            watch.cancellation.cancel()
        for thread, _watch in at_work:
            thread.join(max(0, until - time.monotonic()))
