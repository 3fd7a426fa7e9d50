"""Runs one job in a child process, keeps its lease, and reports its outcome."""

import logging
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from comporta.agent.child import work
from comporta.agent.config import AgentConfig, AgentLink
from comporta.agent.confinement import environment_of
from comporta.agent.heartbeat import Heartbeats
from comporta.agent.processes import Child, child_process
from comporta.api.assignments import Assignment, JobOutcome
from comporta.api.cancellation import POLL_SECONDS, Cancellation
from comporta.api.problems import Problem
from comporta.model.errors import CancelledError, ComportaError
from comporta.model.i18n import _, speaking

log = logging.getLogger("comporta.agent")
_GRACE_SECONDS = 2.0
"""For a job to stop its source's query, before its process is killed."""


def supervise(config: AgentConfig, link: AgentLink, assignment: Assignment, folder: Path, stop: Cancellation) -> None:
    scratch, heartbeats, title = folder / assignment.lease[:12], Heartbeats(config, assignment), assignment.title
    log.info("%s: %s", title, _("taken."))
    try:
        with heartbeats.beating():
            outcome = _outcome(config, assignment, scratch, heartbeats, stop)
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
    config: AgentConfig, assignment: Assignment, scratch: Path, heartbeats: Heartbeats, stop: Cancellation
) -> JobOutcome | None:
    """None if the job was cut because the agent stops."""
    try:
        scratch.mkdir(parents=True)
        own = replace(config, token=assignment.key, cache=config.cache_of(assignment.job.get("tenantId")))
        with child_process(work, own, assignment, environment_of(config, assignment), scratch) as child:
            outcome = _followed(child, heartbeats, stop)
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
