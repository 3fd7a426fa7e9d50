"""The same runs on `orders` and on ten times as many rows, without dlt."""

import shutil
from collections import defaultdict
from dataclasses import replace

from benchmarks import orders
from benchmarks.bed import Bed, answer, comporta, location
from benchmarks.measuring import Measure, fingerprint, require_equal, summary

_BY_ROW = ("full load", "sweep")
_SWEPT = 1000


def run(bed: Bed, repeats: int) -> None:
    large = replace(bed, rows=10 * bed.rows)
    few, many = _runs(bed, repeats, repeats), _runs(large, 1, repeats)
    print(f"\n| | seconds at {bed.rows:,} | at {large.rows:,} | ratio | CPU seconds | peak MB |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, each in many.items():
        ratio = each.seconds / few[name].seconds
        shown = f"{ratio / 10:.2f} by row" if name in _BY_ROW else f"{ratio:.2f}"
        times = f"{few[name].seconds:.2f} | {each.seconds:.2f}"
        print(f"| {name} | {times} | {shown} | {each.cpu_seconds:.1f} | {each.megabytes:.0f} |", flush=True)


def _runs(bed: Bed, long_repeats: int, short_repeats: int) -> dict[str, Measure]:
    orders.create(bed)
    root = bed.folder / "tenfold"
    measures: dict[str, list[Measure]] = defaultdict(list)

    def timed(name: str, context: str, **expected: int) -> None:
        measures[name].append(measured := comporta(root, "flow", "run", "flow:1", "--context", context))
        require_equal(name, {count: answer(measured)[count] for count in expected}, expected)
        print(f"  {bed.rows:,} rows, {name}: {measured.seconds:.2f} s", flush=True)

    for _round in range(long_repeats):
        shutil.rmtree(root, ignore_errors=True)
        orders.incremental_workspace(bed, root)
        timed("full load", "Incremental", inserted=bed.rows)
    size = sum(file.stat().st_size for file in root.rglob("*.parquet"))
    print(f"  {size / bed.rows:.0f} bytes a row")
    for _round in range(short_repeats):
        timed("nothing new", "Incremental", inserted=0, updated=0)
    for round in range(short_repeats):
        orders.change_recent(bed, round)
        timed("recent upsert", "Incremental", inserted=0, updated=orders.CHANGED)
    for round in range(long_repeats):
        # Scattered, so that every file is written again.
        doomed = f"SELECT generate_series({round + 1}, {bed.rows}, {bed.rows // _SWEPT})"
        bed.psql("-c", f"DELETE FROM orders WHERE id IN ({doomed})", "-c", "VACUUM orders")
        timed("sweep", "KeySweep", deleted=_SWEPT)
    require_equal("the table", fingerprint("delta", location(root)), fingerprint("postgresql", bed.url))
    shutil.rmtree(root)
    return {name: summary(each) for name, each in measures.items()}
