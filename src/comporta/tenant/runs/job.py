"""Runs a job: in this process or on its agent, with its slices on threads or on Ray."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from comporta.api.executors import Executor
from comporta.api.jobs import AnyJob, Result
from comporta.catalog.leases import Holder
from comporta.engine.jobs import run_job
from comporta.executors.threads import Threads
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.tenant.agents.health import standings
from comporta.tenant.runs.host import EmbeddedHost
from comporta.tenant.runs.request import RunSpec

R = TypeVar("R", bound=Result)


def perform(job: AnyJob, host: EmbeddedHost, expected: type[R]) -> R:
    if host.tenant.serving:
        from comporta.tenant.agents.dispatch import dispatch

        result = dispatch(job, host)
    else:
        # Ray's driver ends with the job, not with the run.
        with host.executor if isinstance(host.executor, AbstractContextManager) else nullcontext():
            result = run_job(job, host)
    assert isinstance(result, expected)
    return result


def require_executor(spec: RunSpec) -> None:
    """Raises if the request names one that the run cannot have."""
    if spec.request.executor == "ray" and (obstacle := _obstacle(spec)):
        raise obstacle


def executor_for(spec: RunSpec, holder: Holder, log: Callable[[str], None]) -> Executor:
    if spec.action == "undo" or (spec.request.executor or spec.tenant.catalog.about.executor) != "ray":
        return Threads()
    if obstacle := _obstacle(spec):
        if spec.request.executor:
            raise obstacle
        log(_("Using threads, though the tenant's executor is ray: {cause}", cause=obstacle.cause))
        return Threads()
    from comporta.executors.ray.executor import Ray

    return Ray(holder.scratch, holder.cancellation, log)


def _obstacle(spec: RunSpec) -> RefusedError | None:
    tenant = spec.tenant
    if tenant.storage.is_local:
        return RefusedError(
            _("Ray needs the warehouse on S3, where every node can write, and this tenant's is a folder."),
            _("Run with --executor threads, or in a tenant made with --warehouse s3://BUCKET/PREFIX."),
        )
    if tenant.serving and not (found := standings(tenant, [spec.agent])[0]).built_in:
        return RefusedError(
            _("{agent} is remote and holds no keys to the warehouse, so it cannot use Ray.", agent=found.name),
            _("Run with --executor threads, or move the flow to an agent that runs on the server."),
        )
    return None
