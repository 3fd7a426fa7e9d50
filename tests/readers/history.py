"""Two tables' lives. After each step the table's folder is copied, beside the rows that it should hold."""

import shutil
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa

from tests.readers.rows import EDGES, TYPES, ordinary

ROWS = 9000
WIDER = TYPES | {"COUNT": pa.int64(), "CENTS": pa.decimal128(12, 5)}
LONGER = WIDER | {"LATE": pa.string()}
AS_THEY_COME = {"reconcile": "off", "accept_warnings": ["definition-changed", "extra-rows"]}
"""The source holds only the rows of each step, so it is not to be read again."""


@dataclass(frozen=True)
class Stage:
    folder: Path
    types: dict
    rows: list


class NextWeek(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.now(UTC) + timedelta(days=8)


def arrive(project, rows, types=TYPES):
    with duckdb.connect(project.root / "erp.duckdb") as connection:
        connection.register("arriving", pa.Table.from_pylist(rows, pa.schema(types)))
        connection.execute("CREATE OR REPLACE TABLE t AS FROM arriving")


def orders(project):
    """Yields each step's name, and the types and rows after it."""
    held = {}

    def load(rows, types=TYPES, context=None):
        arrive(project, rows, types)
        project.run(context, "--push")
        held.update({row["ID"]: row for row in rows})

    project.table("ID")
    project.flow("FROM t")
    load([ordinary(-1)])
    held.clear()
    load([ordinary(id) for id in range(ROWS)])
    yield "replace_all", TYPES, held.values()

    project.flow("FROM t", "Temporal", "DAY", **AS_THEY_COME)
    february = [id for id, row in held.items() if date(2026, 2, 1) <= row["DAY"] <= date(2026, 2, 28)]
    for id in february:
        del held[id]
    load([ordinary(id, 1) for id in february if id % 10], context="Temporal:Month:2-2026")
    yield "replace_window", TYPES, held.values()

    project.flow(
        "FROM t", "Incremental", "ID", key_sweep={"sql": "SELECT ID FROM t", "credentialId": 1}, **AS_THEY_COME
    )
    load([ordinary(id, 2) for id in (5, 4500, *range(ROWS - 20, ROWS + 20))])
    yield "upsert", TYPES, held.values()

    for id in [id for id in held if id > 6000 and id % 7 == 0]:
        del held[id]
    arrive(project, [{"ID": id} for id in held], {"ID": pa.int64()})
    project.run("KeySweep")
    yield "sweep", TYPES, held.values()

    load([ordinary(ROWS + 30) | {"COUNT": 2**40, "CENTS": Decimal("0.12345")}], WIDER)
    yield "widening", WIDER, held.values()

    load([ordinary(id, 3) | {"LATE": f"é {id}"} for id in (7, ROWS + 40)], LONGER)
    yield "added column", LONGER, held.values()

    before = list(held.values())
    load([ordinary(id, 4) | {"LATE": "undone"} for id in (8, 5000, ROWS + 50)], LONGER)
    project("flow", "undo", "1")
    yield "undo", LONGER, before


def edges(project, patch):
    project.table(id=2)
    project.flow("FROM t", "Incremental", "ID", id=2, table=2, **AS_THEY_COME)
    held = []
    for rows in EDGES:
        arrive(project, rows)
        project.run(None, "--push", flow=2)
        held += rows
    yield "append", TYPES, held

    assert project("table", "maintain", "2")["filesMerged"] == len(EDGES)
    yield "compaction", TYPES, held

    patch.setattr("comporta.tenant.tables.upkeep.datetime", NextWeek)
    assert project("table", "maintain", "2")["filesDeleted"] > len(EDGES)
    yield "vacuum", TYPES, held


def live(project, patch, copies):
    """The stages, by name."""
    # Scaled down, so that a few thousand rows and commits make several files, row groups and checkpoints.
    patch.setattr("comporta.columnar.parquet.GROUP_BYTES", 64 << 10)
    patch.setattr("comporta.columnar.parquet.FILE_BYTES", 256 << 10)
    patch.setattr("comporta.warehouse.commit._CHECKPOINT_EVERY", 5)
    stages = {}
    for table, steps in enumerate([orders(project), edges(project, patch)], 1):
        for name, types, rows in steps:
            folder = shutil.copytree(project.location(table), copies / str(len(stages)))
            stages[name] = Stage(folder, types, sorted(rows, key=lambda row: row["ID"]))
    return stages
