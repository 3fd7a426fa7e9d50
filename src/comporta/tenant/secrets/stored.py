"""The stored credentials, secret variables and typed secrets, as jobs get them, and the masks that hide them.

A credential keeps its stored secrets only while they go where they were given for.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from comporta.api.host import Login
from comporta.catalog.agents.processes import AgentTokens
from comporta.catalog.resources.bodies import Parts
from comporta.model.bodies import DROPPED, secret_variables, split_secrets, with_secrets
from comporta.model.errors import ComportaError, NotAllowedError, NotFoundError, RefusedError, suggestion
from comporta.model.findings import Finding, warning
from comporta.model.flow import Flow, Node
from comporta.model.i18n import _
from comporta.model.logins import credential_keys
from comporta.model.masks import Masks
from comporta.model.messages import advise, sentences
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet, not_found
from comporta.model.resources import Credential, Variables
from comporta.model.secrets import Secret
from comporta.model.values import Body
from comporta.model.variables import Rendering, in_text
from comporta.sources.destinations import destination_of, is_own_machine, type_of
from comporta.sources.registry import credential_types
from comporta.tenant.secrets.templates import password_names, template_of
from comporta.tenant.state import TenantState


def stored_login(
    tenant: TenantState, resources: ResourceSet, key: str, agent: int | None = None, acting_as: int = 0
) -> Login:
    """`agent` is the one that asks, on a server. A job in this process has the variables of the one that it acts as."""
    ids = resources.credential_ids()
    if key not in ids:
        raise NotFoundError(
            _("no credential has the key {key}.", key=key) + suggestion(key, ids),
            advise(_("See the keys with: comporta list credential"), _("Check the credential's key."), "credentials"),
        )
    # Not the body in `resources`: a password that was stored since then is for the address that came with it.
    if (parts := tenant.catalog.resources.parts(ref := Ref("credential", ids[key]))) is None:
        raise not_found(ref)
    body = with_secrets(ref.kind, parts.body, parts.secrets)
    dropped = [name for name in parts.managed.get(DROPPED, []) if name not in secret_variables(parts.body)]
    if names := ", ".join(lacking_secrets(body, dropped)):
        raise RefusedError(
            _("the {secret} of the credential {key} was dropped when its destination changed.", secret=names, key=key),
            advise(
                _(
                    "Write {secret} in {ref} again, and push. If it needs none, write an empty one.",
                    secret=names,
                    ref=ref,
                ),
                _("Type {secret} in the credential again, and save.", secret=names),
                "open",
                ref,
            ),
        )
    return login_of(tenant, resources, key, parts, agent, acting_as)


def login_of(
    tenant: TenantState,
    resources: ResourceSet,
    key: str,
    parts: Parts,
    agent: int | None,
    acting_as: int,
    variable_grants: Body | None = None,
) -> Login:
    """`variable_grants` stand in for those that are stored with the tenant's variables."""
    found = Credential.model_validate(with_secrets("credential", parts.body, parts.secrets))
    is_elsewhere = partial(_is_elsewhere, tenant, agent, found.agent_id)
    has_secrets = any(parts.secrets.values()) or secret_variables(parts.body)
    if has_secrets and is_own_machine(parts.body) and is_elsewhere():
        facts = {"key": key, "own": found.agent_id, "agent": agent}
        raise NotAllowedError(
            _("the credential {key} is for agent:{own}'s own machine, and this job is on agent:{agent}.", **facts),
            _("Run it on agent:{own}, or take agentId out of the credential and give its password again.", **facts),
        )
    template = template_of(tenant, resources, parts, agent or acting_as, is_elsewhere, variable_grants)
    return Login(key=key, template=template, **found.model_dump(include=Login.model_fields.keys() - {"key"}))


def _is_elsewhere(tenant: TenantState, agent: int | None, own: int | None) -> bool:
    """Whether the agent is on another machine than the credential's own, and so has another `localhost`."""
    if not (agent and own) or agent == own:
        return False
    # Those that never had a token are all the built-in one.
    return bool({agent, own} & AgentTokens(tenant.catalog.database).issued(tenant.catalog.tenant).keys())


def stored_secrets(tenant: TenantState, resources: ResourceSet, agent: int) -> dict[str, Secret]:
    """The secret variables, as that agent has them, and the typed secrets."""
    found = tenant.catalog.resources.typed_secrets()
    if VARIABLES not in resources.bodies or (parts := tenant.catalog.resources.parts(VARIABLES)) is None:
        return found
    variables = Variables.model_validate(with_secrets(VARIABLES.kind, parts.body, parts.secrets))
    passwords = password_names(parts.grants)
    hosts = {item.key: item.hosts if item.hosts or item.key in passwords else None for item in variables.items}
    values = variables.on_agent(agent, secret=True)
    return {name: Secret(value=value, hosts=hosts[name]) for name, value in values.items()} | found


def masks_for(
    tenant: TenantState,
    resources: ResourceSet,
    agent: int,
    flow: int | None = None,
    given: Mapping[str, str] | None = None,
) -> Masks:
    """The secrets to keep out of what the tenant says of a job's rows. `given` is the caller's variables.

    A remote agent knows only the secrets that its job names, so the tenant masks again.
    """
    masks, secrets = Masks(), {}
    # Those that cannot be read reached no job either.
    with suppress(ComportaError):
        secrets = stored_secrets(tenant, resources, agent)
    stored = resources.plain_values(resources.find(Flow, flow) if flow else None, agent)
    for variables in (stored, given or {}):
        masks.add_variables(secrets, variables, resources.bodies.get(Ref("flow", flow)) if flow else None)
    return masks


def dropped_secrets(
    tenant: TenantState, bodies: Mapping[Ref, Body], steered: Collection[Ref]
) -> Iterator[tuple[Ref, list[str], list[Finding]]]:
    """For each credential that is stored, the secrets that it lacks after the save, and the notice of any new loss.

    Those that variables steer keep theirs when they move, since each use is checked.
    """
    stored = tenant.stored()
    for ref in (ref for ref in bodies if ref.kind == "credential" and ref in stored):
        public, given = split_secrets(ref.kind, bodies[ref])
        held: Body = dict.fromkeys(tenant.catalog.resources.secret_names(ref), ...)
        # Under another key, each counts as one that differs.
        with suppress(ComportaError):
            held = tenant.catalog.resources.secrets(ref)
        old, new = destination_of(stored[ref].body), destination_of(public)
        moved = [key for key in {**new, **old} if old.get(key) != new.get(key) and ref not in steered]
        # secureFields may name a server too.
        moved += [name for name in given if name != "password" and (given[name] or None) != (held.get(name) or None)]
        replaced = {*given, *secret_variables(public)}
        lost = sorted(name for name in held if moved and held[name] and name not in replaced)
        text = sentences(
            _(
                "a change of {key} drops the stored {secret}.",
                key=moved and _short(moved[0]),
                secret=", ".join(map(_short, lost)),
            ),
            advise(_("Write it in the credential again, and push."), _("Type it in the credential again, and save.")),
        )
        notices = [warning(ref, tuple(moved[0].split(".", 1)), "secret-dropped", text)] if lost else []
        yield ref, sorted({*lost, *stored[ref].managed.get(DROPPED, ())} - replaced), notices


def lacking_secrets(body: Body, dropped: list[str]) -> list[str]:
    """Those of the dropped secrets that the credential, as it is now, would use."""
    if not dropped or (source := credential_types().get(type_of(body))) is None:
        return []
    takes_password = getattr(source, "uses_password", True) and not body.get("password_env")
    return [
        name for name in map(_short, dropped) if name in [*source.config.known_keys(), *["password"] * takes_password]
    ]


def _short(name: str) -> str:
    return name.removeprefix("config.")


def credentials_named(nodes: list[Node], values: Mapping[str, Any]) -> set[str]:
    """The credentials' keys and the URLs that the nodes name. Those that only a run can tell are left out."""
    keys: set[str] = set()
    for option in (each for node in nodes if isinstance(each := node.options.get("Credential"), str)):
        with suppress(ComportaError):
            rendering = Rendering(values)
            keys.update(credential_keys(in_text(option, rendering).strip(), rendering, several=True))
    return keys
