"""Many rows without a cursor are read again only when their count changes. This finds what an equal count hides."""

from comporta.api.jobs import Cursor, LoadResult
from comporta.columnar.stream import find_column
from comporta.model.cursors import MANY_NULLS
from comporta.tenant.runs.attempt import Attempt
from comporta.tenant.runs.read import arrived_rows, read_source
from comporta.tenant.runs.request import RunSpec
from comporta.warehouse.filters import with_null
from comporta.warehouse.matches import found_in


def read_with_new_nulls(attempt: Attempt, spec: RunSpec, cursor: Cursor) -> LoadResult:
    """If some of them gained a cursor and the count stayed, as many others are new, and all are read."""
    result, starts = read_source(attempt, spec, cursor), cursor.readers or {}
    many = {name: nulls for name in starts if (nulls := starts[name].nulls) and nulls.count > MANY_NULLS}
    same_count = any(
        many[name].last_key is None and many[name] == result.readings[name].nulls
        for name in many.keys() & result.readings
    )
    if not (same_count and _some_gained_one(attempt, result)):
        return result
    all_nulls = {name: start.model_copy(update={"nulls": None}) for name, start in starts.items()}
    return read_source(attempt, spec, cursor.model_copy(update={"readers": all_nulls}))


def _some_gained_one(attempt: Attempt, result: LoadResult) -> bool:
    spec = attempt.spec
    with attempt.host.holder.hold(spec.table_refs):
        for target, (arrived, key) in zip(spec.targets, arrived_rows(attempt, result), strict=True):
            stored = spec.tenant.snapshot(target.id).rows
            cursor = find_column(spec.cursor_column or "", stored.schema.names)
            names = [find_column(name, stored.schema.names) or name for name in key]
            if (
                cursor
                and key
                and found_in(with_null(stored, cursor), arrived.read_as(stored.schema), names, attempt.runtime)
            ):
                return True
    return False
