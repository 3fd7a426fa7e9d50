"""Which of a table's access rules hold for the caller. No table is opened to tell."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from comporta.api.desks import Version
from comporta.catalog.access.users import folded
from comporta.model.bodies import ORIGIN
from comporta.model.errors import NotAllowedError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.refs import MAX_ID, Ref, owner_id
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import EVERYONE, AccessRule, Table
from comporta.tenant.state import TenantState
from comporta.tenant.tables.descent import parents

_originals: WeakKeyDictionary[ResourceSet, dict[int, int]] = WeakKeyDictionary()


def is_bound(tenant: TenantState) -> bool:
    """Whether rules hold for the caller. An editor can read any table through a flow, so none holds for one."""
    return tenant.actor is not None and not tenant.actor.may("editor")


def originals(tenant: TenantState) -> dict[int, int]:
    """For each table that was made with a clone which still is one, the table that it stands for."""
    if (found := _originals.get(resources := tenant.resources())) is None:
        origins = (each.managed[ORIGIN] for each in tenant.stored().values() if ORIGIN in each.managed)
        made = (each for origin in origins for each in origin["tables"].items())
        found = _originals[resources] = {int(id): Ref(*original["ref"]).id for id, original in made if original}
    return found


def ruled_by(tenant: TenantState, id: int) -> int:
    """The table whose `access` holds for this one. A clone's follows its original's, which may be newer."""
    id = owner_id(id)
    original = originals(tenant).get(id, id)
    return original if tenant.resources().bodies.get(Ref("table", original), {}).get("access") is not None else id


def every_version(tenant: TenantState, ref: Ref) -> list[Version]:
    return tenant.catalog.resources.versions.newest(ref, MAX_ID)


def rules_of(tenant: TenantState, id: int) -> list[AccessRule] | None:
    """The table's own rules, or its last ones if it was removed. A body that cannot be parsed closes it."""
    resources, ref = tenant.resources(), Ref("table", ruled_by(tenant, id))
    if ref not in resources.bodies:
        last = tenant.catalog.resources.versions.newest(ref, 1)
        resources = ResourceSet({ref: last[0].body} if last else {})
    if resources.bodies.get(ref, {}).get("access") is None:
        return None
    return table.access if (table := resources.find(Table, ref.id)) else []


def own_rules(tenant: TenantState, id: int) -> list[AccessRule] | None:
    """The rules that name the caller: an empty list if the table is closed to them, and None if they see all of it."""
    if not is_bound(tenant):
        return None
    if (rules := rules_of(tenant := tenant.as_it_stands(), id)) is None:
        return [] if any(own_rules(tenant, each) is not None for each in ruled_sources(tenant, id)) else None
    own = [each for each in rules if names_caller(tenant, each)]
    return own if all(each.rows or each.conceal for each in own) else None


def names_caller(tenant: TenantState, rule: AccessRule) -> bool:
    if (actor := tenant.actor) is None:
        return False
    users, groups = set(map(folded, rule.users)), set(map(folded, rule.groups))
    return bool(users & {EVERYONE, folded(actor.name)} or groups & set(map(folded, actor.groups)))


def ruled_sources(tenant: TenantState, id: int) -> list[int]:
    """The nearest tables with rules whose rows may be in this one: itself, if it has rules."""
    found, waiting, seen = [], [owner_id(id)], {owner_id(id)}
    while waiting:
        if rules_of(tenant, table := waiting.pop()) is None:
            waiting += (further := parents(tenant, table) - seen)
            seen |= further
        else:
            found.append(table)
    return sorted(found)


def has_every_row(tenant: TenantState, id: int) -> bool:
    """Whether the caller may know how many rows the table has."""
    rules = own_rules(tenant, id)
    return rules is None or any(each.rows is None for each in rules)


def acting_as(tenant: TenantState, name: str | None) -> TenantState:
    """The tenant as that user finds it, for an admin. Without a name, as it is."""
    if name is None:
        return tenant
    if not tenant.by_admin:
        raise NotAllowedError(
            _("only an admin may view a table as another user."),
            advise(_("Leave out --as-user."), _("View it as yourself.")),
        )
    from comporta.tenant.access.users import actor_of

    return replace(tenant, actor=actor_of(tenant, name))
