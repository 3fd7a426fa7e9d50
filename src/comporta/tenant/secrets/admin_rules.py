"""What only an admin may save."""

from collections.abc import Iterator, Mapping

from comporta.model.environment import is_own_setting
from comporta.model.findings import Finding, error
from comporta.model.i18n import _
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential, Variables
from comporta.model.values import Body
from comporta.tenant.agents.health import standings
from comporta.tenant.secrets.approvals import approval_notices, is_admin
from comporta.tenant.secrets.destinations import destination_of
from comporta.tenant.secrets.password_env import why_forbidden
from comporta.tenant.state import TenantState

_CODE = "admins-only"


def admin_rules(tenant: TenantState, before: ResourceSet, bodies: Mapping[Ref, Body]) -> Iterator[Finding]:
    """A body that breaks its schema is passed over: lint refuses it."""
    after = ResourceSet(before.bodies | dict(bodies))
    for ref in bodies:
        if ref.kind == "credential":
            yield from _password_env(tenant, ref, before, after)
        elif ref.kind == "variables" and not is_admin(tenant):
            yield from _hosts(ref, before, after)
    yield from approval_notices(tenant, before, after, bodies)


def _password_env(tenant: TenantState, ref: Ref, before: ResourceSet, after: ResourceSet) -> Iterator[Finding]:
    old, new, where = before.find(Credential, ref.id), after.find(Credential, ref.id), ("password_env",)
    # Lint refuses Comporta's own.
    if new is None or not new.password_env or is_own_setting(new.password_env):
        return
    if not is_admin(tenant):
        if old is None or old.password_env != new.password_env:
            yield error(ref, where, _CODE, _("only an admin sets password_env. Ask one, or give the password itself."))
            return
        if destination_of(before.bodies[ref]) != destination_of(after.bodies[ref]):
            message = _(
                "the password in {name} would go to another destination, which only an admin may decide. "
                "Ask one, or remove password_env and give the password itself.",
                name=new.password_env,
            )
            yield error(ref, where, _CODE, message)
    [agent] = standings(tenant, [after.credential_agent(ref.id)])
    if cause := why_forbidden(tenant, new.password_env, agent.built_in):
        yield error(ref, where, "schema", f"{cause} {_('Keep the password in a variable of another name.')}")


def _hosts(ref: Ref, before: ResourceSet, after: ResourceSet) -> Iterator[Finding]:
    """A secret is stored under its variable's name, so one that is renamed or removed loses its value."""
    old, new = before.find(Variables, VARIABLES.id), after.find(Variables, VARIABLES.id)
    earlier = {item.key: item.hosts for item in old.items} if old else {}
    for index, item in enumerate(new.items if new else ()):
        if set(item.hosts) != set(earlier.get(item.key, ())):
            message = _("only an admin sets, changes or lifts the hosts of {name}. Ask one.", name=item.key)
            yield error(ref, ("items", index, "hosts"), _CODE, message)
