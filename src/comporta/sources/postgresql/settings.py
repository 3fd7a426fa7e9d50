"""A credential's settings, as libpq takes them."""

import os
from pathlib import Path
from typing import Any

from psycopg import pq

from comporta.formats.access import certificates
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.sources.postgresql.snapshot import APPLICATION
from comporta.sources.postgresql.source import Config
from comporta.sources.visit import Visit

_CHOOSES_AUTHENTICATION = 160000
"""The first version of libpq that can refuse a way to log in."""


def libpq_settings(config: Config, visit: Visit) -> dict[str, Any]:
    if visit.runtime.reach:
        _require_sockets(config, visit)
    settings = {
        "host": config.hostname,
        "port": config.port,
        "dbname": config.database,
        "user": config.username,
        "sslmode": config.sslmode,
        "client_encoding": config.charset,
        "application_name": APPLICATION,
        "connect_timeout": 15,
        "keepalives_idle": 60,
        **({} if visit.may_borrow_logins else _no_borrowed_login(visit)),
        **_tls_files(config, visit),
    }
    # Last, since a NUL in it would end the settings.
    return settings | {"password": visit.password if visit.may_borrow_logins else visit.password or ""}


def _require_sockets(config: Config, visit: Visit) -> None:
    """Refuses a Unix socket beyond the job's reach: its server may trust the machine's user with no password."""
    for host in config.hostname.split(","):
        if not host.strip() or host.lstrip().startswith("@"):
            raise RefusedError(
                _("the hostname of the credential {key} names a socket that has no folder.", key=visit.credential),
                _("Name a host, or the folder of a socket."),
            )
        if host.lstrip().startswith(("/", "\\")) or Path(host).drive:
            visit.path(f"{host.lstrip()}/.s.PGSQL.{config.port}")


def _tls_files(config: Config, visit: Visit) -> dict[str, str]:
    files = {key: str(visit.path(name)) for key in ("sslcert", "sslkey") if (name := getattr(config, key))}
    if visit.runtime.reach and ":" in os.path.splitdrive(files.get("sslkey", ""))[1]:
        raise RefusedError(
            _(
                "the sslkey of the credential {key} has a colon, so OpenSSL would load it as code.",
                key=visit.credential,
            ),
            _("Rename the key's file."),
        )
    if name := config.sslrootcert:
        files["sslrootcert"] = name if name == "system" else str(certificates(visit.home / name, visit.runtime.reach))
    return files


def _no_borrowed_login(visit: Visit) -> dict[str, str]:
    """Settings that keep libpq from the user's password file and keys, which it finds even outside HOME."""
    missing = str(visit.runtime.scratch / "none")
    settings = {"passfile": missing, "sslcert": missing, "sslkey": missing, "gssencmode": "disable"}
    return settings | {"require_auth": "!gss,!sspi"} if pq.version() >= _CHOOSES_AUTHENTICATION else settings
