"""What a job needs of an agent, what it may be given, and what an admin must have approved for it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from comporta.api.jobs import AnyJob, FlowJob, LoadJob, PreviewJob, SweepJob
from comporta.catalog.agents.jobs import Grants, Needs, Terms
from comporta.model.approvals import ODBC_NODE, SCRIPTS, is_odbc_url, login_digest, refusal, script_digest, texts
from comporta.model.bodies import with_secrets
from comporta.model.errors import RefusedError
from comporta.model.flow import SINK, Flow, Node, table_id
from comporta.model.i18n import _, language
from comporta.model.logins import url_parts
from comporta.model.refs import MAX_ID, VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential
from comporta.model.typed_secrets import OF_FLOW, OF_TENANT, references
from comporta.model.uploads import paths_of, patterns_of
from comporta.model.variables import NAME
from comporta.nodes.dependencies import needed
from comporta.nodes.secret_places import options_naming
from comporta.sources.registry import sources
from comporta.tenant.agents.health import standings
from comporta.tenant.runs.host import EmbeddedHost
from comporta.tenant.runs.request import RunSpec
from comporta.tenant.secrets.stored import credentials_named
from comporta.tenant.secrets.typed import revealed
from comporta.tenant.state import TenantState


def needs_of(spec: RunSpec) -> Needs:
    flow, sweep = spec.flow, spec.flow.key_sweep if spec.context.sweep else None
    values = spec.resources.plain_values(flow, spec.agent)
    secrets = bool(_secrets(flow.nodes.processors, sweep.sql if sweep else "", spec.resources, values))
    if sweep:
        credential = spec.resources.get(Credential, sweep.credential_id)
        return Needs(kinds=_reader_of(spec.resources, credential.key), sweep=True, secrets=secrets)
    urls = _has_urls(needed(flow.nodes, flow.nodes.sinks), values)
    return _load_needs(flow).model_copy(update={"secrets": secrets, "urls": urls})


def terms_of(job: AnyJob, host: EmbeddedHost) -> Terms:
    if not isinstance(job, FlowJob):
        needs, grants = Needs(kinds=_reader_of(host.resources, job.credential)), Grants(credentials=[job.credential])
        return Terms(kind=job.kind, flow_id=None, language=language(), needs=needs, grants=grants)
    flow = Flow.model_validate(job.flow)
    nodes = flow.nodes.processors
    match job:
        case LoadJob():
            needs = _load_needs(flow)
        case SweepJob():
            needs = Needs(kinds=_reader_of(host.resources, job.credential), sweep=True)
        case PreviewJob():
            nodes = needed(flow.nodes, [node for node in nodes if node.id == job.node])
            needs = Needs(kinds=sorted({node.kind for node in nodes}))
    grants, on_ray = _grants(job, nodes, host), isinstance(job, LoadJob) and host.executor.remote
    urls = not isinstance(job, SweepJob) and _has_urls(nodes, job.variables)
    needs = needs.model_copy(update={"secrets": bool(grants.variables), "urls": urls})
    return Terms(kind=job.kind, flow_id=job.flow_id, language=language(), needs=needs, grants=grants, on_ray=on_ray)


def _load_needs(flow: Flow) -> Needs:
    kinds = {node.kind for node in needed(flow.nodes, flow.nodes.sinks)}
    return Needs(kinds=sorted(kinds), partial=flow.load_kind.partial)


def _has_urls(nodes: list[Node], values: Mapping[str, Any]) -> bool:
    return any("://" in path for path in paths_of(nodes, values))


def _reader_of(resources: ResourceSet, key: str) -> list[str]:
    source = sources().get(resources.get(Credential, resources.credential_ids()[key]).type)
    return [source.node] if source else []


def _secrets(nodes: list[Node], sql: str, resources: ResourceSet, values: Mapping[str, Any]) -> set[str]:
    """The secret variables that they name, and the typed secrets in them or in the variables that they name."""
    texts = [*_texts([node.options for node in nodes]), sql]
    words = {word for text in texts for word in NAME.findall(text)}
    computed = any(re.match(r"var-.*\{", str(node.options.get("Credential"))) for node in nodes)
    holding = [name for name in values if references(values[name])]
    named = [name for name in holding if computed or name in words or any(options_naming(x, name) for x in nodes)]
    typed = references([texts, [values[name] for name in named]])
    return typed | {item.key for item in resources.variables.items if item.is_secret and item.key in words}


def _grants(job: FlowJob, nodes: list[Node], host: EmbeddedHost) -> Grants:
    secrets = _secrets(nodes, job.sql if isinstance(job, SweepJob) else "", host.resources, job.variables)
    secrets |= _secrets(nodes, "", host.resources, job.overridden)
    options = [option for node in nodes if isinstance(option := node.options.get("Credential"), str)]
    hidden = host.secret_variables() if secrets & set(NAME.findall(" ".join(options))) else {}
    values = {**{name: secret.value for name, secret in hidden.items()}, **job.variables}
    named = credentials_named(nodes, values)
    named |= {job.credential} if isinstance(job, SweepJob) else set()
    return Grants(
        # Only keys: a variable may hold a connection URL.
        credentials=sorted(named & host.resources.credential_ids().keys()),
        variables=sorted(secrets),
        tables=sorted({table for node in nodes if node.kind != SINK and (table := table_id(node))}),
        # Also with no values, since a Configurator may give others.
        files=sorted(patterns_of(nodes, job.variables) | patterns_of(nodes, {})),
    )


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)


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
    logins = [*_odbc_credentials(tenant, host.resources), *_odbc_urls(job, host)] if has_odbc else []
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
            _("Once it is saved, an admin approves it with 'comporta approve {ref}'. Or use a remote agent.", ref=ref),
        )


def _odbc_credentials(tenant: TenantState, resources: ResourceSet) -> Iterator[str]:
    catalog = tenant.catalog
    for ref in (Ref("credential", id) for id, each in resources.all(Credential).items() if each.type == "odbc"):
        seals = catalog.approvals.seals(ref)
        digests = {text.digest for text in texts(resources, ref, seals)}
        if catalog.approvals.among(digests) == digests:
            secrets = {name: catalog.site.cipher.unseal(seal, ref) for name, seal in seals.items()}
            whole = Credential.model_validate(with_secrets(ref.kind, resources.bodies[ref], secrets))
            yield login_digest(whole.config, whole.password)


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
