"""The commands token new, list and revoke."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from comporta.cli.access import users
from comporta.cli.access.tenants import chosen_tenant
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import MAX_SERIAL, TenantId
from comporta.cli.shell.terminal import clock
from comporta.model.i18n import _, later

if TYPE_CHECKING:
    from comporta.api.access import ApiToken


def new_token(
    call: Call,
    name: Annotated[str, typer.Option(help=_("What it is for."))],
    role: Annotated[users.Role | None, typer.Option(help=_("By default, the user's own."))] = None,
    days: Annotated[int | None, typer.Option(min=1, max=3650, metavar="N", help=_("It expires after these."))] = None,
    user: Annotated[
        str | None, typer.Option(metavar=later("NAME"), help=_("Whose, on the server's own machine."))
    ] = None,
    tenant: TenantId = None,
) -> None:
    from comporta.api.access import NewToken

    chosen = chosen_tenant(call, tenant)
    user_id = users.member_named(chosen.access, user).id if user else None
    issued = chosen.access.issue_token(user_id, NewToken(name=name, role=role, days=days))

    def show() -> None:
        # Alone on standard output, for a script to take.
        call.out.line(issued.token)
        call.err.line(_("Made token {id} of {name}, as {role}.", id=issued.id, name=issued.user, role=issued.role))
        if issued.expires_when:
            call.err.line(_("It lasts until {when}.", when=clock(issued.expires_when, chosen.timezone)))
        call.err.line(_("Keep the token now: it cannot be shown again."), "dim")

    call.answer(issued, show)


def list_tokens(call: Call, tenant: TenantId = None) -> None:
    chosen = chosen_tenant(call, tenant)
    found, zone = chosen.access.tokens(), chosen.timezone

    def cells(token: ApiToken) -> list[object]:
        expired = token.expires_when and token.expires_when <= datetime.now(UTC)
        expires = _("expired") if expired else clock(token.expires_when, zone)
        return [token.id, token.name, token.user, token.role, expires, clock(token.last_used_when, zone)]

    headings = ["id", _("Name"), _("User"), _("Role"), _("Expires"), _("Last used")]
    call.answer({"results": found, "matched": len(found)}, lambda: call.out.table(headings, map(cells, found), [0]))


def revoke_token(
    call: Call,
    id: Annotated[
        int, typer.Argument(metavar="ID", min=1, max=MAX_SERIAL, help=_("As 'comporta token list' shows it."))
    ],
    tenant: TenantId = None,
) -> None:
    revoked = chosen_tenant(call, tenant).access.revoke_token(id)
    lines = [_("Revoked token {id} ({name}).", id=each.id, name=each.name) for each in revoked]
    call.say({"revoked": revoked}, "\n".join(lines))
