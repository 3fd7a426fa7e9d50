"""Tries checks on the stored rows that the caller may see. Nothing is saved."""

from comporta.api.checks import TriedCheck, TryingChecks
from comporta.api.jobs import Rows
from comporta.api.runs import Watch
from comporta.columnar.json_rows import first_rows
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import quote_name, require_column
from comporta.columnar.types import data_fields
from comporta.model.errors import DataError, InvalidError, NotFoundError, RefusedError, SourceError, UsageError
from comporta.model.i18n import _
from comporta.model.problems import problems
from comporta.model.resources import Check, Table
from comporta.model.sql.row_conditions import breaking
from comporta.model.values import Body
from comporta.tenant.state import TenantState
from comporta.tenant.tables.access import view_of
from comporta.warehouse.gate import telling_columns
from comporta.warehouse.queries.limits import sql_timeout
from comporta.warehouse.read import query_tables
from comporta.warehouse.views import View, unappliable

_EXAMPLES = 5


def try_checks(tenant: TenantState, id: int, asked: TryingChecks, watch: Watch) -> list[TriedCheck]:
    table = tenant.resources().get(Table, id)
    checks = table.checks if asked.checks is None else [_parsed(*each) for each in enumerate(asked.checks, start=1)]
    view = view_of(tenant, id, lambda other: tenant.snapshot(other).rows)
    if view.fault:
        raise unappliable(view.name, view.fault)
    if not view.schema.names:
        raise NotFoundError(_("{name} has not been loaded yet.", name=table.nome), _("Run its flow first."))
    with tenant.work(watch.cancellation) as (_holder, runtime):
        rows = len(view.rows) if view.has_every_row else _count("FROM checked", view, runtime)
        return [_tried(check, table, view, rows, runtime) for check in checks]


def _parsed(number: int, body: Body) -> Check:
    check, found = problems(Check, body, _("check {number}", number=number))
    if check is None:
        raise InvalidError(found[0].message)
    return check


def _tried(check: Check, table: Table, view: View, rows: int, runtime: Runtime) -> TriedCheck:
    names = [each.name for each in data_fields(view.schema)]
    try:
        failing = _failing(check, names)
        broken, examples = _count(failing, view, runtime), None
        if broken:
            shown = ", ".join(map(quote_name, telling_columns(check, table, names)))
            examples = _rows(f"SELECT {shown} {failing} LIMIT {_EXAMPLES}", view, runtime)
    except (SourceError, UsageError, RefusedError, DataError) as error:
        return TriedCheck(check=str(check), rows=rows, problem=error.cause.partition("\n")[0])
    return TriedCheck(check=str(check), rows=rows, broken=broken, examples=examples)


def _failing(check: Check, names: list[str]) -> str:
    """The rows that the gate would count, from the word FROM on."""
    if check.sql:
        return f"FROM checked WHERE {breaking(check.sql)}"
    columns = [quote_name(require_column(name, names, "checks")) for name in check.not_null or check.unique]
    if check.not_null:
        return "FROM checked WHERE " + " OR ".join(f"{each} IS NULL" for each in columns)
    repeated = f"SELECT {', '.join(dict.fromkeys(columns))} FROM checked GROUP BY ALL HAVING count(*) > 1"
    equal = " AND ".join(f"checked.{each} IS NOT DISTINCT FROM twice.{each}" for each in columns)
    return f"FROM checked SEMI JOIN ({repeated}) twice ON {equal}"


def _count(rows: str, view: View, runtime: Runtime) -> int:
    return sum(int(each["n"]) for each in _rows(f"SELECT count(*) AS n {rows}", view, runtime).rows)


def _rows(query: str, view: View, runtime: Runtime) -> Rows:
    with query_tables(query, {"checked": view}, _EXAMPLES, runtime, "user", sql_timeout()) as stream:
        return first_rows(stream, _EXAMPLES, runtime.zone, for_server=bool(runtime.served))
