"""Publishing: a flow goes on a desk, or a clone takes the place of its original."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from comporta.api.desks import Copied, Published, Publishing
from comporta.api.resources import Stored
from comporta.api.runs import Progress, Watch
from comporta.catalog.leases import RESOURCES, Holder
from comporta.columnar.runtime import Runtime
from comporta.lint.rules import obstacles, syntax_errors
from comporta.model.bodies import ORIGIN
from comporta.model.errors import ConflictError, RefusedError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.messages import advise, joined, sentences
from comporta.model.refs import Ref, history_id
from comporta.model.resources import Desk, Table
from comporta.model.values import Body
from comporta.tenant.copies.after import deliver_after
from comporta.tenant.desks.clone import Origin, Replacement, essence, origin_of, replacement, table_on_desk
from comporta.tenant.desks.copy_data import copy_rows, planned_copy
from comporta.tenant.desks.privacy import seen
from comporta.tenant.resources.access_guards import inherited
from comporta.tenant.resources.revisions import refuse_errors, revise
from comporta.tenant.resources.row_rules import load_rules, new_key
from comporta.tenant.runs.commit import commit_changes
from comporta.tenant.runs.recovery import close_killed_runs
from comporta.tenant.runs.request import refuse_unfinished
from comporta.tenant.state import TenantState
from comporta.tenant.tables.sizes import note_size
from comporta.tenant.tables.vectors import uses_vectors
from comporta.warehouse.changes import ChangeSet, Planner, change_set
from comporta.warehouse.filters import of_flows
from comporta.warehouse.plans.publish import plan_hand_over


def publish(tenant: TenantState, flow_id: int, asked: Publishing, watch: Watch) -> Published:
    done = _publish(tenant, flow_id, asked, watch)
    unreached = deliver_after(tenant, [each.target.ref.id for each in done.tables], watch.cancellation)
    return done.model_copy(update={"notes": [*done.notes, *unreached]})


def _publish(tenant: TenantState, flow_id: int, asked: Publishing, watch: Watch) -> Published:
    ref = Ref("flow", flow_id)
    origin = None if asked.new else origin_of(seen(tenant, ref))
    with (
        tenant.work(watch.cancellation) as work,
        work[0].hold([ref, *([origin.flow.ref] if origin else [])], watch.waiting),
        work[0].hold([RESOURCES], watch.waiting),
    ):
        # Again: it may have been published during the wait.
        stored = seen(tenant, ref)
        if asked.version not in (None, stored.version):
            raise ConflictError(
                _("{ref} was saved again after you opened it.", ref=ref), _("Look it over, and publish it then.")
            )
        tenant.resources().get(Desk, asked.desk_id)
        refuse_unfinished(obstacles(tenant.resources(), ref) or syntax_errors(tenant.resources(), ref))
        watch.cancellation.check()
        if not asked.new and (origin := origin_of(stored)):
            return _replace_original(tenant, stored, origin, asked, work, watch)
        return _as_it_is(tenant, ref, asked)


def _as_it_is(tenant: TenantState, ref: Ref, asked: Publishing) -> Published:
    resources = tenant.resources()
    tables = [Ref("table", id) for id in resources.get(Flow, ref.id).table_ids]
    origin = origin_of(tenant.stored()[ref])
    bodies = inherited(tenant, origin.tables if origin else ())
    for each in tables:
        bodies[each] = table_on_desk(tenant, each.id, bodies.get(each, resources.bodies[each]), ref.id, asked.desk_id)
    revision = revise(tenant, bodies, copied=bodies)
    refuse_errors(tenant, revision.findings)
    revision.write("publish", {ref: _flow_on_desk(tenant, asked.desk_id)})
    flow, *moved = (Copied(source=each, target=tenant.stored()[each]) for each in (ref, *tables))
    notes = [_("No rows were copied: the flow keeps its own tables, with their rows.")] if asked.copy_data else []
    return Published(flow=flow, tables=moved, notes=notes)


def _replace_original(
    tenant: TenantState, clone: Stored, origin: Origin, asked: Publishing, work: tuple[Holder, Runtime], watch: Watch
) -> Published:
    """Puts a clone in its original's place. The caller holds both flows and RESOURCES.

    Each step leaves rows and rules that agree, so a publish that was cut short can be run again.
    """
    holder, runtime = work
    change = replacement(tenant, clone, origin, asked)
    revision, changed = change.revision, list(change.revision.bodies)
    before, after = revision.before, revision.after
    with holder.hold(revision.tables, watch.waiting):
        watch.progress(Progress(step="writing"))
        close_killed_runs(tenant)
        with tenant.storage.staging_for(holder.name) as staging:
            planners = {
                id: Planner(
                    tenant.snapshot(id), runtime, staging, after.partitioning(id), uses_vectors(tenant, after, id)
                )
                for id in change.tables.values()
            }
            copy = planned_copy(tenant, change, planners, asked) if asked.copy_data else None
            coming = {id: each.change.result for id, each in copy.tables.items()} if copy else {}
            refuse_errors(tenant, load_rules(tenant, changed, before, after, runtime, coming))
            # Where the new rows would break the old key, the new rules go first; the stored rows must then bear them.
            rules_first = any(any(new_key(coming.get, Ref("table", id), after, before, runtime)) for id in coming)
            # So do access rules that the rows bring with them.
            rules_first |= any(before.get(Table, id).access != after.get(Table, id).access for id in coming)
            if rules_first:
                refuse_errors(tenant, load_rules(tenant, changed, before, after, runtime))
            commit_changes(holder, list(_handed_over(change, planners)), "publish", tenant)
            # The resources below are written under the leases too, even where no table changed.
            holder.confirm()
            if rules_first:
                _write_rules(tenant, change, origin)
            run = copy_rows(tenant, change, copy, holder) if copy and copy.tables else None
        for id in planners:
            note_size(tenant, id)
        revision.write("publish", {change.original: _flow_on_desk(tenant, asked.desk_id)})
        notes = [*_consequences(change), *_left_behind(tenant, change, copied=copy is not None)]
    stored = tenant.stored()
    tables = [Copied(source=Ref("table", id), target=stored[Ref("table", to)]) for id, to in change.tables.items()]
    flow = Copied(source=clone.ref, target=stored[change.original])
    return Published(flow=flow, tables=tables, removed=list(revision.removed), run=run, notes=notes)


def _handed_over(change: Replacement, planners: dict[int, Planner]) -> Iterator[ChangeSet]:
    """In a table that the clone added, its rows become the original's, or no flow would answer for them."""
    before = change.revision.before
    for id, planner in planners.items():
        if not (rows := of_flows(planner.snapshot.rows, {change.clone.id})):
            continue
        # Without a key, a flow that does not find its own rows there would load them a second time.
        if (others := set(before.writers(id)) - {change.clone.id}) and not before.get(Table, id).unique:
            raise RefusedError(
                _("the clone has loaded rows into table:{id}, which flow:{other} loads too.", id=id, other=min(others)),
                sentences(
                    _("Nothing was changed."),
                    advise(
                        _("Take them back with 'comporta flow undo {ref}' first.", ref=change.clone),
                        _("Undo the clone's runs first."),
                        "logs",
                        change.clone,
                    ),
                ),
            )
        yield change_set(planner, plan_hand_over(planner, rows, change.original.id))


def _write_rules(tenant: TenantState, change: Replacement, origin: Origin) -> None:
    """The clone stays, and does not take this for a change to its original."""
    bodies = change.revision.bodies
    noted = origin.model_dump(mode="json")
    for each in filter(None, (noted["flow"], *noted["tables"].values())):
        if body := bodies.get(Ref(*each["ref"])):
            each["digest"] = essence(body)
    revise(tenant, bodies, copied=bodies).write("publish", {change.clone: {ORIGIN: noted}})


def _left_behind(tenant: TenantState, change: Replacement, copied: bool) -> Iterator[str]:
    """Deletes the files whose rows were copied. As with `rm`, others stay for a while, in case of a mistake."""
    for id in (ref.id for ref in change.revision.removed if ref.kind == "table" and tenant.was_loaded(ref.id)):
        if copied and id in change.tables:
            for each in (id, history_id(id)):
                with suppress(OSError):
                    tenant.storage.filesystem.delete_dir(tenant.storage.table_path(each))
        else:
            path = tenant.storage.location(id)
            yield _("The files of table:{id} in {path} will be deleted after its retention.", id=id, path=path)


def _flow_on_desk(tenant: TenantState, desk: int) -> Body:
    """The managed keys of a flow that is published to the desk."""
    when = datetime.now(UTC).isoformat(timespec="seconds")
    return {"deskId": desk, "publicado_em": when, "publicado_por": tenant.actor and tenant.actor.id, ORIGIN: None}


def _consequences(change: Replacement) -> Iterator[str]:
    """Notes on what the replacement changes that is easily overlooked."""
    before, after = change.revision.before, change.revision.after
    old, new = before.get(Flow, change.original.id), change.flow
    for id in (id for id in old.table_ids if id not in new.table_ids):
        yield _("{ref} no longer loads table:{id}, which keeps its rows.", ref=change.original, id=id)
    for id, to in change.tables.items():
        if before.get(Table, id).access not in (None, after.get(Table, to).access):
            yield _("table:{id} keeps its own access rules, and not the clone's.", id=to)
        if before.get(Table, id).deliver not in ([], after.get(Table, to).deliver):
            yield _("table:{id} keeps its own copies, and not the clone's.", id=to)
    if (agent := after.own_agent(new)) != before.own_agent(old):
        yield _("{ref} now runs on agent {agent}, as the clone did.", ref=change.original, agent=agent)
    schedules = sorted({Ref("schedule", id) for id, *_place in after.schedules_of(change.original.id)})
    if new.load_type != old.load_type and schedules:
        yield _(
            "{ref} is now {load_type}. Check its context in {schedules}.",
            ref=change.original,
            load_type=new.load_type,
            schedules=joined(", ", schedules),
        )
