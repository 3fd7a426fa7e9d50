"""The secrets that the tenant keeps out of what it says of a job's rows."""

from collections.abc import Mapping
from contextlib import suppress

from comporta.model.errors import ComportaError
from comporta.model.flow import Flow
from comporta.model.masks import Masks
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Variables
from comporta.tenant.secrets.stored import stored_secrets
from comporta.tenant.state import TenantState


def masks_for(
    tenant: TenantState,
    resources: ResourceSet,
    agent: int,
    flow: int | None = None,
    given: Mapping[str, str] | None = None,
) -> Masks:
    """`given` is the caller's variables. A remote agent knows only the secrets that its job names; this knows all."""
    masks, secrets = Masks(), {}
    # Those that cannot be read reached no job either.
    with suppress(ComportaError):
        secrets = stored_secrets(tenant, resources, agent)
    tenants, parsed = resources.find(Variables, VARIABLES.id), resources.find(Flow, flow) if flow else None
    stored = tenants.on_agent(agent, secret=False) if tenants else {}
    stored |= {item.key: item.value for item in parsed.development_variables} if parsed else {}
    for variables in (stored, given or {}):
        masks.add_variables(secrets, variables, resources.bodies.get(Ref("flow", flow)) if flow else None)
    return masks
