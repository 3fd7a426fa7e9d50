"""What a load does besides, when it is a slice of a backfill."""

from comporta.catalog.backfills import Slices
from comporta.model.backfills import Backfill
from comporta.model.contexts import Window
from comporta.model.errors import ConflictError, RefusedError
from comporta.model.i18n import _
from comporta.tenant.backfills.basis import basis_of
from comporta.tenant.orders import Order


def slices_of(order: Order, backfill: Backfill) -> Slices:
    catalog = order.estate.catalog
    return Slices(catalog.database, catalog.tenant, order.request.flow_id, backfill)


def mark_slice(order: Order, run: int, read: Window) -> None:
    """Before the commit, so that a run that is killed just after it is known as a finished slice."""
    if (backfill := order.request.backfill) is None:
        return
    if read != order.context.window:
        raise RefusedError(
            _(
                "a Configurator set the window to {read}, and the slice is {asked}.",
                read=read,
                asked=order.context.window,
            ),
            _("A backfill needs a flow that leaves StartDate and EndDate as they are given."),
        )
    require_basis(order, backfill)
    if not order.request.dry_run:
        slices_of(order, backfill).mark(run)


def require_basis(order: Order, backfill: Backfill) -> None:
    if backfill.basis != basis_of(order):
        raise ConflictError(
            _("the flow, or its variables, credentials or tables, changed during the backfill."),
            _("Its earlier slices were loaded as things were before."),
        )
