"""Where a job runs: in this process, or, for a server, on its agent."""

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
        result = run_job(job, host)
    assert isinstance(result, expected)
    return result
