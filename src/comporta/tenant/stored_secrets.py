"""The stored credentials and secret variables, as jobs get them."""

from typing import Any

from comporta.api.host import Login
from comporta.catalog.job_leases import OfferedJob
from comporta.model.bodies import with_secrets
from comporta.model.errors import NotFoundError, suggestion
from comporta.model.i18n import _
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential, Variables
from comporta.model.secrets import Secret
from comporta.tenant.estate import Estate


def stored_login(estate: Estate, resources: ResourceSet, key: str) -> Login:
    ids = resources.credential_ids()
    if key not in ids:
        raise NotFoundError(
            _("no credential has the key {key}.", key=key) + suggestion(key, ids),
            _("See the keys with: comporta list credential"),
        )
    found = Credential.model_validate(_whole(estate, resources, Ref("credential", ids[key])))
    return Login(key=key, **found.model_dump(include=Login.model_fields.keys() - {"key"}))


def stored_secrets(estate: Estate, resources: ResourceSet, agent: int) -> dict[str, Secret]:
    """The secret variables, as that agent has them."""
    if VARIABLES not in resources.bodies:
        return {}
    variables = Variables.model_validate(_whole(estate, resources, VARIABLES))
    hosts = {item.key: item.hosts for item in variables.items}
    values = variables.on_agent(agent, secret=True)
    return {name: Secret(value=value, hosts=hosts[name] or None) for name, value in values.items()}


def granted_secrets(estate: Estate, job: OfferedJob, built_in: bool) -> dict[str, Secret]:
    """A remote agent gets only those that its job names."""
    values = stored_secrets(estate, estate.resources(), job.agent_id)
    return {name: values[name] for name in values if built_in or name in job.terms.grants.variables}


def _whole(estate: Estate, resources: ResourceSet, ref: Ref) -> dict[str, Any]:
    return with_secrets(ref.kind, resources.bodies[ref], estate.catalog.resources.secrets(ref))
