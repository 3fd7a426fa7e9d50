"""How one set of rows differs from another, in counts, samples and months."""

from collections import defaultdict
from dataclasses import dataclass

from comporta.api.records import Month, Sample
from comporta.columnar.json_rows import json_rows
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import find_column
from comporta.columnar.types import is_time, type_name
from comporta.model.errors import DataError
from comporta.warehouse import matches
from comporta.warehouse.changes import Plan
from comporta.warehouse.filters import near
from comporta.warehouse.rowset import RowSet

SAMPLE_ROWS = 5


@dataclass(frozen=True)
class Difference:
    key: list[str]
    gained: RowSet
    lost: RowSet
    changed_to: RowSet
    changed_from: RowSet
    """The old rows whose keys those of `changed_to` have. Without a key, a changed row is lost and gained."""


def difference(
    old: RowSet, new: RowSet, key: list[str], columns: list[str], runtime: Runtime, also: RowSet | None = None
) -> Difference:
    """Compares the rows in these columns. A row of `also` is never lost, but a new row may equal it or have its key."""
    same_old, same_new = matches.paired(old, new, columns, runtime, unique=bool(key))
    old, new = old - same_old, new - same_new
    if also:
        also = matches.found_in(near(also, new, key or columns), new, key or columns, runtime)
        new -= matches.paired(also, new, columns, runtime, unique=bool(key))[1]
    changed_from = changed_to = new.none()
    if key:
        changed_from = matches.found_in(near(old | also if also else old, new, key), new, key, runtime)
        changed_to = matches.found_in(near(new, changed_from, key), changed_from, key, runtime)
    return Difference(key, new - changed_to, old - changed_from, changed_to, changed_from)


def planned_difference(plan: Plan, key: list[str], runtime: Runtime) -> Difference:
    """What a plan really changes: a row that leaves and comes back is neither."""
    old, new = plan.removed.read_as(plan.schema), plan.added.read_as(plan.schema)
    key = list(filter(None, (find_column(name, plan.schema.names) for name in key)))
    try:
        return difference(old, new, key, new.data_columns, runtime)
    except DataError:
        # The old rows do not fit the new types, so none of them comes back as it was.
        return Difference(key, new, plan.removed, new.none(), new.none())


def sample_of(rows: RowSet, table: int, change: str, runtime: Runtime) -> Sample:
    """All these rows, which are few."""
    columns = rows.data_columns
    shown = [row for batch in rows.stream(columns).batches for row in json_rows(batch, runtime.zone)]
    types = [type_name(rows.schema.field(column).type) for column in columns]
    return Sample(table_id=table, change=change, columns=columns, types=types, rows=shown)


def samples(found: Difference, table: int, names: tuple[str, str, str], runtime: Runtime) -> list[Sample]:
    """A few of the gained, changed and lost rows, under these `names`."""
    result = []
    for name, rows in zip(names, (found.gained, found.changed_to, found.lost), strict=True):
        if not (head := rows.head(SAMPLE_ROWS)):
            continue
        sample, before = sample_of(head, table, name, runtime), []
        if rows is found.changed_to and found.key:
            stored = matches.found_in(near(found.changed_from, head, found.key), head, found.key, runtime)
            old, shown = sample_of(stored, table, name, runtime).rows, sample.rows
            before = [next(each for each in old if all(each[key] == row[key] for key in found.key)) for row in shown]
        result.append(sample.model_copy(update={"before": before}))
    return result


def by_month(found: Difference, table: int, preferred: str | None, runtime: Runtime) -> list[Month]:
    """Counts the difference by month: of the `preferred` column if it holds times, or else of the first that does."""
    # A column that is being retyped may be text in the rows that leave.
    texts = {each.name for each in found.lost.schema if not is_time(each.type)}
    times = [name for name in found.gained.data_columns if is_time(found.gained.schema.field(name).type)]
    times = [name for name in times if name not in texts]
    column = find_column(preferred or "", times) or next(iter(times), None)
    sets = {"missing": found.gained, "extra": found.lost, "different": found.changed_to}
    if column is None or not any(sets.values()):
        return []
    counts: dict[str | None, dict[str, int]] = defaultdict(lambda: dict.fromkeys(sets, 0))
    with runtime.duckdb() as duck:
        for name, rows in sets.items():
            duck.attach("rows", rows.numbered([column]))
            for month, count in duck.rows("SELECT strftime(c0, '%Y-%m'), count(*) FROM rows GROUP BY ALL"):
                counts[month][name] = count
    months = sorted(counts, key=lambda month: month or "")
    return [Month(table_id=table, column=column, month=month, **counts[month]) for month in months]
