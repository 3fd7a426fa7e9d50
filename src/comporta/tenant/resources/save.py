"""Making, changing and removing resources."""

from collections.abc import Collection, Iterator

from comporta.api.desks import Restoring
from comporta.api.resources import Change, Created, Saved, Stored
from comporta.catalog.leases import RESOURCES, Holder
from comporta.columnar.runtime import Runtime
from comporta.model.bodies import ORIGIN, editable
from comporta.model.errors import ConflictError, DependentsError, NotAllowedError, RefusedError
from comporta.model.findings import Finding
from comporta.model.i18n import _
from comporta.model.messages import advise, joined
from comporta.model.refs import MAX_ID, Ref
from comporta.model.resources import Check, Table
from comporta.model.typed_secrets import references
from comporta.model.values import Body
from comporta.tenant.desks.privacy import require_seen, seen
from comporta.tenant.resources.access_guards import ADMINS_ONLY, inherited
from comporta.tenant.resources.impact import described, effects, refuse_unconfirmed
from comporta.tenant.resources.operations import last_id, version
from comporta.tenant.resources.revisions import Revision, differs, keeping, refuse_errors, revise
from comporta.tenant.resources.row_rules import load_rules
from comporta.tenant.state import TenantState
from comporta.tenant.tables.rules import originals


def free_ids(tenant: TenantState, kind: str, above: int) -> Iterator[int]:
    """An id that something names already is passed over: a schedule would run, or a flow load, a stranger."""
    resources = tenant.resources()
    named = {each for ref in resources.bodies for each in resources.dependencies(ref)}
    last = max(above, last_id(tenant, kind))
    yield from (id for id in range(last + 1, MAX_ID + 1) if Ref(kind, id) not in named)
    raise RefusedError(_("the ids of {kind} have run out.", kind=kind), _("Write the file, with a free id."))


def create(tenant: TenantState, kind: str, body: Body, above: int, accept: Collection[str] = ()) -> Created:
    with tenant.work() as (holder, runtime), holder.hold([RESOURCES]):
        change = Change(ref=Ref(kind, next(free_ids(tenant, kind, above))), body=body, base_version=None)
        saved = save_held(tenant, [change], holder, runtime, accept=accept)
    made = saved.resources[0]
    return Created(ref=made.ref, version=made.version, body=made.body, managed=made.managed, findings=saved.findings)


def save(tenant: TenantState, changes: list[Change], dry_run: bool, accept: Collection[str] = ()) -> Saved:
    with tenant.work() as (holder, runtime), holder.hold([RESOURCES]):
        return save_held(tenant, changes, holder, runtime, dry_run, accept=accept)


def restore_flow(tenant: TenantState, flow_id: int, asked: Restoring) -> Saved:
    return restore(tenant, Ref("flow", flow_id), asked)


def restore(tenant: TenantState, ref: Ref, asked: Restoring) -> Saved:
    """Owners and access rules stay as they are now: going back must not shut anyone out, nor let anyone in."""
    with tenant.work() as (holder, runtime), holder.hold([RESOURCES]):
        now = seen(tenant, ref)
        body = keeping(version(tenant, ref, asked.version).body, now.body, "owners", "access")
        change = Change(ref=ref, body=body, base_version=asked.base_version or now.version)
        return save_held(tenant, [change], holder, runtime, action="restore")


def save_held(
    tenant: TenantState,
    changes: list[Change],
    holder: Holder,
    runtime: Runtime,
    dry_run: bool = False,
    action: str = "save",
    accept: Collection[str] = (),
) -> Saved:
    """The caller holds RESOURCES."""
    revision = revise(tenant, {change.ref: editable(change.ref.kind, change.body) for change in changes})
    refuse_errors(tenant, revision.findings)
    _refuse_conflicts([each for each in changes if not _only_retypes(each, revision)], tenant.stored())
    # No run may commit between the look at the stored rows and the write.
    with holder.hold(revision.tables):
        findings = refuse_errors(tenant, [*revision.findings, *stored_row_findings(revision, runtime)])
        refuse_unconfirmed(revision, accept)
        if not dry_run:
            revision.write(action)
    stored = tenant.stored()
    return Saved(resources=[stored[ref] for ref in revision.bodies if ref in stored], findings=findings)


def stored_row_findings(revision: Revision, runtime: Runtime) -> Iterator[Finding]:
    """What only the stored rows can tell. The caller holds the revision's tables."""
    yield from load_rules(revision.tenant, list(revision.bodies), revision.before, revision.after, runtime)
    for ref, body in revision.bodies.items():
        before = revision.before.bodies.get(ref, {})
        if (
            ref.kind == "table"
            and body.get("access")
            and any(body[key] != before.get(key) for key in ("access", "nome"))
        ):
            from comporta.tenant.resources.access_checks import access_checks

            yield from access_checks(revision.tenant, ref, revision.after, runtime)
        if ref.kind == "table" and (checks := _new_checks(revision, ref)):
            from comporta.tenant.resources.new_checks import new_checks

            yield from new_checks(revision, ref, checks, runtime)


def _new_checks(revision: Revision, ref: Ref) -> dict[int, Check]:
    """By their places, those that the table did not have and that can be judged before its next load."""
    old, new = revision.before.find(Table, ref.id), revision.after.get(Table, ref.id)
    had = {str(check) for check in old.checks} if old else set()
    fresh = {index: check for index, check in enumerate(new.checks) if str(check) not in had}
    return {index: check for index, check in fresh.items() if check.sql or revision.tenant.was_loaded(ref.id)}


def _only_retypes(change: Change, revision: Revision) -> bool:
    """It is what the tenant has, with the secrets typed out or under another tenant's references."""
    ref, body = change.ref, revision.bodies[change.ref]
    retyped = references(body) - references(change.body)
    return bool(retyped) and not differs(ref, body, revision.tenant.stored().get(ref))


def _refuse_conflicts(changes: list[Change], stored: dict[Ref, Stored]) -> None:
    if unseen := [each.ref for each in changes if each.ref in stored and each.base_version is None]:
        raise ConflictError(
            advise(
                _(
                    "the tenant already has {refs}, which this folder never pulled or pushed.",
                    refs=joined(", ", unseen),
                ),
                _("Someone else has just made it."),
            ),
            advise(
                _(
                    "Nothing was pushed. To make the tenant match a fresh clone, use 'comporta deploy'. Otherwise "
                    "compare with 'comporta diff': take the tenant's with 'pull --discard-local', or give the file "
                    "a new id."
                ),
                _("Nothing was saved. Reload the page, and make your change again."),
            ),
        )
    stale = [each.ref for each in changes if each.ref in stored and stored[each.ref].version != each.base_version]
    if stale:
        raise ConflictError(
            advise(
                _("{refs} changed in the tenant since the last pull.", refs=joined(", ", stale)),
                _("Someone else saved it after you opened it."),
            ),
            advise(
                _(
                    "Nothing was pushed. Compare with 'comporta diff', then take the tenant's with 'pull "
                    "--discard-local'."
                ),
                _("Nothing was saved. Copy what you want to keep, and reload the page."),
            ),
        )


def dependents(tenant: TenantState, ref: Ref, by_tag: bool = True) -> list[Ref]:
    """A flow's desk is no part of its body, so only the tenant can tell that a desk holds it."""
    seen(tenant, ref)
    held = [other for other, each in tenant.stored().items() if Ref("dw-desk", each.managed.get("deskId", 0)) == ref]
    places = tenant.resources().schedules_of(ref.id) if by_tag and ref.kind == "flow" else []
    tagging = (Ref("schedule", id) for id, *_place in places)
    return sorted({*tenant.resources().dependents(ref), *(held if ref.id else ()), *tagging})


def remove(tenant: TenantState, ref: Ref, force: bool) -> None:
    """A table's files stay for its retention, so that a mistake here loses no row."""
    require_seen(tenant, ref)
    writers = [Ref("flow", id) for id in tenant.resources().writers(ref.id)] if ref.kind == "table" else []
    with (
        tenant.work() as (holder, _runtime),
        holder.hold([ref] if ref.kind == "flow" else writers),
        holder.hold([RESOURCES]),
        holder.hold([ref] if ref.kind == "table" else []),
    ):
        made = seen(tenant, ref).managed.get(ORIGIN, {}).get("tables", ())
        following = [id for id, original in originals(tenant).items() if Ref("table", original) == ref]
        alone = inherited(tenant, [*map(int, made), *following])
        revision = revise(tenant, alone, [ref], copied=alone)
        if guard := next((found for found in revision.findings if found.code == ADMINS_ONLY), None):
            raise NotAllowedError(guard.message)
        if not force:
            # A schedule that takes it by a tag goes on without it.
            _refuse_used(revision, dependents(tenant, ref, by_tag=False))
        revision.write()


def _refuse_used(removal: Revision, naming: list[Ref]) -> None:
    """`naming` are those that name it. Others use it through a variable, or as their default agent."""
    others = [each for each in effects(removal) if each.ref not in naming]
    if users := sorted({*naming, *(each.ref for each in others)}):
        cause = _("it is used by {refs}.", refs=joined(", ", users))
        raise DependentsError(
            joined("\n", filter(None, [cause, described(removal.tenant, others)])),
            advise(
                _("Change or remove those first, or remove it anyway with --force."),
                _("Change or remove those first, or remove it anyway."),
                "force",
            ),
        )
