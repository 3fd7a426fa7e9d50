"""The changes that would alter who sees what, which only an admin may save."""

from collections.abc import Iterable, Iterator

from comporta.lint.access import copies
from comporta.model.findings import Finding, error
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.messages import advise, sentences
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Table
from comporta.model.values import Body
from comporta.tenant.state import TenantState
from comporta.tenant.tables.rules import every_version, ruled_by, ruled_sources, rules_of

ADMINS_ONLY = "admins-only"


def access_guards(tenant: TenantState, after: ResourceSet, refs: Iterable[Ref]) -> Iterator[Finding]:
    """The findings on these resources, which are changed or removed. Lint refuses a body that breaks its schema."""
    if tenant.by_admin:
        return
    refs, before = list(refs), tenant.resources()
    # A table's new name may be one that a flow's SQL has.
    for id, each in after.all(Flow).items() if any(ref.kind == "table" for ref in refs) else ():
        if Ref("flow", id) not in refs and before.read_by(each) != after.read_by(each):
            refs.append(Ref("flow", id))
    for ref in refs:
        if ref.kind == "table" and (ref not in after.bodies or after.find(Table, ref.id)):
            yield from _table(tenant, ref, after.find(Table, ref.id))
        elif ref.kind == "flow" and (flow := after.find(Flow, ref.id)):
            yield from _flow(tenant, ref, flow, after)


def _table(tenant: TenantState, ref: Ref, new: Table | None) -> Iterator[Finding]:
    before = tenant.resources()
    old, rules = before.find(Table, ref.id), rules_of(tenant, ref.id)
    if new and new.access != (old and old.access):
        message = sentences(
            _("only an admin adds, changes or removes access rules."),
            advise(_("Ask one, or pull the table again."), _("Ask one, or reload the page.")),
        )
        yield error(ref, ("access",), ADMINS_ONLY, message)
    added = [place for place, copy in enumerate(new.deliver if new else ()) if not (old and copy in old.deliver)]
    if added and ruled_sources(tenant, ref.id):
        message = _("access rules cover this table's rows, so only an admin adds or changes a copy. Ask one.")
        yield error(ref, ("deliver", added[0]), ADMINS_ONLY, message)
    names = {each.nome.casefold() for each in (old, new) if each}
    if old and new and len(names) == 1:
        return
    # Another table, with no rules, could take its name and its readers.
    if old and rules is not None and not _is_trial(tenant, ref):
        message = _("only an admin renames or removes a table that has access rules. Ask one.")
        yield error(ref, ("nome",), ADMINS_ONLY, message)
    for id, other in before.all(Table).items():
        for name in (name for name in other.lookups if name.casefold() in names and id != ref.id):
            text = _("the access rules of {table} look into {name}, so only an admin gives or takes that name.")
            yield error(ref, ("nome",), ADMINS_ONLY, text.format(table=other.nome, name=name))
            return


def _is_trial(tenant: TenantState, ref: Ref) -> bool:
    """Whether the table was made with a clone, and has not been published."""
    actions = {each.action for each in every_version(tenant, ref)}
    return "clone" in actions and "publish" not in actions


def _flow(tenant: TenantState, ref: Ref, new: Flow, after: ResourceSet) -> Iterator[Finding]:
    old = tenant.resources().find(Flow, ref.id)
    loaded = old.table_ids if old else []
    known = {(source, target) for source, target, _place in copies(old, tenant.resources())} if old else set()
    # A table without rules is closed by those of the tables that its flow reads, so an editor may make one.
    read = {
        (ruled, target)
        for source, target, _place in copies(new, after)
        if (source, target) not in known and rules_of(tenant, target) is not None
        for ruled in ruled_sources(tenant, source)
    }
    moved = {(source, target) for source in loaded for target in new.table_ids if target not in loaded}
    for source, target in sorted(read | moved):
        if rules_of(tenant, source) not in (None, rules_of(tenant, target)):
            message = sentences(
                _(
                    "rows like those of table:{source} would go to table:{target}, which lacks its access rules.",
                    source=source,
                    target=target,
                ),
                advise(
                    _("Only an admin may decide that: ask one to push it."),
                    _("Only an admin may decide that: ask one to make the change."),
                ),
            )
            yield error(ref, ("nodes",), ADMINS_ONLY, message)


def inherited(tenant: TenantState, tables: Iterable[int]) -> dict[Ref, Body]:
    """The bodies of clones' tables that are to stand alone, where these lack their originals' present rules."""
    bodies, found = tenant.resources().bodies, {}
    for ref in (ref for id in tables if (ref := Ref("table", id)) in bodies):
        if (rules := bodies[Ref("table", ruled_by(tenant, ref.id))].get("access")) != bodies[ref].get("access"):
            found[ref] = bodies[ref] | {"access": rules}
    return found
