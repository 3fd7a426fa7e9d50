"""A first full load of `orders`, embedded and through a server and a remote agent."""

import shutil
import sys
from pathlib import Path

from benchmarks.bed import Bed, comporta, location
from benchmarks.measuring import Measure, fingerprint, measure, require_equal, summary
from benchmarks.serving import admin_token, agent, running


def _embedded(root: Path) -> Measure:
    return comporta(root, "flow", "run", "flow:1")


def _remote(root: Path) -> Measure:
    token = admin_token(root)
    with running(root, "serve", "--port", "0", "--jobs", "0") as server, agent(root, server["url"], 1):
        program, place = Path(sys.executable).with_name("comporta"), ["--workspace", root, "--server", server["url"]]
        # A server and an agent are up long before a load.
        measure([program, "credential", "test", "credential:1", *place], COMPORTA_TOKEN=token)
        return measure([program, "flow", "run", "flow:1", *place], COMPORTA_TOKEN=token)


def run(bed: Bed, repeats: int) -> None:
    expected = fingerprint("postgresql", bed.url)
    contenders = {"embedded": _embedded, "through a remote agent": _remote}
    measures: dict[str, list[Measure]] = {name: [] for name in contenders}
    for _round in range(repeats):
        for name, contender in contenders.items():
            bed.workspace(root := bed.folder / "load", "SELECT * FROM orders", {}, {"load_type": "Total"})
            measures[name].append(contender(root))
            require_equal(name, fingerprint("delta", location(root)), expected)
            shutil.rmtree(root)
            print(f"  {name}: {measures[name][-1].seconds:.1f} s", flush=True)
    times = {name: summary(each).seconds for name, each in measures.items()}
    print(f"\nFull load of {bed.rows:,} rows; every value arrived right.\n")
    print("| | seconds | time against embedded |\n|---|--:|--:|")
    for name, seconds in times.items():
        print(f"| {name} | {seconds:.1f} | {seconds / times['embedded']:.2f} |")
