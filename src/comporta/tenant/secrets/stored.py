"""The stored credentials, secret variables and typed secrets, as jobs get them."""

import re

from comporta.api.host import Login
from comporta.catalog.agents.job_leases import OfferedJob
from comporta.catalog.agents.processes import AgentTokens
from comporta.model.bodies import DROPPED, split_secrets
from comporta.model.errors import NotAllowedError, NotFoundError, RefusedError, suggestion
from comporta.model.i18n import _
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet, not_found
from comporta.model.resources import Credential, Variables
from comporta.model.secrets import Secret
from comporta.model.values import Body
from comporta.tenant.secrets.destinations import destination_of, lacking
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
    if names := ", ".join(lacking(body, managed.get(DROPPED, []))):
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


def granted_secrets(tenant: TenantState, job: OfferedJob, built_in: bool) -> dict[str, Secret]:
    """A remote agent gets only those that its job names, and so does any agent of the typed ones."""
    values, named = stored_secrets(tenant, tenant.resources(), job.agent_id), job.terms.grants.variables
    return {name: each for name, each in values.items() if name in named or (built_in and not each.option)}
