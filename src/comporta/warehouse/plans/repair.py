"""Compares a share with what its source has, and plans just the difference: for verify, repair and reconcile."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from comporta.api.jobs import Staged
from comporta.api.records import Counts, RunWarning
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import find_column, require_column
from comporta.columnar.types import common_type, stamped_schema
from comporta.model.contexts import Window
from comporta.model.errors import DataError
from comporta.model.i18n import _, number
from comporta.model.messages import advise
from comporta.warehouse import load_warnings, matches
from comporta.warehouse.changes import Plan, Planner, Reach
from comporta.warehouse.difference import Difference, difference
from comporta.warehouse.filters import has_values, in_share, near, within
from comporta.warehouse.plans import arrival
from comporta.warehouse.plans.arrival import Load
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.schema import TypeChangeError, new_columns, next_schema, schema_warnings


@dataclass(frozen=True)
class Comparison:
    load: Load
    written: pa.Schema
    share: RowSet
    compared: RowSet
    """The share's rows that the read should have brought."""
    arrived: RowSet
    winners: RowSet
    found: Difference
    missing_columns: list[str]
    warnings: list[RunWarning]
    retyped: list[str]
    """The columns that take another type, so that every stored row must leave."""


def compare(
    planner: Planner, reads: list[tuple[Window, Staged]], load: Load, scope: Callable[[RowSet], RowSet]
) -> Comparison:
    """`scope` picks the rows that the reads stand for. Where windows overlap, the later read holds."""
    stored, runtime = planner.snapshot.rows, planner.runtime
    retyped = _retyped(stored, stamped_schema(reads[-1][1].columns), load)
    arrived, written = _arrived(planner, stored.read_as(_with_types(stored.schema, retyped)), reads, load)
    share = in_share(stored, load.share)
    compared = scope(share).read_as(arrived.schema)
    if retyped and len(compared) < len(stored):
        raise _would_stay(list(retyped), len(stored) - len(compared))
    others = share.read_as(arrived.schema) - compared
    winners, warnings = arrival.one_per_key(arrived, load, runtime)
    arrival.refuse_broken_key(share.read_as(arrived.schema), load, runtime)
    winners -= arrival.older_states(winners, others, load, runtime)
    columns = arrival.compared_columns(arrived, load, runtime)
    columns = [name for name in columns if find_column(name, written.names) or not load.only_arriving]
    if retyped:
        as_stored = _with_types(arrived.schema, {name: stored.schema.field(name).type for name in retyped})
        found = _all_differ(compared.read_as(as_stored), winners, arrival.key_columns(arrived, load), runtime)
    elif load.writes.only_adds:
        found = _only_added(compared, others, winners, columns, written, runtime)
        cursor = require_column(load.cursor_column or "", columns, "load_type_column")
        warnings += load_warnings.append_changed(found.lost, found.gained, cursor, runtime)
    else:
        found = difference(compared, winners, arrival.key_columns(arrived, load), columns, runtime, also=others)
    missing = new_columns(stored, written)
    return Comparison(load, written, share, compared, arrived, winners, found, missing, warnings, list(retyped))


def _retyped(stored: RowSet, written: pa.Schema, load: Load) -> dict[str, pa.DataType]:
    """The new types that the flow asks for by name. Rows are matched by key and window, so those keep theirs."""
    asked = load.typed_columns - {name.casefold() for name in (*load.key, load.window_column or "")}
    types = {each.name.casefold(): each.type for each in written if each.name.casefold() in asked}
    return {
        each.name: type
        for each in stored.schema
        if (type := types.get(each.name.casefold())) is not None
        and common_type(each.type, type) is None
        and has_values(stored, each.name)
    }


def _with_types(schema: pa.Schema, types: dict[str, pa.DataType]) -> pa.Schema:
    return pa.schema([each.with_type(types.get(each.name, each.type)) for each in schema])


def _all_differ(old: RowSet, new: RowSet, key: list[str], runtime: Runtime) -> Difference:
    changed_from = matches.found_in(old, new, key, runtime) if key else old.none()
    changed_to = matches.found_in(new, old, key, runtime) if key else new.none()
    return Difference(key, new - changed_to, old - changed_from, changed_to, changed_from)


def _would_stay(columns: list[str], count: int) -> DataError:
    return DataError(
        _(
            "to give {columns} another type, every row must be replaced, and this run would keep {count}.",
            columns=", ".join(columns),
            count=number(count),
        ),
        advise(
            _(
                "If only the source's rows should remain, run with --context Total, after 'table truncate' if "
                "it is shared."
            ),
            _("If only the source's rows should remain, run as Total. If the table is shared, empty it first."),
            "run",
            context="Total",
        ),
    )


def _arrived(
    planner: Planner, stored: RowSet, reads: list[tuple[Window, Staged]], load: Load
) -> tuple[RowSet, pa.Schema]:
    """The rows as the table's next schema, and the schema of their files."""
    schemas = [stamped_schema(staged.columns) for _window, staged in reads]
    arrived = RowSet.of(planner.staging.filesystem, stored.schema, [])
    for (window, staged), written in zip(reads, schemas, strict=True):
        try:
            schema = next_schema((stored or arrived).read_as(arrived.schema), written, replaces_all=False)
        except TypeChangeError as error:
            raise DataError(
                _("the rows cannot be compared: {cause}", cause=error.cause),
                advise(
                    _("Cast it back in the query, or load the table again with --context Total."),
                    _("Cast it back in the query, or load the table again with a Total run."),
                    "run",
                    context="Total",
                ),
            ) from None
        arrived = arrived.read_as(schema)
        if arrived and (column := find_column(load.window_column or "", schema.names)):
            arrived -= within(arrived, column, window, planner.runtime.zone)
        arrived |= RowSet.of(arrived.filesystem, schema, staged.files)
    # If one read's files do not fit, all are written again.
    return arrived, next((each for each in schemas if not set(each) <= set(arrived.schema)), schemas[-1])


def _only_added(
    old: RowSet, others: RowSet, new: RowSet, columns: list[str], written: pa.Schema, runtime: Runtime
) -> Difference:
    """Rows match in the columns that both sides have. One that matches is replaced only to fill a new column."""
    arriving = [name for name in columns if find_column(name, written.names)]
    shared = [name for name in arriving if has_values(old, name)] or arriving
    found = difference(old, new, [], shared, runtime, also=others)
    if not any(has_values(new, name) for name in arriving if name not in shared):
        return found
    kept, matched = matches.paired(old - found.lost, new - found.gained, shared, runtime, unique=False)
    unfilled = difference(kept, matched, [], arriving, runtime)
    return Difference([], found.gained, found.lost, unfilled.gained, unfilled.lost)


def plan_repair(planner: Planner, comparison: Comparison, removed: RowSet) -> Plan:
    """Adds what is missing, corrects what differs, and takes out those of the extra rows that are `removed`."""
    load, found, winners, runtime = comparison.load, comparison.found, comparison.winners, planner.runtime
    schema, key = winners.schema, found.key
    if comparison.retyped and (kept := found.lost - removed):
        raise _would_stay(comparison.retyped, len(kept))
    others = (planner.snapshot.rows - comparison.share).read_as(schema)
    taken = matches.found_in(near(others, found.gained, key), found.gained, key, runtime) if key else others.none()
    added = found.gained | found.changed_to
    warnings = comparison.warnings + load_warnings.keys_taken(taken, key, runtime)
    warnings += load_warnings.share_adopted(removed, comparison.compared, added.none(), key, load.share, runtime)
    warnings += arrival.doubled(others, comparison.arrived, load, runtime)
    if added or removed or comparison.missing_columns:
        warnings += schema_warnings(comparison.share, comparison.written, schema)
    counts = Counts(
        inserted=len(found.gained) - len(taken),
        updated=len(found.changed_to) + len(taken),
        deleted=len(removed),
        unchanged=len(winners) - len(added),
        duplicates=len(comparison.arrived) - len(winners),
    )
    reach = Reach(comparison.compared, len(comparison.compared) - len(removed) + len(found.gained))
    leaving = planner.snapshot.rows if comparison.retyped else removed | found.changed_from | taken
    return Plan(schema, leaving, added.read_as(comparison.written), counts, warnings, reach)
