"""The everyday runs on a loaded `orders`, against dlt: nothing new, two upserts, and replacing a month."""

import shutil
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import orders
from benchmarks.bed import Bed, answer, comporta, location
from benchmarks.measuring import Measure, fingerprint, require_equal, summary
from benchmarks.serving import served

# ConnectorX reads faster, and the pyarrow backend starts sooner.
_DLT = {
    "dlt, ConnectorX to DuckDB": ("duckdb", "connectorx"),
    "dlt, ConnectorX to Delta": ("delta", "connectorx"),
    "dlt, pyarrow to DuckDB": ("duckdb", "pyarrow"),
    "dlt, pyarrow to Delta": ("delta", "pyarrow"),
}
_OURS = {"Comporta": "comporta", "Comporta, with deletion vectors": "vectors"}
_SERVED = "Comporta, under `serve`"
"""From the request to the closed record, on a server that is already running."""
_FOLDERS = _OURS | {_SERVED: "served"}
Results = dict[str, Measure]
Ask = Callable[[str], Measure]
"""Has the server run the flow in a context."""
Round = Callable[[int], tuple[str, str]]
"""Changes the source, and gives the run's context and dlt's like work."""


def run(bed: Bed, repeats: int, dlt_python: str) -> None:
    def upsert(change: Callable[[Bed, int], None] | None, round: int) -> tuple[str, str]:
        if change:
            change(bed, round)
        return "Incremental", "upsert"

    def month(round: int) -> tuple[str, str]:
        first = f"date '2024-{round % 12 + 1:02}-01'"
        within = f"issued_on >= {first} AND issued_on < {first} + interval '1 month'"
        bed.psql("-c", f"UPDATE orders SET discount = discount + 1 WHERE {within} AND id % 10 = 0")
        return f"Temporal:Month:{round % 12 + 1}-2024", f"2024-{round % 12 + 1:02}"

    root = bed.folder / "increments"
    race = partial(_race, bed, root, repeats, dlt_python)
    root.mkdir()
    for folder in _FOLDERS.values():
        orders.incremental_workspace(bed, root / folder, {"deletion_vectors": folder == "vectors"})
    with served(root / "served") as ask:
        _first_loads(bed, root, dlt_python, ask, "first")
        results = {
            "nothing new": race(ask, partial(upsert, None)),
            f"upsert of {orders.CHANGED:,} recent rows": race(ask, partial(upsert, orders.change_recent)),
            f"upsert of {orders.CHANGED:,} spread rows": race(ask, partial(upsert, orders.change_spread)),
        }
    shutil.rmtree(root)
    # Anew, so that the rows lie in the order of their dates again.
    orders.create(bed)
    root.mkdir()
    sql = "SELECT * FROM orders WHERE issued_on BETWEEN '{StartDate}' AND '{EndDate}'"
    flow = {"load_type": "Temporal", "load_type_column": "ISSUED_ON"}
    for folder in _FOLDERS.values():
        bed.workspace(root / folder, sql, {"deletion_vectors": folder == "vectors"}, flow)
    with served(root / "served") as ask:
        _first_loads(bed, root, dlt_python, ask, "full")
        results["replacing one month"] = race(ask, month)
    shutil.rmtree(root)
    _print(results)


def _first_loads(bed: Bed, root: Path, dlt_python: str, ask: Ask, work: str) -> None:
    ask("Total")
    for own in _OURS.values():
        comporta(root / own, "flow", "run", "flow:1", "--context", "Total")
    for how in _DLT.values():
        (folder := root / "-".join(how)).mkdir()
        orders.dlt(bed, dlt_python, how[0], folder, work, how[1])


def _race(bed: Bed, root: Path, repeats: int, dlt_python: str, ask: Ask, prepare: Round) -> Results:
    measures: dict[str, list[Measure]] = defaultdict(list)
    for round in range(repeats):
        context, work = prepare(round)
        for name, how in _DLT.items():
            measures[name].append(orders.dlt(bed, dlt_python, how[0], root / "-".join(how), work, how[1]))
        for name, folder in _OURS.items():
            measures[name].append(comporta(root / folder, "flow", "run", "flow:1", "--context", context))
        measures[_SERVED].append(ask(context))
        times = ", ".join(f"{each[-1].seconds:.2f} s" for each in measures.values())
        print(f"  {answer(measures['Comporta'][-1])['message']} {times}", flush=True)
    # Once is enough: each round changed other rows, so a later one mends no mistake.
    expected = fingerprint("postgresql", bed.url)
    for name, folder in _FOLDERS.items():
        require_equal(name, fingerprint("delta", location(root / folder)), expected)
    for name, how in _DLT.items():
        require_equal(name, fingerprint(*orders.dlt_rows(how[0], root / "-".join(how))), expected)
    return {name: summary(each) for name, each in measures.items()}


def _print(results: dict[str, Results]) -> None:
    print(f"\n| seconds, and Comporta's speed against that | {' | '.join(results)} |\n|---|{'--:|' * len(results)}")
    for name in _DLT:
        cells = (
            f"{each[name].seconds:.2f}, {each[name].seconds / each['Comporta'].seconds:.2f}x"
            for each in results.values()
        )
        print(f"| {name} | {' | '.join(cells)} |")
    for name in _FOLDERS:
        mine = [each[name] for each in results.values()]
        best = (min(each[peer].seconds for peer in _DLT) / each[name].seconds for each in results.values())
        print(f"| {name} | " + " | ".join(f"{each.seconds:.2f}" for each in mine) + " |")
        print("| its speed against dlt's best | " + " | ".join(f"{each:.2f}x" for each in best) + " |")
        if name != _SERVED:
            print("| its peak MB | " + " | ".join(f"{each.megabytes:.0f}" for each in mine) + " |", flush=True)
