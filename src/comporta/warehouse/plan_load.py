"""The four write modes, each from the stored rows and the arriving ones to what leaves and what enters."""

from dataclasses import dataclass

from comporta.api.files import AGENT_ID, FLOW_ID
from comporta.api.jobs import Staged
from comporta.api.records import Counts, RunWarning
from comporta.columnar.json_rows import describe_row
from comporta.columnar.stream import find_column, require_column
from comporta.columnar.types import data_fields, is_time, stamped_schema
from comporta.model.contexts import Window
from comporta.model.errors import DataError
from comporta.model.i18n import _, number
from comporta.model.loads import WriteMode
from comporta.model.share import Share
from comporta.warehouse import matching
from comporta.warehouse.changes import ChangeSet, Planner, change_set
from comporta.warehouse.filters import in_share, near, with_null, within, written_by
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.schema import next_schema, schema_warnings


@dataclass(frozen=True)
class Load:
    mode: WriteMode
    share: Share
    key: list[str]
    window: Window
    window_column: str | None = None
    cursor_column: str | None = None
    uses_cursor: bool = False


def plan_load(planner: Planner, staged: Staged, load: Load) -> ChangeSet:
    snapshot, bench = planner.snapshot, planner.bench
    written = stamped_schema(staged.columns)
    share = in_share(snapshot.rows, load.share)
    replaced = _replaced(share, load, planner)
    schema = next_schema(snapshot.rows, written, replaces_all=len(replaced) == len(snapshot.rows))
    stored = (snapshot.rows - replaced).read_as(schema)
    arrived = RowSet.of(planner.staging.filesystem, schema, staged.files)
    columns = [field.name for field in data_fields(schema)]
    key = [require_column(name, columns, "key_columns") for name in load.key]
    cursor = find_column(load.cursor_column, columns) if load.cursor_column else None
    warnings = _adopted(replaced, load.share)

    duplicates = overwritten = unchanged = arrived.none()
    if key:
        duplicates = _duplicates(arrived, key, cursor, planner, warnings)
        overwritten = matching.found_in(near(stored, arrived, key), arrived, key, bench)
        warnings += _taken(overwritten - share, key, planner)
    if load.mode == "upsert":
        own = overwritten - (overwritten - share)
        same, unchanged = matching.paired(own, near(arrived - duplicates, own, key), columns, bench, unique=True)
        overwritten -= same
    elif load.mode == "append" and load.uses_cursor and cursor:
        # A row beyond the share's greatest cursor has no equal there, so it needs no rule of its own.
        own = near(share.read_as(schema), arrived, [cursor])
        own = matching.found_in(own, arrived, [cursor], bench)
        same, unchanged = matching.paired(own, near(arrived, own, [cursor]), columns, bench, unique=False)
        warnings += _changed_in_place(own - same, arrived - unchanged, cursor, planner)
    elif load.mode == "replace_window" and share:
        warnings += _undated(share, load, planner)

    added = arrived - duplicates - unchanged
    if added or replaced:
        warnings += schema_warnings(share, written, schema)
    counts = Counts(
        inserted=len(added) - len(overwritten),
        updated=len(overwritten),
        deleted=len(replaced),
        unchanged=len(unchanged),
        duplicates=len(duplicates),
    )
    return change_set(planner, schema, replaced | overwritten, added.read_as(written), counts, warnings)


def _replaced(share: RowSet, load: Load, planner: Planner) -> RowSet:
    if load.mode == "replace_all":
        return share
    if load.mode != "replace_window" or not share:
        return share.none()
    column = find_column(load.window_column or "", share.schema.names)
    if column is None or not is_time(share.schema.field(column).type):
        raise DataError(
            _("the stored rows have no date column {column} to cut the window by.", column=load.window_column),
            _("Load them again with --context Total."),
        )
    return within(share, column, load.window, planner.bench.zone)


def _duplicates(
    arrived: RowSet, key: list[str], cursor: str | None, planner: Planner, warnings: list[RunWarning]
) -> RowSet:
    rivals = matching.repeated(arrived, key, planner.bench)
    if not rivals:
        return rivals
    losers = matching.losers(rivals, key, cursor, planner.bench)
    columns = [field.name for field in data_fields(arrived.schema)]
    if differing := losers - matching.found_in(losers, rivals - losers, columns, planner.bench):
        message = _(
            "rows dropped for a different row with the same key: {count}, such as {example}. "
            "If both should stay, add a column to key_columns.",
            count=number(len(differing)),
            example=describe_row(differing.first(key)[0], planner.bench.zone),
        )
        warnings.append(RunWarning(code="duplicate-keys", message=message))
    return losers


def _changed_in_place(unmatched: RowSet, surplus: RowSet, cursor: str, planner: Planner) -> list[RunWarning]:
    """A stored row did not come back, and another came with its cursor value: most likely itself, changed."""
    if not (suspects := matching.found_in(unmatched, surplus, [cursor], planner.bench)):
        return []
    message = _(
        "rows that were read again with other values, and so stand twice: {count}, such as {example}. "
        "Take columns that vary, such as now(), out of the query, or give the table a unique key.",
        count=number(len(suspects)),
        example=describe_row(suspects.first([cursor])[0], planner.bench.zone),
    )
    return [RunWarning(code="append-changed", message=message)]


def _undated(share: RowSet, load: Load, planner: Planner) -> list[RunWarning]:
    column = require_column(load.window_column or "", share.schema.names, "load_type_column")
    if not (undated := with_null(share, column)):
        return []
    message = _(
        "stored rows with a null {column}, which no window replaces: {count}, such as {example}. "
        "They may stand twice. Run the flow once with --context Total.",
        column=column,
        count=number(len(undated)),
        example=describe_row(undated.first(share.schema.names[:1])[0], planner.bench.zone),
    )
    return [RunWarning(code="window-nulls", message=message)]


def _taken(taken: RowSet, key: list[str], planner: Planner) -> list[RunWarning]:
    if not taken:
        return []
    [row] = taken.first([*key, FLOW_ID, AGENT_ID])
    message = _(
        "keys taken from another writer: {count}, such as {example} from flow:{flow} on agent {agent}. "
        "If both rows should stay, add a column that tells the sources apart to key_columns.",
        count=number(len(taken)),
        flow=row.pop(FLOW_ID),
        agent=row.pop(AGENT_ID),
        example=describe_row(row, planner.bench.zone),
    )
    return [RunWarning(code="keys-taken", message=message)]


def _adopted(removed: RowSet, share: Share) -> list[RunWarning]:
    if not (adopted := removed - written_by(removed, share)):
        return []
    [row] = adopted.first([FLOW_ID, AGENT_ID])
    message = _(
        "removed rows that another writer had left: {count}, such as those of flow:{flow} on agent {agent}.",
        count=number(len(adopted)),
        flow=row[FLOW_ID],
        agent=row[AGENT_ID],
    )
    return [RunWarning(code="share-adopted", message=message)]


def plan_truncate(planner: Planner) -> ChangeSet:
    rows = planner.snapshot.rows
    return change_set(planner, rows.schema, rows, rows.none(), Counts(deleted=len(rows)), [])
