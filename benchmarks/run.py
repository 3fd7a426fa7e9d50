"""Runs the benchmarks, on data and servers of their own. Start it with scripts/dev.py bench."""

import argparse
import compileall
import os
import platform
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from benchmarks import orders
from benchmarks.bed import Bed
from scripts.postgres_server import postgres_server

# The last four load libraries into this process, which would count in the peaks of those after them.
PARTS = {
    "full-load": "full_load",
    "increments": "increments",
    "row-versions": "row_versions",
    "history": "history",
    "start-up": "start_up",
    "safeguards": "safeguards",
    "agent": "agent_load",
    "s3": "on_s3",
    "tenfold": "tenfold",
    "keys": "keys",
    "long-log": "long_log",
    "csv": "csv_load",
    "xml": "xml_load",
    "join": "big_join",
    "mariadb": "mariadb_load",
    "erp": "whole_erp",
    "server": "busy_server",
    "web": "web_app",
    "endpoint": "endpoint",
    "changes": "changes",
    "delivery": "delivery",
    "soak": "soak",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    for peer in ("dlt", "scanner", "ingestr"):
        parser.add_argument(f"--{peer}-python", help="the Python of that peer's environment")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    soak = parser.add_argument_group("the soak")
    soak.add_argument("--tenants", type=int, default=30)
    soak.add_argument("--flows", type=int, default=50, help="of each tenant")
    soak.add_argument("--minutes", type=int, default=20)
    soak.add_argument("--period", type=int, default=9, help="minutes between the firings of the main schedule")
    soak.add_argument("--outage", type=int, default=70, help="seconds without a server after the second kill")
    arguments = parser.parse_args()
    # pip has compiled the libraries of every environment; the checkout is the one part that it has not.
    compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=1)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for name in (name for name in PARTS if name in arguments.only):
        with tempfile.TemporaryDirectory(prefix="comporta-bench-") as folder:
            _run(name, Path(folder), arguments)


def _run(name: str, folder: Path, arguments: argparse.Namespace) -> None:
    rows, repeats, dlt_python = arguments.rows, arguments.repeats, arguments.dlt_python
    run = import_module(f"benchmarks.{PARTS[name]}").run
    match name:
        case "full-load":
            with _bed(folder, rows) as bed:
                orders.create(bed)
                run(bed, repeats, dlt_python, arguments.scanner_python, arguments.ingestr_python)
        case "increments" | "row-versions" | "history" | "safeguards" | "agent" | "endpoint" | "delivery":
            with _bed(folder, rows) as bed:
                orders.create(bed)
                run(bed, repeats, *([dlt_python] if name == "increments" else []))
        case "start-up" | "tenfold" | "keys" | "long-log" | "changes":
            with _bed(folder, rows) as bed:
                run(bed, repeats)
        case "erp":
            with _bed(folder, rows) as bed:
                run(bed, repeats, dlt_python)
        case "server":
            with _bed(folder, rows) as bed:
                for catalog in (None, bed.url):
                    run(bed, catalog)
        case "soak":
            with _bed(folder, rows) as bed:
                run(bed, arguments.tenants, arguments.flows, arguments.minutes, arguments.period, arguments.outage)
        case "s3":
            run(rows, repeats)
        case "csv" | "xml" | "join":
            run(folder, rows, repeats)
        case "mariadb":
            run(folder, rows * 2 // 5, repeats, dlt_python)
        case "web":
            run(folder, repeats)


@contextmanager
def _bed(folder: Path, rows: int) -> Iterator[Bed]:
    with postgres_server() as port:
        bed = Bed(port, rows, folder)
        print("\nPostgreSQL", bed.psql("-c", "SHOW server_version").output.strip(), flush=True)
        yield bed


if __name__ == "__main__":
    main()
