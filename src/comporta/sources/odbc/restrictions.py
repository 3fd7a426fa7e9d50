"""Refuses the fields of a connection string that would let a driver on an agent load code or use other files."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from comporta.formats.access import certificates, installed, reachable
from comporta.model.i18n import _
from comporta.sources.odbc.strings import fields_of
from comporta.sources.visit import Visit

# These two are matched against the start of `key=value`.
_REFUSED = re.compile(
    r"(filedsn|savefile|loadext|pqopt|d5|start(line)?)=|nocreat=(?!1)"
    r"|[^=]*(mycnf|local.?infile|local.?dir|(trace|log).?(file|dir))|[^=]*(command|cmd)="
)
"""They run code, write files, or bring further settings. D5 is psqlODBC's short name of pqopt."""
_MACHINE_LOGIN = re.compile(
    r"(trusted_connection|integrated( security)?|int)=(?!no|false|0)|authentication=.*(integrated|msi|managed|default)"
)
_LOGIN = re.compile(r"uid|user(name| ?id)?|pwd|password")
_CODE = re.compile(r".*(lib|dll|plugin|provider|engine).*")
_DATABASE = re.compile(r"database(_?file)?|db(q|f|name)|defaultdir")
_AUTHORITY = re.compile(r".*(ssl_?ca|ca_?(file|path|cert)|root_?cert|trustedcerts).*")
_SOCKET_OR_KEY = re.compile(r"server(name)?|host|socket|.*(cert|key|crl|wallet|store).*")
_PLACE = re.compile(r"ca|db(q|name)|.*(serv|host|addr|port|system|url|proxy|net|link|ssl|tls|crypt|trust|cert).*")
"""Where a login goes, and under what protection. CA is psqlODBC's short name of sslmode."""
_LIST_GAP = re.compile(r"""[,='"]|\s+(?=[/\\.~]|\w:)""")


def check_connection_string(text: str, drivers: Collection[str], visit: Visit) -> None:
    """Refuses a field that would load code or use a file beyond the job's reach. `drivers` are those registered."""
    if visit.runtime.reach is None:
        return
    fields = list(_readings(text))
    keys = {key for key, _value in fields}
    # A DSN may hold a password, which is to go only where the DSN says.
    has_dsn = "dsn" in keys or "driver" not in keys
    for key, value in fields:
        field = f"{key}={value.lower()}"
        borrows = _MACHINE_LOGIN.match(field) or (has_dsn and _PLACE.fullmatch(key))
        if _REFUSED.match(field) or (borrows and not visit.may_borrow_logins):
            raise visit.refused_field(key, _("Take it out, or have it set in a DSN on the agent's machine."))
        if key == "driver":
            _check_driver(value, drivers, visit)
        elif not _LOGIN.fullmatch(key):
            for each in [value] if _DATABASE.fullmatch(key) else dict.fromkeys([value, *_LIST_GAP.split(value)]):
                _check_value(key, each, visit)


def _readings(text: str) -> Iterator[tuple[str, str]]:
    """Every field that a driver may see: drivers differ on a repeated key, and some know no braces."""
    for key, value in (fields_of(text) or {}).items():
        yield key.lower(), value
    for found in re.finditer(r"(?:^|(?<=[;}]))([^=;}]*)=(?=\s*\{((?:[^}]|\}\})*+)\}|)(?=([^;]*))", text):
        key, braced, bare = found[1].strip().lower(), found[2], found[3].strip()
        if braced is not None:
            yield key, braced.replace("}}", "}")
        if braced is None or key not in ("driver", "nocreat"):
            yield key, bare


def _check_driver(name: str, drivers: Collection[str], visit: Visit) -> None:
    """The driver manager takes a name that is not registered for a library's file."""
    if Path(name).is_absolute():
        installed(Path(name), visit.runtime.reach)
    elif name.lower() not in map(str.lower, drivers):
        advice = _("Name one that is registered: {names}.", names=", ".join(drivers) or _("none"))
        raise visit.cannot_connect(_("no ODBC driver is called {name}.", name=name), advice=advice)


def _check_value(key: str, text: str, visit: Visit) -> None:
    """Drivers have keys without number, so a path under one that is not known to name data is taken for code."""
    # A driver may read these two otherwise than the system does.
    if text.lower().startswith("file:") or ".." in re.split(r"[/\\]", text):
        raise visit.refused_field(key, _("Write the file's whole path, with no .. and no file: in it."))
    if not _is_path(text):
        return
    # Drivers start a relative path at the working folder.
    path, reach = Path(text).absolute(), visit.runtime.reach
    if _CODE.fullmatch(key):
        installed(path, reach)
    elif _AUTHORITY.fullmatch(key):
        certificates(path, reach)
    elif _DATABASE.fullmatch(key) or _SOCKET_OR_KEY.fullmatch(key):
        reachable(path, reach)
    else:
        installed(path, reach)


def _is_path(text: str) -> bool:
    """Whether it is a path, going by its first folder: an instance, a URL and a token have slashes too."""
    path = Path(text)
    if len(path.parts) < 2:
        return os.path.isfile(text) or os.path.islink(text)  # noqa: PTH113, PTH114 (pathlib's fail on a long name)
    return bool(path.drive) or os.path.lexists(Path(*path.parts[: 2 if path.root else 1]))
