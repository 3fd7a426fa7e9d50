"""Small runs on a table with as many files as a billion rows would have, and ten billion.

The files are links to one small file, so this times the work for each file and not for each row.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks import orders
from benchmarks.bed import Bed, answer, comporta, location
from benchmarks.measuring import measure, require_equal, summary

FILES = (20, 4_000, 40_000)


def run(bed: Bed, repeats: int) -> None:
    bed = replace(bed, rows=(repeats + 1) * orders.CHANGED)
    print("\n| files | nothing new, seconds | recent upsert | peak MB |\n|--:|--:|--:|--:|")
    for count in FILES:
        orders.create(bed)
        root = bed.folder / str(count)
        bed.psql("-c", "CREATE TABLE later AS SELECT * FROM orders WHERE id > 10; DELETE FROM orders WHERE id > 10")
        orders.incremental_workspace(bed, root)
        comporta(root, "flow", "run", "flow:1")
        bed.psql("-c", "INSERT INTO orders SELECT * FROM later; DROP TABLE later")
        comporta(root, "flow", "run", "flow:1")
        # Only now, when the cursor has left those rows behind.
        measure([sys.executable, "-m", "benchmarks.long_log", location(root), count])
        idle, busy = [comporta(root, "flow", "run", "flow:1") for _round in range(repeats)], []
        for round in range(repeats):
            orders.change_recent(bed, round)
            busy.append(comporta(root, "flow", "run", "flow:1"))
        require_equal(
            "updated", [answer(each)["updated"] for each in idle + busy], [0] * repeats + [orders.CHANGED] * repeats
        )
        require_equal("the rows", answer(busy[-1])["tables"][0]["rows"], bed.rows + 10 * (count - 1))
        times = f"{summary(idle).seconds:.2f} | {summary(busy).seconds:.2f}"
        print(f"| {count:,} | {times} | {summary(idle + busy).megabytes:.0f} |", flush=True)


def _multiply(folder: Path, count: int) -> None:
    from deltalake import DeltaTable
    from deltalake.transaction import AddAction, RemoveAction

    actions = map(json.loads, (folder / "_delta_log" / f"{0:020}.json").read_text().splitlines())
    [file] = [action["add"] for action in actions if "add" in action]
    # Marked as full, so that upkeep does not merge them.
    names = [f"{number:032x}-full.parquet" for number in range(count)]
    for name in names:
        (folder / name).hardlink_to(folder / file["path"])
    adds = [AddAction(name, file["size"], {}, file["modificationTime"], True, file["stats"]) for name in names]
    table = DeltaTable(folder)
    removal = RemoveAction(file["path"], True, file["modificationTime"], file["size"], {})
    table.create_write_transaction([*adds, removal], "append", table.schema())
    DeltaTable(folder).create_checkpoint()


if __name__ == "__main__":
    _multiply(Path(sys.argv[1]), int(sys.argv[2]))
