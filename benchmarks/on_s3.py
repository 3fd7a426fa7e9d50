"""Loads into SeaweedFS, on threads and on a two-node Ray cluster, against the same loads on the disk.

All of it shares this machine, so this shows what S3 and Ray cost, and nothing of what more machines would gain.
"""

import os
import shutil
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from benchmarks import orders
from benchmarks.bed import Bed, answer, comporta, location
from benchmarks.measuring import Measure, fingerprint, require_equal, summary
from scripts.postgres_server import postgres_server
from scripts.ray_cluster import can_isolate, isolated, ray_cluster
from scripts.s3_server import BUCKET, s3_server


def run(rows: int, repeats: int) -> None:
    if not can_isolate():
        print("S3 and Ray are left out: Ray needs a network namespace of its own.")
        return
    with isolated(sys.executable, "-m", "benchmarks.on_s3", str(rows), str(repeats)) as process:
        require_equal("the exit code", process.wait(), 0)


def _race(bed: Bed, repeats: int) -> None:
    places = {"disk": (bed, "threads"), "S3": (replace(bed, bucket=BUCKET), "threads")}
    places["S3, Ray"] = places["S3"][0], "ray"
    measures: dict[str, dict[str, list[Measure]]] = defaultdict(lambda: defaultdict(list))

    def timed(work: str, **expected: int) -> None:
        for name, (_bed, executor) in places.items():
            measured = comporta(bed.folder / name, "flow", "run", "flow:1", "--executor", executor)
            require_equal(name, {count: answer(measured)[count] for count in expected}, expected)
            measures[work][name].append(measured)

    orders.create(bed)
    for _round in range(repeats):
        for name, (place, _executor) in places.items():
            shutil.rmtree(bed.folder / name, ignore_errors=True)
            orders.incremental_workspace(place, bed.folder / name, SplitBy="id")
        timed("full load", inserted=bed.rows)
    for round in range(repeats):
        timed("nothing new", inserted=0, updated=0)
        orders.change_recent(bed, round)
        timed("recent upsert", inserted=0, updated=orders.CHANGED)
    expected = fingerprint("postgresql", bed.url)
    for name in places:
        require_equal(name, fingerprint("delta", location(bed.folder / name)), expected)
    print(f"\n| seconds | {' | '.join(places)} |\n|---|--:|--:|--:|")
    for work, each in measures.items():
        print(f"| {work} | " + " | ".join(f"{summary(each[name]).seconds:.2f}" for name in places) + " |")


if __name__ == "__main__":
    with postgres_server() as port, s3_server() as store, ray_cluster(store) as cluster:
        os.environ.update(cluster.env)
        with tempfile.TemporaryDirectory(prefix="comporta-bench-") as folder:
            _race(Bed(port, int(sys.argv[1]), Path(folder)), int(sys.argv[2]))
