"""What an admin must have approved before it runs on a built-in agent that the kernel cannot confine."""

from collections.abc import Iterator
from contextlib import suppress

from comporta.api.jobs import AnyJob, FlowJob, LoadJob, PreviewJob
from comporta.catalog.agents.jobs import Terms
from comporta.engine.credentials import resolved
from comporta.model.approvals import ODBC_NODE, SCRIPTS, is_odbc_url, login_digest, refusal, script_digest, texts
from comporta.model.bodies import secret_variables, with_secrets
from comporta.model.errors import DataError, RefusedError
from comporta.model.flow import Flow, Node
from comporta.model.i18n import _
from comporta.model.logins import url_parts
from comporta.model.messages import advise
from comporta.model.refs import MAX_ID, VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential
from comporta.model.typed_secrets import OF_FLOW, OF_TENANT
from comporta.nodes.dependencies import needed
from comporta.sources.templates import filled
from comporta.tenant.agents.health import standings
from comporta.tenant.runs.host import EmbeddedHost
from comporta.tenant.secrets.templates import stored_names, tenant_values
from comporta.tenant.secrets.typed import revealed
from comporta.tenant.state import TenantState


def vetted(job: AnyJob, terms: Terms, host: EmbeddedHost) -> tuple[AnyJob, Terms]:
    """Keeps what no admin approved from a built-in agent that the kernel cannot confine.

    Such a script raises. Only the job can tell which ODBC logins it uses, so it gets a list of the approved ones.
    """
    tenant, scripts, has_odbc = host.tenant, _scripts(job), ODBC_NODE in terms.needs.kinds
    if not tenant.serving or tenant.serving.confines_scripts or not standings(tenant, [host.agent])[0].built_in:
        # Another server of the site may not confine.
        return job, terms.model_copy(update={"needs_confinement": bool(scripts) or has_odbc})
    if isinstance(job, FlowJob) and scripts:
        _require_approved(job, scripts, tenant)
    logins = [*_odbc_credentials(tenant, host.resources, host.agent), *_odbc_urls(job, host)] if has_odbc else []
    if has_odbc and host.unsaved and host.unsaved.approved:
        login = resolved(host.unsaved.login, {}, {}, {})
        logins.append(login_digest(login.config, login.password))
    return job.model_copy(update={"approved_odbc": logins}), terms


def _scripts(job: AnyJob) -> list[Node]:
    """The script nodes that the job may run. A sweep runs the Configurators that no rows reach."""
    if not isinstance(job, FlowJob):
        return []
    graph = Flow.model_validate(job.flow).nodes
    ends = graph.sinks if isinstance(job, LoadJob) else []
    ends += [node for node in graph.processors if isinstance(job, PreviewJob) and node.id == job.node]
    return [node for node in needed(graph, ends) if node.kind in SCRIPTS]


def _require_approved(job: FlowJob, nodes: list[Node], tenant: TenantState) -> None:
    ref, scripts = Ref("flow", job.flow_id), {script_digest(node): node for node in nodes}
    approved = tenant.catalog.approvals.among(scripts)
    lacking = {digest: node for digest, node in scripts.items() if digest not in approved}
    if lacking and isinstance(job, PreviewJob) and tenant.actor and tenant.actor.may("admin"):
        # The editor previews nodes unasked, so only what the admin wrote runs: what nobody has saved yet.
        versions = tenant.catalog.resources.versions.newest(ref, MAX_ID)
        saved = {text.digest for each in versions for text in texts(ResourceSet({ref: each.body}), ref, {})}
        lacking = {digest: node for digest, node in lacking.items() if digest in saved}
    if lacking:
        raise RefusedError(
            refusal("script", next(iter(lacking.values())).id),
            advise(
                _(
                    "Once it is saved, an admin approves it with 'comporta approve {ref}'. Or use a remote agent.",
                    ref=ref,
                ),
                _("Once it is saved, an admin must approve it. Or use a remote agent."),
                "approve",
                ref,
            ),
        )


def _odbc_credentials(tenant: TenantState, resources: ResourceSet, agent: int) -> Iterator[str]:
    """The approved ones, as the tenant's approved variables resolve them on that agent."""
    catalog = tenant.catalog
    for ref in (Ref("credential", id) for id, each in resources.all(Credential).items() if each.type == "odbc"):
        seals = catalog.approvals.seals(ref)
        names = stored_names(tenant, resources, ref)
        held = secret_variables(resources.bodies[ref])
        values = tenant_values(tenant, resources)
        stored_as = {values.stored_as(name, agent) for name in (*names, *held.values())}
        digests = {text.digest for text in texts(resources, ref, seals)}
        variables = texts(resources, VARIABLES, catalog.approvals.seals(VARIABLES)) if stored_as else []
        digests |= {text.digest for text in variables if text.name in stored_as}
        if catalog.approvals.among(digests) == digests:
            secrets = {name: catalog.site.cipher.unseal(seal, ref) for name, seal in seals.items()}
            whole = Credential.model_validate(with_secrets(ref.kind, resources.bodies[ref], secrets))
            known = values.on(agent)
            with suppress(DataError):
                login = filled(whole.config, {name: known.get(name) for name in names}) | {"password": whole.password}
                login |= {key.removeprefix("config."): known.get(name) for key, name in held.items()}
                password = login.pop("password")
                yield login_digest(login, password)


def _odbc_urls(job: AnyJob, host: EmbeddedHost) -> Iterator[str]:
    """The digests of the ODBC URLs that admins gave to the tenant's variables or the flow's."""
    if not isinstance(job, FlowJob):
        return
    catalog, seals = host.tenant.catalog, host.tenant.catalog.approvals.seals(VARIABLES)
    found = [*texts(host.resources, VARIABLES, seals), *texts(host.resources, Ref("flow", job.flow_id), {})]
    approved = catalog.approvals.among([text.digest for text in found])
    for text in (text for text in found if text.digest in approved and text.kind != "script"):
        url = catalog.site.cipher.unseal(seals[text.name], VARIABLES) if text.content is None else text.content
        url = revealed(host.tenant, url, OF_TENANT if text.ref == VARIABLES else OF_FLOW, {})
        if is_odbc_url(url) and (parts := url_parts(url.strip())):
            yield login_digest(*parts[1:])
