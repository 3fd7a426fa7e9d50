"""The actions that read a flow's rows: a load, and a verify or repair."""

from comporta.api.jobs import Cursor, LoadJob, LoadResult, Staged
from comporta.api.records import RunWarning
from comporta.catalog.runs import Lineage
from comporta.columnar.types import columns_of
from comporta.model.counts import changes
from comporta.model.i18n import _, number, rows
from comporta.model.resources import Credential
from comporta.model.values import digest
from comporta.tenant.attempt import Attempt, Planned, Planning, Snapshots
from comporta.tenant.backfills.marking import mark_slice
from comporta.tenant.orders import Order, Target
from comporta.tenant.performing import perform
from comporta.tenant.runs.doubts import of_table
from comporta.warehouse.difference import by_month, samples
from comporta.warehouse.plan_load import Load, plan_load
from comporta.warehouse.plan_repair import plan_repair


def load(attempt: Attempt) -> Planning:
    job, result, read_on = _extract(attempt)
    mark_slice(attempt.order, attempt.record.job_id, result.window)

    def plan(order: Order, snapshots: Snapshots) -> Planned | None:
        moved = any(snapshot.version != read_on.get(id) for id, snapshot in snapshots.items())
        if moved and result.uses_cursor and order.cursor(snapshots) != job.cursor:
            return None
        staged = _staged(result, snapshots)
        plans = {
            target.id: plan_load(attempt.planner(snapshots[target.id]), staged[target.id], _load(order, target, result))
            for target in order.targets
            if target.id in staged
        }
        read_all = order.context.total or (order.flow.load_type == "Incremental" and job.cursor.value is None)
        lineage = Lineage(load_type=order.flow.load_type, definition=result.definition, read_all=read_all)
        counts = [each.counts for each in plans.values()]
        message = _("{rows} arrived: {changes}", rows=rows(attempt.record.rows_in), changes=changes(counts))
        warnings = [] if read_all else _definition_warnings(order, result)
        return Planned(plans, message, result.warnings + warnings, lineage)

    return plan


def verify(attempt: Attempt) -> Planning:
    _job, result, _read_on = _extract(attempt)

    def plan(order: Order, snapshots: Snapshots) -> Planned:
        staged, bench = _staged(result, snapshots), attempt.bench
        plans, found = {}, {}
        for target in (each for each in order.targets if each.id in staged):
            planner = attempt.planner(snapshots[target.id])
            keeps_extra = order.flow.write_mode == "upsert" and not order.context.total
            wanted = _load(order, target, result)
            plans[target.id], found[target.id] = plan_repair(planner, staged[target.id], wanted, keeps_extra)
        counts = {
            "missing": sum(len(each.gained) for each in found.values()),
            "extra": sum(len(each.lost) for each in found.values()),
            "different": sum(len(each.changed_to) for each in found.values()),
        }
        attempt.note(
            **counts,
            months=[month for id in found for month in by_month(found[id], id, order.flow.load_type_column, bench)],
            samples=[each for id in found for each in samples(found[id], id, ("missing", "different", "extra"), bench)],
        )
        differs, repairs = any(counts.values()), order.action == "repair"
        facts = {name: number(count) for name, count in counts.items()}
        message = _("Rows missing: {missing}; extra: {extra}; different: {different}.", **facts)
        warnings = result.warnings
        if not repairs:
            # The share may agree with the source while the table holds its rows twice.
            warnings = warnings + [
                of_table(target.table.nome, each)
                for target in order.targets
                if target.id in plans
                for each in plans[target.id].warnings
                if each.code == "loaded-twice"
            ]
        if not differs:
            message = _("The table agrees with the source, in {rows}.", rows=rows(attempt.record.rows_out))
        elif repairs:
            message += " " + _("Repair: {changes}", changes=changes([each.counts for each in plans.values()]))
        else:
            message += " " + _("Put them right with --repair.")
            warnings = [*warnings, RunWarning(code="differences", message=message)]
        right_after = order.context.total and (repairs or not differs)
        lineage = Lineage(load_type=order.flow.load_type, definition=result.definition, read_all=right_after)
        return Planned(plans if repairs else {}, message, warnings, lineage if repairs or right_after else None)

    return plan


def _extract(attempt: Attempt) -> tuple[LoadJob, LoadResult, dict[int, int | None]]:
    """Also gives the versions that the cursor was read from."""
    order = attempt.order
    snapshots: Snapshots = {}
    cursor = Cursor()
    if order.flow.load_type == "Incremental":
        # Held, so that no upkeep deletes a file in the middle of it.
        with attempt.host.holder.hold(order.table_refs):
            snapshots = order.snapshots()
            cursor = order.cursor(snapshots)
    job = LoadJob(run_id=attempt.record.job_id, sinks=order.sinks, **order.job_fields(cursor))
    result = perform(job, attempt.host, LoadResult)
    result = result.model_copy(update={"definition": result.definition | _databases(order)})
    rows_in = sum(staged.rows_in for staged in result.staged)
    discarded = sum(staged.discarded for staged in result.staged)
    attempt.note(rows_in=rows_in, rows_out=rows_in - discarded, discarded=discarded, nodes=result.nodes)
    return job, result, {id: snapshot.version for id, snapshot in snapshots.items()}


def _databases(order: Order) -> dict[str, str]:
    """Another database has other rows. Another host or login is most often the same one, moved."""
    keys = [node.options.get("Credential") for node in order.flow.nodes.processors]
    return {
        f"credential:{each.key}": digest(["database", each.config["database"]])
        for each in order.resources.all(Credential).values()
        if each.key in keys and "database" in each.config
    }


def _staged(result: LoadResult, snapshots: Snapshots) -> dict[int, Staged]:
    """No rows, of columns that are not known, are no rows of the stored columns; without those, nothing."""
    columns = {each.table_id: each.columns or columns_of(snapshots[each.table_id].schema) for each in result.staged}
    return {
        each.table_id: each.model_copy(update={"columns": columns[each.table_id]})
        for each in result.staged
        if columns[each.table_id]
    }


def _load(order: Order, target: Target, result: LoadResult) -> Load:
    flow = order.flow
    return Load(
        mode=target.mode,
        share=target.share,
        key=target.key,
        window=result.window,
        window_column=flow.load_type_column if flow.load_type == "Temporal" else None,
        cursor_column=flow.load_type_column if flow.load_type == "Incremental" else None,
        uses_cursor=result.uses_cursor,
        key_kept=target.key == target.table.key,
    )


def _definition_warnings(order: Order, result: LoadResult) -> list[RunWarning]:
    if not result.uses_cursor or order.flow.load_type != "Incremental":
        return []
    now = result.definition
    changed: dict[str, None] = {}
    # With no full read on record, nothing vouches for the rows behind the cursor.
    for then in order.estate.catalog.history.definitions_in_force(order.ref.id, order.agent) or [{}]:
        changed |= {name: None for name, part in now.items() if part not in then.values()}
        changed |= {name: None for name, part in then.items() if part not in now.values()}
    if not changed:
        return []
    message = _(
        "parts of the flow that no full read has run with: {count}, such as {example}. "
        "Rows behind the cursor may be missing. Run 'flow verify --repair', or once with --context Total.",
        count=len(changed),
        example=next(iter(changed)),
    )
    return [RunWarning(code="definition-changed", message=message)]
