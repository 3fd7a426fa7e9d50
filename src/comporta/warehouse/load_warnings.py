"""What a plan has to say about the rows that it moves."""

from comporta.api.files import AGENT_ID, FLOW_ID
from comporta.api.records import RunWarning
from comporta.columnar.json_rows import describe_row
from comporta.columnar.stream import find_column
from comporta.columnar.types import is_time
from comporta.columnar.workbench import Workbench
from comporta.model.contexts import OPEN, Window
from comporta.model.i18n import _, number
from comporta.model.share import Share
from comporta.warehouse import matching
from comporta.warehouse.filters import with_null, within, written_by
from comporta.warehouse.rowset import RowSet


def about(rows: RowSet, shown: list[str], bench: Workbench, code: str, text: str, **more: str) -> list[RunWarning]:
    """One warning, if there are rows. `text` takes their {count} and an {example} of the `shown` columns."""
    if not rows:
        return []
    example = describe_row(rows.first(shown), bench.zone)
    return [RunWarning(code=code, message=text.format(count=number(len(rows)), example=example, **more))]


def duplicate_keys(losers: RowSet, winners: RowSet, key: list[str], bench: Workbench) -> list[RunWarning]:
    differing = losers - matching.found_in(losers, winners, losers.data_columns, bench)
    text = _(
        "rows dropped for a different row with the same key: {count}, such as {example}. "
        "If both should stay, add a column to key_columns."
    )
    return about(differing, key, bench, code="duplicate-keys", text=text)


def keys_taken(taken: RowSet, key: list[str], bench: Workbench) -> list[RunWarning]:
    text = _(
        "keys taken from another writer: {count}, such as {example}. "
        "If both rows should stay, add a column that tells the sources apart to key_columns."
    )
    return about(taken, [*key, FLOW_ID, AGENT_ID], bench, code="keys-taken", text=text)


def share_adopted(removed: RowSet, share: Share, bench: Workbench) -> list[RunWarning]:
    text = _("removed rows that another writer had left: {count}, such as {example}.")
    shown = [*removed.data_columns[:1], FLOW_ID, AGENT_ID]
    return about(removed - written_by(removed, share), shown, bench, code="share-adopted", text=text)


def append_changed(unmatched: RowSet, surplus: RowSet, cursor: str, bench: Workbench) -> list[RunWarning]:
    """A stored row did not come back, and another came with its cursor value: most likely itself, changed."""
    text = _(
        "rows that were read again with other values, and so stand twice: {count}, such as {example}. "
        "Take columns that vary, such as now(), out of the query, or give the table a unique key."
    )
    suspects = matching.found_in(unmatched, surplus, [cursor], bench)
    return about(suspects, [cursor], bench, code="append-changed", text=text)


def window_nulls(share: RowSet, column: str, bench: Workbench) -> list[RunWarning]:
    text = _(
        "stored rows with a null {column}, which no window replaces: {count}, such as {example}. "
        "They may stand twice. Run the flow once with --context Total."
    )
    return about(with_null(share, column), share.data_columns[:1], bench, code="window-nulls", text=text, column=column)


def window_narrowed(share: RowSet, column: str, window: Window, bench: Workbench) -> list[RunWarning]:
    name = find_column(column, share.data_columns)
    if name is None or not is_time(share.schema.field(name).type):
        return []
    text = _(
        "rows removed because a Configurator cut the Total run to {window}: {count}, such as {example}. "
        "Take the run back with 'flow undo', and leave the window alone when LoadContext is Total."
    )
    outside = within(share, name, OPEN, bench.zone) - within(share, name, window, bench.zone)
    return about(outside, [name], bench, code="window-narrowed", text=text, window=str(window))
