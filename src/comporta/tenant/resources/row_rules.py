"""Refusals that depend on what a tenant held before a change, or on its stored rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import find_column
from comporta.model.findings import Finding, error
from comporta.model.flow import Flow
from comporta.model.i18n import _, number
from comporta.model.loads import MODES
from comporta.model.messages import advise, sentences
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Table
from comporta.model.sinks import sink_mode
from comporta.tenant.state import TenantState

if TYPE_CHECKING:
    from comporta.warehouse.rowset import RowSet

_RowsOf = Callable[[int], "RowSet | None"]


def load_rules(
    tenant: TenantState,
    changed: list[Ref],
    before: ResourceSet,
    after: ResourceSet,
    runtime: Runtime,
    coming: Mapping[int, RowSet] | None = None,
) -> Iterator[Finding]:
    """`coming` has, by table, rows that are about to take the place of the stored ones."""

    def rows_of(table: int) -> RowSet | None:
        if coming and table in coming:
            return coming[table]
        return tenant.snapshot(table).rows if tenant.was_loaded(table) else None

    flows = {ref.id for ref in changed if ref.kind == "flow"}
    for ref in changed:
        if ref.kind == "table":
            yield from _default_modes(ref, before, after)
            yield from new_key(rows_of, ref, before, after, runtime)
            flows.update(after.writers(ref.id))
    for id in sorted(flows):
        yield from _late_append(tenant, rows_of, id, before, after)


def _default_modes(ref: Ref, before: ResourceSet, after: ResourceSet) -> Iterator[Finding]:
    old, new = before.find(Table, ref.id), after.get(Table, ref.id)
    if old is None:
        return
    for id in sorted(set(before.writers(ref.id)) & set(after.writers(ref.id))):
        was, flow = before.get(Flow, id), after.get(Flow, id)
        old_mode, new_mode = flow.mode(unique=old.unique), flow.mode(unique=new.unique)
        if old_mode != new_mode and was.mode(unique=old.unique) == old_mode:
            message = sentences(
                _("this key would turn flow:{id} from {old} to {new}.", id=id, old=old_mode, new=new_mode),
                advise(
                    _("If that is meant, give the flow write_mode: {new} and push both.", new=new_mode),
                    _("If that is meant, change the flow's write mode with it."),
                ),
            )
            yield error(ref, ("key_type",), "default-mode-changes", message)


def new_key(rows_of: _RowsOf, ref: Ref, before: ResourceSet, after: ResourceSet, runtime: Runtime) -> Iterator[Finding]:
    old, new = before.find(Table, ref.id), after.get(Table, ref.id)
    kept = old is not None and old.key and set(map(str.casefold, old.key)) <= set(map(str.casefold, new.key))
    if kept or not new.key or not (rows := rows_of(ref.id)):
        return
    from comporta.columnar.json_rows import describe_row
    from comporta.warehouse.matches import repeated

    found = {name: find_column(name, rows.schema.names) for name in new.key}
    if missing := [name for name, column in found.items() if column is None]:
        message = _(
            "the stored rows have no column {names}. Correct the name, or load the column before making it a key.",
            names=", ".join(missing),
        )
    elif rivals := repeated(rows, key := list(filter(None, found.values())), runtime):
        message = sentences(
            _(
                "stored rows that share this key with another: {count}, such as {example}.",
                count=number(len(rivals)),
                example=describe_row(rivals.first(key), runtime.zone),
            ),
            advise(
                _("Add a column to the key, or empty the table first: comporta table truncate {ref}", ref=ref),
                _("Add a column to the key, or empty the table first."),
            ),
        )
    else:
        return
    yield error(ref, ("key_columns",), "key-broken", message)


def _late_append(
    tenant: TenantState, rows_of: _RowsOf, id: int, before: ResourceSet, after: ResourceSet
) -> Iterator[Finding]:
    for table in _appended(id, after) - _appended(id, before):
        runs = tenant.catalog.history.under_other_load_types(id, "Incremental")
        if not (runs and (rows := rows_of(table))):
            continue
        from comporta.warehouse.filters import from_spans

        if from_spans(rows, id, runs):
            message = sentences(
                _(
                    "append is refused: the flow has loaded rows under another load_type, and would add each "
                    "changed row beside them."
                ),
                advise(
                    _(
                        "Give the table a unique key, or empty it first: comporta table truncate table:{table}",
                        table=table,
                    ),
                    _("Give the table a unique key, or empty it first."),
                    "open",
                    ("table", table),
                ),
            )
            yield error(Ref("flow", id), ("load_type",), "load-pair", message)


def _appended(id: int, resources: ResourceSet) -> set[int]:
    """The tables to which the flow appends."""
    if (flow := resources.find(Flow, id)) is None:
        return set()
    return {to for node, to, table in resources.sinks(flow) if MODES[sink_mode(flow, node, table)].only_adds}
