"""The audit command."""

from typing import Annotated

import typer

from comporta.cli.access.tenants import chosen_tenant
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import MAX_SERIAL, TenantId
from comporta.cli.shell.terminal import clock
from comporta.model.i18n import _


def audit(
    call: Call,
    limit: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help=_("How many entries."))] = 50,
    before: Annotated[int | None, typer.Option(min=1, max=MAX_SERIAL, metavar="ID", help=_("Older than this."))] = None,
    tenant: TenantId = None,
) -> None:
    chosen = chosen_tenant(call, tenant)
    found = chosen.access.audit(before, limit)
    following = found[-1].id if len(found) == limit else None

    def show() -> None:
        headings = ["id", _("When"), _("User"), _("Address"), _("Operation"), _("Outcome"), _("Subjects")]
        cells = []
        for each in found:
            when, about = clock(each.at, chosen.timezone), " ".join([*each.subjects, *(each.sql or "").split()])
            cells.append([each.id, when, each.user or "-", each.address, each.operation, each.outcome, about])
        call.out.table(headings, cells, [0])
        if following:
            call.out.line(_("(see older ones with --before {id})", id=following), "dim")

    call.answer({"results": found, "before": following}, show)
