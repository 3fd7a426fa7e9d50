"""A job's own process. It tells the agent of lines, progress and its outcome through a pipe."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from typing import Any, get_args

from comporta.agent import abilities
from comporta.agent.config import AgentConfig
from comporta.agent.confinement import Environment, confine_job
from comporta.agent.processes import Pipe, as_text
from comporta.api import jobs
from comporta.api.assignments import Assignment, JobOutcome
from comporta.api.cancellation import Cancellation
from comporta.api.problems import Problem
from comporta.model.errors import ComportaError, UnexpectedError, explain, shortened
from comporta.model.i18n import _, choose_language
from comporta.model.messages import rewritten

_JOBS: dict[str, type[jobs.AnyJob]] = {each.model_fields["kind"].default: each for each in get_args(jobs.AnyJob)}
_ORPHAN_SECONDS = 1.0


def probe(pipe: Pipe, environment: dict[str, str]) -> None:
    os.environ.update(environment)
    pipe.send(abilities.lacking(with_libraries=True))


def work(pipe: Pipe, config: AgentConfig, assignment: Assignment, environment: Environment, scratch: Path) -> None:
    cancellation, turn = Cancellation(), threading.Lock()

    def tell(*message: Any) -> None:
        if message[0] == "line":
            message = ("line", shortened(message[1]))
        with turn, suppress(OSError):
            pipe.send(message)

    def end(outcome: JobOutcome) -> None:
        tell("outcome", outcome.model_dump_json())
        sys.stderr.flush()
        # A driver's thread may still be waiting on its database.
        os._exit(0)

    try:
        from comporta.agent.host import RayHost, RemoteHost
        from comporta.columnar.startup import spare_pandas
        from comporta.engine.jobs import run_job

        os.environ.clear()
        os.environ.update(environment.process)
        choose_language()
        reach = confine_job(config, environment, scratch, assignment.ray is not None)
        threading.Thread(target=_listen, args=[pipe, cancellation], daemon=True).start()
        spare_pandas()
        if isinstance(job := _job(assignment), jobs.PreviewJob | jobs.QueryJob):
            _watch_memory(end)
        kind = RayHost if assignment.ray else RemoteHost
        host = kind(config, assignment, environment, reach, scratch, cancellation, tell)
        with closing(host), host.executor if isinstance(host, RayHost) else nullcontext():
            result = host.with_uploaded_names(run_job(job, host))
            warnings = [each.model_copy(update={"message": shortened(each.message)}) for each in result.warnings]
            outcome = JobOutcome(result=result.model_copy(update={"warnings": warnings}).as_json())
    except Exception as error:
        if isinstance(explain(error), UnexpectedError) and os.environ.get("COMPORTA_DEBUG"):
            logging.getLogger("comporta.agent").error("%s failed", assignment.title, exc_info=True)
        problem = Problem.of(error)
        outcome = JobOutcome(
            problem=problem.model_copy(update={"cause": rewritten(problem.cause, as_text(problem.cause))})
        )
    end(outcome)


def _watch_memory(end: Callable[[JobOutcome], None]) -> None:
    """Ends a job that takes too much memory. Not for loads, where one batch of wide rows may rightly take gigabytes."""
    from comporta.columnar.duck import OutOfMemoryError, runaway_megabytes
    from comporta.columnar.runaway import watch

    outcome = JobOutcome(problem=Problem.of(OutOfMemoryError()))
    watch(runaway_megabytes(), lambda: end(outcome))


def _job(assignment: Assignment) -> jobs.AnyJob:
    try:
        return _JOBS[assignment.job["kind"]].model_validate(assignment.job)
    except (KeyError, ValueError):
        raise ComportaError(_("the agent does not know this form of job."), _("Upgrade Comporta there.")) from None


def _listen(pipe: Pipe, cancellation: Cancellation) -> None:
    """Cancels the job at any message. Ends this process when the pipe closes, as it does if the agent is killed."""
    with suppress(EOFError, OSError):
        while True:
            pipe.recv()
            threading.Thread(target=cancellation.cancel, daemon=True).start()
    threading.Thread(target=cancellation.cancel, daemon=True).start()
    time.sleep(_ORPHAN_SECONDS)
    os._exit(1)
