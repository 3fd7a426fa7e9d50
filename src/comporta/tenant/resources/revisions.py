"""A revision: changes to some resources, linted against all the others. Its maker holds RESOURCES throughout."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from comporta.api.resources import Stored
from comporta.lint.rules import blocks_a_run, lint
from comporta.model.bodies import DROPPED, split_secrets
from comporta.model.findings import Finding, FindingsError, error
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.messages import advise, sentences
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Table
from comporta.model.secrets import Secret
from comporta.model.values import Body, digest
from comporta.tenant.copies.places import approve_copies
from comporta.tenant.desks.privacy import discreet, refuse_others_drafts
from comporta.tenant.resources.access_guards import access_guards
from comporta.tenant.secrets.approvals import admin_rules, approve_saved
from comporta.tenant.secrets.granting import Granting
from comporta.tenant.secrets.stored import dropped_secrets
from comporta.tenant.secrets.typed import made_secret, sealer_of, stray_references, with_own_references
from comporta.tenant.state import TenantState
from comporta.tenant.tables.removed import marked
from comporta.tenant.tables.vectors import misplaced_vectors


@dataclass(frozen=True)
class Revision:
    tenant: TenantState
    bodies: dict[Ref, Body]
    removed: Collection[Ref]
    before: ResourceSet
    after: ResourceSet
    findings: list[Finding]
    unfinished: set[Ref]
    typed: dict[str, Secret]
    """The secrets that were typed into the bodies, which now hold references."""
    dropped: dict[Ref, list[str]]
    """The secrets that each credential is to be without."""
    grants: dict[Ref, Body]
    """What secrets are given for, where that changes."""

    @property
    def tables(self) -> list[Ref]:
        """The tables whose stored rows may forbid the revision."""
        refs = [*self.bodies, *self.removed]
        flows = (each.find(Flow, ref.id) for ref in refs if ref.kind == "flow" for each in (self.before, self.after))
        loaded = [Ref("table", id) for flow in flows if flow for id in flow.table_ids]
        return [ref for ref in refs if ref.kind == "table"] + loaded

    def write(self, action: str = "save", managed: Mapping[Ref, Body] | None = None) -> None:
        """Saves it in one transaction, with the `_state` of each flow whose state it changes."""
        stored, keys = self.tenant.stored(), dict(managed or {})
        for ref in (ref for ref in self.after.bodies if ref.kind == "flow"):
            now = {**(stored[ref].managed if ref in stored else {}), **keys.get(ref, {})}
            state = "inconsistent" if ref in self.unfinished else "published" if now.get("deskId") else "draft"
            if state != now.get("_state"):
                keys[ref] = {**keys.get(ref, {}), "_state": state}
        changed = {ref: body for ref, body in self.bodies.items() if differs(ref, body, stored.get(ref))}
        keys |= {
            ref: keys.get(ref, {}) | {DROPPED: names or None} for ref, names in self.dropped.items() if ref in changed
        }
        keys |= {
            ref: keys.get(ref, {}) | marked(self.before.find(Table, ref.id))
            for ref in self.removed
            if ref.kind == "table"
        }
        written = changed | dict.fromkeys(self.removed)
        # Ahead of the write, so that a server never finds an admin's new copy unapproved.
        approve_copies(self.tenant, self.before, self.after)
        self.tenant.catalog.resources.write(written, keys, self.tenant.actor, action, self.typed, self.grants)
        approve_saved(self.tenant, self.before, changed)


def revise(
    tenant: TenantState, bodies: dict[Ref, Body], removed: Collection[Ref] = (), copied: Collection[Ref] = ()
) -> Revision:
    """`copied` are those whose access rules the tenant itself carries over, as in a clone or a publish."""
    before = tenant.resources()
    bodies = {ref: with_own_references(tenant, ref, body, before.bodies.get(ref)) for ref, body in bodies.items()}
    bodies = {ref: made_secret(tenant, body) if ref == VARIABLES else body for ref, body in bodies.items()}
    left = {ref: body for ref, body in (before.bodies | bodies).items() if ref not in removed}
    after = ResourceSet(left, before.clones)
    sealer = sealer_of(tenant, after)
    bodies = {ref: sealer.sealed(ref, body) for ref, body in bodies.items()}
    after = ResourceSet(after.bodies | bodies, before.clones) if sealer.taken else after
    granting = Granting(tenant, before, after, bodies).worked_out()
    dropped = list(dropped_secrets(tenant, bodies, granting.steered))
    refuse_others_drafts(tenant, bodies, after)
    everything = lint(after, bodies) + lint(after, after.bodies.keys() - bodies.keys(), advice=False)
    findings = [
        *_reused_ids(tenant, bodies),
        *admin_rules(tenant, before, bodies),
        *access_guards(tenant, after, (ref for ref in (*bodies, *removed) if ref not in copied)),
        *misplaced_vectors(tenant, before, after, (ref for ref in bodies if ref not in copied)),
        *_brought_about(everything, bodies, before),
        *stray_references(tenant, before, after, bodies, sealer.taken),
        *(notice for _ref, _names, notices in dropped for notice in notices),
        *granting.notices,
    ]
    findings = [_judged(found, before, after) for found in findings]
    unfinished = {found.ref for found in everything if blocks_a_run(found)}
    lacking = {ref: names for ref, names, _notices in dropped}
    return Revision(
        tenant, bodies, removed, before, after, findings, unfinished, sealer.taken, lacking, granting.changes
    )


def refuse_errors(tenant: TenantState, findings: Iterable[Finding]) -> list[Finding]:
    """Raises if there is an error among the findings, and otherwise gives those that the caller may see."""
    shown = discreet(tenant, findings)
    if any(found.severity == "error" for found in shown):
        raise FindingsError(shown)
    return shown


def differs(ref: Ref, body: Body, stored: Stored | None) -> bool:
    public, secrets = split_secrets(ref.kind, body)
    return stored is None or bool(secrets) or digest(public) != digest(stored.body)


def _reused_ids(tenant: TenantState, refs: Iterable[Ref]) -> list[Finding]:
    removed = tenant.catalog.resources.ever_used() - set(tenant.stored())
    text = sentences(
        _("{ref} was removed, and an id is never used again."),
        advise(_("Give the file a new id, or delete it."), _("Make it anew.")),
    )
    return [error(ref, (), "id-reused", text.format(ref=ref)) for ref in refs if ref in removed]


def _judged(found: Finding, before: ResourceSet, after: ResourceSet) -> Finding:
    """Taking another table's name is an error, though keeping a name that was already shared is not."""
    if found.code != "name-taken":
        return found
    old = before.find(Table, found.ref.id)
    kept = old is not None and old.nome.casefold() == after.get(Table, found.ref.id).nome.casefold()
    return found if kept else found.model_copy(update={"severity": "error"})


def _brought_about(findings: list[Finding], changed: dict[Ref, Body], before: ResourceSet) -> list[Finding]:
    """The findings on what changed, and the errors that the change causes elsewhere."""
    elsewhere = [found for found in findings if found.ref not in changed and found.severity == "error"]
    old = lint(before, {found.ref for found in elsewhere}, advice=False)
    return [found for found in findings if found.ref in changed] + [found for found in elsewhere if found not in old]


def keeping(body: Body, source: Body, *keys: str) -> Body:
    """The body, with these keys as `source` has them. Those that it lacks are left out."""
    kept = {key: source[key] for key in keys if key in source}
    return {key: value for key, value in (body | kept).items() if key in kept or key not in keys}
