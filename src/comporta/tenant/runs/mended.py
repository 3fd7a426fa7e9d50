"""The notice of a reconcile that mended rows which no load would have, with the likely cause."""

from comporta.api.records import RunWarning
from comporta.columnar.stream import find_column
from comporta.model.i18n import _
from comporta.tenant.runs.attempt import Attempt
from comporta.tenant.runs.comparison import in_windows
from comporta.tenant.runs.writer import Writer
from comporta.warehouse.filters import beyond
from comporta.warehouse.load_warnings import about
from comporta.warehouse.plans.repair import Comparison
from comporta.warehouse.rowset import RowSet


def mended_warnings(attempt: Attempt, writer: Writer, comparison: Comparison, removed: RowSet) -> list[RunWarning]:
    found, load, runtime = comparison.found, comparison.load, attempt.runtime
    column = find_column(load.cursor_column or load.window_column or "", comparison.arrived.schema.names)
    if column is None or not any(writer.filled):
        return []

    def next_load(rows: RowSet) -> RowSet:
        """Those that it would have put right anyway."""
        if load.window_column:
            return in_windows(rows, load, writer.state.days.unfinished, attempt)
        return rows if writer.newest.value is None else beyond(rows, column, writer.newest.value, runtime.zone)

    edited = _("Most likely they were edited and {column} was left alone, or a joined table changed.")
    backdated = _("Most likely they came with an old {column}, or the source was restored.")
    causes = [(found.changed_to, edited), (found.gained, backdated)]
    if load.window_column:
        moved = _("Most likely they changed after their days were loaded, or their {column} moved.")
        causes = [(rows, moved) for rows in (found.changed_to, found.gained, removed)]
    text = _("rows that were mended, and that no load would have put right: {count}, such as {example}.")
    for rows, cause in causes:
        if unseen := rows - next_load(rows):
            shown = [*dict.fromkeys([*(found.key or rows.data_columns[:1]), column])]
            return about(unseen, shown, runtime, "rows-mended", f"{text} {cause}", column=column)
    return []
