"""What a job needs to resolve a credential: its variables' values on the agent, and where each secret may go."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from comporta.api.host import Binding, Template
from comporta.catalog.resources.bodies import Parts
from comporta.model.bodies import secret_variables, split_secrets, with_secrets
from comporta.model.errors import ComportaError
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Variables
from comporta.model.values import Body
from comporta.sources.destinations import destination_digest, is_own_machine
from comporta.sources.templates import TENANT_ID, Texts, braces_in, names_in
from comporta.tenant.secrets.grants import Grant, TenantValues, read_grants
from comporta.tenant.secrets.typed import variable_secrets
from comporta.tenant.state import TenantState

PASSWORD_ENV = "password_env"


def config_names(body: Body, resources: ResourceSet, grants: Body | None) -> set[str]:
    """The variables in a stored credential's config.

    One without grants was written when no braces were variables. Only a name that the tenant declares is one there,
    and not where ODBC would read a quoted value.
    """
    config = body.get("config") or {}
    if grants is None:
        declared = {TENANT_ID, *(item.key for item in resources.variables.items)}
        return {each.name for each in braces_in(config) if each.quoted is None} & declared
    # A variable that has gone since is missing, and no text.
    earlier = {name for found in read_grants(grants).values() for grant in found for name in grant.values_on(0)}
    return names_in(config, resources) | ({each.name for each in braces_in(config)} & earlier)


def stored_names(tenant: TenantState, resources: ResourceSet, ref: Ref) -> set[str]:
    """The variables in the config of one of these resources. Most have no braces, and cost no look at the catalog."""
    body, grants = resources.bodies[ref], None
    if not any(braces_in(body.get("config") or {})):
        return set()
    with suppress(ComportaError):
        grants = tenant.catalog.resources.grants(ref)
    if grants is None and is_rewritten(body, tenant.resources().bodies.get(ref)):
        # The save that brings it stores some.
        grants = {}
    return config_names(body, resources, grants)


def is_rewritten(body: Body, stored: Body | None) -> bool:
    """Whether a save changes the config. A new password alone does not change what its braces mean."""
    return stored is None or split_secrets("credential", body)[0].get("config") != stored.get("config")


def needs_resolving(tenant: TenantState, resources: ResourceSet, id: int) -> bool:
    ref = Ref("credential", id)
    return bool(secret_variables(resources.bodies[ref]) or stored_names(tenant, resources, ref))


def values_in_config(tenant: TenantState, resources: ResourceSet, ref: Ref, agent: int) -> dict[str, str | None]:
    """The values of those variables on an agent, for a hash that must change with them. A secret's is signed."""
    if not (names := stored_names(tenant, resources, ref)):
        return {}
    values = tenant_values(tenant, resources)
    texts, sign = values.on(agent), tenant.catalog.site.cipher.sign
    return {name: sign(str(texts.get(name))) if name in values.secret else texts.get(name) for name in sorted(names)}


def tenant_values(tenant: TenantState, resources: ResourceSet, environment: Texts | None = None) -> TenantValues:
    if resources.find(Variables, VARIABLES.id) is None:
        return TenantValues(tenant.catalog.tenant, {}, {}, environment or {})
    secrets = variable_secrets(tenant, resources)
    return TenantValues(tenant.catalog.tenant, resources.bodies[VARIABLES], secrets, environment or {})


def template_of(
    tenant: TenantState,
    resources: ResourceSet,
    credential: Parts,
    agent: int,
    is_elsewhere: Callable[[], bool],
    variable_grants: Body | None = None,
) -> Template | None:
    """None if there is nothing to resolve or check. `is_elsewhere`: the job is not on the credential's machine."""
    body, held = credential.body, secret_variables(credential.body)
    names = config_names(body, resources, credential.grants)
    if not (names or held or credential.grants):
        return None
    stored = tenant.catalog.resources.parts(VARIABLES) or Parts({}, {}, {}, None)
    if variable_grants is not None:
        stored = stored._replace(grants=variable_grants)
    values = TenantValues(tenant.catalog.tenant, stored.body, stored.secrets, {})
    texts, hosts = values.on(agent), {item.key: item.hosts for item in values.variables.items}

    def binding(secret: str, variable: str | None, grants: list[Grant]) -> Binding:
        def allowed() -> Iterator[Body]:
            for grant in grants:
                for used, each in grant.bodies(of_environment=secret == PASSWORD_ENV):
                    # Each machine has a localhost of its own.
                    if not is_own_machine(each) or (used == grant.values_on(agent) and not is_elsewhere()):
                        yield each

        shown = {
            name: text
            for grant in reversed(grants)
            for name, text in grant.values_on(agent).items()
            if name not in (*grant.masked, *values.secret)
        }
        return Binding(
            secret=secret.removeprefix("config."),
            variable=variable,
            hosts=hosts.get(variable or "", []),
            destinations=[destination_digest(each) for each in allowed()],
            values=shown,
        )

    own, of_variables = read_grants(credential.grants), read_grants(stored.grants)
    as_written = [Grant(body=with_secrets("credential", body, credential.secrets))]
    in_use = [name for name, value in credential.secrets.items() if value]
    in_use += [PASSWORD_ENV] if body.get(PASSWORD_ENV) else []
    bindings = [binding(name, None, own.get(name, as_written)) for name in in_use]
    bindings += [binding(key, name, of_variables.get(values.stored_as(name, agent), [])) for key, name in held.items()]
    return Template(
        names=sorted(names),
        secrets={key.removeprefix("config."): name for key, name in held.items()},
        values={name: texts[name] for name in {*names, *held.values()} & texts.keys()},
        masked=sorted(names & values.secret),
        guarded=sorted(name for name in names if hosts.get(name) or name in password_names(stored.grants)),
        agent_id=body.get("agentId"),
        bindings=bindings,
    )


def password_names(grants: Body | None) -> set[str]:
    """The secret variables whose value is a credential's, from the grants of the tenant's variables."""
    return {name.partition("@")[0] for name in grants or ()}
