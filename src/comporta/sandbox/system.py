"""The parts of the machine that programs need to run, and that hold no secret."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from comporta.sandbox.reach import resolved, without

_PROGRAMS = ("/nix/store", "/opt/microsoft", "/opt/oracle")
# Not a whole prefix: /usr/src, and the folder of a virtual environment, may hold anything.
_IN_PREFIX = (
    "bin",
    "sbin",
    "lib",
    "lib32",
    "lib64",
    "libexec",
    "share",
    "include",
    "ssl/certs",
    "ssl/cacert.pem",
    "pyvenv.cfg",
)
_VARIABLES = re.compile(r"LD_LIBRARY_PATH|LD_PRELOAD|TZDIR|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE")
_FACTS = (
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/uptime", "/proc/version"),
    *("/proc/sys/vm", "/sys/devices/system", "/sys/fs/cgroup", "/sys/kernel/mm"),
)
# One by one, since /etc also holds the server's settings.
_IN_ETC = (
    *("ld.so.cache", "ld.so.conf", "ld.so.conf.d", "localtime", "timezone", "locale.alias", "os-release"),
    *("passwd", "group", "nsswitch.conf", "hosts", "host.conf", "resolv.conf", "gai.conf", "services", "protocols"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/ca-trust", "pki/tls/certs", "pki/tls/openssl.cnf"),
    *("ca-certificates", "crypto-policies", "krb5.conf", "krb5.conf.d", "mime.types", "fonts", "dotnet", "gitconfig"),
    *("odbcinst.ini", "ODBCDataSources", "freetds", "freetds.conf", "python3", "python3.{minor}"),
)


def system_paths(closed: Iterable[Path], more: Iterable[Path] = ()) -> list[Path]:
    """The system's files, this Python with its libraries, and `more`, less any `closed` folder inside them."""
    etc = [f"/etc/{name.format(minor=sys.version_info.minor)}" for name in _IN_ETC]
    named = [*paths_in(_VARIABLES), *_odbc_drivers(), *_firebird(), *more]
    paths, shut = (
        _fixed_paths().union(map(resolved, [*_PROGRAMS, *etc, *map(str, named)]), _import_paths()),
        list(closed),
    )
    return [each for path in sorted(paths, key=str) if len(path.parts) > 1 for each in without(path, shut)]


@cache
def _fixed_paths() -> frozenset[Path]:
    """Those whose links do not change while Comporta runs, as those of drivers and in /etc may."""
    prefixes = ("/", "/usr", "/usr/local", sys.prefix, sys.base_prefix)
    programs = (f"{prefix}/{name}" for prefix in prefixes for name in _IN_PREFIX)
    return frozenset(map(resolved, [*programs, *_FACTS, str(Path(__file__).parent.parent)]))


def paths_in(names: re.Pattern[str]) -> list[Path]:
    """The absolute paths in the environment variables whose names match."""
    texts = [text for name, value in os.environ.items() if names.fullmatch(name) for text in value.split(os.pathsep)]
    return [path for path in map(Path, texts) if path.is_absolute()]


def _import_paths() -> set[Path]:
    """`sys.path` less the current folder, which `python -m` adds and which may be the user's home."""
    return set(map(resolved, sys.path)) - {Path.cwd()}


def _firebird() -> list[Path]:
    """Firebird's files. Not its whole folders, which also hold SYSDBA's password and the users' database."""
    root = Path(os.environ.get("FIREBIRD", "/opt/firebird"))
    parts = [root / name for name in ("lib", "plugins", "intl", "tzdata", "firebird.msg")]
    return [*Path("/etc/firebird").glob("**/*.conf"), *root.glob("*.conf"), *parts]


def _odbc_drivers() -> list[Path]:
    """The folders of the registered ODBC drivers. A driver in `lib` keeps its messages beside that."""
    with suppress(OSError):
        text = Path(os.environ.get("ODBCSYSINI", "/etc"), "odbcinst.ini").read_text(errors="replace")
        folders = [Path(name).parent for name in re.findall(r"(?im)^\s*Driver(?:64)?\s*=\s*(/.*\S)", text)]
        return [folder.parent if folder.name in ("lib", "lib64") else folder for folder in folders]
    return []
