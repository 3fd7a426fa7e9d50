"""The four write modes, each from the stored rows and the arriving ones to what leaves and what enters."""

from dataclasses import dataclass
from datetime import date

from comporta.api.jobs import Staged
from comporta.api.records import Counts, RunWarning
from comporta.columnar.json_rows import describe_row
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import find_column, require_column
from comporta.columnar.types import is_time, stamped_schema
from comporta.model.contexts import OPEN, Window
from comporta.model.errors import DataError
from comporta.model.i18n import _, number
from comporta.model.loads import WriteMode
from comporta.model.share import Share
from comporta.warehouse import load_warnings, matches
from comporta.warehouse.changes import Plan, Planner, Reach
from comporta.warehouse.clock_columns import steady_columns
from comporta.warehouse.filters import in_share, near, of_flows, oldest_day, with_null, within
from comporta.warehouse.partitions import fitted
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.schema import new_columns, next_schema, schema_warnings
from comporta.warehouse.two_agents import loaded_twice


@dataclass(frozen=True)
class Load:
    mode: WriteMode
    share: Share
    key: list[str]
    window: Window
    window_column: str | None = None
    cursor_column: str | None = None
    uses_cursor: bool = False
    key_kept: bool = True
    """False where the key is only this load's, so that stored rows may break it."""
    clock_columns: frozenset[str] = frozenset()
    """In lower case."""
    snapshot: bool = False
    """The flow gives only today's state, so the rows of earlier days cannot be read again."""
    whole_source: bool = False
    """The arriving rows are to be the source's as they are, so no two are states of one row."""
    asked_from: date | None = None
    """Of a window that was stretched back, the first day that was asked for."""
    keeps_newer: bool = False
    """The source holds several states of a row, so one that is read again may be older than the stored one."""
    only_arriving: bool = False
    """A column that no longer arrives keeps its stored values."""


def plan_load(planner: Planner, staged: Staged, load: Load) -> Plan:
    snapshot, runtime = planner.snapshot, planner.runtime
    written = stamped_schema(staged.columns)
    share = in_share(snapshot.rows, load.share)
    replaced = replaced_rows(share, load, runtime)
    spared = _before_the_source(replaced, RowSet.of(planner.staging.filesystem, written, staged.files), load, runtime)
    replaced -= spared
    schema = next_schema(snapshot.rows, written, replaces_all=len(replaced) == len(snapshot.rows))
    if planner.partitioning:
        fitted(planner.partitioning, written)
    stored = (snapshot.rows - replaced).read_as(schema)
    arrived = RowSet.of(planner.staging.filesystem, schema, staged.files)
    columns, key = compared_columns(arrived, load, runtime), key_columns(arrived, load)
    winners, warnings = one_per_key(arrived, load, runtime)
    winners -= older_states(winners, share.read_as(schema), load, runtime)
    warnings += load_warnings.days_spared(spared, load.window_column or "", runtime)
    warnings += load_warnings.share_adopted(replaced, replaced, winners, key or columns, load.share, runtime)
    if load.snapshot and replaced:
        warnings += load_warnings.snapshots_lost(replaced, winners, window_column(share, load), runtime)

    overwritten = matches.found_in(near(stored, winners, key), winners, key, runtime) if key else stored.none()
    refuse_broken_key(overwritten, load, runtime)
    warnings += load_warnings.keys_taken(overwritten - share, key, runtime)
    warnings += doubled(stored - share, arrived, load, runtime)
    unchanged = arrived.none()
    if load.mode == "upsert":
        own = overwritten & share
        if cursor := find_column(load.cursor_column or "", columns):
            # A row whose cursor moved has changed, which spares reading the rest of it.
            own = matches.found_in(near(own, winners, [cursor]), winners, [cursor], runtime)
        same, unchanged = matches.paired(own, near(winners, own, key), columns, runtime, unique=True)
        overwritten -= same
    elif load.mode == "append":
        # A row beyond the share's greatest cursor has no equal there, so it needs no rule of its own.
        cursor = require_column(load.cursor_column or "", columns, "load_type_column")
        own = matches.found_in(near(share.read_as(schema), arrived, [cursor]), arrived, [cursor], runtime)
        both = [name for name in columns if find_column(name, written.names) and find_column(name, share.schema.names)]
        same, again = matches.paired(own, near(arrived, own, [cursor]), both, runtime, unique=False)
        if load.uses_cursor:
            unchanged = again
            warnings += load_warnings.append_changed(own - same, arrived - again, cursor, runtime)
        else:
            warnings += load_warnings.cursor_unused(again, cursor, runtime)
    elif load.mode == "replace_all" and load.window_column and load.window != OPEN:
        warnings += load_warnings.window_narrowed(share, load.window_column, load.window, runtime)
    elif load.mode == "replace_window" and share:
        warnings += load_warnings.window_nulls(share, window_column(share, load), runtime)

    added = winners - unchanged
    if added or replaced or new_columns(snapshot.rows, written):
        warnings += schema_warnings(share, written, schema)
    counts = Counts(
        inserted=len(added) - len(overwritten),
        updated=len(overwritten),
        deleted=len(replaced),
        unchanged=len(unchanged),
        duplicates=len(arrived) - len(winners),
    )
    # The rows of a whole table that is replaced may no longer fit the new schema, so they keep the old.
    removed = (replaced | overwritten).read_as(schema if stored else snapshot.schema)
    return Plan(schema, removed, added.read_as(written), counts, warnings, Reach(replaced, len(added)))


def _before_the_source(replaced: RowSet, arrived: RowSet, load: Load, runtime: Runtime) -> RowSet:
    """Those on stretched days that lie before the source's oldest. It may hold only today's rows."""
    if not (replaced and load.asked_from):
        return replaced.none()
    column = window_column(replaced, load)
    first = min(load.asked_from, oldest_day(arrived, column, runtime.zone) or load.asked_from)
    return replaced - within(replaced, column, Window(first=first, last=load.window.last), runtime.zone)


def older_states(winners: RowSet, stored: RowSet, load: Load, runtime: Runtime) -> RowSet:
    """The arriving rows that lose to a stored one with their key and a greater cursor."""
    key = key_columns(winners, load)
    if not (load.keeps_newer and key and (cursor := find_column(load.cursor_column or "", winners.data_columns))):
        return winners.none()
    rivals = matches.found_in(near(stored, winners, key), winners, key, runtime)
    return matches.outranked(winners, rivals, key, cursor, runtime)


def compared_columns(arrived: RowSet, load: Load, runtime: Runtime) -> list[str]:
    kept = {name.casefold() for name in (*load.key, load.cursor_column or "", load.window_column or "")}
    return steady_columns(arrived, load.clock_columns, kept, runtime.zone)


def key_columns(rows: RowSet, load: Load) -> list[str]:
    return [require_column(name, rows.data_columns, "key_columns") for name in load.key]


def refuse_broken_key(stored: RowSet, load: Load, runtime: Runtime) -> None:
    if not load.key_kept and stored and (rivals := matches.repeated(stored, key := key_columns(stored, load), runtime)):
        raise DataError(
            _(
                "stored rows that share their PrimaryKeys with another: {count}, such as {example}.",
                count=number(len(rivals)),
                example=describe_row(rivals.first(key), runtime.zone),
            ),
            _("Add a column to PrimaryKeys, or load the table again with --context Total."),
        )


def replaced_rows(share: RowSet, load: Load, runtime: Runtime) -> RowSet:
    if load.mode == "replace_all":
        return share
    if load.mode != "replace_window" or not share:
        return share.none()
    return within(share, window_column(share, load), load.window, runtime.zone)


def doubled(others: RowSet, arrived: RowSet, load: Load, runtime: Runtime) -> list[RunWarning]:
    if load.key or not (load.share.other_agents and arrived and (others := of_flows(others, {load.share.flow}))):
        return []
    if load.mode == "append":
        cursor = [require_column(load.cursor_column or "", arrived.data_columns, "load_type_column")]
        others = matches.found_in(near(others, arrived, cursor), arrived, cursor, runtime)
    else:
        others = replaced_rows(others, load, runtime)
    return loaded_twice(others, arrived, compared_columns(arrived, load, runtime), load.share, runtime)


def window_column(share: RowSet, load: Load) -> str:
    column = find_column(load.window_column or "", share.schema.names)
    if column is None or not is_time(share.schema.field(column).type):
        raise DataError(
            _("the stored rows have no date column {column} to cut the window by.", column=load.window_column),
            _("Load them again with --context Total."),
        )
    return column


def one_per_key(arrived: RowSet, load: Load, runtime: Runtime) -> tuple[RowSet, list[RunWarning]]:
    key = key_columns(arrived, load)
    if not (key and (rivals := matches.repeated(arrived, key, runtime))):
        return arrived, []
    cursor = find_column(load.cursor_column or "", arrived.data_columns)
    losers = matches.losers(rivals, key, cursor, runtime)
    winners = rivals - losers
    differing = losers - matches.found_in(losers, winners, compared_columns(arrived, load, runtime), runtime)
    tied = differing
    if cursor and not load.whole_source:
        # At different cursor values, they are states of one row. One with none would come again alone, and win.
        tied = matches.found_in(differing, winners, [*key, cursor], runtime) | with_null(differing, cursor)
    return arrived - losers, load_warnings.duplicate_keys(tied, differing, key, runtime)
