"""A throwaway MariaDB server, for the tests and the benchmark.

With MYSQL_PROGRAMS set to the folder that holds `mysqld`, it is MySQL instead.
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pymysql

from scripts.postgres_server import free_port

_START_SECONDS = 120


def is_mysql() -> bool:
    return bool(os.environ.get("MYSQL_PROGRAMS"))


def programs() -> tuple[str, str] | None:
    """The one that makes a data folder, and the server."""
    names = ("mysqld", "mysqld") if is_mysql() else ("mariadb-install-db", "mariadbd")
    path = os.environ.get("MYSQL_PROGRAMS") or os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/usr/libexec"])
    installer, server = (shutil.which(name, path=path) for name in names)
    return (installer, server) if installer and server else None


def connect(port: int, database: str | None = None) -> pymysql.Connection:
    """As root, who needs no password."""
    return pymysql.connect(
        host="127.0.0.1", port=port, user="root", database=database, autocommit=True, ssl_disabled=True
    )


@contextmanager
def mariadb_server(*options: str) -> Iterator[int]:
    """Gives its loopback port. Its zone tables are empty."""
    if (found := programs()) is None:
        raise RuntimeError("MariaDB's server programs are not installed")
    (installer, server), port = found, free_port()
    with tempfile.TemporaryDirectory(prefix="comporta-my-") as folder:
        log = Path(folder) / "server.log"
        common = ["--no-defaults", f"--datadir={Path(folder) / 'data'}", "--innodb-flush-log-at-trx-commit=0"]
        common += ["--user=root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        if is_mysql():
            first, own = ["--initialize-insecure"], ["--mysqlx=OFF", "--skip-log-bin"]
        else:
            first, own = ["--auth-root-authentication-method=normal", "--skip-test-db"], []
        subprocess.run([installer, *common, *first], check=True, capture_output=True)
        own += [f"--port={port}", "--bind-address=127.0.0.1", f"--socket={Path(folder) / 's'}", f"--log-error={log}"]
        quiet = subprocess.DEVNULL
        with subprocess.Popen([server, *common, *own, *options], stdout=quiet, stderr=quiet) as process:
            try:
                _await_start(process, port, log)
                yield port
            finally:
                process.kill()


def _await_start(process: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return connect(port).close()
        except pymysql.OperationalError:
            time.sleep(0.05)
    raise RuntimeError(f"the server did not start:\n{log.read_text(errors='replace') if log.exists() else ''}")
