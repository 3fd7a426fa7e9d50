"""The commands auth login, logout, status and password."""

from __future__ import annotations

import os
from contextlib import closing, suppress
from ipaddress import ip_address
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from comporta.cli.shell import prompts
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import flag, text_option
from comporta.model.errors import NotFoundError, SignedOutError, UnreachableError, UsageError
from comporta.model.i18n import _, later

if TYPE_CHECKING:
    from comporta.api.access import Me
    from comporta.client.link import Link


def named_server(call: Call) -> str | None:
    """The server that --server, the environment or the workspace names, if any does."""
    from comporta.library.connect import server_of
    from comporta.workspace.folder import WorkspaceFolder

    try:
        return server_of(None, call.server) or WorkspaceFolder.find(call.workspace).server
    except NotFoundError:
        return None


def _server(call: Call) -> str:
    from comporta.client.link import server_url

    if (named := named_server(call)) is None:
        raise UsageError(_("no server is named."), _("Give its address, as in --server https://etl.example.com."))
    return server_url(named)


def link_to(call: Call) -> Link:
    from comporta.client.link import Link
    from comporta.client.logins import token_for

    return call.held.enter_context(closing(Link(server := _server(call), token_for(server))))


def _warn_of_plain_http(call: Call, server: str) -> None:
    url = urlsplit(server)
    with suppress(ValueError):
        if url.scheme == "https" or url.hostname == "localhost" or ip_address(url.hostname or "").is_loopback:
            return
    call.err.line(_("Warning: {server} is plain http, so the network sees your secrets.", server=server), "yellow")


def _warn_of_token_variable(call: Call) -> None:
    from comporta.client.logins import TOKEN_VARIABLE

    if os.environ.get(TOKEN_VARIABLE):
        call.err.line(_("Warning: {name} is set, and commands use that token.", name=TOKEN_VARIABLE), "yellow")


def login(
    call: Call,
    user: Annotated[str | None, text_option(later("NAME"), _("Your name on the server."))] = None,
    password_stdin: prompts.PasswordStdin = False,
    token: Annotated[str | None, typer.Option(help=_("An API token instead; - reads it from standard input."))] = None,
) -> None:
    from comporta.api.access import Login, Me, Session
    from comporta.client import logins
    from comporta.client.link import Link

    server = _server(call)
    if (token and (user or password_stdin)) or not (token or user or (call.may_ask and not password_stdin)):
        raise UsageError(_("a login takes a user or a token."), _("Give either --user or --token."))
    _warn_of_plain_http(call, server)
    token = prompts.piped_line() if token == "-" else token
    with closing(Link(server, token)) as link:
        if token:
            me = link.get("/auth/me", Me)
        else:
            name = user or prompts.ask(_("User"))
            asked = Login(name=name, password=prompts.password(call, password_stdin, _("Password")))
            session = link.post("/auth/login", Session, asked)
            me, token = session.user, session.token
    logins.remember(server, token and token.strip())
    _show(call, server, me)
    _warn_of_token_variable(call)


def logout(call: Call) -> None:
    from comporta.client import logins
    from comporta.client.link import Link

    if token := logins.logins().get(server := _server(call)):
        logins.remember(server, None)
        try:
            with suppress(SignedOutError), closing(Link(server, token)) as link:
                link.tell("POST", "/auth/logout")
        except UnreachableError as error:
            advice = _("The login is forgotten here, but lasts there until it expires or your password changes.")
            raise UnreachableError(error.cause, advice) from None
    line = _("Logged out of {server}.", server=server) if token else _("No login to {server} is stored.", server=server)
    call.say({"server": server, "loggedOut": bool(token)}, line)
    _warn_of_token_variable(call)


def status(call: Call) -> None:
    from comporta.api.access import Me

    link = link_to(call)
    _show(call, link.server, link.get("/auth/me", Me))


def password(
    call: Call,
    password_stdin: Annotated[
        bool, flag("--password-stdin", _("Read two lines: the current password, then the new one."))
    ] = False,
) -> None:
    from comporta.api.access import PasswordChange

    link = link_to(call)
    _warn_of_plain_http(call, link.server)
    current = prompts.password(call, password_stdin, _("Current password"))
    new = prompts.password(call, password_stdin, _("New password"), twice=True)
    link.tell("POST", "/auth/password", PasswordChange(current=current, password=new))
    call.say({"server": link.server}, _("Your password is changed, and your other sessions have ended."))


def _show(call: Call, server: str, me: Me) -> None:
    call.say({"server": server, "user": me}, _("Logged in to {server} as {name}.", server=server, name=me.name))
    for each in me.tenants:
        call.out.line(_("Tenant {id} ({name}): {role}.", id=each.id, name=each.nome, role=each.role))
    if me.expires_when:
        call.out.line(_("It lasts until {when}.", when=f"{me.expires_when.astimezone():%Y-%m-%d %H:%M}"), "dim")
