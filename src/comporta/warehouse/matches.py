"""Finds equal keys and rows. Null equals null, and text compares exactly.

DuckDB can answer every question here. `few_rows`, `dense_keys` and `many_keys` are short cuts for the commonest cases.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.warehouse.dense_keys import dense_keys, dense_span
from comporta.warehouse.few_rows import MOST_ROWS, few_rows
from comporta.warehouse.filters import in_range, near
from comporta.warehouse.rowset import Part, RowSet, RowTest

if TYPE_CHECKING:
    from comporta.columnar.duck import Duck

_MANY_KEYS = 500_000
"""DuckDB holds fewer in memory, and then need not put the rows that it looks up on the disk."""
_MOST_FILES = 400
"""Looking for an order among more would compare too many pairs of files."""


@contextmanager
def _session(runtime: Runtime, **tables: Stream) -> Iterator[Duck]:
    with runtime.duckdb() as duck:
        # DuckDB cannot size a stream, so the right side of a join, which it holds, is chosen here.
        duck.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
        duck.execute("SET preserve_insertion_order = false")
        for name, stream in tables.items():
            duck.attach(name, stream)
        yield duck


def _listed(columns: list[str]) -> str:
    return ", ".join(f"c{place}" for place in range(len(columns)))


def _equal(columns: list[str], trimmed: Container[str] = ()) -> str:
    """The `trimmed` columns are compared without spaces around them or zeros before."""

    def value(side: str, place: int) -> str:
        return f"ltrim(trim({side}.c{place}), '0')" if columns[place] in trimmed else f"{side}.c{place}"

    return " AND ".join(f"{value('a', at)} IS NOT DISTINCT FROM {value('b', at)}" for at in range(len(columns)))


def _picked(duck: Duck, rows: RowSet, query: str) -> RowSet:
    return rows.at(duck.stream(f"SELECT * FROM ({query}) ORDER BY 1"))


def found_in(rows: RowSet, others: RowSet, key: list[str], runtime: Runtime, trimmed: bool = False) -> RowSet:
    """The `rows` that equal one of `others` in these columns. `trimmed` ignores the padding of text."""
    if not (rows and others):
        return rows.none()
    if pa.types.is_integer(rows.schema.field(key[0]).type) and (dense := dense_keys(others, key)):
        return rows.where(
            RowTest(key, lambda file: dense.cover(file.bounds(key[0])), lambda batch: dense.contain(batch.column(0)))
        )
    if not trimmed and (few := few_rows(others, key, rows)):
        return few.equals_in(rows, key, runtime.cancellation)
    if not trimmed and len(others) > _MANY_KEYS:
        from comporta.warehouse import many_keys

        if both := many_keys.overlap(rows, others, key, runtime):
            return both.found
    with _session(runtime, a=rows.numbered(key), b=others.numbered(key)) as duck:
        texts = [name for name in key if trimmed and rows.schema.field(name).type == pa.string()]
        return _picked(duck, rows, f"SELECT a.f, a.r FROM a SEMI JOIN b ON {_equal(key, texts)}")


def repeated(rows: RowSet, key: list[str], runtime: Runtime) -> RowSet:
    """The rows whose key another row has too."""
    if len(rows) < 2 or len(dense_keys(rows, key) or ()) == len(rows):
        return rows.none()
    if few := few_rows(rows, key, rows):
        return few.repeated()
    from comporta.warehouse import many_keys

    if (repeats := many_keys.repeated(rows, key, runtime)) is not None:
        return repeats
    with _session(runtime, keys=rows.numbered(key)) as duck:
        duck.execute(f"CREATE TABLE b AS SELECT {_listed(key)} FROM keys GROUP BY ALL HAVING count(*) > 1")
        if not duck.rows("SELECT 1 FROM b LIMIT 1"):
            return rows.none()
        duck.attach("a", rows.numbered(key))
        return _picked(duck, rows, f"SELECT a.f, a.r FROM a SEMI JOIN b ON {_equal(key)}")


class Compared(NamedTuple):
    found: RowSet
    """The rows that have one of the keys."""
    distinct: int
    """The different keys that there are."""
    unknown: Callable[[], RowSet]
    """Gives the keys that no row has."""


def compared(rows: RowSet, keys: RowSet, key: list[str], runtime: Runtime) -> Compared:
    """Sets rows against a list of keys. Many keys, unless they are close integers, are read only once."""
    if rows and len(keys) > MOST_ROWS and not dense_span(keys, key):
        from comporta.warehouse import many_keys

        if both := many_keys.overlap(rows, keys, key, runtime):
            return Compared(both.found, both.distinct, lambda: both.unknown)
    found, rivals = found_in(rows, keys, key, runtime), repeated(keys, key, runtime)
    distinct = len(keys) - (len(losers(rivals, key, None, runtime)) if rivals else 0)
    return Compared(found, distinct, cache(lambda: keys - found_in(keys, found, key, runtime)))


def losers(rows: RowSet, key: list[str], cursor: str | None, runtime: Runtime) -> RowSet:
    """The rows that lose to another of the same key: the greatest `cursor` wins, and on a tie the last."""
    order = (f"c{len(key)} DESC NULLS LAST, " if cursor else "") + "f DESC, r DESC"
    with _session(runtime, a=rows.numbered([*key, cursor] if cursor else key)) as duck:
        rank = f"row_number() OVER (PARTITION BY {_listed(key)} ORDER BY {order})"
        return _picked(duck, rows, f"SELECT f, r FROM a QUALIFY {rank} > 1")


def outranked(rows: RowSet, others: RowSet, key: list[str], cursor: str, runtime: Runtime) -> RowSet:
    """Those of `rows` whose key one of `others` has, with a greater `cursor`. Null is the least."""
    if not (rows and others):
        return rows.none()
    with _session(runtime, a=rows.numbered([*key, cursor]), b=others.numbered([*key, cursor])) as duck:
        mine, theirs = f"a.c{len(key)}", f"b.c{len(key)}"
        greater = f"({theirs} > {mine} OR ({mine} IS NULL AND {theirs} IS NOT NULL))"
        return _picked(duck, rows, f"SELECT a.f, a.r FROM a SEMI JOIN b ON {_equal(key)} AND {greater}")


def paired(rows: RowSet, others: RowSet, columns: list[str], runtime: Runtime, unique: bool) -> tuple[RowSet, RowSet]:
    """The rows of each set that match, one for one, an equal row of the other. `unique`: neither repeats a row."""
    if not (rows and others):
        return rows.none(), others.none()
    if (column := _sorting_column(rows, others, columns)) is None:
        if len(rows) > MOST_ROWS and _identical(rows, others, columns, runtime):
            return rows, others
        return _joined(rows, others, columns, runtime, unique)
    # File by file, each against the few rows in its range: the joins stay small, and most are not needed at all.
    # One join of all the rows makes a verify 59% dearer.
    mine, left = rows.none(), others
    for part in sorted(rows.parts.values(), key=lambda part: _neighbours(part, rows, others, column)):
        runtime.cancellation.check()
        one = rows.with_parts([part])
        # The file may have been written in a narrower type than it is read as.
        low, high = pa.array(part.file.bounds(column)[1:]).cast(rows.schema.field(column).type).to_pylist()
        other = in_range(near(left, one, [column]), column, ge=low, le=high)
        if other and not _identical(one, other, columns, runtime):
            sure, its = _aligned(one, other, columns, column)
            one, other = _joined(one - sure, other - its, columns, runtime, unique)
            one, other = one | sure, other | its
        if other:
            mine, left = mine | one, left - other
    return mine, others - left


def _neighbours(part: Part, rows: RowSet, others: RowSet, column: str) -> int:
    return len(near(others, rows.with_parts([part]), [column]).parts)


def _sorting_column(rows: RowSet, others: RowSet, columns: list[str]) -> str | None:
    """A column by which the files of both sets lie roughly in order."""
    if (len(rows.parts) == 1 and len(rows) <= MOST_ROWS) or max(len(rows.parts), len(others.parts)) > _MOST_FILES:
        return None
    bounds = {name: [file.bounds(name) for file in (*rows.files, *others.files)] for name in columns}
    costs = {
        name: sum(_neighbours(part, rows, others, name) for part in rows.parts.values())
        for name, found in bounds.items()
        if all(each.nulls == 0 and each.low is not None and type(each.low) is type(found[0].low) for each in found)
        and rows.schema.field(name).type == others.schema.field(name).type
    }
    best = min(costs, key=costs.__getitem__, default=None)
    return best if best and costs[best] <= 3 * (len(rows.parts) + len(others.parts)) else None


def _identical(one: RowSet, other: RowSet, columns: list[str], runtime: Runtime) -> bool:
    """Whether both have the same rows in the same order. It stops at the first that differs."""
    if len(one) != len(other):
        return False
    theirs, waiting = other.stream(columns).batches, None
    for batch in one.stream(columns).batches:
        runtime.cancellation.check()
        while len(batch):
            waiting = waiting or next(theirs)
            size = min(len(batch), len(waiting))
            if not batch[:size].equals(waiting[:size]):
                return False
            batch, waiting = batch[size:], waiting[size:]
    return True


def _aligned(one: RowSet, other: RowSet, columns: list[str], by: str) -> tuple[RowSet, RowSet]:
    """Some of the pairs of a file's rows: equal rows that stand equally far from the first with their value of `by`.

    Where few rows changed, that is nearly all of them, for much less than a join costs.
    """
    if len(other) > 2 * len(one) or any(one.schema.field(name) != other.schema.field(name) for name in columns):
        return one.none(), other.none()
    mine, theirs = (pa.Table.from_batches(rows.numbered(columns).batches) for rows in (one, other))
    own, their = (table.column(f"c{columns.index(by)}").combine_chunks() for table in (mine, theirs))

    def code(first_of_theirs: pa.Array, first: pa.Array) -> pa.Array:
        return pc.add(pc.shift_left(first_of_theirs.cast(pa.int64()), 32), pc.subtract(pa.arange(0, len(first)), first))

    firsts = pc.index_in(their, their)
    partners = pc.index_in(code(pc.index_in(own, their), pc.index_in(own, own)), code(firsts, firsts))
    equal = partners.is_valid()
    for name in mine.column_names[2:]:
        a, b = mine[name], theirs[name].take(partners)
        equal = pc.and_(equal, pc.coalesce(pc.equal(a, b), pc.and_(a.is_null(), b.is_null())))
    here = mine.select(["f", "r"]).filter(equal)
    there = theirs.select(["f", "r"]).take(partners.filter(equal.combine_chunks())).sort_by("f")
    return one.at(Stream(here.schema, iter(here.to_batches()))), other.at(Stream(here.schema, iter(there.to_batches())))


def _joined(rows: RowSet, others: RowSet, columns: list[str], runtime: Runtime, unique: bool) -> tuple[RowSet, RowSet]:
    if not (rows and others):
        return rows.none(), others.none()
    if max(len(rows), len(others)) <= MOST_ROWS and (few := few_rows(rows, columns, others)):
        return few.paired(others, columns, runtime.cancellation)
    with _session(runtime, rows=rows.numbered(columns), others=others.numbered(columns)) as duck:
        copy = "1" if unique else f"row_number() OVER (PARTITION BY {_listed(columns)} ORDER BY f, r)"
        sides = [f"(SELECT *, {copy} AS n FROM rows) a", f"(SELECT *, {copy} AS n FROM others) b"]
        joined = " JOIN ".join(reversed(sides) if len(rows) < len(others) else sides)
        duck.execute(
            f"CREATE TABLE pairs AS SELECT a.f, a.r, b.f AS f2, b.r AS r2 FROM {joined}"
            f" ON {_equal(columns)} AND a.n = b.n"
        )
        return _picked(duck, rows, "SELECT f, r FROM pairs"), _picked(duck, others, "SELECT f2, r2 FROM pairs")
