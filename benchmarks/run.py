"""Runs the benchmarks, on data and servers of their own. Start it with scripts/dev.py bench."""

import argparse
import compileall
import os
import platform
import tempfile
from pathlib import Path

from benchmarks import (
    agent_load,
    big_join,
    csv_load,
    full_load,
    increments,
    long_log,
    mariadb_load,
    orders,
    safeguards,
    tenfold,
    whole_erp,
)
from benchmarks.bed import Bed
from scripts.postgres_server import postgres_server

HERE = Path(__file__).parent
PARTS = (
    "full-load",
    "increments",
    "safeguards",
    "agent",
    "tenfold",
    "long-log",
    "server",
    "csv",
    "join",
    "erp",
    "mariadb",
    "web",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--dlt-python", help="the Python of dlt's environment")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    arguments = parser.parse_args()
    # pip has compiled the libraries of both environments; the checkout is the one part that it has not.
    compileall.compile_dir(HERE.parent / "src", quiet=1)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    if {"full-load", "increments", "safeguards", "agent"} & set(arguments.only):
        with tempfile.TemporaryDirectory(prefix="comporta-bench-") as folder:
            _on_orders(Path(folder), arguments)
    for name, part in (("csv", csv_load), ("join", big_join)):
        if name in arguments.only:
            with tempfile.TemporaryDirectory(prefix="comporta-bench-") as folder:
                part.run(Path(folder), arguments.rows, arguments.repeats)
    if "mariadb" in arguments.only:
        with tempfile.TemporaryDirectory(prefix="comporta-bench-") as folder:
            mariadb_load.run(Path(folder), arguments.rows * 2 // 5, arguments.repeats, arguments.dlt_python)
    for name, part in (("tenfold", tenfold), ("long-log", long_log)):
        if name in arguments.only:
            with postgres_server() as port, tempfile.TemporaryDirectory(prefix="comporta-bench-") as folder:
                part.run(Bed(port, arguments.rows, Path(folder)), arguments.repeats)
    if "erp" in arguments.only:
        with postgres_server() as port, tempfile.TemporaryDirectory(prefix="comporta-bench-") as folder:
            whole_erp.run(Bed(port, 0, Path(folder)), arguments.repeats, arguments.dlt_python)
    if "server" in arguments.only:
        # It loads the catalog's libraries, which would count in the other parts' peaks.
        from benchmarks import busy_server

        with postgres_server() as port, tempfile.TemporaryDirectory(prefix="comporta-bench-") as folder:
            bed = Bed(port, 0, Path(folder))
            for catalog in (None, bed.url):
                busy_server.run(bed, catalog)
    if "web" in arguments.only:
        from benchmarks import web_app

        with tempfile.TemporaryDirectory(prefix="comporta-bench-") as folder:
            web_app.run(Path(folder), arguments.repeats)


def _on_orders(folder: Path, arguments: argparse.Namespace) -> None:
    with postgres_server() as port:
        bed = Bed(port, arguments.rows, folder)
        print("PostgreSQL", bed.psql("-c", "SHOW server_version").output.strip())
        orders.create(bed)
        if "full-load" in arguments.only:
            full_load.run(bed, arguments.repeats, arguments.dlt_python)
        if "increments" in arguments.only:
            increments.run(bed, arguments.repeats, arguments.dlt_python)
        if "safeguards" in arguments.only:
            safeguards.run(bed, arguments.repeats)
        if "agent" in arguments.only:
            agent_load.run(bed, arguments.repeats)


if __name__ == "__main__":
    main()
