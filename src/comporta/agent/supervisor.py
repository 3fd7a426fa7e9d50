"""Runs one job in a child process, keeps its lease with heartbeats, and reports its outcome."""

import logging
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from comporta.agent.child import work
from comporta.agent.config import AgentConfig, AgentLink, persistently
from comporta.agent.confinement import environment_of
from comporta.agent.processes import Child, child_process
from comporta.api.assignments import MOST_LINES, Assignment, Ending, Heartbeat, JobOutcome, Renewal
from comporta.api.cancellation import POLL_SECONDS, Cancellation
from comporta.api.problems import Problem
from comporta.model.errors import CancelledError, ComportaError, ConflictError, SignedOutError
from comporta.model.i18n import _, speaking

log = logging.getLogger("comporta.agent")
_GRACE_SECONDS = 2.0
"""For a job to stop its source's query, before its process is killed."""
_BEAT_SECONDS = 0.5


class Heartbeats:
    """Renews a lease, and sends the job's lines and progress with each renewal."""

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
                while not (over.wait(min(_BEAT_SECONDS, self._seconds / 4)) or self.lost):
                    with suppress(ComportaError):
                        self._beat(link)

        threading.Thread(target=beat, name="heartbeat", daemon=True).start()
        try:
            yield
        finally:
            over.set()

    def end(self, link: AgentLink, outcome: JobOutcome) -> None:
        """Sends the outcome. Call it while `beating`, since a large result takes a while to send."""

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


def supervise(config: AgentConfig, link: AgentLink, assignment: Assignment, folder: Path, stop: Cancellation) -> None:
    scratch, heartbeats, title = folder / assignment.lease[:12], Heartbeats(config, assignment), assignment.title
    log.info("%s: %s", title, _("taken."))
    try:
        with ExitStack() as reaping, heartbeats.beating():
            outcome = _outcome(config, assignment, scratch, heartbeats, stop, reaping)
            if heartbeats.lost:
                log.warning("%s: %s", title, _("dropped, since its lease is gone."))
            elif outcome is None:
                # With all the others, as the agent leaves; now it would only be handed the job again.
                log.info("%s: %s", title, _("handed back."))
            else:
                heartbeats.end(link, outcome)
                log.info("%s: %s", title, _("done.") if outcome.result is not None else _("ended without a result."))
    except ComportaError as error:
        log.warning("%s: %s", title, _("its outcome was not delivered: {cause}", cause=error.cause))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _outcome(
    config: AgentConfig,
    assignment: Assignment,
    scratch: Path,
    heartbeats: Heartbeats,
    stop: Cancellation,
    reaping: ExitStack,
) -> JobOutcome | None:
    """Runs the job, and returns its outcome, or None if it was cut because the agent stops."""
    try:
        scratch.mkdir(parents=True)
        own = config.for_job(assignment)
        with ExitStack() as running:
            environment = environment_of(config, assignment)
            child = running.enter_context(child_process(work, own, assignment, environment, scratch))
            outcome = _followed(child, heartbeats, stop)
            if outcome.result is not None:
                # The result need not wait for the system to free the process's memory.
                child.process.kill()
                reaping.push(running.pop_all())
    except Exception as error:
        with speaking(assignment.language):
            outcome = JobOutcome(problem=Problem.of(error))
    if outcome.result is None and heartbeats.cancelled:
        return JobOutcome(problem=Problem.of(CancelledError()))
    return None if outcome.result is None and stop.requested else outcome


def _followed(child: Child, heartbeats: Heartbeats, stop: Cancellation) -> JobOutcome:
    kill_at: float | None = None
    with suppress(EOFError, OSError):
        while kill_at is None or time.monotonic() < kill_at:
            if child.pipe.poll(POLL_SECONDS):
                match child.pipe.recv():
                    case "line", line:
                        heartbeats.lines.append(line)
                    case "progress", node, rows:
                        heartbeats.progress[node] = rows
                    case "outcome", text:
                        return JobOutcome.model_validate_json(text)
            elif not child.process.is_alive() and not child.pipe.poll(0):
                break
            if kill_at is None and (heartbeats.cancelled or heartbeats.lost or stop.requested):
                kill_at = time.monotonic() + _GRACE_SECONDS
                child.pipe.send("cancel")
        else:
            child.process.kill()
    child.process.join(_GRACE_SECONDS)
    return JobOutcome(exit_code=child.process.exitcode or 0)
