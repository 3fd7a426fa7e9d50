"""token new, list and revoke; audit; and the commands of users and tenants."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from comporta.cli import auth, tenants, users
from comporta.cli.call import Call, Commands
from comporta.cli.tenants import TenantOption, chosen_tenant
from comporta.cli.terminal import clock
from comporta.model.i18n import _, later

if TYPE_CHECKING:
    from comporta.api.access import ApiToken
    from comporta.tenant.estate import Estate


def welcome(call: Call, estate: Estate, url: str) -> None:
    """What a server that has just started says about who can log in."""
    from comporta.tenant.access.sessions import offer_setup

    if code := offer_setup(estate.catalog.site, estate.catalog.tenant):
        terminal = call.err if call.json else call.out
        terminal.line(_("Nobody can log in yet. Add an admin here with: comporta user add NAME --role admin"))
        terminal.line(_("Or use this link, which works once and for a day: {link}", link=f"{url}/#setup={code}"))


def new_token(
    call: Call,
    name: Annotated[str, typer.Option(help=_("What it is for."))],
    role: Annotated[users.Role | None, typer.Option(help=_("By default, the user's own."))] = None,
    days: Annotated[int | None, typer.Option(min=1, max=3650, metavar="N", help=_("It expires after these."))] = None,
    user: Annotated[str | None, typer.Option(metavar="NAME", help=_("Whose, on the server's own machine."))] = None,
    tenant: TenantOption = None,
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


def list_tokens(call: Call, tenant: TenantOption = None) -> None:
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
    id: Annotated[int, typer.Argument(min=1, max=2**62, help=_("As 'comporta token list' shows it."))],
    tenant: TenantOption = None,
) -> None:
    revoked = chosen_tenant(call, tenant).access.revoke_token(id)
    lines = [_("Revoked token {id} ({name}).", id=each.id, name=each.name) for each in revoked]
    call.answer({"revoked": revoked}, lambda: call.out.line("\n".join(lines)))


def audit(
    call: Call,
    limit: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help=_("How many entries."))] = 50,
    before: Annotated[int | None, typer.Option(min=1, max=2**62, metavar="ID", help=_("Older than this."))] = None,
    tenant: TenantOption = None,
) -> None:
    chosen = chosen_tenant(call, tenant)
    found = chosen.access.audit(before, limit)
    following = found[-1].id if len(found) == limit else None

    def show() -> None:
        headings = ["id", _("When"), _("User"), _("Address"), _("Operation"), _("Outcome"), _("Subjects")]
        cells = (
            [
                each.id,
                clock(each.when, chosen.timezone),
                each.user or "-",
                each.address,
                each.operation,
                each.outcome,
                " ".join([*each.subjects, *(each.sql or "").split()]),
            ]
            for each in found
        )
        call.out.table(headings, cells, [0])
        if following:
            call.out.line(_("(see older ones with --before {id})", id=following), "dim")

    call.answer({"results": found, "before": following}, show)


COMMANDS: Commands = {
    "auth login": (auth.login, later("Log in to a server, and keep the login for later commands.")),
    "auth logout": (auth.logout, later("End the login to a server.")),
    "auth status": (auth.status, later("Show who a server takes you for.")),
    "auth password": (auth.password, later("Change your own password.")),
    "tenants list": (tenants.list_tenants, later("List this machine's tenants, or yours on a server.")),
    "tenants add": (tenants.add, later("Add a tenant to those that this workspace's server serves.")),
    "user add": (users.add, later("Add a user to the tenant.")),
    "user list": (users.list_users, later("List the tenant's users.")),
    "user role": (users.role, later("Change a user's role.")),
    "user password": (users.password, later("Give a user a new password, and end their sessions and tokens.")),
    "user remove": (users.remove, later("Remove a user from the tenant.")),
    "token new": (new_token, later("Make an API token, and show it once.")),
    "token list": (list_tokens, later("List the API tokens.")),
    "token revoke": (revoke_token, later("End an API token, and those made with it.")),
    "audit": (audit, later("Show who did what, the newest first.")),
}
