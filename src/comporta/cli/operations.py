"""backup, restore, alert test and alert list: the operator's commands, on the server's own machine."""

import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from comporta.cli.call import Call, Commands, reference
from comporta.cli.tenants import TenantOption, set_tenant
from comporta.cli.watching import watching
from comporta.model.errors import RefusedError, UsageError
from comporta.model.i18n import _, later, number

if TYPE_CHECKING:
    from comporta.catalog.outbox import Raised
    from comporta.tenant.estate import Estate
    from comporta.tenant.estates import Estates


def _estates(call: Call) -> "Estates":
    from comporta.library.opening import open_site
    from comporta.tenant.estates import Estates

    folder = call.own_folder()
    return Estates(call.held.enter_context(closing(open_site(folder))), folder.root)


def backup(
    call: Call, folder: Annotated[Path, typer.Argument(metavar="DIR", help=_("A new or empty folder."))]
) -> None:
    from comporta.catalog.cipher import KEY_VARIABLE
    from comporta.tenant.backups.taking import back_up

    with watching(call) as watch:
        taken = back_up(_estates(call), folder, watch)
    facts = {"path": taken.path, "files": number(taken.files), "size": number(-(-taken.bytes // 10**6))}
    call.answer(taken, lambda: call.out.line(_("Backed up to {path}: {files} files, {size} MB.", **facts)))
    if taken.has_key:
        call.err.line(_("The backup holds the key to every password in it. Guard it as you guard them."), "yellow")
    if os.environ.get(KEY_VARIABLE):
        call.err.line(_("{name} is not in the backup, and its secrets need it.", name=KEY_VARIABLE), "yellow")


def restore(
    call: Call,
    backup: Annotated[Path, typer.Argument(metavar="BACKUP", help=_("A folder that 'comporta backup' wrote."))],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help=_("A new folder, or a git clone of the workspace."))],
    catalog: Annotated[
        str | None, typer.Option(metavar="URL", help=_("An empty PostgreSQL database for the catalog."))
    ] = None,
    warehouse: Annotated[
        list[str] | None,
        typer.Option(metavar="[ID=]URI", help=_("An empty s3:// prefix for a tenant's tables, or 'local'.")),
    ] = None,
) -> None:
    from comporta.catalog.cipher import KEY_VARIABLE
    from comporta.tenant.backups import restoring
    from comporta.workspace.folder import PRIVATE, WorkspaceFolder

    if call.server:
        raise UsageError(_("this command works on the server's own machine."), _("Run it there, without --server."))
    with watching(call, bars=False) as watch:
        done = restoring.restore(backup, folder.resolve() / PRIVATE, catalog, watch.cancellation, warehouse or [])
    WorkspaceFolder.find(folder).establish()

    def show() -> None:
        facts = {"path": done.path, "time": f"{done.taken_at:%Y-%m-%d %H:%M:%S} UTC", "catalog": done.catalog}
        call.out.line(_("Restored {path} as of {time}, with the catalog {catalog}.", **facts))
        for id, uri in done.warehouses.items():
            call.out.line(_("The tables of tenant {id} are in {uri}.", id=id, uri=uri))
        if done.queued_runs or done.closed_runs:
            text = _("Runs that were open: {queued} back in the queue, {closed} closed.")
            call.out.line(text.format(queued=done.queued_runs, closed=done.closed_runs))
        call.out.line(_("There, 'comporta pull' writes the files, and 'comporta serve' starts the schedules."))

    call.answer(done, show)
    if not done.secrets_readable:
        text = _("Its secrets cannot be read. Set {name} as it was, or push them again.", name=KEY_VARIABLE)
        call.err.line(text, "yellow")


def send_test(
    call: Call,
    ref: Annotated[str | None, reference("schedule:3")] = None,
    email: Annotated[list[str] | None, typer.Option(metavar="ADDRESS", help=_("Send it to this address."))] = None,
    tenant: TenantOption = None,
) -> None:
    from comporta.tenant.alerts.trying import try_alert

    estate = _estates(call).get(tenant or call.own_folder().tenant)
    tried = try_alert(estate, _schedule_id(call, estate, ref) if ref else None, email or [])

    def show() -> None:
        for each in tried:
            call.out.line(f"{each.recipient}: {each.problem or _('sent')}", None if each.sent else "red")

    call.answer({"results": tried}, show)
    if failed := sum(not each.sent for each in tried):
        raise RefusedError(_("it did not reach {failed} of {count} recipients.", failed=failed, count=len(tried)))


def _schedule_id(call: Call, estate: "Estate", ref: str) -> int:
    from comporta.tenant.embedded import EmbeddedTenant
    from comporta.workspace.copies import Checkout
    from comporta.workspace.names import resolve

    return resolve(Checkout(call.own_folder(), EmbeddedTenant(estate)), ref, "schedule").id


def list_alerts(
    call: Call,
    unsent: Annotated[bool, typer.Option("--unsent", help=_("Only those that have not reached everyone."))] = False,
    limit: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help=_("How many to show."))] = 20,
    tenant: TenantOption = None,
) -> None:
    from comporta.tenant.alerts.raising import outbox_of

    estate = _estates(call).get(tenant or call.own_folder().tenant)
    found = outbox_of(estate).latest(limit, unsent)

    def show() -> None:
        for alert in found:
            _show_alert(call, alert, estate)
        if not found:
            call.out.line(_("No alerts."))

    call.answer({"results": found}, show)


def _show_alert(call: Call, alert: "Raised", estate: "Estate") -> None:
    zone = estate.catalog.zone
    call.out.line(
        f"{alert.raised_at.astimezone(zone):%Y-%m-%d %H:%M:%S}  {alert.event}  {' '.join(alert.subject.split())}",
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


COMMANDS: Commands = {
    "backup": (backup, later("Copy the catalog and all tables as of one moment, while the server runs.")),
    "restore": (restore, later("Make a workspace from a backup, with either kind of catalog.")),
    "tenants set": (set_tenant, later("Change a tenant's executor. A running server follows at once.")),
    "alert test": (send_test, later("Send a test alert to a schedule's recipients, or to the operator's.")),
    "alert list": (list_alerts, later("List the latest alerts, and whom each has reached.")),
}
