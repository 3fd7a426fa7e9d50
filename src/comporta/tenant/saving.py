"""Making, changing and removing resources."""

from collections.abc import Iterable

from comporta.api.tenant import Change, Saved, Stored
from comporta.catalog.leases import RESOURCES, Holder
from comporta.columnar.workbench import Workbench
from comporta.lint.rules import blocks_a_run, lint
from comporta.model.bodies import editable, split_secrets
from comporta.model.errors import ConflictError, DependentsError, RefusedError
from comporta.model.findings import Finding, FindingsError, error
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import MAX_ID, Ref
from comporta.model.resource_set import ResourceSet, not_found
from comporta.model.values import Body, digest
from comporta.tenant.estate import Estate
from comporta.tenant.load_rules import load_rules


def create(estate: Estate, kind: str, body: Body, above: int) -> Stored:
    with estate.work() as (holder, bench), holder.hold([RESOURCES]):
        id = 1 + max([above, *(ref.id for ref in estate.catalog.resources.ever_used() if ref.kind == kind)])
        if id > MAX_ID:
            raise RefusedError(_("the ids of {kind} have run out.", kind=kind), _("Write the file, with a free id."))
        change = Change(ref=Ref(kind, id), body=body, base_version=None)
        return _save(estate, [change], False, holder, bench).resources[0]


def save(estate: Estate, changes: list[Change], dry_run: bool) -> Saved:
    with estate.work() as (holder, bench), holder.hold([RESOURCES]):
        return _save(estate, changes, dry_run, holder, bench)


def _save(estate: Estate, changes: list[Change], dry_run: bool, holder: Holder, bench: Workbench) -> Saved:
    stored = estate.catalog.resources.all()
    bodies = {change.ref: editable(change.ref.kind, change.body) for change in changes}
    before = ResourceSet({ref: each.body for ref, each in stored.items()})
    after = ResourceSet(before.bodies | bodies)
    everything = lint(after, bodies) + lint(after, after.bodies.keys() - bodies.keys(), advice=False)
    findings = [*_reused_ids(estate, bodies, stored), *_brought_about(everything, bodies, before)]
    _refuse_errors(findings)
    _refuse_conflicts(changes, stored)
    # No run may commit between the look at the stored rows and the write.
    with holder.hold(_tables_touched(bodies, before, after)):
        findings += load_rules(estate, list(bodies), before, after, bench)
        _refuse_errors(findings)
        if not dry_run:
            changed = {ref: body for ref, body in bodies.items() if _differs(ref, body, stored.get(ref))}
            estate.catalog.resources.write(changed, _new_states(after, everything, stored), estate.actor)
            stored = estate.catalog.resources.all()
    return Saved(resources=[stored[ref] for ref in bodies if ref in stored], findings=findings)


def _differs(ref: Ref, body: Body, stored: Stored | None) -> bool:
    public, secrets = split_secrets(ref.kind, body)
    return stored is None or bool(secrets) or digest(public) != digest(stored.body)


def _reused_ids(estate: Estate, refs: Iterable[Ref], stored: dict[Ref, Stored]) -> list[Finding]:
    removed = estate.catalog.resources.ever_used() - set(stored)
    text = _("{ref} was removed, and an id is never used again. Give the file a new id, or delete it.")
    return [error(ref, (), "id-reused", text.format(ref=ref)) for ref in refs if ref in removed]


def _brought_about(findings: list[Finding], changed: dict[Ref, Body], before: ResourceSet) -> list[Finding]:
    """The findings on what changed, and the errors that the change causes elsewhere."""
    elsewhere = [found for found in findings if found.ref not in changed and found.severity == "error"]
    old = lint(before, {found.ref for found in elsewhere}, advice=False)
    return [found for found in findings if found.ref in changed] + [found for found in elsewhere if found not in old]


def _refuse_errors(findings: list[Finding]) -> None:
    if any(found.severity == "error" for found in findings):
        raise FindingsError(findings)


def _refuse_conflicts(changes: list[Change], stored: dict[Ref, Stored]) -> None:
    stale = [str(each.ref) for each in changes if each.ref in stored and stored[each.ref].version != each.base_version]
    if stale:
        raise ConflictError(
            _("{refs} changed in the tenant since the last pull.", refs=", ".join(stale)),
            _("Nothing was pushed. Compare with 'comporta diff', then take the tenant's with 'pull --discard-local'."),
        )


def _tables_touched(refs: Iterable[Ref], *sets: ResourceSet) -> list[Ref]:
    flows = [flow for ref in refs for each in sets if ref.kind == "flow" and (flow := each.find(Flow, ref.id))]
    return [ref for ref in refs if ref.kind == "table"] + [Ref("table", id) for flow in flows for id in flow.table_ids]


def _new_states(resources: ResourceSet, findings: list[Finding], stored: dict[Ref, Stored]) -> dict[Ref, Body]:
    unfinished = {found.ref for found in findings if blocks_a_run(found)}
    states = {ref: "inconsistent" if ref in unfinished else "draft" for ref in resources.bodies if ref.kind == "flow"}
    return {
        ref: {"_state": state}
        for ref, state in states.items()
        if ref not in stored or stored[ref].managed["_state"] != state
    }


def remove(estate: Estate, ref: Ref, force: bool) -> None:
    """A table's files stay where they are, so that a mistake here loses no row."""
    writers = [Ref("flow", id) for id in estate.resources().writers(ref.id)] if ref.kind == "table" else []
    with (
        estate.work() as (holder, _bench),
        holder.hold([ref] if ref.kind == "flow" else writers),
        holder.hold([RESOURCES]),
        holder.hold([ref] if ref.kind == "table" else []),
    ):
        stored = estate.catalog.resources.all()
        if ref not in stored:
            raise not_found(ref)
        before = ResourceSet({other: each.body for other, each in stored.items()})
        if not force and (dependents := before.dependents(ref)):
            raise DependentsError(
                _("it is used by {refs}.", refs=", ".join(map(str, dependents))),
                _("Change or remove those first, or remove it anyway with --force."),
            )
        after = ResourceSet({other: body for other, body in before.bodies.items() if other != ref})
        estate.catalog.resources.write({ref: None}, _new_states(after, lint(after, advice=False), stored))
