"""The sweep of `orders` with each kind of key in the place of its id, and again with six times the rows."""

import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from benchmarks import orders
from benchmarks.bed import Bed, answer, comporta
from benchmarks.measuring import Measure, require_equal, summary

KEYS = {
    "integer": {"id": "id"},
    "text": {"code": "'PED-' || id"},
    "UUID": {"uid": "md5(id::text)::uuid"},
    "composite": {"branch": "lpad((id % 7 + 1)::text, 4, '0')", "number": "lpad((id / 7)::text, 9, '0')"},
}
_SWEPT = 1000
_TIMES = 6


def run(bed: Bed, repeats: int) -> None:
    large = replace(bed, rows=_TIMES * bed.rows)
    orders.create(bed)
    few = _sweeps(bed, list(KEYS), repeats)
    orders.create(large)
    # One at a time, to spare the disk.
    many = {kind: _sweeps(large, [kind], 1)[kind] for kind in KEYS}
    print(f"\n| key | CPU seconds at {bed.rows:,} | against integer | peak MB ", end="")
    print(f"| at {large.rows:,} | against integer | by row, against {bed.rows:,} | peak MB |\n|---|" + "--:|" * 7)
    for kind in KEYS:
        small, big = (
            f"{each[kind].cpu_seconds:.2f} | {each[kind].cpu_seconds / each['integer'].cpu_seconds:.2f}"
            for each in (few, many)
        )
        by_row = many[kind].cpu_seconds / few[kind].cpu_seconds / _TIMES
        print(f"| {kind} | {small} | {few[kind].megabytes:.0f} | {big} | {by_row:.2f} | {many[kind].megabytes:.0f} |")


def _sweeps(bed: Bed, kinds: list[str], repeats: int) -> dict[str, Measure]:
    """The kinds take turns, so that a slow spell of the machine falls on all."""
    roots = {kind: _prepare(bed, kind) for kind in kinds}
    measures: dict[str, list[Measure]] = defaultdict(list)
    for _round in range(repeats):
        for kind, root in roots.items():
            measures[kind].append(_sweep(bed, kind, root))
            print(f"  {bed.rows:,} rows, {kind}: {measures[kind][-1].cpu_seconds:.2f} s of CPU", flush=True)
    for kind, root in roots.items():
        shutil.rmtree(root)
        bed.psql("-c", f"DROP TABLE by_{kind}, gone_{kind}")
    return {kind: summary(each) for kind, each in measures.items()}


def _prepare(bed: Bed, kind: str) -> Path:
    """Loads the table, and then deletes scattered rows from its source."""
    root, key = bed.folder / kind, ", ".join(KEYS[kind])
    made = ", ".join(f"{value} AS {name}" for name, value in KEYS[kind].items())
    rest = "SELECT string_agg(attname, ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = 'orders'::regclass"
    rest = bed.psql("-c", f"{rest} AND attnum > 1").output.strip()
    bed.psql("-c", f"CREATE UNLOGGED TABLE by_{kind} AS SELECT {made}, {rest} FROM orders")
    # In the order of the keys' index, which for all but the integers is not the table's.
    sweep = {"key_sweep": {"sql": f"SELECT {key} FROM by_{kind} ORDER BY {key}", "credentialId": 1}}
    flow = {"load_type": "Incremental", "load_type_column": "UPDATED_AT", **sweep}
    table = {"key_type": "unique", "key_columns": [name.upper() for name in KEYS[kind]]}
    bed.workspace(root, f"SELECT * FROM by_{kind} WHERE updated_at > '{{LastDataPoint}}'", table, flow)
    require_equal(kind, answer(comporta(root, "flow", "run", "flow:1"))["inserted"], bed.rows)
    doomed = f"generate_series(1, {bed.rows // _SWEPT * _SWEPT}, {bed.rows // _SWEPT}) AS id"
    for statement in (
        f"CREATE TABLE gone_{kind} AS SELECT {made} FROM {doomed}",
        f"DELETE FROM by_{kind} WHERE ({key}) IN (TABLE gone_{kind})",
        f"ALTER TABLE by_{kind} ADD PRIMARY KEY ({key})",
        f"VACUUM ANALYZE by_{kind}",
    ):
        bed.psql("-c", statement)
    return root


def _sweep(bed: Bed, kind: str, root: Path) -> Measure:
    """Sweeps, checks that just the deleted rows left, and takes the sweep back."""
    swept = comporta(root, "flow", "run", "flow:1", "--context", "KeySweep")
    require_equal(kind, answer(swept)["deleted"], _SWEPT)
    key = " || ".join(KEYS[kind])
    gone = bed.psql("-c", f"SELECT string_agg(quote_literal({key}), ', ') FROM gone_{kind}").output
    counts = f"SELECT count(*) AS kept, count(*) FILTER ({key} IN ({gone})) AS doomed FROM orders"
    require_equal(kind, answer(comporta(root, "sql", counts))["rows"], [{"kept": bed.rows - _SWEPT, "doomed": 0}])
    comporta(root, "flow", "undo", "flow:1")
    return swept
