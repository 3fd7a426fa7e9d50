"""The commands user add, list, role, password and remove."""

from __future__ import annotations

import unicodedata
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from comporta.cli.access.auth import named_server
from comporta.cli.access.tenants import chosen_tenant, own_tenant
from comporta.cli.shell import prompts
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import TenantId
from comporta.model.errors import NotFoundError, UsageError, suggestion
from comporta.model.i18n import _, later

if TYPE_CHECKING:
    from comporta.api.access import Access, Member

Role = Literal["viewer", "editor", "admin"]
Name = Annotated[str, typer.Argument(metavar=later("NAME"), help=_("The user's name, with which they log in."))]


def member_named(access: Access, name: str) -> Member:
    known = {each.name.casefold(): each for each in access.users()}
    if (found := known.get(unicodedata.normalize("NFKC", name).casefold())) is None:
        raise NotFoundError(
            _("the tenant has no user {name}.", name=name) + suggestion(name, [each.name for each in known.values()]),
            _("See them with: comporta user list"),
        )
    return found


def add(
    call: Call,
    name: Name,
    role: Annotated[Role, typer.Option(help=_("What they may do in the tenant."))] = "viewer",
    password_stdin: prompts.PasswordStdin = False,
    no_password: Annotated[bool, typer.Option("--no-password", help=_("For a program: print an API token."))] = False,
    existing: Annotated[
        bool, typer.Option("--existing", help=_("A user of another of this server's tenants."))
    ] = False,
    tenant: TenantId = None,
) -> None:
    from comporta.api.access import NewUser

    if password_stdin + no_password + existing > 1:
        raise UsageError(_("--password-stdin, --no-password and --existing exclude each other."), _("Give one."))
    if existing and named_server(call):
        raise UsageError(_("--existing works on the server's own machine."), _("Run it there, without --server."))
    if existing:
        from comporta.tenant.access.users import add_existing_user

        added = add_existing_user(own_tenant(call, tenant).state, name, role)
    else:
        access = chosen_tenant(call, tenant).access
        secret = None if no_password else prompts.password(call, password_stdin, _("New password"), twice=True)
        added = access.add_user(NewUser(name=name, role=role, password=secret))

    def show() -> None:
        call.out.line(_("Added {name}, user {id}, as {role}.", name=added.user.name, id=added.user.id, role=role))
        if added.token:
            call.out.line(added.token)
            call.out.line(_("Keep the token now: it cannot be shown again."), "dim")

    call.answer(added, show)


def list_users(call: Call, tenant: TenantId = None) -> None:
    found = chosen_tenant(call, tenant).access.users()
    headings, cells = ["id", _("Name"), _("Role")], [(each.id, each.name, each.role or "-") for each in found]
    call.answer({"results": found, "matched": len(found)}, lambda: call.out.table(headings, cells, [0]))


def role(
    call: Call,
    name: Name,
    role: Annotated[Role, typer.Argument(help=_("What they may do in the tenant."))],
    tenant: TenantId = None,
) -> None:
    access = chosen_tenant(call, tenant).access
    user = access.set_role(member_named(access, name).id, role)
    call.say({"user": user}, _("{name} is now {role}.", name=user.name, role=role))


def password(call: Call, name: Name, password_stdin: prompts.PasswordStdin = False, tenant: TenantId = None) -> None:
    access = chosen_tenant(call, tenant).access
    user = member_named(access, name)
    access.set_password(user.id, prompts.password(call, password_stdin, _("New password"), twice=True))
    line = _("{name} has a new password. Their sessions and API tokens have ended.", name=user.name)
    call.say({"user": user}, line)


def remove(call: Call, name: Name, tenant: TenantId = None) -> None:
    access = chosen_tenant(call, tenant).access
    access.remove_user((user := member_named(access, name)).id)
    line = _("Removed {name} from the tenant, with their tokens for it.", name=user.name)
    call.say({"user": user}, line)
