"""Sees one job through: its process, its lease and its outcome."""

import logging
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from comporta.agent.child import work
from comporta.agent.confinement import environment_of
from comporta.agent.forking import Child, child_process
from comporta.agent.post import AgentLink, Post
from comporta.agent.pulse import Pulse
from comporta.api.assignments import Assignment, JobOutcome
from comporta.api.cancellation import POLL_SECONDS, Cancellation
from comporta.api.problems import Problem
from comporta.model.errors import CancelledError, ComportaError
from comporta.model.i18n import _, speaking

log = logging.getLogger("comporta.agent")
_GRACE_SECONDS = 2.0
"""For a job to stop its source's query, before its process is killed."""


def supervise(post: Post, link: AgentLink, assignment: Assignment, folder: Path, stop: Cancellation) -> None:
    scratch, pulse, title = folder / assignment.lease[:12], Pulse(post, assignment), assignment.title
    log.info("%s: %s", title, _("taken."))
    try:
        with pulse.beating():
            outcome = _outcome(post, assignment, scratch, pulse, stop)
            if pulse.lost:
                log.warning("%s: %s", title, _("dropped, since its lease is gone."))
            elif outcome is None:
                # With all the others, as the agent leaves; now it would only be handed the job again.
                log.info("%s: %s", title, _("handed back."))
            else:
                pulse.end(link, outcome)
                log.info("%s: %s", title, _("done.") if outcome.result is not None else _("ended without a result."))
    except ComportaError as error:
        log.warning("%s: %s", title, _("its outcome was not delivered: {cause}", cause=error.cause))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _outcome(post: Post, assignment: Assignment, scratch: Path, pulse: Pulse, stop: Cancellation) -> JobOutcome | None:
    """None if the job was cut because the agent stops."""
    try:
        scratch.mkdir(parents=True)
        own = replace(post, token=assignment.key, cache=post.cache_of(assignment.job.get("tenantId")))
        with child_process(work, own, assignment, environment_of(post, assignment), scratch) as child:
            outcome = _followed(child, pulse, stop)
    except Exception as error:
        with speaking(assignment.language):
            outcome = JobOutcome(problem=Problem.of(error))
    if outcome.result is None and pulse.cancelled:
        return JobOutcome(problem=Problem.of(CancelledError()))
    return None if outcome.result is None and stop.requested else outcome


def _followed(child: Child, pulse: Pulse, stop: Cancellation) -> JobOutcome:
    kill_at: float | None = None
    with suppress(EOFError, OSError):
        while kill_at is None or time.monotonic() < kill_at:
            if child.pipe.poll(POLL_SECONDS):
                match child.pipe.recv():
                    case "line", line:
                        pulse.lines.append(line)
                    case "progress", node, rows:
                        pulse.progress[node] = rows
                    case "outcome", text:
                        return JobOutcome.model_validate_json(text)
            elif not child.process.is_alive() and not child.pipe.poll(0):
                break
            if kill_at is None and (pulse.cancelled or pulse.lost or stop.requested):
                kill_at = time.monotonic() + _GRACE_SECONDS
                child.pipe.send("cancel")
        else:
            child.process.kill()
    child.process.join(_GRACE_SECONDS)
    return JobOutcome(exit_code=child.process.exitcode or 0)
