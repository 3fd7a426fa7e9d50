"""The serve command, and the flags by which it and `agent start` open folders and variables to jobs."""

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from comporta.cli.shell.call import Call
from comporta.cli.shell.options import flag, number_option, text_option
from comporta.cli.shell.progress import watching
from comporta.model.errors import UsageError
from comporta.model.i18n import _, later
from comporta.model.refs import MAX_ID

if TYPE_CHECKING:
    from comporta.agent.config import Allowed
    from comporta.server.serve import Listening
    from comporta.server.sockets import Ports
    from comporta.workspace.folder import WorkspaceFolder

PORT, JOBS = 8470, 4
AllowRead = Annotated[
    list[Path] | None,
    typer.Option(
        "--allow-read", metavar="DIR", help=_("A further folder or file that jobs may read; may be repeated.")
    ),
]
AllowWrite = Annotated[
    list[Path] | None,
    typer.Option("--allow-write", metavar="DIR", help=_("One that jobs may also change; may be repeated.")),
]
AllowEnv = Annotated[
    list[str] | None,
    typer.Option(
        "--allow-env", metavar=later("NAME"), help=_("An environment variable that flows may read; may be repeated.")
    ),
]


def keep_a_log() -> None:
    """Turns on timed log lines, for a command that runs until it is stopped."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    if (log := logging.getLogger("comporta")).level == logging.NOTSET:
        log.setLevel(logging.INFO)


def serve(
    call: Call,
    host: Annotated[str, text_option(later("ADDRESS"), _("The address to listen on; 0.0.0.0 is all."))] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help=_("0 takes any that is free."))] = PORT,
    jobs: Annotated[
        int, typer.Option(min=0, max=16, metavar="N", help=_("How many the built-in agent runs at once; 0 is none."))
    ] = JOBS,
    sql_port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, metavar="N", help=_("Serve the tables to PostgreSQL's clients; 0 takes any port.")
        ),
    ] = None,
    no_sql: Annotated[bool, flag("--no-sql", _("Keep the SQL endpoint off, so that no admin can turn it on."))] = False,
    tls_cert: Annotated[
        Path | None, text_option(later("FILE"), _("The certificate, in PEM, for HTTPS and the SQL endpoint."))
    ] = None,
    tls_key: Annotated[Path | None, text_option(later("FILE"), _("Its private key, in PEM."))] = None,
    self_signed: Annotated[
        list[str] | None,
        text_option(later("NAME"), _("Make and keep a certificate for this host name or address; may be repeated.")),
    ] = None,
    allow_plain_sql: Annotated[
        bool, flag("--allow-plain-sql", _("Let other machines log in to the SQL endpoint without TLS."))
    ] = False,
    allow_read: AllowRead = None,
    allow_write: AllowWrite = None,
    allow_env: AllowEnv = None,
    init: Annotated[
        int | None, number_option("ID", MAX_ID, _("If this folder is no workspace, make this tenant, in TZ's zone."))
    ] = None,
    pair: Annotated[
        Path | None, text_option("DIR", _("Keep agent:1's token and the certificate there, for that agent to read."))
    ] = None,
) -> None:
    from comporta.cli.unattended import TOKEN_FILE, init_once, pair_agent
    from comporta.server.pages import lacking_app
    from comporta.server.self_signed import self_signed as own_certificate
    from comporta.server.sockets import Ports
    from comporta.server.tls import load_tls

    if allow_plain_sql and sql_port is None:
        raise UsageError(_("--allow-plain-sql is for the SQL endpoint."), _("Turn that on with --sql-port."))
    if no_sql and sql_port is not None:
        raise UsageError(_("--no-sql and --sql-port exclude each other."), _("Give one."))
    if self_signed and (tls_cert or tls_key):
        raise UsageError(_("--self-signed and --tls-cert exclude each other."), _("Give one."))
    tls = load_tls(tls_cert, tls_key) if tls_cert or tls_key else None
    allowed = allowed_by(allow_read, allow_write, allow_env)
    if init:
        init_once(call, init)
    folder = call.own_folder()
    if self_signed:
        tls = own_certificate(folder.private, self_signed)
    if pair:
        pair_agent(call, pair, tls)
        allowed = replace(allowed, closed=((pair / TOKEN_FILE).absolute(),))
    ports = Ports(host, port, () if sql_port is None else (sql_port,), tls, allow_plain_sql, no_sql)

    def greet(at: "Listening", setup_link: str | None) -> None:
        call.out.line(_("Serving tenant {id} at {url}. Stop with Ctrl-C.", id=folder.tenant, url=at.url))
        call.answer({"url": at.url, **tell_how_to_connect(call, at, folder.tenant)})
        if tls and tls.expires <= datetime.now(UTC):
            call.err.line(
                _("The certificate expired on {day}, so clients will refuse it.", day=tls.expires.date()), "yellow"
            )
        if setup_link:
            call.remarks.line(_("Nobody can log in yet. Add an admin here with: comporta user add NAME --role admin"))
            if not lacking_app():
                call.remarks.line(_("Or use this link, which works once and for a day: {link}", link=setup_link))

    serve_folder(call, folder, ports, jobs, greet, allowed)


def tell_how_to_connect(call: Call, at: "Listening", tenant: int) -> dict[str, object]:
    """Prints how to reach the SQL endpoint, if it is on, and gives the same for the JSON answer."""
    if at.sql is None:
        return {}
    facts = {"host": at.host, "port": at.sql.port, "database": str(tenant)}
    place = f"{f'[{at.host}]' if ':' in at.host else at.host}:{at.sql.port}/{tenant}"
    url = f"postgresql://{place}{'?sslmode=require' if at.sql.offers_tls else ''}"
    call.out.line(_("BI tools connect as to PostgreSQL: host {host}, port {port}, database {database}.", **facts))
    call.out.line(_('Log in with your name, and your password or an API token: psql -U NAME "{url}"', url=url))
    if at.sql.needs_tls and not at.sql.offers_tls:
        line = _(
            "Other machines cannot log in to the SQL endpoint: give --tls-cert and --tls-key, or --allow-plain-sql."
        )
        call.err.line(line, "yellow")
    return {"sql": {**facts, "tls": at.sql.offers_tls, "url": url}}


def serve_folder(
    call: Call,
    folder: "WorkspaceFolder",
    ports: "Ports",
    jobs: int,
    greet: Callable[["Listening", str | None], None],
    allowed: "Allowed | None" = None,
) -> None:
    """Serves until stopped. Once the server answers, `greet` is told where, and a set-up link if it has no user."""
    from comporta.agent.config import Allowed
    from comporta.library.connect import open_site
    from comporta.sandbox.kernel import is_complete
    from comporta.server.built_in_agent import BuiltIn
    from comporta.server.pages import lacking_app
    from comporta.server.serve import serve as run_server
    from comporta.tenant.access.sessions import offer_setup
    from comporta.tenant.state import Serving
    from comporta.tenant.tenants import TenantStates

    keep_a_log()

    def ready(at: "Listening") -> None:
        if advice := lacking_app():
            call.err.line(advice, "yellow")
        if jobs and not is_complete():
            line = _(
                "This system cannot confine scripts, so the built-in agent runs only those that an admin saved or "
                "approved. Confining them takes Linux 6.12 or later, with Landlock and libseccomp."
            )
            call.err.line(line, "yellow")
        code = offer_setup(tenant.catalog.site, tenant.catalog.tenant)
        greet(at, f"{at.url}/#setup={code}" if code else None)
        sys.stdout.flush()

    with closing(open_site(folder)) as site, watching(call, bars=False) as watch:
        tenants = TenantStates(site, folder.root, Serving(jobs > 0, confines_scripts=is_complete(), jobs=jobs))
        tenant = tenants.get(folder.tenant)
        run_server(tenants, ports, BuiltIn(jobs, allowed or Allowed(), folder.tenant), watch.cancellation, ready)


def allowed_by(read: Sequence[Path] | None, write: Sequence[Path] | None, names: Sequence[str] | None) -> "Allowed":
    from comporta.agent.config import Allowed
    from comporta.model.environment import is_own_setting

    variables = tuple(name.strip() for each in names or () for name in each.split(","))
    if own := next(filter(is_own_setting, variables), None):
        raise UsageError(
            _("{name} is a setting of the server, which no flow may read.", name=own), _("Take it out of --allow-env.")
        )
    return Allowed(tuple(map(_checked, read or ())), tuple(map(_checked, write or ())), variables)


def _checked(path: Path) -> Path:
    from comporta.sandbox.folders import enclosing_site
    from comporta.sandbox.reach import resolved

    if not path.exists():
        raise UsageError(_("{path} does not exist.", path=path), _("Make it or mount it first, or correct the flag."))
    if site := enclosing_site(path):
        raise UsageError(
            _("{path} holds a site or its backup, which no job may read.", path=site),
            _("Name a folder outside it. Flows read tables with ExtractLakehouse."),
        )
    return resolved(path)
