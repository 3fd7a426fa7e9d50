"""What a load does besides, when it is a slice of a backfill."""

from comporta.catalog.backfills import Slices
from comporta.model.backfills import Backfill
from comporta.model.contexts import Window
from comporta.model.errors import ConflictError, RefusedError
from comporta.model.i18n import _
from comporta.tenant.backfills.basis import basis_of
from comporta.tenant.runs.request import RunSpec


def slices_of(spec: RunSpec, backfill: Backfill) -> Slices:
    catalog = spec.tenant.catalog
    return Slices(catalog.database, catalog.tenant, spec.request.flow_id, backfill)


def mark_slice(spec: RunSpec, run: int, read: Window) -> None:
    """Before the commit, so that a run that is killed just after it is known as a finished slice."""
    if (backfill := spec.request.backfill) is None:
        return
    if read != spec.context.window:
        raise RefusedError(
            _(
                "a Configurator set the window to {read}, and the slice is {asked}.",
                read=read,
                asked=spec.context.window,
            ),
            _("A backfill needs a flow that leaves StartDate and EndDate as they are given."),
        )
    require_basis(spec, backfill)
    if not spec.request.dry_run:
        slices_of(spec, backfill).mark(run)


def require_basis(spec: RunSpec, backfill: Backfill) -> None:
    if backfill.basis != basis_of(spec):
        raise ConflictError(
            _("the flow, or its variables, credentials or tables, changed during the backfill."),
            _("Its earlier slices were loaded as things were before."),
        )
