"""A table's own checks, on all the rows that it would hold."""

from functools import reduce
from operator import or_

from comporta.api.records import RunWarning
from comporta.columnar.json_rows import describe_row
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import find_column, quote_name, require_column
from comporta.model.errors import RefusedError, SourceError, UsageError
from comporta.model.i18n import _, number
from comporta.model.resources import Check, Table
from comporta.model.sql.tokens import DUCKDB, tokens
from comporta.warehouse import matches
from comporta.warehouse.filters import with_null
from comporta.warehouse.read import query_tables
from comporta.warehouse.rowset import RowSet


def check_warnings(rows: RowSet, table: Table, runtime: Runtime, lenient: bool) -> list[RunWarning]:
    """Unless `lenient`, raises if a check of severity `error` fails."""
    warnings = []
    for check in table.checks if rows.schema.names else ():
        shown = [name for each in table.key if (name := find_column(each, rows.data_columns))] or rows.data_columns[:1]
        count, example = _by_sql(rows, check, shown, runtime) if check.sql else _by_columns(rows, check, shown, runtime)
        if not count:
            continue
        facts = {"check": str(check), "count": number(count), "example": describe_row(example, runtime.zone)}
        message = _("rows that break the check {check}: {count}, such as {example}.", **facts)
        if check.severity == "error" and not lenient:
            raise RefusedError(f"{table.nome}: {message}", _("Correct the rows, or give the check severity: warning."))
        warnings.append(RunWarning(code="check-failed", message=message))
    return warnings


def _by_columns(rows: RowSet, check: Check, shown: list[str], runtime: Runtime) -> tuple[int, dict[str, object]]:
    columns = [require_column(name, rows.data_columns, "checks") for name in check.not_null or check.unique]
    if check.unique:
        failing = matches.repeated(rows, columns, runtime)
    else:
        failing = reduce(or_, (with_null(rows, column) for column in columns))
    return len(failing), failing.first(list(dict.fromkeys([*shown, *columns]))) if failing else {}


def _by_sql(rows: RowSet, check: Check, shown: list[str], runtime: Runtime) -> tuple[int, dict[str, object]]:
    """As in SQL's own CHECK, a null passes. It has a time limit, since the table's other writers wait for it."""
    from comporta.warehouse.queries.limits import sql_timeout

    seconds = sql_timeout()
    named = (find_column(token.text.strip('"'), rows.data_columns) for token in tokens(check.sql or "", DUCKDB, ()))
    columns = list(dict.fromkeys([*shown, *filter(None, named)]))
    row = ", ".join(map(quote_name, columns))
    query = f"SELECT count(*) OVER (), {row} FROM checked WHERE NOT ({check.sql}\n) LIMIT 1"
    try:
        with query_tables(query, {"checked": rows}, None, runtime, "check", seconds) as stream:
            found = [[column[0].as_py() for column in batch.columns] for batch in stream.batches if len(batch)]
    except RefusedError as error:
        cause = _("the check {check} cannot run: {reason}", check=check, reason=error.cause)
        raise RefusedError(cause, error.advice) from None
    except (SourceError, UsageError) as error:
        raise SourceError(
            _("the check {check} cannot run: {reason}", check=check, reason=error.cause.partition("\n")[0]),
            _("Correct it in the table's file; it is a condition in DuckDB's dialect."),
        ) from None
    return (found[0][0], dict(zip(columns, found[0][1:], strict=True))) if found else (0, {})
