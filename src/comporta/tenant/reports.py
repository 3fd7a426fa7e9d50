"""The record of a run that went to its end."""

from comporta.api.jobs import LoadResult
from comporta.api.records import RunRecord, RunWarning, TableFigures
from comporta.catalog.runs import Lineage
from comporta.model.i18n import _, number, rows
from comporta.tenant.closing import totals
from comporta.tenant.orders import Order
from comporta.warehouse.changes import ChangeSet


def with_result(record: RunRecord, result: LoadResult) -> RunRecord:
    rows_in = sum(staged.rows_in for staged in result.staged)
    discarded = sum(staged.discarded for staged in result.staged)
    figures = {"rows_in": rows_in, "rows_out": rows_in - discarded, "discarded": discarded, "nodes": result.nodes}
    return record.model_copy(update=figures)


def definition_warnings(order: Order, result: LoadResult, lineage: Lineage) -> list[RunWarning]:
    if lineage.read_all or not result.uses_cursor or order.flow.load_type != "Incremental":
        return []
    now = lineage.definition
    changed: dict[str, None] = {}
    # With no full read on record, nothing vouches for the rows behind the cursor.
    for then in order.estate.catalog.runs.definitions_in_force(order.ref.id, order.agent) or [{}]:
        changed |= {name: None for name, part in now.items() if part not in then.values()}
        changed |= {name: None for name, part in then.items() if part not in now.values()}
    if not changed:
        return []
    message = _(
        "parts of the flow that no full read has run with: {count}, such as {example}. "
        "Rows behind the cursor may be missing. Run it once with --context Total.",
        count=len(changed),
        example=next(iter(changed)),
    )
    return [RunWarning(code="definition-changed", message=message)]


def load_report(record: RunRecord, order: Order, changes: list[ChangeSet], warnings: list[RunWarning]) -> RunRecord:
    """The record as it stands once every change is committed."""
    tables = []
    warnings = list(warnings)
    for target, change in zip(order.targets, changes, strict=True):
        name, version = target.table.nome, change.snapshot.version
        tables.append(
            TableFigures(id=target.id, nome=name, version=version, rows=change.rows_after, **dict(change.counts))
        )
        warnings += [each.model_copy(update={"message": f"{name}: {each.message}"}) for each in change.warnings]
    warnings = [each.model_copy(update={"accepted": each.code in order.flow.accept_warnings}) for each in warnings]
    counts = totals(tables)
    message = _(
        "{rows} arrived: {inserted} inserted, {updated} updated, {deleted} deleted.",
        rows=rows(record.rows_in),
        **{name: number(count) for name, count in counts.items()},
    )
    if record.dry_run:
        message += " " + _("This was a dry run; nothing was changed.")
    status = "succeeded" if all(each.accepted for each in warnings) else "warning"
    return record.model_copy(
        update={"status": status, "message": message, "warnings": warnings, "tables": tables, **counts}
    )
