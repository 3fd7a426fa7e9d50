"""The terms of a load, and what loads and repairs alike do with the rows that arrive."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo

from comporta.api.files import LOADED_AT, DataFile
from comporta.api.records import RunWarning
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import find_column, require_column
from comporta.columnar.times import as_column_value
from comporta.columnar.types import INSTANT, WALL_TIME, is_time
from comporta.model.contexts import Window
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.loads import MODES, ModeTraits, WriteMode
from comporta.model.messages import advise
from comporta.model.share import Share
from comporta.warehouse import load_warnings, matches
from comporta.warehouse.filters import near, of_flows, with_null, within
from comporta.warehouse.rowset import RowSet

_FAST_CLOCK = timedelta(minutes=1)
"""How far ahead a source's clock may be."""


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
    """Those that the flow's text shows to be the clock, in lower case."""
    snapshot: bool = False
    """The flow gives only today's state, so the rows of earlier days cannot be read again."""
    whole_source: bool = False
    """The arriving rows are to be the source's as they are, so no two are states of one row."""
    asked_from: date | None = None
    """The first day that was asked for, if the window was stretched back."""
    keeps_newer: bool = False
    """The source holds several states of a row, so one that is read again may be older than the stored one."""
    only_arriving: bool = False
    """A column that no longer arrives keeps its stored values."""
    typed_columns: frozenset[str] = frozenset()
    """Those that `TextDates` or `UtcTimes` names, casefolded. A repair that replaces every row may retype them."""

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
    """The columns by which two rows are equal: not those such as now(), which differ each time that a row is read."""
    kept = {name.casefold() for name in (*load.key, load.cursor_column or "", load.window_column or "")}

    def is_steady(name: str) -> bool:
        return not (name.casefold() in load.clock_columns or _is_clock(arrived, name, runtime.zone))

    return [name for name in arrived.data_columns if name.casefold() in kept or is_steady(name)] or arrived.data_columns


def key_columns(rows: RowSet, load: Load) -> list[str]:
    return [require_column(name, rows.data_columns, "key_columns") for name in load.key]


def refuse_broken_key(stored: RowSet, load: Load, runtime: Runtime) -> None:
    if not load.key_kept and stored and (rivals := matches.repeated(stored, key := key_columns(stored, load), runtime)):
        text = _("stored rows that share their PrimaryKeys with another: {count}, such as {example}.")
        raise DataError(
            load_warnings.with_example(text, rivals, key, runtime),
            advise(
                _("Add a column to PrimaryKeys, or load the table again with --context Total."),
                _("Add a column to PrimaryKeys, or load the table again with a Total run."),
                "run",
                context="Total",
            ),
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
    return load_warnings.loaded_twice(others, arrived, compared_columns(arrived, load, runtime), load.share, runtime)


def window_column(share: RowSet, load: Load) -> str:
    column = find_column(load.window_column or "", share.schema.names)
    if column is None or not is_time(share.schema.field(column).type):
        raise DataError(
            _("the stored rows have no date column {column} to cut the window by.", column=load.window_column),
            advise(
                _("Load them again with --context Total."),
                _("Load them again with a Total run."),
                "run",
                context="Total",
            ),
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
    return arrived - losers, load_warnings.duplicate_keys(tied, differing, winners, key, runtime)


def _is_clock(arrived: RowSet, name: str, zone: tzinfo) -> bool:
    """Whether the column holds only times from during the read."""
    type = arrived.schema.field(name).type
    if type not in (INSTANT, WALL_TIME) or not arrived:
        return False
    end = datetime.now(UTC) + _FAST_CLOCK

    def during_the_read(file: DataFile, clock: tzinfo) -> bool:
        (nulls, low, high), start = file.bounds(name), file.bounds(LOADED_AT).low
        if nulls != 0 or start is None or not isinstance(low, datetime) or (low.tzinfo is None) != (type == WALL_TIME):
            return False
        return bool(as_column_value(start, type, clock) <= low and high <= as_column_value(end, type, clock))

    return any(all(during_the_read(file, clock) for file in arrived.files) for clock in (zone, UTC))
