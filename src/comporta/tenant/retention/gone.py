"""The error for a run that a clean-up has deleted."""

from comporta.model.errors import NotFoundError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.tenant.state import TenantState


def refuse_if_deleted(tenant: TenantState, run: int) -> None:
    """For a run whose record was not found. It returns if no run so new was ever deleted."""
    if run <= tenant.catalog.retentions.deleted_through():
        raise NotFoundError(
            _("run {id} is no longer kept: the tenant's runs of that age were deleted.", id=run),
            advise(
                _("An admin sees for how long runs are kept with: comporta retention"),
                _("An admin sets for how long runs are kept."),
                "retention",
            ),
        )
