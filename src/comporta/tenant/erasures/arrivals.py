"""Leaves erased rows out of what is staged. It happens in the tenant, so no agent has the key."""

from dataclasses import replace

import pyarrow as pa

from comporta.api.files import Folder
from comporta.api.jobs import Staged, SweepResult
from comporta.catalog.erasures import Mark, StoredErasure
from comporta.columnar.parquet import write_file
from comporta.columnar.stream import find_column
from comporta.columnar.types import arrow_type, common_type, stamped_schema, type_name
from comporta.model.cursors import lowest
from comporta.model.errors import RefusedError
from comporta.model.i18n import _, number
from comporta.model.messages import filled, sentences
from comporta.model.writer_state import WriterState
from comporta.tenant.erasures.cursors import moved_back, values_in
from comporta.tenant.erasures.marks import in_order, joined, mark_of, marked, marks_of, secret_for
from comporta.tenant.runs.attempt import Attempt, Planned, Snapshots
from comporta.tenant.runs.request import Target
from comporta.tenant.state import TenantState
from comporta.warehouse import matches
from comporta.warehouse.changes import Plan, Reach
from comporta.warehouse.cursor import table_cursor
from comporta.warehouse.filters import has_values, near
from comporta.warehouse.fingerprints import kind_of
from comporta.warehouse.rowset import RowSet


def erased_among(tenant: TenantState, table: int, key: list[str], rows: RowSet) -> RowSet:
    """Those of the arriving rows that the table's erasures keep out. It raises where they could not be told."""
    if not (rows and (erasures := tenant.catalog.erasures.of(table))):
        return rows.none()
    for each in erasures:
        _require_columns(each, rows)
    return marked(rows, marks_of(erasures, key), secret_for(tenant, erasures))


def _require_columns(erasure: StoredErasure, rows: RowSet) -> None:
    for column, kind in zip(erasure.columns, erasure.kinds, strict=True):
        facts = {"id": erasure.id, "table": erasure.table_id, "column": column}
        if (name := find_column(column, rows.schema.names)) is None:
            cause = _("erasure {id} of table:{table} goes by {column}, which no longer arrives.", **facts)
        elif kind_of(type := rows.schema.field(name).type) != kind and has_values(rows, name):
            text = _("erasure {id} of table:{table} goes by {column}, which now arrives as {type}.")
            cause = filled(text, **facts, type=type_name(type))
        else:
            continue
        raise RefusedError(cause, _("Bring the column back as it was, or have an admin lift the erasure."))


def as_files(rows: RowSet, staging: Folder) -> RowSet:
    """The same rows, in the same order, in files that hold no others."""
    parts = rows.parts.values()
    files = (
        part.file if part.mask is None else write_file(rows.with_parts([part]).stream(), staging) for part in parts
    )
    return RowSet.of(rows.filesystem, rows.schema, files)


def without_erased(attempt: Attempt, staged: Staged) -> Staged:
    """The staged rows that may be loaded. The others are counted in the run's record."""
    spec, staging, record = attempt.spec, attempt.host.staging, attempt.record
    key = next(each.key for each in spec.targets if each.id == staged.table_id)
    arrived = RowSet.of(staging.filesystem, stamped_schema(staged.columns), staged.files)
    erased = erased_among(spec.tenant, staged.table_id, key, arrived)
    if key and arrived and not record.dry_run:
        _note_keys(spec.tenant, staged.table_id, in_order(key), erased, arrived - erased)
    if not erased:
        return staged
    attempt.note(erased=record.erased + len(erased), rows_out=record.rows_out - len(erased))
    attempt.left_out.append((staged.table_id, erased, arrived - erased))
    return staged.model_copy(update={"files": as_files(arrived - erased, staging).files})


def _note_keys(tenant: TenantState, table: int, key: list[str], erased: RowSet, kept: RowSet) -> None:
    """Remembers the keys that are left out for their value, until they arrive with another. A sweep sees only keys."""
    if not (erasures := tenant.catalog.erasures.of(table)):
        return
    secret = secret_for(tenant, erasures)
    new = erased - marked(erased, [joined(key, *(each.keys for each in erasures))], secret)
    back = marked(kept, [joined(key, *(each.left_out for each in erasures))], secret)
    loaded = mark_of([back], key, secret, ends=False).hashes
    changed = []
    for each in erasures if new or back else ():
        own = joined(key, each.left_out, mark_of([marked(new, [each.value], secret)], key, secret))
        if own.hashes - loaded != each.left_out.hashes:
            changed.append(each.model_copy(update={"left_out": Mark(columns=key, hashes=own.hashes - loaded)}))
    if changed:
        tenant.catalog.erasures.save(changed)


def keys_without_erased(tenant: TenantState, target: Target, keys: SweepResult, staging: Folder) -> SweepResult:
    """A sweep's keys, less those that the table must not have."""
    if not (erasures := tenant.catalog.erasures.of(target.id)):
        return keys
    schema = pa.schema([(column.name, arrow_type(column.type)) for column in keys.columns])
    rows = RowSet.of(staging.filesystem, schema, keys.files)
    marks = [*marks_of(erasures, target.key), joined(in_order(target.key), *(each.left_out for each in erasures))]
    kept = rows - marked(rows, marks, secret_for(tenant, erasures))
    return keys.model_copy(update={"files": as_files(kept, staging).files})


def after_leaving_out(attempt: Attempt, snapshots: Snapshots, planned: Planned) -> Planned:
    """What follows from the rows that were left out: for stored rows with their keys, and for the cursor."""
    plans, targets = dict(planned.plans), {each.id: each for each in attempt.spec.targets}
    for id, erased, kept in attempt.left_out:
        if id in plans and targets[id].key and snapshots[id].rows:
            plans[id] = _without_stale(attempt, plans[id], snapshots[id].rows, erased, kept, targets[id].key)
    message = _("Rows left out by erasures: {count}.", count=number(attempt.record.erased))
    if stale := sum(plans[id].counts.deleted - planned.plans[id].counts.deleted for id in plans):
        message += " " + _("Stored rows that now have an erased value, and leave: {count}.", count=number(stale))
    lineage = planned.lineage
    if lineage and lineage.state and attempt.spec.flow.cursor_column:
        after = {id: _rows_after(each.rows, plans.get(id)) for id, each in snapshots.items()}
        to_the_end = attempt.spec.action == "load" or lineage.read_all
        lineage = lineage.model_copy(update={"state": _passed(attempt, lineage.state, after, to_the_end)})
    return replace(planned, plans=plans, message=sentences(planned.message, message), lineage=lineage)


def _without_stale(attempt: Attempt, plan: Plan, stored: RowSet, erased: RowSet, kept: RowSet, key: list[str]) -> Plan:
    """A stored row whose new state is left out must leave too, or it would stay as it was for ever."""
    names = [find_column(name, plan.schema.names) or name for name in key]
    # A plan that replaces every row may give the key another type.
    if any(
        common_type(each.type, plan.schema.field(each.name).type) is None
        for each in stored.schema
        if each.name in names
    ):
        return plan
    stored, erased, kept = (each.read_as(plan.schema) for each in (stored, erased, kept))
    stale = matches.found_in(near(stored, erased, names), erased, names, attempt.runtime)
    if stale:
        stale -= matches.found_in(stale, kept, names, attempt.runtime)
    counts = plan.counts.model_copy(update={"deleted": plan.counts.deleted + len(stale - plan.removed)})
    # They are no loss for the brake to stop.
    reach = plan.reach and Reach(plan.reach.before, plan.reach.after + len(stale & plan.reach.before))
    return replace(plan, removed=plan.removed | stale, counts=counts, reach=reach)


def _rows_after(stored: RowSet, plan: Plan | None) -> RowSet:
    return (stored - plan.removed).read_as(plan.schema) | plan.added if plan else stored


def _passed(attempt: Attempt, state: WriterState, after: dict[int, RowSet], to_the_end: bool) -> WriterState:
    """Lets the cursor stand past the rows that were left out, unless its value there would name one of them."""
    spec, column, names_them = attempt.spec, attempt.spec.flow.cursor_column or "", False
    for target in spec.targets:
        erased = [rows for id, rows, _kept in attempt.left_out if id == target.id]
        erased_by = [name for each in spec.tenant.catalog.erasures.of(target.id) for name in each.columns]
        names_them |= (own := bool(find_column(column, [*erased_by, *target.key])))
        gone = values_in(erased, [column] if own else [])
        state = moved_back(state, column, gone, values_in(erased, target.key), after[target.id])
    newest = (table_cursor(after[each.id], column, each.share, attempt.runtime.zone).value for each in spec.targets)
    return state if names_them or not to_the_end else state.model_copy(update={"read_past": lowest(*newest)})
