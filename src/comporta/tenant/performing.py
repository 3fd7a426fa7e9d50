"""Where a job runs: in this process, or, for a server, on its agent."""

from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from comporta.api.jobs import AnyJob, Result
from comporta.engine.jobs import run_job
from comporta.tenant.host import EmbeddedHost

R = TypeVar("R", bound=Result)


def perform(job: AnyJob, host: EmbeddedHost, expected: type[R]) -> R:
    if host.estate.serving:
        from comporta.tenant.agents.dispatch import dispatch

        result = dispatch(job, host)
    else:
        # Ray's driver ends with the job, not with the run.
        with host.executor if isinstance(host.executor, AbstractContextManager) else nullcontext():
            result = run_job(job, host)
    assert isinstance(result, expected)
    return result
