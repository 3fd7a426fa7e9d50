"""Finds equal keys and equal rows, with DuckDB. Null equals null, and text compares exactly."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.workbench import Workbench
from comporta.warehouse.rowset import RowSet

if TYPE_CHECKING:
    from comporta.columnar.duck import Duck


@contextmanager
def _session(bench: Workbench) -> Iterator[Duck]:
    with bench.duckdb() as duck:
        # DuckDB cannot size a stream, so the right side of a join, which it holds, is chosen here.
        duck.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
        duck.execute("SET preserve_insertion_order = false")
        yield duck


def _listed(columns: list[str]) -> str:
    return ", ".join(f"c{place}" for place in range(len(columns)))


def _equal(columns: list[str]) -> str:
    return " AND ".join(f"a.c{place} IS NOT DISTINCT FROM b.c{place}" for place in range(len(columns)))


def _picked(duck: Duck, rows: RowSet, query: str) -> RowSet:
    return rows.at(duck.stream(f"SELECT * FROM ({query}) ORDER BY 1"))


def found_in(rows: RowSet, others: RowSet, key: list[str], bench: Workbench, trimmed: bool = False) -> RowSet:
    """Those of `rows` that equal one of `others` in these columns; with `trimmed`, but for spaces around text."""
    if not (rows and others):
        return rows.none()
    with _session(bench) as duck:
        duck.attach("a", rows.numbered(key))
        duck.attach("b", others.numbered(key))
        on = _equal(key)
        for place, name in enumerate(key):
            if trimmed and rows.schema.field(name).type == pa.string():
                on = re.sub(rf"[ab]\.c{place}\b", r"trim(\g<0>)", on)
        return _picked(duck, rows, f"SELECT a.f, a.r FROM a SEMI JOIN b ON {on}")


def repeated(rows: RowSet, key: list[str], bench: Workbench) -> RowSet:
    """The rows whose key another row has too."""
    if len(rows) < 2 or _ascending(rows, key):
        return rows.none()
    with _session(bench) as duck:
        duck.attach("keys", rows.numbered(key))
        duck.execute(f"CREATE TABLE b AS SELECT {_listed(key)} FROM keys GROUP BY ALL HAVING count(*) > 1")
        if not duck.rows("SELECT 1 FROM b LIMIT 1"):
            return rows.none()
        duck.attach("a", rows.numbered(key))
        return _picked(duck, rows, f"SELECT a.f, a.r FROM a SEMI JOIN b ON {_equal(key)}")


def _ascending(rows: RowSet, key: list[str]) -> bool:
    """Whether the key's first column only rises, as it often does; that proves the key unique at little cost."""
    last = None
    for batch in rows.stream(key[:1]).batches:
        values = batch.column(0) if last is None else pa.concat_arrays([last, batch.column(0)])
        if values.null_count or pc.less(values[:-1], values[1:]).false_count:
            return False
        last = values[-1:]
    return True


def losers(rows: RowSet, key: list[str], cursor: str | None, bench: Workbench) -> RowSet:
    """All but one row of each key: the one with the greatest `cursor`, and on a tie the last."""
    order = (f"c{len(key)} DESC NULLS LAST, " if cursor else "") + "f DESC, r DESC"
    with _session(bench) as duck:
        duck.attach("a", rows.numbered([*key, cursor] if cursor else key))
        rank = f"row_number() OVER (PARTITION BY {_listed(key)} ORDER BY {order})"
        return _picked(duck, rows, f"SELECT f, r FROM a QUALIFY {rank} > 1")


def paired(rows: RowSet, others: RowSet, columns: list[str], bench: Workbench, unique: bool) -> tuple[RowSet, RowSet]:
    """The rows of each set that match, one for one, an equal row of the other. `unique`: neither repeats a row."""
    if not (rows and others):
        return rows.none(), others.none()
    with _session(bench) as duck:
        small_first = len(rows) < len(others)
        duck.attach("rows", rows.numbered(columns))
        duck.attach("others", others.numbered(columns))
        copy = "1" if unique else f"row_number() OVER (PARTITION BY {_listed(columns)} ORDER BY f, r)"
        sides = [f"(SELECT *, {copy} AS n FROM rows) a", f"(SELECT *, {copy} AS n FROM others) b"]
        joined = " JOIN ".join(reversed(sides) if small_first else sides)
        duck.execute(
            f"CREATE TABLE pairs AS SELECT a.f, a.r, b.f AS f2, b.r AS r2 FROM {joined}"
            f" ON {_equal(columns)} AND a.n = b.n"
        )
        return _picked(duck, rows, "SELECT f, r FROM pairs"), _picked(duck, others, "SELECT f2, r2 FROM pairs")
