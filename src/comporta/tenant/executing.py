"""Which executor a run's slices get."""

from collections.abc import Callable

from comporta.api.executors import Executor
from comporta.catalog.leases import Holder
from comporta.executors.threads import Threads
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.tenant.agents.health import standings
from comporta.tenant.orders import Order


def require_executor(order: Order) -> None:
    """Raises if the request names one that the run cannot have."""
    if order.request.executor == "ray" and (obstacle := _obstacle(order)):
        raise obstacle


def executor_for(order: Order, holder: Holder, log: Callable[[str], None]) -> Executor:
    if order.action == "undo" or (order.request.executor or order.estate.catalog.about.executor) != "ray":
        return Threads()
    if obstacle := _obstacle(order):
        if order.request.executor:
            raise obstacle
        log(_("Using threads, though the tenant's executor is ray: {cause}", cause=obstacle.cause))
        return Threads()
    from comporta.executors.ray.executor import Ray

    return Ray(holder.scratch, holder.cancellation, log)


def _obstacle(order: Order) -> RefusedError | None:
    estate = order.estate
    if estate.storage.is_local:
        return RefusedError(
            _("Ray needs the warehouse on S3, where every node can write, and this tenant's is a folder."),
            _("Run with --executor threads, or in a tenant made with --warehouse s3://BUCKET/PREFIX."),
        )
    if estate.serving and not (found := standings(estate, [order.agent])[0]).built_in:
        return RefusedError(
            _("{agent} is remote and holds no keys to the warehouse, so it cannot use Ray.", agent=found.name),
            _("Run with --executor threads, or move the flow to an agent that runs on the server."),
        )
    return None
