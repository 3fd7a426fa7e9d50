"""A first full load of `orders`: psql alone, DuckDB's PostgreSQL scanner, ingestr, dlt and Comporta."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import orders
from benchmarks.bed import Bed, comporta, location
from benchmarks.measuring import Measure, fingerprint, measure, require_equal, summary

_PSQL, _SCANNER = "psql COPY", "DuckDB's scanner to Parquet"
Loaded = tuple[Measure, tuple[str, object] | None]
"""The measure, and where the rows are."""


def _dlt(bed: Bed, python: str, destination: str, folder: Path) -> Loaded:
    return orders.dlt(bed, python, destination, folder, "full"), orders.dlt_rows(destination, folder)


def _scanner(bed: Bed, python: str, folder: Path) -> Loaded:
    file = folder / "orders.parquet"
    return measure([python, Path(__file__).with_name("scanner_orders.py"), bed.url, file]), ("parquet", file)


def _ingestr(bed: Bed, python: str, folder: Path) -> Loaded:
    file = folder / "orders.parquet"
    source = ("--source-uri", f"{bed.url}?sslmode=disable", "--source-table", "public.orders")
    target = ("--dest-uri", f"parquet://{file}", "--dest-table", "orders")
    command = [Path(python).with_name("ingestr"), "ingest", *source, *target, "--yes", "--progress", "log"]
    return measure(command, INGESTR_DISABLE_TELEMETRY="true", HOME=str(folder)), ("parquet", file)


def _comporta(bed: Bed, table: dict[str, object], folder: Path, **options: str) -> Loaded:
    bed.workspace(folder, "SELECT * FROM orders", table, {"load_type": "Total"}, **options)
    return comporta(folder, "flow", "run", "flow:1"), ("delta", location(folder))


def run(bed: Bed, repeats: int, dlt_python: str, scanner_python: str, ingestr_python: str) -> None:
    contenders: dict[str, Callable[[Path], Loaded]] = {
        _PSQL: lambda _folder: (bed.copy_out("SELECT * FROM orders"), None),
        _SCANNER: partial(_scanner, bed, scanner_python),
        "ingestr to Parquet": partial(_ingestr, bed, ingestr_python),
        "dlt to DuckDB": partial(_dlt, bed, dlt_python, "duckdb"),
        "dlt to Delta": partial(_dlt, bed, dlt_python, "delta"),
        "Comporta": partial(_comporta, bed, {}),
        "Comporta, unique key": partial(_comporta, bed, orders.UNIQUE),
        "Comporta, `SplitBy: id`": partial(_comporta, bed, {}, SplitBy="id"),
    }
    expected = fingerprint("postgresql", bed.url)
    measures: dict[str, list[Measure]] = {name: [] for name in contenders}
    changed = set()
    # In turn, so that a slow minute of the machine falls on all alike.
    for _round in range(repeats):
        for name, contender in contenders.items():
            folder = bed.folder / "full"
            folder.mkdir()
            measured, rows = contender(folder)
            if rows and name.startswith("Comporta"):
                require_equal(name, fingerprint(*rows), expected)
            elif rows and fingerprint(*rows) != expected:
                changed.add(name)
            shutil.rmtree(folder)
            measures[name].append(measured)
            print(f"  {name}: {measured.seconds:.1f} s", flush=True)

    _print(bed, {name: summary(each) for name, each in measures.items()}, changed)


def _print(bed: Bed, results: dict[str, Measure], changed: set[str]) -> None:
    dlt = min(results[name].seconds for name in results if name.startswith("dlt"))
    print(f"\nFull load of {bed.rows:,} rows.\n")
    print("| | seconds | time against the scanner | speed against dlt's best | its CPU, s | peak MB | values |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for name, each in results.items():
        ratios = f"{each.seconds / results[_SCANNER].seconds:.2f} | {dlt / each.seconds:.2f}"
        values = "not kept" if name == _PSQL else "**changed**" if name in changed else "exact"
        print(f"| {name} | {each.seconds:.1f} | {ratios} | {each.cpu_seconds:.1f} | {each.megabytes:.0f} | {values} |")
