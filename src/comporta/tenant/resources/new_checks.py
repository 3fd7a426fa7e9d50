"""Binds a table's new checks to its stored columns, as the gate will. No row is read."""

import re
from collections.abc import Iterator

import pyarrow as pa

from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import drain, find_column
from comporta.columnar.types import data_fields
from comporta.lint.checks import BAD_CHECK, CHECK_COLUMN, cannot_run, is_mentioned, place_of
from comporta.model.errors import RefusedError, SourceError, UsageError, suggestion
from comporta.model.findings import Finding, error, warning
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resources import Check
from comporta.model.sql.row_conditions import breaking
from comporta.tenant.resources.revisions import Revision
from comporta.warehouse.read import query_tables
from comporta.warehouse.rowset import RowSet

_NO_COLUMN = re.compile(r'Referenced column "(.+?)" (?:was )?not found|"checked" does not have a column named "(.+?)"')
_OF_TYPES = re.compile(r"(Binder|Conversion) Error(?!.*WHERE clause)")
_NOT_LOADED = pa.schema([("(not loaded)", pa.int32())])


def new_checks(revision: Revision, ref: Ref, checks: dict[int, Check], runtime: Runtime) -> Iterator[Finding]:
    """A column that a flow may yet bring, or give another type, is only warned of."""
    tenant, after = revision.tenant, revision.after
    stored = tenant.snapshot(ref.id).rows.schema if tenant.was_loaded(ref.id) else pa.schema([])
    columns = [each.name for each in data_fields(stored)]
    writers = [Ref("flow", id) for id in after.writers(ref.id)]
    flow_changes = any(after.bodies[each] != revision.before.bodies.get(each) for each in writers)
    told = {each.where for each in revision.findings if (each.ref, each.code) == (ref, CHECK_COLUMN)}
    for index, check in checks.items():
        where, reason = place_of(index, check), None
        missing = [name for name in check.not_null or check.unique if not find_column(name, columns)]
        if check.sql:
            missing, reason = _bound(check.sql, stored if columns else _NOT_LOADED, revision, runtime)
        if reason and not _OF_TYPES.match(reason):
            yield error(ref, where, BAD_CHECK, cannot_run(check, reason))
        elif reason and columns and not missing:
            finding = (warning, CHECK_COLUMN) if flow_changes else (error, BAD_CHECK)
            yield finding[0](ref, where, finding[1], cannot_run(check, reason))
        for name in missing if columns else ():
            cause = _("the table has no column {name}.", name=name) + suggestion(name, columns)
            if not (flow_changes or is_mentioned(name, ref.id, after)):
                advice = _("Correct the name, or load the column before checking it.")
                yield error(ref, where, BAD_CHECK, cannot_run(check, f"{cause} {advice}"))
            elif where not in told:
                yield warning(ref, where, CHECK_COLUMN, f"{cause} {_('The next load fails unless it brings it.')}")


def _bound(condition: str, schema: pa.Schema, revision: Revision, runtime: Runtime) -> tuple[list[str], str | None]:
    """The columns that the schema lacks, and what else DuckDB says against the condition once they are there."""
    missing: list[str] = []
    while True:
        whole = pa.schema([*schema, *(pa.field(name, pa.null()) for name in missing)])
        tables = {"checked": RowSet.of(revision.tenant.storage.filesystem, whole, [])}
        query = f"SELECT 1 FROM checked WHERE {breaking(condition)} LIMIT 0"
        try:
            with query_tables(query, tables, None, runtime, "check", 10) as stream:
                drain(stream)
        except (SourceError, UsageError, RefusedError) as failure:
            reason = failure.cause.partition("\n")[0]
            found = _NO_COLUMN.search(reason)
            if not found or find_column(name := found[1] or found[2], whole.names):
                return missing, reason
            missing.append(name)
        else:
            return missing, None
