"""Hands a job to its agent, and waits for the result."""

from comporta.api.jobs import AnyJob, Result
from comporta.engine.jobs import run_job
from comporta.tenant.host import EmbeddedHost


def dispatch(job: AnyJob, host: EmbeddedHost) -> Result:
    return run_job(job, host)
