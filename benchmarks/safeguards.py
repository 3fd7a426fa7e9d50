"""The sweep against psql's copy of the keys, verify and Reconcile against a full load, and 1,000 small loads."""

import statistics
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.bed import Bed, answer, comporta
from benchmarks.measuring import Measure, measure, require_equal, summary
from benchmarks.orders import KEYS, UNIQUE, incremental_workspace


def run(bed: Bed, repeats: int) -> None:
    _sweep_and_verify(bed, repeats)
    _small_loads(bed)


def _sweep_and_verify(bed: Bed, repeats: int) -> None:
    doomed = {"1,000 recent keys": f"id > {bed.rows - 1000}", "1,000 scattered keys": f"id % {bed.rows // 1000} = 0"}
    root = bed.folder / "swept"
    incremental_workspace(bed, root)
    measures: dict[str, list[Measure]] = defaultdict(list)
    for _round in range(repeats):
        comporta(root, "table", "truncate", "table:1")
        measures["full load"].append(loaded := comporta(root, "flow", "run", "flow:1"))
        measures["verify"].append(comporta(root, "flow", "verify", "flow:1"))
        require_equal("verify", answer(measures["verify"][-1])["rowsOut"], bed.rows)
        measures["Reconcile, nothing to mend"].append(
            proof := comporta(root, "flow", "run", "flow:1", "--context=Reconcile")
        )
        require_equal("Reconcile", answer(proof)["unchanged"], bed.rows)
        require_equal("Reconcile", answer(proof)["tables"][0]["version"], answer(loaded)["tables"][0]["version"])
    for name, condition in doomed.items():
        bed.psql(
            "-c",
            f"CREATE TABLE gone AS SELECT * FROM orders WHERE {condition}",
            "-c",
            f"DELETE FROM orders WHERE {condition}",
            "-c",
            "VACUUM orders",
        )
        for _round in range(repeats):
            measures[f"psql COPY of the keys, less {name}"].append(bed.copy_out(KEYS))
            measures[f"sweep of {name}"].append(
                swept := comporta(root, "flow", "run", "flow:1", "--context", "KeySweep")
            )
            counts = f"SELECT count(*) AS kept, count(*) FILTER ({condition}) AS doomed FROM orders"
            require_equal(name, answer(comporta(root, "sql", counts))["rows"], [{"kept": bed.rows - 1000, "doomed": 0}])
            require_equal(name, answer(swept)["deleted"], 1000)
            comporta(root, "flow", "undo", "flow:1")
        bed.psql("-c", "INSERT INTO orders SELECT * FROM gone", "-c", "DROP TABLE gone")

    results = {name: summary(each) for name, each in measures.items()}
    yardsticks = {
        "verify": "full load",
        "Reconcile, nothing to mend": "full load",
        **{f"sweep of {name}": f"psql COPY of the keys, less {name}" for name in doomed},
    }
    print("\n| | seconds | against | its seconds | ratio | peak MB |\n|---|--:|---|--:|--:|--:|")
    for name, other in yardsticks.items():
        mine, theirs = results[name], results[other].seconds
        against = f"{other.partition(',')[0]} | {theirs:.1f} | {mine.seconds / theirs:.2f}"
        print(f"| {name} | {mine.seconds:.1f} | {against} | {mine.megabytes:.0f} |", flush=True)


def _small_loads(bed: Bed) -> None:
    root = bed.folder / "small"
    bed.psql("-c", "CREATE TABLE small (id int PRIMARY KEY, v int, tick int); CREATE INDEX ON small (tick)")
    flow = {"load_type": "Incremental", "load_type_column": "TICK", "lookback": 0}
    bed.workspace(root, "SELECT * FROM small WHERE tick > {LastDataPoint}", UNIQUE, flow)
    output = measure([sys.executable, Path(__file__).with_name("small_loads.py"), bed.url, root]).output
    require_equal("small loads", answer(comporta(root, "flow", "verify", "flow:1"))["rowsOut"], 10_000)
    seconds = list(map(float, output.split()))
    first, last = statistics.median(seconds[:50]), statistics.median(seconds[-50:])
    print(f"\n1,000 small loads: the first 50 take {first * 1000:.0f} ms and the last 50 {last * 1000:.0f} ms;")
    print(f"ratio {last / first:.2f}.")
