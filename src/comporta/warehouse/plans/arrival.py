"""The terms of a load, and what loads and repairs alike do with the rows that arrive."""

from dataclasses import dataclass
from datetime import date

from comporta.api.records import RunWarning
from comporta.columnar.json_rows import describe_row
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import find_column, require_column
from comporta.columnar.types import is_time
from comporta.model.contexts import Window
from comporta.model.errors import DataError
from comporta.model.i18n import _, number
from comporta.model.loads import MODES, ModeTraits, WriteMode
from comporta.model.share import Share
from comporta.warehouse import load_warnings, matches
from comporta.warehouse.clock_columns import steady_columns
from comporta.warehouse.filters import near, of_flows, with_null, within
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.two_agents import loaded_twice


@dataclass(frozen=True)
class Load:
    """How rows arrive in one table."""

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

    @property
    def writes(self) -> ModeTraits:
        return MODES[self.mode]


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
    """The stored rows that leave, whatever arrives."""
    if not (share and load.writes.removes_rows):
        return share.none()
    return within(share, window_column(share, load), load.window, runtime.zone) if load.writes.by_window else share


def doubled(others: RowSet, arrived: RowSet, load: Load, runtime: Runtime) -> list[RunWarning]:
    """Warns of arriving rows that the flow has already loaded on another agent."""
    if load.key or not (load.share.other_agents and arrived and (others := of_flows(others, {load.share.flow}))):
        return []
    if load.writes.only_adds:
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
