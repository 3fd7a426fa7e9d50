"""The stored credentials, secret variables and typed secrets, as jobs get them, and the masks that hide them.

A credential keeps its stored secrets only while they go where they were given for.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from comporta.api.host import Login
from comporta.catalog.agents.processes import AgentTokens
from comporta.model.bodies import DROPPED, split_secrets
from comporta.model.errors import ComportaError, NotAllowedError, NotFoundError, RefusedError, suggestion
from comporta.model.findings import Finding, warning
from comporta.model.flow import Flow, Node
from comporta.model.i18n import _
from comporta.model.logins import credential_keys
from comporta.model.masks import Masks
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet, not_found
from comporta.model.resources import Credential, Variables
from comporta.model.secrets import Secret
from comporta.model.values import Body
from comporta.model.variables import Rendering, in_text
from comporta.sources.destinations import destination
from comporta.sources.registry import credential_types
from comporta.tenant.state import TenantState

_OWN_MACHINE = re.compile(r"(?<![\w.:-])(localhost|127(\.\d+){3}|::1)(?![\w.-])|\(local\)", re.IGNORECASE)


def stored_login(tenant: TenantState, resources: ResourceSet, key: str, agent: int | None = None) -> Login:
    """`agent` is the one that asks, on a server."""
    ids = resources.credential_ids()
    if key not in ids:
        raise NotFoundError(
            _("no credential has the key {key}.", key=key) + suggestion(key, ids),
            _("See the keys with: comporta list credential"),
        )
    # Not the body in `resources`: a password that was stored since then is for the address that came with it.
    if (whole := tenant.catalog.resources.whole(ref := Ref("credential", ids[key]))) is None:
        raise not_found(ref)
    body, managed = whole
    if names := ", ".join(_lacking(body, managed.get(DROPPED, []))):
        raise RefusedError(
            _("the {secret} of the credential {key} was dropped when its destination changed.", secret=names, key=key),
            _("Write {secret} in {ref} again, and push. If it needs none, write an empty one.", secret=names, ref=ref),
        )
    found = Credential.model_validate(body)
    if agent and found.agent_id and agent != found.agent_id and _is_elsewhere(tenant, body, {agent, found.agent_id}):
        facts = {"key": key, "own": found.agent_id, "agent": agent}
        raise NotAllowedError(
            _("the credential {key} is for agent:{own}'s own machine, and this job is on agent:{agent}.", **facts),
            _("Run it on agent:{own}, or take agentId out of the credential and give its password again.", **facts),
        )
    return Login(key=key, **found.model_dump(include=Login.model_fields.keys() - {"key"}))


def _is_elsewhere(tenant: TenantState, body: Body, agents: set[int]) -> bool:
    """Whether a stored secret would reach another server: `localhost` is each machine's own."""
    local = any(_OWN_MACHINE.search(str(each)) for each in destination_of(body).values())
    if not (local and any(split_secrets("credential", body)[1].values())):
        return False
    # Those that never had a token are all the built-in one.
    return bool(agents & AgentTokens(tenant.catalog.database).issued(tenant.catalog.tenant).keys())


def stored_secrets(tenant: TenantState, resources: ResourceSet, agent: int) -> dict[str, Secret]:
    """The secret variables, as that agent has them, and the typed secrets."""
    found = tenant.catalog.resources.typed_secrets()
    if VARIABLES not in resources.bodies or (whole := tenant.catalog.resources.whole(VARIABLES)) is None:
        return found
    variables = Variables.model_validate(whole[0])
    hosts = {item.key: item.hosts for item in variables.items}
    values = variables.on_agent(agent, secret=True)
    return {name: Secret(value=value, hosts=hosts[name] or None) for name, value in values.items()} | found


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


def destination_of(body: Body) -> Body:
    """A credential's destination, read as its source reads it."""
    source = credential_types().get(str(destination(body, None)["type"]))
    return destination(body, source.config if source else None)


def dropped_secrets(tenant: TenantState, bodies: Mapping[Ref, Body]) -> Iterator[tuple[Ref, list[str], list[Finding]]]:
    """For each credential that is stored, the secrets that it lacks after the save, and the notice of any new loss."""
    stored = tenant.stored()
    for ref in (ref for ref in bodies if ref.kind == "credential" and ref in stored):
        public, given = split_secrets(ref.kind, bodies[ref])
        held: Body = dict.fromkeys(tenant.catalog.resources.secret_names(ref), ...)
        # Under another key, each counts as one that differs.
        with suppress(ComportaError):
            held = tenant.catalog.resources.secrets(ref)
        old, new = destination_of(stored[ref].body), destination_of(public)
        moved = [key for key in {**new, **old} if old.get(key) != new.get(key)]
        # secureFields may name a server too.
        moved += [name for name in given if name != "password" and (given[name] or None) != (held.get(name) or None)]
        lost = sorted(name for name in held if moved and held[name] and name not in given)
        text = _(
            "a change of {key} drops the stored {secret}. Write it in the credential again, and push.",
            key=moved and _short(moved[0]),
            secret=", ".join(map(_short, lost)),
        )
        notices = [warning(ref, tuple(moved[0].split(".", 1)), "secret-dropped", text)] if lost else []
        yield ref, sorted({*lost, *stored[ref].managed.get(DROPPED, ())} - given.keys()), notices


def _lacking(body: Body, dropped: list[str]) -> list[str]:
    """Those of the dropped secrets that the credential, as it is now, would use."""
    if not dropped or (source := credential_types().get(str(destination(body, None)["type"]))) is None:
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
