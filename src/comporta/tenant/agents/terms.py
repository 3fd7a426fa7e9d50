"""What a job needs of an agent, and what it may be given."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from comporta.api.jobs import AnyJob, CopyJob, FlowJob, InspectJob, LoadJob, PreviewJob, SweepJob
from comporta.catalog.agents.jobs import Grants, Needs, Terms
from comporta.model.flow import Flow, Node
from comporta.model.i18n import language
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential
from comporta.model.table_reads import named_ids, node_mentions, node_reads, sweep_mentions
from comporta.model.typed_secrets import references
from comporta.model.uploads import patterns_of
from comporta.model.variables import NAME
from comporta.nodes.dependencies import needed
from comporta.nodes.secret_places import options_naming
from comporta.sources.registry import sources
from comporta.tenant.runs.host import EmbeddedHost
from comporta.tenant.runs.request import RunSpec
from comporta.tenant.secrets.stored import credentials_named
from comporta.tenant.secrets.templates import needs_resolving

RESOLVING = "{VARIABLE} in a credential"
_NAMED_TABLES = "FROM <table>"
LEAST_FOR_FEATURES = dict.fromkeys(
    ("{Changed}", "Trim", "TextDates", "UtcTimes", "Scale", "credential check", RESOLVING, _NAMED_TABLES), "1.32.0"
)
"""The agent's version that each needs. A name without braces is an option of any node."""


def needs_of(spec: RunSpec) -> Needs:
    flow, sweep = spec.flow, spec.flow.key_sweep if spec.context.sweep else None
    values = spec.resources.plain_values(flow, spec.agent)
    secrets = bool(_secrets(flow.nodes.processors, sweep.sql if sweep else "", spec.resources, values))
    needs = Needs(kinds=_reader_of(spec.resources, spec.sweep_credential), sweep=True) if sweep else _load_needs(flow)
    features = _features(flow, flow.nodes.processors, bool(sweep), spec.resources)
    return needs.model_copy(update={"secrets": secrets, "features": features})


def terms_of(job: AnyJob, host: EmbeddedHost) -> Terms:
    terms = _terms(job, host)
    if host.unsaved:
        sealed = host.tenant.catalog.site.cipher.seal(host.unsaved.login.model_dump())
        terms = terms.model_copy(update={"unsaved_login": sealed})
    if not any(needs_resolving(host.tenant, host.resources, id) for id in _credentials(job, terms, host)):
        return terms
    needs = terms.needs.model_copy(update={"features": [*terms.needs.features, RESOLVING]})
    return terms.model_copy(update={"needs": needs})


def _credentials(job: AnyJob, terms: Terms, host: EmbeddedHost) -> list[int]:
    """Those that the job names and, if it chooses one as it runs, those that are bound to its agent."""
    nodes = Flow.model_validate(job.flow).nodes.processors if isinstance(job, FlowJob) else []
    chooses = any(re.search(r"\A\s*var-|\{", str(node.options.get("Credential"))) for node in nodes)
    return [
        id
        for id, each in host.resources.all(Credential).items()
        if each.key in terms.grants.credentials or (chooses and each.agent_id == host.agent)
    ]


def _terms(job: AnyJob, host: EmbeddedHost) -> Terms:
    if isinstance(job, CopyJob):
        keys = [job.credential] if job.credential else []
        needs = Needs(kinds=[kind for key in keys for kind in _reader_of(host.resources, key)], copies=True)
        grants = Grants(credentials=keys, tables=[job.table_id])
        return Terms(kind=job.kind, flow_id=None, language=language(), needs=needs, grants=grants)
    if not isinstance(job, FlowJob):
        features = ["credential check"] if isinstance(job, InspectJob) and job.check else []
        needs = Needs(kinds=_reader_of(host.resources, job.credential), features=features)
        grants = Grants(credentials=[job.credential])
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
    features = _features(flow, nodes, isinstance(job, SweepJob), host.resources)
    needs = needs.model_copy(update={"secrets": bool(grants.variables), "features": features})
    return Terms(kind=job.kind, flow_id=job.flow_id, language=language(), needs=needs, grants=grants, on_ray=on_ray)


def _load_needs(flow: Flow) -> Needs:
    kinds = {node.kind for node in needed(flow.nodes, flow.nodes.sinks)}
    return Needs(kinds=sorted(kinds), partial=flow.load_kind.partial)


def _features(flow: Flow, nodes: list[Node], sweeps: bool, resources: ResourceSet) -> list[str]:
    given = [(key, value) for node in nodes for key, value in node.options.items()]
    used = {key for key, value in given if value is not False and value not in (None, "", [])}
    mentions = sweep_mentions(flow) if sweeps else [each for node in nodes for each in node_mentions(node)]
    used |= {_NAMED_TABLES} if named_ids(mentions, resources.called_in_sql) else set()
    return sorted((used | {"{Changed}"} if flow.by_versions else used) & LEAST_FOR_FEATURES.keys())


def _reader_of(resources: ResourceSet, key: str | None) -> list[str]:
    if key is None:
        return []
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
    named |= {job.credential} if isinstance(job, SweepJob) and job.credential else set()
    called = host.resources.called_in_sql
    if isinstance(job, SweepJob):
        tables = named_ids(sweep_mentions(Flow.model_validate(job.flow)), called)
    else:
        tables = [id for node in nodes for id in node_reads(node, called)]
    return Grants(
        # Only keys: a variable may hold a connection URL.
        credentials=sorted(named & host.resources.credential_ids().keys()),
        variables=sorted(secrets),
        tables=sorted(set(tables)),
        # Also with no values, since a Configurator may give others.
        files=sorted(patterns_of(nodes, job.variables) | patterns_of(nodes, {})),
    )


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)
