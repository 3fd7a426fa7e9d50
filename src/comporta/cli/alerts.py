"""The commands alert test and list, which work on the server's own machine."""

from typing import TYPE_CHECKING, Annotated

import typer

from comporta.cli.shell.call import Call
from comporta.cli.shell.options import TenantId, reference
from comporta.model.errors import RefusedError
from comporta.model.i18n import _, later

if TYPE_CHECKING:
    from comporta.catalog.alerts import Raised
    from comporta.tenant.state import TenantState


def send_test(
    call: Call,
    ref: Annotated[str | None, reference("schedule")] = None,
    email: Annotated[
        list[str] | None, typer.Option(metavar=later("ADDRESS"), help=_("Send it to this address."))
    ] = None,
    tenant: TenantId = None,
) -> None:
    from comporta.tenant.alerts.trial import try_alert

    state = call.own_tenants.get(tenant or call.own_folder().tenant)
    tried = try_alert(state, _schedule_id(call, state, ref) if ref else None, email or [])

    def show() -> None:
        for each in tried:
            call.out.line(f"{each.recipient}: {each.problem or _('sent')}", None if each.sent else "red")

    call.answer({"results": tried}, show)
    if failed := sum(not each.sent for each in tried):
        raise RefusedError(_("it did not reach {failed} of {count} recipients.", failed=failed, count=len(tried)))


def _schedule_id(call: Call, tenant: "TenantState", ref: str) -> int:
    from comporta.tenant.embedded import EmbeddedTenant
    from comporta.workspace.copies import Checkout
    from comporta.workspace.names import resolve

    return resolve(Checkout(call.own_folder(), EmbeddedTenant(tenant)), ref, "schedule").id


def list_alerts(
    call: Call,
    unsent: Annotated[bool, typer.Option("--unsent", help=_("Only those that have not reached everyone."))] = False,
    limit: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help=_("How many to show."))] = 20,
    tenant: TenantId = None,
) -> None:
    from comporta.tenant.alerts.announce import outbox_of

    state = call.own_tenants.get(tenant or call.own_folder().tenant)
    found = outbox_of(state).latest(limit, unsent)

    def show() -> None:
        for alert in found:
            _show_alert(call, alert, state)
        if not found:
            call.out.line(_("No alerts."))

    call.answer({"results": found}, show)


def _show_alert(call: Call, alert: "Raised", tenant: "TenantState") -> None:
    zone = tenant.catalog.zone
    call.out.line(
        f"{alert.raised_when.astimezone(zone):%Y-%m-%d %H:%M:%S}  {alert.event}  {' '.join(alert.subject.split())}",
        "bold",
    )
    for each in alert.deliveries:
        again = _("pending, next try at {time}", time=f"{each.at.astimezone(zone):%H:%M:%S}")
        state = {"sent": _("sent"), "failed": _("given up"), "pending": again}[each.status]
        call.out.line(
            f"  {each.recipient}: {state}{f': {each.problem}' if each.problem else ''}", "red" if each.problem else None
        )
    if not alert.deliveries:
        call.out.line(f"  {_('no recipient')}", "dim")
