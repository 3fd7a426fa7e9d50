"""The parts of the machine that programs need to run, and that hold no secret."""

import sys
from collections.abc import Iterable
from pathlib import Path

from comporta.sandbox.reach import resolved, without

_PROGRAMS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_FACTS = (
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/uptime", "/proc/version"),
    *("/proc/sys/vm", "/sys/devices/system", "/sys/fs/cgroup", "/sys/kernel/mm"),
)
# One by one, since /etc also holds the server's settings.
_IN_ETC = (
    *("ld.so.cache", "ld.so.conf", "ld.so.conf.d", "localtime", "timezone", "locale.alias", "os-release"),
    *("passwd", "group", "nsswitch.conf", "hosts", "host.conf", "resolv.conf", "gai.conf", "services", "protocols"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/ca-trust", "pki/tls/certs", "pki/tls/openssl.cnf"),
    *("ca-certificates", "crypto-policies", "krb5.conf", "krb5.conf.d", "mime.types", "fonts", "dotnet"),
    *("odbcinst.ini", "ODBCDataSources", "freetds", "freetds.conf", "python3", "python3.{minor}"),
)


def system_paths(closed: Iterable[Path], more: Iterable[Path] = ()) -> list[Path]:
    """With this Python and its libraries, and `more`. Any of them may hold a `closed` folder, which is left out."""
    python = [sys.prefix, sys.base_prefix, str(Path(__file__).parent.parent), *filter(None, sys.path)]
    etc = [f"/etc/{name.format(minor=sys.version_info.minor)}" for name in _IN_ETC]
    paths, shut = set(map(resolved, [*_PROGRAMS, *_FACTS, *etc, *python, *map(str, more)])), list(closed)
    return [each for path in sorted(paths) if path != path.parent for each in without(path, shut)]
