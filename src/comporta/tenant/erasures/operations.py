"""What an admin asks: to erase rows, to list a table's erasures, and to lift one."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from comporta.api.erasures import Erased, ErasedRows, Erasing, Erasure
from comporta.api.files import RUN_ID
from comporta.api.runs import Progress, Watch
from comporta.catalog.erasures import Mark, StoredErasure
from comporta.catalog.leases import RESOURCES, Holder
from comporta.columnar.stream import find_column
from comporta.model.errors import NotFoundError, RefusedError
from comporta.model.i18n import _, number
from comporta.model.messages import advise
from comporta.model.refs import Ref
from comporta.model.resources import Table
from comporta.tenant.access.audit import audited
from comporta.tenant.copies.deliver import deliver_copies, former_copies
from comporta.tenant.erasures.marks import joined, mark_of, marked, secret_for, signature, typed
from comporta.tenant.erasures.quotes import Quotes
from comporta.tenant.erasures.reach import family, key_of, unreached
from comporta.tenant.erasures.removal import Found, all_rows, carry_out, own_values, picker
from comporta.tenant.state import TenantState
from comporta.warehouse import fingerprints
from comporta.warehouse.rowset import RowSet, RowTest

MOST_ROWS = 100_000
"""In one erasure, since every later run reads a hash for each key."""


def erase(tenant: TenantState, id: int, asked: Erasing, watch: Watch) -> Erased:
    with audited(tenant, "erase_rows", f"table:{id}", *asked.audit_subjects()) as subjects:
        # A removed table's files stay for its retention.
        if not tenant.was_loaded(id):
            tenant.resources().get(Table, id)
        done = _erase(tenant, id, asked, watch)
        subjects += done.audit_subjects()
        return done


def _erase(tenant: TenantState, id: int, asked: Erasing, watch: Watch) -> Erased:
    with tenant.work(watch.cancellation) as (holder, runtime):
        with _holding(tenant, holder, id, watch, with_flows=not asked.dry_run) as tables:
            watch.progress(Progress(step="writing"))
            stored = {each: all_rows(tenant, each) for each in tables}
            first = _erasure_for(tenant, id, asked, stored[id])
            erasures, figures, values = list[StoredErasure](), list[ErasedRows](), dict[str, set[object]]()
            for each, nome in tables.items():
                erasure, found, counted = _in_table(
                    tenant, each, nome, erasures[0] if erasures else first, stored[each]
                )
                erasures, figures = [*erasures, erasure], [*figures, counted]
                values = own_values(found, stored[each].live, erasure) | values
            matched = any(each.rows or each.earlier or each.history for each in figures)
            if acts := not asked.dry_run and bool(matched or first.id):
                holder.cancellation.check()
                erasures = tenant.catalog.erasures.save(erasures)
                with tenant.storage.staging_for(holder.name) as staging:
                    carry_out(tenant, holder, runtime, staging, erasures)
        listed = {each: table.deliver for each in tables if (table := tenant.resources().find(Table, each))}
        delivered = [copy for each in listed if acts for copy in deliver_copies(tenant, each, holder, replace=True)]
    missed = [each.name for each in delivered if each.problem]
    missed += [name for each in tables for name in former_copies(tenant, each)]
    return Erased(
        id=erasures[0].id or None,
        table_id=id,
        columns=first.columns,
        dry_run=asked.dry_run,
        matched=matched,
        tables=figures,
        copies=[copy.name for copies in listed.values() for copy in copies if copy.name not in missed],
        unreached=unreached(tenant, id, Quotes(values, tenant.catalog.zone), missed),
    )


@contextmanager
def _holding(tenant: TenantState, holder: Holder, id: int, watch: Watch, with_flows: bool) -> Iterator[dict[int, str]]:
    """Holds the table and its clones'. Holding their flows too waits for the runs that have the rows staged."""
    flows = [flow for each in family(tenant, id) for flow in tenant.resources().writers(each) if with_flows]
    with (
        holder.hold([Ref("flow", flow) for flow in flows], watch.waiting),
        # So that no clone is made meanwhile.
        holder.hold([RESOURCES] if with_flows else [], watch.waiting),
        holder.hold([Ref("table", each) for each in family(tenant, id)], watch.waiting),
    ):
        yield family(tenant, id)


def _erasure_for(tenant: TenantState, id: int, asked: Erasing, stored: Found) -> StoredErasure:
    """The erasure of that value in the table: an earlier one, or else a new one, whose id is 0."""
    types = {name: stored.live.schema.field(name).type for name in stored.live.data_columns}
    if not types:
        raise RefusedError(_("table:{id} has not been loaded, so it has no rows to erase.", id=id))
    earlier = tenant.catalog.erasures.of(id)
    row = typed(asked.where, types, tenant.catalog.zone)
    value = Mark(columns=row.schema.names, hashes=frozenset(fingerprints.hashes(row, secret_for(tenant, earlier))))
    new = StoredErasure(
        id=0,
        table_id=id,
        columns=value.columns,
        rows=0,
        erased_when=datetime.now(UTC),
        erased_by=tenant.actor.name if tenant.actor else None,
        finished=False,
        signature=signature(tenant),
        value=value,
        kinds=list(map(fingerprints.kind_of, row.schema.types)),
    )
    return next((each for each in earlier if joined(value.columns, each.value) == value), new)


def _in_table(
    tenant: TenantState, id: int, nome: str, model: StoredErasure, stored: Found
) -> tuple[StoredErasure, Found, ErasedRows]:
    """The erasure as one table has it: with the keys of the rows that had the value there, or in `model`'s."""
    secret = secret_for(tenant, [model])
    own = next((each for each in tenant.catalog.erasures.of(id) if each.id == model.id), None)
    by_value = stored.picked(lambda rows: marked(rows, [model.value], secret))
    if max(len(by_value.live), len(by_value.history)) > MOST_ROWS:
        raise RefusedError(
            _("more than {count} rows of {table} have that value.", count=number(MOST_ROWS), table=nome),
            advise(
                _("Add a --where, or leave the rows out in the flow's query."),
                _("Add a condition, or leave the rows out in the flow's query."),
            ),
        )
    key = key_of(tenant, id)
    # A row that took the value after an earlier erasure has left the table, and its former states have not.
    since = stored.picked(lambda rows: marked(rows, [joined(key, own.left_out)] if own else [], secret))
    # A sale that was moved to another customer is theirs now, so it loses only its states with the value.
    once = marked(stored.live, [mark_of(by_value.everywhere, key, secret)], secret)
    moved = _with_values(once - by_value.live, model.columns)
    spared = mark_of([moved], key, secret)
    theirs = [rows - marked(rows, [spared], secret) for rows in by_value.everywhere]
    keys = joined(key, mark_of(theirs + since.everywhere, key, secret), model.keys, own.keys if own else Mark())
    erasure = (own or model).model_copy(update={"table_id": id, "keys": keys, "finished": False})
    found = stored.picked(picker(tenant, erasure))
    earlier = [each for each in found.earlier if "_valid_from" not in each.schema.names]
    counted = ErasedRows(
        id=id,
        nome=nome,
        rows=len(found.live),
        by_key=len(moved - found.live),
        earlier=len(_states(earlier, key) - _states([found.live], key)),
        history=len(found.history),
    )
    # One that was cut short before its commit has counted them already.
    rows = max(own.rows, counted.rows) if own else counted.rows
    return erasure.model_copy(update={"rows": rows}), found, counted


def _with_values(rows: RowSet, columns: list[str]) -> RowSet:
    """Those with no null in these columns. A null names nobody else."""
    names = [find_column(name, rows.schema.names) or "" for name in columns]
    if not all(names):
        return rows.none()
    return rows.where(
        RowTest(names, lambda _file: None, lambda batch: reduce(pc.and_, map(pc.is_valid, batch.columns)))
    )


def _states(rows: list[RowSet], key: list[str]) -> set[tuple[object, ...]]:
    """Tells one row of a version from another, though several files may hold it."""
    batches: list[pa.RecordBatch] = []
    for each in filter(None, rows):
        names = filter(None, (find_column(name, each.schema.names) for name in (RUN_ID, *(key or each.data_columns))))
        batches += each.stream(list(names)).batches
    return {tuple(value for value in row.values() if value is not None) for each in batches for row in each.to_pylist()}


def list_erasures(tenant: TenantState, id: int) -> list[Erasure]:
    tenant.resources().get(Table, id)
    return [Erasure(**each.model_dump(include=set(Erasure.model_fields))) for each in tenant.catalog.erasures.of(id)]


def lift(tenant: TenantState, id: int, erasure: int, watch: Watch) -> None:
    with (
        audited(tenant, "lift_erasure", f"table:{id}", f"erasure:{erasure}"),
        tenant.work(watch.cancellation) as (holder, _runtime),
    ):
        tenant.resources().get(Table, id)
        with _holding(tenant, holder, id, watch, with_flows=True) as tables:
            if erasure not in (each.id for each in tenant.catalog.erasures.of(id)):
                raise NotFoundError(
                    _("table:{table} has no erasure {id}.", table=id, id=erasure),
                    advise(
                        _("List them with: comporta table erasures table:{table}", table=id),
                        _("The table's page lists them."),
                        "open",
                        ("table", id),
                    ),
                )
            resources = tenant.resources()
            # The rows lie behind the cursor, so the next load must reconcile.
            for flow in {flow for each in tables for flow in resources.writers(each)}:
                for agent in resources.agents(flow):
                    tenant.catalog.writers.disown_rows(flow, agent, "erasure")
            tenant.catalog.erasures.lift(erasure, list(tables))
