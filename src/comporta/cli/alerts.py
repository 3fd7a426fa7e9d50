"""The commands alert test and list, which work on the server's own machine."""

from datetime import tzinfo
from typing import TYPE_CHECKING, Annotated

from comporta.cli.shell.call import Call
from comporta.cli.shell.options import TenantId, flag, number_option, reference, text_option
from comporta.model.errors import RefusedError
from comporta.model.i18n import _, later

if TYPE_CHECKING:
    from comporta.catalog.alerts import Raised


def send_test(
    call: Call,
    ref: Annotated[str | None, reference("schedule")] = None,
    email: Annotated[list[str] | None, text_option(later("ADDRESS"), _("Send it to this address."))] = None,
    tenant: TenantId = None,
) -> None:
    from comporta.tenant.alerts.delivery import try_alert
    from comporta.tenant.embedded import EmbeddedTenant
    from comporta.workspace.copies import Checkout

    state = call.own_tenants.get(tenant or call.own_folder().tenant)
    schedule = Checkout(call.own_folder(), EmbeddedTenant(state)).resolve(ref, "schedule").id if ref else None
    tried = try_alert(state, schedule, email or [])
    for each in tried:
        call.out.line(f"{each.recipient}: {each.problem or _('sent')}", None if each.sent else "red")
    call.answer({"results": tried})
    if failed := sum(not each.sent for each in tried):
        raise RefusedError(_("it did not reach {failed} of {count} recipients.", failed=failed, count=len(tried)))


def list_alerts(
    call: Call,
    unsent: Annotated[bool, flag("--unsent", _("Only those that have not reached everyone."))] = False,
    limit: Annotated[int, number_option("N", 10_000, _("How many to show."))] = 20,
    tenant: TenantId = None,
) -> None:
    from comporta.tenant.alerts.announce import outbox_of

    state = call.own_tenants.get(tenant or call.own_folder().tenant)
    found = outbox_of(state).latest(limit, unsent)
    for alert in found:
        _show_alert(call, alert, state.catalog.zone)
    if not found:
        call.out.line(_("No alerts."))
    call.answer({"results": found})


def _show_alert(call: Call, alert: "Raised", zone: tzinfo) -> None:
    subject = " ".join(alert.subject.split())
    call.out.line(f"{alert.raised_when.astimezone(zone):%Y-%m-%d %H:%M:%S}  {alert.event}  {subject}", "bold")
    for each in alert.deliveries:
        again = _("pending, next try at {time}", time=f"{each.at.astimezone(zone):%H:%M:%S}")
        state = {"sent": _("sent"), "failed": _("given up"), "pending": again}[each.status]
        problem = f": {each.problem}" if each.problem else ""
        call.out.line(f"  {each.recipient}: {state}{problem}", "red" if problem else None)
    if not alert.deliveries:
        call.out.line(f"  {_('no recipient')}", "dim")
