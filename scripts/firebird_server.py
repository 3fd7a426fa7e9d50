"""A throwaway Firebird server, for the tests."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from scripts.postgres_server import free_port

PASSWORD = "s3nha-do-sysdba"
_USUAL_PLACES = (
    ("/usr/lib", "*/firebird/*/plugins.conf"),
    ("/usr/lib64", "firebird/plugins.conf"),
    ("/opt", "firebird/plugins.conf"),
)


class Programs(NamedTuple):
    server: str
    isql: str
    home: Path
    """Where its plug-ins and character sets are."""


def programs() -> Programs | None:
    homes = [path.parent for root, pattern in _USUAL_PLACES for path in Path(root).glob(pattern)]
    if not homes:
        return None
    home = max(homes)
    path = os.pathsep.join([str(home / "bin"), os.environ.get("PATH", ""), "/usr/sbin"])
    # Elsewhere, isql is unixODBC's.
    server, isql = shutil.which("firebird", path=path), shutil.which("isql-fb") or shutil.which(home / "bin" / "isql")
    return Programs(server, str(isql), home) if server and isql else None


def make_root(root: Path, settings: str = "") -> dict[str, str]:
    """Gives the environment that keeps a server, or an embedded engine, within `root`."""
    if (found := programs()) is None:
        raise RuntimeError("Firebird's server programs are not installed")
    for name in ("plugins", "plugins.conf", "firebird.msg"):
        (root / name).symlink_to(found.home / name)
    shutil.copytree(found.home / "intl", root / "intl")
    (root / "databases.conf").touch()
    (root / "firebird.conf").write_text(f"SecurityDatabase = {root / 'security.fdb'}\n{settings}")
    return dict.fromkeys(("FIREBIRD", "FIREBIRD_LOCK", "FIREBIRD_TMP"), str(root))


def isql(script: str, environment: dict[str, str]) -> None:
    command = [programs().isql, "-bail", "-quiet", "-user", "SYSDBA"]
    subprocess.run(command, input=script.encode(), env={**os.environ, **environment}, check=True)


@contextmanager
def firebird_server() -> Iterator[tuple[int, Path]]:
    """Gives its loopback port and a folder for databases. The login is SYSDBA, with `PASSWORD`."""
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="comporta-fb-") as folder:
        root = Path(folder)
        own = make_root(root, f"RemoteServicePort = {port}\nRemoteBindAddress = 127.0.0.1\n")
        isql(f"CREATE DATABASE '{root / 'security.fdb'}'; CREATE USER SYSDBA PASSWORD '{PASSWORD}'; COMMIT;", own)
        with subprocess.Popen([programs().server], env={**os.environ, **own}, stdin=subprocess.DEVNULL) as server:
            try:
                _await(server, port)
                yield port, root
            finally:
                server.kill()


def _await(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + 30
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise RuntimeError("the Firebird server did not start")
