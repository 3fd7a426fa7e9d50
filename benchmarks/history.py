"""What `history: true` adds to an upsert on a loaded `orders`, without and with deletion vectors."""

from benchmarks import orders
from benchmarks.bed import Bed, answer, comporta
from benchmarks.measuring import Measure, require_equal, summary


def run(bed: Bed, repeats: int) -> None:
    roots = [bed.folder / name for name in ("plain", "kept", "vectors", "kept-vectors")]
    for root in roots:
        table = {"history": "kept" in root.name, "deletion_vectors": "vectors" in root.name}
        orders.incremental_workspace(bed, root, table)
    results = {"first load": [comporta(root, "flow", "run", "flow:1", "--context", "Total") for root in roots]}
    for name, change in (("recent", orders.change_recent), ("spread", orders.change_spread)):
        measures: dict[object, list[Measure]] = {root: [] for root in roots}
        for round in range(repeats):
            change(bed, round)
            for root in roots[:: -1 if round % 2 else 1]:
                measures[root].append(comporta(root, "flow", "run", "flow:1", "--context", "Incremental"))
        results[f"upsert of {orders.CHANGED:,} {name} rows"] = [summary(measures[root]) for root in roots]
    query = "SELECT count(*) - count(_valid_to) AS current, count(_valid_to) AS closed FROM orders_history"
    expected = [{"current": bed.rows, "closed": 2 * repeats * orders.CHANGED}]
    for kept in roots[1::2]:
        require_equal("the history", answer(comporta(kept, "sql", query))["rows"], expected)
    print("\n| seconds | without history | with | added | added CPU time |\n|---|--:|--:|--:|--:|")
    pairs = {name: each[:2] for name, each in results.items()}
    pairs |= {f"{name}, with deletion vectors": each[2:] for name, each in results.items() if "spread" in name}
    for name, (one, other) in pairs.items():
        added = f"{other.seconds / one.seconds - 1:.0%} | {other.cpu_seconds / one.cpu_seconds - 1:.0%}"
        print(f"| {name} | {one.seconds:.2f} | {other.seconds:.2f} | {added} |", flush=True)
