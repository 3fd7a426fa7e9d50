"""One plan for each write mode: from the stored rows and the arriving ones to what leaves and what enters."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyarrow as pa

from comporta.api.jobs import Staged
from comporta.api.records import Counts, RunWarning
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import find_column, require_column
from comporta.columnar.types import stamped_schema
from comporta.model.contexts import OPEN, Window
from comporta.model.loads import WriteMode
from comporta.warehouse import load_warnings, matches
from comporta.warehouse.changes import Plan, Planner, Reach, checked_partitioning
from comporta.warehouse.filters import in_share, near, oldest_day, within
from comporta.warehouse.plans import arrival
from comporta.warehouse.plans.arrival import Load
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.schema import new_columns, next_schema, schema_warnings


def plan_load(planner: Planner, staged: Staged, load: Load) -> Plan:
    return PLANS[load.mode](planner, staged, load)


def plan_replace_all(planner: Planner, staged: Staged, load: Load) -> Plan:
    """The arriving rows take the place of the whole share."""
    share = in_share(planner.snapshot.rows, load.share)
    merge = _merge(planner, staged, load, share, replaced=share)
    if load.window_column and load.window != OPEN:
        merge.warnings.extend(load_warnings.window_narrowed(share, load.window_column, load.window, planner.runtime))
    return _plan(planner, merge)


def plan_replace_window(planner: Planner, staged: Staged, load: Load) -> Plan:
    """The arriving rows take the place of the share's rows in the window."""
    share, runtime = in_share(planner.snapshot.rows, load.share), planner.runtime
    in_window = arrival.replaced_rows(share, load, runtime)
    arrived = RowSet.of(planner.staging.filesystem, stamped_schema(staged.columns), staged.files)
    spared = _before_the_source(in_window, arrived, load, runtime)
    notices = load_warnings.days_spared(spared, load.window_column or "", runtime)
    merge = _merge(planner, staged, load, share, in_window - spared, notices)
    if share:
        merge.warnings.extend(load_warnings.window_nulls(share, arrival.window_column(share, load), runtime))
    return _plan(planner, merge)


def plan_upsert(planner: Planner, staged: Staged, load: Load) -> Plan:
    """An arriving row overwrites the stored one with its key, unless the two are equal."""
    share, runtime = in_share(planner.snapshot.rows, load.share), planner.runtime
    merge = _merge(planner, staged, load, share, replaced=share.none())
    own, winners = merge.overwritten & share, merge.winners
    if cursor := find_column(load.cursor_column or "", merge.columns):
        # A row whose cursor moved has changed, which spares reading the rest of it.
        own = matches.found_in(near(own, winners, [cursor]), winners, [cursor], runtime)
    same, unchanged = matches.paired(own, near(winners, own, merge.key), merge.columns, runtime, unique=True)
    return _plan(planner, merge._replace(overwritten=merge.overwritten - same, unchanged=unchanged))


def plan_append(planner: Planner, staged: Staged, load: Load) -> Plan:
    """The arriving rows are added, less those that the cursor only read again."""
    share, runtime = in_share(planner.snapshot.rows, load.share), planner.runtime
    merge = _merge(planner, staged, load, share, replaced=share.none())
    arrived, cursor = merge.arrived, require_column(load.cursor_column or "", merge.columns, "load_type_column")
    # A row beyond the share's greatest cursor has no equal there, so it needs no rule of its own.
    own = matches.found_in(near(share.read_as(arrived.schema), arrived, [cursor]), arrived, [cursor], runtime)
    written, stored = merge.written.names, share.schema.names
    both = [name for name in merge.columns if find_column(name, written) and find_column(name, stored)]
    same, again = matches.paired(own, near(arrived, own, [cursor]), both, runtime, unique=False)
    if not load.uses_cursor:
        merge.warnings.extend(load_warnings.cursor_unused(again, cursor, runtime))
        return _plan(planner, merge)
    merge.warnings.extend(load_warnings.append_changed(own - same, arrived - again, cursor, runtime))
    return _plan(planner, merge._replace(unchanged=again))


PLANS: dict[WriteMode, Callable[[Planner, Staged, Load], Plan]] = {
    "replace_all": plan_replace_all,
    "replace_window": plan_replace_window,
    "upsert": plan_upsert,
    "append": plan_append,
}
"""A new write mode is a function here, and a row of `MODES` in model/loads.py."""


class _Merge(NamedTuple):
    """The arriving rows, set against the stored ones."""

    written: pa.Schema
    """That of the staged files. `arrived` is read as the table's next schema."""
    key: list[str]
    columns: list[str]
    """Those by which two rows are equal."""
    share: RowSet
    replaced: RowSet
    """The stored rows that leave, whatever arrives."""
    overwritten: RowSet
    """The other stored rows that have an arriving key."""
    arrived: RowSet
    winners: RowSet
    """The arriving rows, one for each key."""
    unchanged: RowSet
    """The winners that are stored already."""
    warnings: list[RunWarning]


def _merge(
    planner: Planner, staged: Staged, load: Load, share: RowSet, replaced: RowSet, notices: Sequence[RunWarning] = ()
) -> _Merge:
    """What every mode does: settles the schema, picks a row for each key, and finds the rows that those overwrite."""
    snapshot, runtime = planner.snapshot, planner.runtime
    written = stamped_schema(staged.columns)
    schema = next_schema(snapshot.rows, written, replaces_all=len(replaced) == len(snapshot.rows))
    if planner.partitioning:
        checked_partitioning(planner.partitioning, written)
    stored = (snapshot.rows - replaced).read_as(schema)
    arrived = RowSet.of(planner.staging.filesystem, schema, staged.files)
    columns, key = arrival.compared_columns(arrived, load, runtime), arrival.key_columns(arrived, load)
    winners, warnings = arrival.one_per_key(arrived, load, runtime)
    winners -= arrival.older_states(winners, share.read_as(schema), load, runtime)
    warnings += notices
    warnings += load_warnings.share_adopted(replaced, replaced, winners, key or columns, load.share, runtime)
    if load.snapshot and replaced:
        warnings += load_warnings.snapshots_lost(replaced, winners, arrival.window_column(share, load), runtime)
    overwritten = matches.found_in(near(stored, winners, key), winners, key, runtime) if key else stored.none()
    arrival.refuse_broken_key(overwritten, load, runtime)
    warnings += load_warnings.keys_taken(overwritten - share, key, runtime)
    warnings += arrival.doubled(stored - share, arrived, load, runtime)
    return _Merge(written, key, columns, share, replaced, overwritten, arrived, winners, arrived.none(), warnings)


def _plan(planner: Planner, merge: _Merge) -> Plan:
    snapshot, schema, replaced, warnings = planner.snapshot, merge.arrived.schema, merge.replaced, merge.warnings
    added = merge.winners - merge.unchanged
    if added or replaced or new_columns(snapshot.rows, merge.written):
        warnings += schema_warnings(merge.share, merge.written, schema)
    counts = Counts(
        inserted=len(added) - len(merge.overwritten),
        updated=len(merge.overwritten),
        deleted=len(replaced),
        unchanged=len(merge.unchanged),
        duplicates=len(merge.arrived) - len(merge.winners),
    )
    # The rows of a whole table that is replaced may no longer fit the new schema, so they keep the old.
    removed = (replaced | merge.overwritten).read_as(schema if len(replaced) < len(snapshot.rows) else snapshot.schema)
    return Plan(schema, removed, added.read_as(merge.written), counts, warnings, Reach(replaced, len(added)))


def _before_the_source(replaced: RowSet, arrived: RowSet, load: Load, runtime: Runtime) -> RowSet:
    """The rows on stretched days before the source's oldest. They stay, since it may hold only today's rows."""
    if not (replaced and load.asked_from):
        return replaced.none()
    column = arrival.window_column(replaced, load)
    first = min(load.asked_from, oldest_day(arrived, column, runtime.zone) or load.asked_from)
    return replaced - within(replaced, column, Window(first=first, last=load.window.last), runtime.zone)
