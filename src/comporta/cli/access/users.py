"""The commands about a tenant's users: user, token and audit."""

from __future__ import annotations

import unicodedata
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from comporta.cli.access.auth import named_server
from comporta.cli.access.tenants import chosen_tenant, own_tenant
from comporta.cli.shell import prompts
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import MAX_SERIAL, TenantId, argument, flag, number_option, text_option
from comporta.cli.shell.terminal import clock
from comporta.model.errors import NotFoundError, UsageError, suggestion
from comporta.model.i18n import _, later

if TYPE_CHECKING:
    from comporta.api.access import Access, Member

Role = Literal["viewer", "editor", "admin"]
Name = Annotated[str, argument(later("NAME"), _("The user's name, with which they log in."))]


def _member_named(access: Access, name: str) -> Member:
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
    group: Annotated[
        list[str] | None, text_option(later("NAME"), _("A group that tables' access rules name; may be repeated."))
    ] = None,
    password_stdin: prompts.PasswordStdin = False,
    no_password: Annotated[bool, flag("--no-password", _("For a program: print an API token."))] = False,
    existing: Annotated[bool, flag("--existing", _("A user of another of this server's tenants."))] = False,
    tenant: TenantId = None,
) -> None:
    from comporta.api.access import NewUser

    if password_stdin + no_password + existing > 1:
        raise UsageError(_("--password-stdin, --no-password and --existing exclude each other."), _("Give one."))
    if existing and named_server(call):
        raise UsageError(_("--existing works on the server's own machine."), _("Run it there, without --server."))
    if existing:
        from comporta.tenant.access.users import add_existing_user

        added = add_existing_user(own_tenant(call, tenant).state, name, role, group or [])
    else:
        access = chosen_tenant(call, tenant).access
        secret = None if no_password else prompts.password(call, password_stdin, _("New password"), twice=True)
        added = access.add_user(NewUser(name=name, role=role, password=secret, groups=group or []))
    call.say(added, _("Added {name}, user {id}, as {role}.", name=added.user.name, id=added.user.id, role=role))
    if added.token:
        call.out.line(added.token)
        call.out.line(_("Keep the token now: it cannot be shown again."), "dim")


def list_users(call: Call, tenant: TenantId = None) -> None:
    found = chosen_tenant(call, tenant).access.users()
    cells = [(each.id, each.name, each.role or "-", ", ".join(each.groups or ()) or "-") for each in found]
    call.show_list(found, ["id", _("Name"), _("Role"), _("Groups")], cells)


def role(
    call: Call,
    name: Name,
    role: Annotated[Role, typer.Argument(help=_("What they may do in the tenant."))],
    tenant: TenantId = None,
) -> None:
    access = chosen_tenant(call, tenant).access
    user = access.set_role(_member_named(access, name).id, role)
    call.say({"user": user}, _("{name} is now {role}.", name=user.name, role=role))


def groups(
    call: Call,
    name: Name,
    groups: Annotated[list[str] | None, argument(later("GROUP"), _("All the groups that they are to be in."))] = None,
    none: Annotated[bool, flag("--none", _("Take them out of every group."))] = False,
    tenant: TenantId = None,
) -> None:
    if bool(groups) == none:
        raise UsageError(_("give the groups, or --none."), _("See them with: comporta user list"))
    access = chosen_tenant(call, tenant).access
    user = access.set_groups(_member_named(access, name).id, groups or [])
    text = _("{name} is now in: {groups}.", name=user.name, groups=", ".join(user.groups or ()))
    call.say({"user": user}, text if user.groups else _("{name} is now in no group.", name=user.name))


def password(call: Call, name: Name, password_stdin: prompts.PasswordStdin = False, tenant: TenantId = None) -> None:
    access = chosen_tenant(call, tenant).access
    user = _member_named(access, name)
    access.set_password(user.id, prompts.password(call, password_stdin, _("New password"), twice=True))
    call.say({"user": user}, _("{name} has a new password. Their sessions and API tokens have ended.", name=user.name))


def remove(call: Call, name: Name, tenant: TenantId = None) -> None:
    access = chosen_tenant(call, tenant).access
    access.remove_user((user := _member_named(access, name)).id)
    call.say({"user": user}, _("Removed {name} from the tenant, with their tokens for it.", name=user.name))


def new_token(
    call: Call,
    name: Annotated[str, typer.Option(help=_("What it is for."))],
    role: Annotated[Role | None, typer.Option(help=_("By default, the user's own."))] = None,
    days: Annotated[int | None, number_option("N", 3650, _("It expires after these."))] = None,
    user: Annotated[str | None, text_option(later("NAME"), _("Whose, on the server's own machine."))] = None,
    tenant: TenantId = None,
) -> None:
    from comporta.api.access import NewToken

    chosen = chosen_tenant(call, tenant)
    user_id = _member_named(chosen.access, user).id if user else None
    issued = chosen.access.issue_token(user_id, NewToken(name=name, role=role, days=days))
    # Alone on standard output, for a script to take.
    call.say(issued, issued.token)
    if call.json:
        return
    call.err.line(_("Made token {id} of {name}, as {role}.", id=issued.id, name=issued.user, role=issued.role))
    if issued.expires_when:
        call.err.line(_("It lasts until {when}.", when=clock(issued.expires_when, chosen.timezone)))
    call.err.line(_("Keep the token now: it cannot be shown again."), "dim")


def list_tokens(call: Call, tenant: TenantId = None) -> None:
    chosen = chosen_tenant(call, tenant)
    found, zone, cells = chosen.access.tokens(), chosen.timezone, []
    for token in found:
        expired = token.expires_when and token.expires_when <= datetime.now(UTC)
        expires = _("expired") if expired else clock(token.expires_when, zone)
        cells.append([token.id, token.name, token.user, token.role, expires, clock(token.last_used_when, zone)])
    call.show_list(found, ["id", _("Name"), _("User"), _("Role"), _("Expires"), _("Last used")], cells)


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


def _day(option: str, text: str | None) -> date | None:
    try:
        return None if text is None else date.fromisoformat(text)
    except ValueError:
        cause = _("{option} is no date: {text}.", option=option, text=text)
        raise UsageError(cause, _("Write: {example}", example=f"{option} 2026-03-15")) from None


def audit(
    call: Call,
    limit: Annotated[int, number_option("N", 1000, _("How many entries."))] = 50,
    before: Annotated[int | None, number_option("ID", MAX_SERIAL, _("Older than this."))] = None,
    user: Annotated[str | None, text_option(later("NAME"), _("Only this user's."))] = None,
    operation: Annotated[str | None, text_option(later("NAME"), _("Only this operation, such as start_run."))] = None,
    subject: Annotated[
        str | None, text_option("REF", _("Only those about this, such as flow:10, or about a kind, such as flow."))
    ] = None,
    outcome: Annotated[
        str | None, text_option(later("NAME"), _("Only this outcome: done, a kind of error, or error for any."))
    ] = None,
    since: Annotated[str | None, text_option(later("DATE"), _("The first day, in the tenant's time zone."))] = None,
    until: Annotated[str | None, text_option(later("DATE"), _("The last one, which is included."))] = None,
    tenant: TenantId = None,
) -> None:
    days = _day("--since", since), _day("--until", until)
    chosen = chosen_tenant(call, tenant)
    found = chosen.access.audit(before, limit, user, operation, subject, outcome, *days)
    following = found[-1].id if len(found) == limit else None
    headings = ["id", _("When"), _("User"), _("Address"), _("Operation"), _("Outcome"), _("Subjects")]
    cells = []
    for each in found:
        when, about = clock(each.at, chosen.timezone), " ".join([*each.subjects, *(each.sql or "").split()])
        cells.append([each.id, when, each.user or "-", each.address, each.operation, each.outcome, about])
    call.out.table(headings, cells, [0])
    if following:
        call.out.line(_("(see older ones with --before {id})", id=following), "dim")
    call.answer({"results": found, "before": following})
