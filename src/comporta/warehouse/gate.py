"""What a change set must pass before it is committed: its own arithmetic, the brake and the table's checks."""

from decimal import Decimal
from functools import reduce
from operator import or_

from comporta.api.records import RunWarning
from comporta.columnar.json_rows import describe_row
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import find_column, quote_name, require_column
from comporta.columnar.values import python_values
from comporta.model.errors import ComportaError, RefusedError, SourceError, UsageError
from comporta.model.i18n import _, number
from comporta.model.messages import advise
from comporta.model.resources import Check, Table
from comporta.model.sql.row_conditions import breaking
from comporta.model.sql.tokens import DUCKDB, tokens
from comporta.warehouse import load_warnings, matches
from comporta.warehouse.changes import ChangeSet, Plan, Reach
from comporta.warehouse.filters import with_null
from comporta.warehouse.read import query_tables
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.storage import lost_file

_BRAKE_FLOOR = 100
"""A loss of fewer rows never trips the brake: small tables swing by half all the time."""


class BrakeError(RefusedError):
    pass


def pass_gate(change: ChangeSet, table: Table, max_loss: Decimal | None, runtime: Runtime) -> list[RunWarning]:
    """Raises if the change must not be committed. `max_loss` is a percentage; None lifts the brake."""
    check_arithmetic(change)
    warnings = []
    if max_loss is not None:
        brake(change.plan, table, max_loss)
        warnings += _emptied(change.plan, runtime)
    # Taking rows away breaks no check, so what was broken before does not hold a sweep up.
    counts = change.plan.counts
    only_removes = bool(counts.deleted) and not (counts.inserted or counts.updated)
    return warnings + _check_warnings(change.result, table, runtime, lenient=only_removes)


def _emptied(plan: Plan, runtime: Runtime) -> list[RunWarning]:
    if (reach := plan.reach) is None or reach.after or len(reach.before) >= _BRAKE_FLOOR:
        return []
    text = _("no row arrived, and all that the run replaces were removed: {count}, such as {example}.")
    return load_warnings.about(reach.before, reach.before.data_columns[:1], runtime, code="emptied", text=text)


def trips(reach: Reach, max_loss: Decimal) -> bool:
    loss = len(reach.before) - reach.after
    return loss >= _BRAKE_FLOOR and loss * 100 > max_loss * len(reach.before)


def brake(plan: Plan, table: Table, max_loss: Decimal) -> None:
    if (reach := plan.reach) is None:
        return
    before = len(reach.before)
    loss = before - reach.after
    if trips(reach, max_loss):
        raise BrakeError(
            _(
                "this run would remove {loss} of {before} rows ({percent}%) from {table}; max_loss is {limit}%.",
                loss=number(loss),
                before=number(before),
                percent=loss * 100 // before,
                table=table.nome,
                limit=max_loss,
            ),
            advise(
                _("See the rows with --dry-run, or go ahead anyway with --force."),
                _("See the rows in a dry run, or lift the brake to go ahead anyway."),
                "force",
            ),
        )


def check_arithmetic(change: ChangeSet) -> None:
    """Checks that the files exist and that the counts hold, which the commit itself does not."""
    snapshot, counts = change.snapshot, change.plan.counts
    with snapshot.storage.reaching():
        lost = lost_file(snapshot.storage.filesystem, [*change.add, *change.marked])
    if lost:
        raise ComportaError(
            _("the staged file {path} is missing or incomplete.", path=lost),
            _("Check that nothing else writes to that folder, then run again."),
        )
    if len(change.result) != len(snapshot.rows) + counts.inserted - counts.deleted or counts.inserted < 0:
        raise ComportaError(
            _("the files planned for table:{id} do not hold the rows that were counted.", id=snapshot.table),
            advise(
                _("If another program wrote to the table, load it again with --context Total. If not, report this."),
                _("If another program wrote to the table, load it again with a Total run. If not, report this."),
                "run",
                context="Total",
            ),
        )


def _check_warnings(rows: RowSet, table: Table, runtime: Runtime, lenient: bool) -> list[RunWarning]:
    """Runs the table's own checks. Unless `lenient`, raises if a check of severity `error` fails."""
    warnings = []
    for check in table.checks if rows.schema.names else ():
        shown = telling_columns(check, table, rows.data_columns)
        count, example = _by_sql(rows, check, shown, runtime) if check.sql else _by_columns(rows, check, shown, runtime)
        if not count:
            continue
        facts = {"check": str(check), "count": number(count), "example": describe_row(example, runtime.zone)}
        message = _("rows that break the check {check}: {count}, such as {example}.", **facts)
        if check.severity == "error" and not lenient:
            raise RefusedError(f"{table.nome}: {message}", _("Correct the rows, or give the check severity: warning."))
        warnings.append(RunWarning(code="check-failed", message=message))
    return warnings


def telling_columns(check: Check, table: Table, columns: list[str]) -> list[str]:
    """What to show of a row that breaks the check: its key, or else its first column, and those that are checked."""
    key = [name for each in table.key if (name := find_column(each, columns))] or columns[:1]
    named = [*check.not_null, *check.unique, *(token.text.strip('"') for token in tokens(check.sql or "", DUCKDB, ()))]
    return list(dict.fromkeys([*key, *filter(None, (find_column(name, columns) for name in named))]))


def _by_columns(rows: RowSet, check: Check, shown: list[str], runtime: Runtime) -> tuple[int, dict[str, object]]:
    columns = [require_column(name, rows.data_columns, "checks") for name in check.not_null or check.unique]
    if check.unique:
        failing = matches.repeated(rows, columns, runtime)
    else:
        failing = reduce(or_, (with_null(rows, column) for column in columns))
    return len(failing), failing.first(shown) if failing else {}


def _by_sql(rows: RowSet, check: Check, shown: list[str], runtime: Runtime) -> tuple[int, dict[str, object]]:
    """The count and an example of the rows that fail; a null passes. Other writers wait, so it has a time limit."""
    from comporta.warehouse.queries.limits import sql_timeout

    seconds = sql_timeout()
    row = ", ".join(map(quote_name, shown))
    query = f"SELECT count(*) OVER (), {row} FROM checked WHERE {breaking(check.sql or '')} LIMIT 1"
    try:
        with query_tables(query, {"checked": rows}, None, runtime, "check", seconds) as stream:
            found = [[python_values(column)[0] for column in batch.columns] for batch in stream.batches if len(batch)]
    except RefusedError as error:
        cause = _("the check {check} cannot run: {reason}", check=check, reason=error.cause)
        raise RefusedError(cause, error.advice) from None
    except (SourceError, UsageError) as error:
        raise SourceError(
            _("the check {check} cannot run: {reason}", check=check, reason=error.cause.partition("\n")[0]),
            advise(
                _("Correct it in the table's file; it is a condition in DuckDB's dialect."),
                _("Correct it on the table's page, under Key and checks; it is a condition in DuckDB's dialect."),
            ),
        ) from None
    return (found[0][0], dict(zip(shown, found[0][1:], strict=True))) if found else (0, {})
