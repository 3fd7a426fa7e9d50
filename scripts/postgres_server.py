"""A throwaway PostgreSQL server, for the tests and the benchmark."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_USUAL_PLACES = (
    ("/usr/lib/postgresql", "*/bin/initdb"),
    ("/usr", "pgsql-*/bin/initdb"),
    ("/opt/homebrew/opt", "postgresql*/bin/initdb"),
    ("C:/Program Files/PostgreSQL", "*/bin/initdb.exe"),
)


def programs() -> Path | None:
    """The folder of PostgreSQL's server programs."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    found_elsewhere = [path for root, pattern in _USUAL_PLACES for path in Path(root).glob(pattern)]
    return max(found_elsewhere).parent if found_elsewhere else None


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def postgres_server() -> Iterator[int]:
    """Gives its loopback port. The login `postgres` needs no password; any other does."""
    binaries, port = programs(), free_port()
    if binaries is None:
        raise RuntimeError("PostgreSQL's server programs are not installed")
    # The server refuses to run as root.
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="comporta-pg-") as folder:
        data = Path(folder) / "data"
        if user:
            shutil.chown(folder, user)

        def call(program: str, *arguments: object) -> None:
            command = [str(part) for part in (binaries / program, "--pgdata", data, *arguments)]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        (data / "pg_hba.conf").write_text("host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 md5\n")
        with (data / "postgresql.conf").open("a") as settings:
            settings.write(f"port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
            settings.write("fsync = off\nautovacuum = off\nmax_prepared_transactions = 2\n")
        call("pg_ctl", "start", "--wait", "--log", Path(folder) / "server.log")
        try:
            yield port
        finally:
            call("pg_ctl", "stop", "--mode=immediate")
