"""Builds the `orders` table on a server of its own and runs the benchmarks. Start it with scripts/dev.py bench."""

import argparse
import compileall
import os
import platform
import tempfile
from pathlib import Path

from benchmarks import full_load, safeguards
from benchmarks.bed import Bed
from scripts.postgres_server import postgres_server

HERE = Path(__file__).parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--dlt-python", required=True, help="the Python of dlt's environment")
    parser.add_argument("--only", choices=["full-load", "safeguards"])
    arguments = parser.parse_args()
    # pip has compiled the libraries of both environments; the checkout is the one part that it has not.
    compileall.compile_dir(HERE.parent / "src", quiet=1)
    with postgres_server() as port, tempfile.TemporaryDirectory(prefix="comporta-bench-") as folder:
        bed = Bed(port, arguments.rows, Path(folder))
        server = bed.psql("-c", "SHOW server_version").output.strip()
        print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, PostgreSQL {server}")
        bed.psql("-v", f"rows={bed.rows}", "-f", HERE / "orders.sql")
        if arguments.only != "safeguards":
            full_load.run(bed, arguments.repeats, arguments.dlt_python)
        if arguments.only != "full-load":
            safeguards.run(bed, arguments.repeats)


if __name__ == "__main__":
    main()
