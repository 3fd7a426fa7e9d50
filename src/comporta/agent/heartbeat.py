"""Keeps a lease alive, with heartbeats that carry the job's lines and progress."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from comporta.agent.config import AgentConfig, AgentLink, persistently
from comporta.api.assignments import MOST_LINES, Assignment, Ending, Heartbeat, JobOutcome, Renewal
from comporta.model.errors import ComportaError, ConflictError, SignedOutError

_SECONDS = 0.5


class Heartbeats:
    def __init__(self, config: AgentConfig, assignment: Assignment) -> None:
        self._config, self._seconds = config, assignment.lease_seconds
        self._base = f"/agent/leases/{assignment.lease}"
        self._renewed, self._refused, self._sent = time.monotonic(), False, 0
        self._turn = threading.Lock()
        self.lines: list[str] = []
        """Those that the server has yet to get."""
        self.progress: dict[str, int] = {}
        self.cancelled = False

    @property
    def lost(self) -> bool:
        return self._refused or time.monotonic() - self._renewed > self._seconds

    @contextmanager
    def beating(self) -> Iterator[None]:
        over = threading.Event()

        def beat() -> None:
            # Its patience leaves time for a second heartbeat before the lease runs out.
            with closing(AgentLink(self._config, max(self._seconds / 3, 2))) as link:
                while not (over.wait(min(_SECONDS, self._seconds / 4)) or self.lost):
                    with suppress(ComportaError):
                        self._beat(link)

        threading.Thread(target=beat, name="heartbeat", daemon=True).start()
        try:
            yield
        finally:
            over.set()

    def end(self, link: AgentLink, outcome: JobOutcome) -> None:
        """While it is still beating, since a large result takes a while to send."""

        def send() -> None:
            while len(self.lines) > MOST_LINES:
                self._beat(link)
            with self._turn:
                ending = Ending(heartbeat=self._heartbeat(), outcome=outcome)
            link.tell("POST", f"{self._base}/end", ending)

        persistently(send, self._seconds, time.sleep)

    def _beat(self, link: AgentLink) -> None:
        with self._turn:
            beat, began = self._heartbeat(), time.monotonic()
            try:
                self.cancelled = link.post(f"{self._base}/heartbeat", Renewal, beat).cancel
            except (ConflictError, SignedOutError):
                self._refused = True
                raise
            del self.lines[: len(beat.lines)]
            self._renewed, self._sent = began, self._sent + len(beat.lines)

    def _heartbeat(self) -> Heartbeat:
        return Heartbeat(first=self._sent, lines=self.lines[:MOST_LINES], progress=self.progress.copy())
