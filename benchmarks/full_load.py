"""A first full load of `orders`: psql as the floor, dlt to each of two destinations, and Comporta."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import orders
from benchmarks.bed import Bed, comporta, location
from benchmarks.measuring import Measure, fingerprint, require_equal, summary

Loaded = tuple[Measure, tuple[str, object] | None]
"""The measure, and where the rows are."""


def _dlt(bed: Bed, python: str, destination: str, folder: Path) -> Loaded:
    return orders.dlt(bed, python, destination, folder, "full"), orders.dlt_rows(destination, folder)


def _comporta(bed: Bed, table: dict[str, object], folder: Path, **options: str) -> Loaded:
    bed.workspace(folder, "SELECT * FROM orders", table, {"load_type": "Total"}, **options)
    return comporta(folder, "flow", "run", "flow:1"), ("delta", location(folder))


def run(bed: Bed, repeats: int, dlt_python: str) -> None:
    contenders: dict[str, Callable[[Path], Loaded]] = {
        "psql COPY": lambda _folder: (bed.copy_out("SELECT * FROM orders"), None),
        "dlt to DuckDB": partial(_dlt, bed, dlt_python, "duckdb"),
        "dlt to Delta": partial(_dlt, bed, dlt_python, "delta"),
        "Comporta": partial(_comporta, bed, {}),
        "Comporta, unique key": partial(_comporta, bed, orders.UNIQUE),
        "Comporta, `SplitBy: id`": partial(_comporta, bed, {}, SplitBy="id"),
    }
    expected = fingerprint("postgresql", bed.url)
    measures: dict[str, list[Measure]] = {name: [] for name in contenders}
    # In turn, so that a slow minute of the machine falls on all alike.
    for _round in range(repeats):
        for name, contender in contenders.items():
            folder = bed.folder / "full"
            folder.mkdir()
            measured, rows = contender(folder)
            if rows:
                require_equal(name, fingerprint(*rows), expected)
            shutil.rmtree(folder)
            measures[name].append(measured)
            print(f"  {name}: {measured.seconds:.1f} s", flush=True)

    results = {name: summary(each) for name, each in measures.items()}
    floor, dlt = results["psql COPY"].seconds, min(results[name].seconds for name in results if name.startswith("dlt"))
    print(f"\nFull load of {bed.rows:,} rows; every value arrived right.\n")
    print("| | seconds | speed against dlt's best | time against psql | peak MB |\n|---|--:|--:|--:|--:|")
    for name, each in results.items():
        ratios = f"{dlt / each.seconds:.2f} | {each.seconds / floor:.2f}"
        print(f"| {name} | {each.seconds:.1f} | {ratios} | {each.megabytes:.0f} |")
