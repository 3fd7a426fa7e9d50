"""The variables in a credential."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from comporta.lint.texts import scripts
from comporta.model.bodies import secret_variables
from comporta.model.errors import DataError, suggestion
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.messages import advise, sentences
from comporta.model.problems import Problem, problems
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential
from comporta.model.variables import NAME, plain
from comporta.nodes.dependencies import configurators
from comporta.sources.registry import credential_types
from comporta.sources.templates import TENANT_ID, braces_in, filled, names_in


def in_config(ref: Ref, credential: Credential, resources: ResourceSet) -> Iterator[Finding]:
    if not (found := list(braces_in(credential.config))):
        return
    names, known = names_in(credential.config, resources), _known(resources)
    for each in found:
        key, name = each.key, each.name
        advice = suggestion(
            name,
            known,
            advise(_("Declare it in variables/tenant.yaml."), _("Add it to the tenant's variables."), "variables"),
        )
        if name in names and name not in known and not name.startswith("ENV_"):
            message = _("no variable is called {name}.", name=name)
            yield warning(ref, ("config", key), "incomplete", message + advice)
        elif name not in names and (each.quoted is None or each.looks_like_variable):
            message = _("no variable is called {name}, so it stays as written.", name=name)
            yield warning(ref, ("config", key), "unknown-variable", message + advice)
    if names:
        yield from _with_values(ref, credential, names, resources)


def _with_values(ref: Ref, credential: Credential, names: set[str], resources: ResourceSet) -> Iterator[Finding]:
    """What the tenant's plain values make of the keys that have all theirs. It is no error: the file is right."""
    given = resources.variables.on_agent(credential.agent_id or 0, secret=False)
    values = {name: text for name in names if given.get(name) is not None and (text := plain(given[name])).strip()}
    used = [each for each in braces_in(credential.config) if each.name in names]
    config = dict(credential.config)
    ready = {each.key for each in used} - {each.key for each in used if each.name not in values}
    for key in sorted(ready):
        try:
            config |= filled({key: config[key]}, values)
        except DataError as failure:
            ready.discard(key)
            yield warning(ref, ("config", key), "incomplete", sentences(failure.cause, failure.advice))
    source = credential_types().get(credential.type)
    for problem in problems(source.config, config, "config")[1] if source else ():
        if problem.where[:1] and problem.where[0] in ready:
            message = _("with the tenant's variables, {problem}", problem=problem.message)
            yield warning(ref, ("config", *problem.where), "incomplete", message)


def in_secrets(ref: Ref, credential: Credential, resources: ResourceSet) -> Iterator[Finding]:
    """An error, so that neither a plain variable nor a password that only looks like a name is stored in the open."""
    secret = {item.key for item in resources.variables.items if item.is_secret}
    for key, name in secret_variables({"password": credential.password, "config": credential.config}).items():
        if name not in secret:
            message = sentences(
                _("{key} names a variable that is no secret of the tenant.", key=key.removeprefix("config.")),
                advise(
                    _(
                        "Declare it in variables/tenant.yaml with is_secret: true. If these braces belong to the secret"
                        " itself, keep that in such a variable."
                    ),
                    _(
                        "Add it to the tenant's variables, as a secret. If these braces belong to the secret itself, "
                        "keep that in such a variable."
                    ),
                    "variables",
                ),
            )
            yield error(ref, tuple(key.split(".")), "schema", message)


def with_stand_ins(config: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """The config with something in each variable's place, so that the text around it can be judged."""
    try:
        return filled(config, dict.fromkeys(names, "1"))
    except DataError:
        return dict(config)


def is_open(problem: Problem, keys: Collection[str], config: Mapping[str, Any]) -> bool:
    """Whether a problem may be a stand-in's. Those of a connection string's own text are not."""
    key = problem.where[0] if problem.where else None
    if key == "odbcconnection":
        return bool(re.fullmatch(rf"\s*\{{{NAME.pattern}\}}\s*", str(config.get("odbcconnection")))) and key in keys
    return key in keys or (key == "hostname" and "host" in keys)


def _known(resources: ResourceSet) -> set[str]:
    """The names that the tenant or a flow declares, or that a Configurator may set."""
    flows = resources.all(Flow).values()
    items = [*resources.variables.items, *(item for flow in flows for item in flow.development_variables)]
    computed = NAME.findall(" ".join(scripts(configurators(flow.nodes, None)) for flow in flows))
    return {TENANT_ID, *(item.key for item in items), *computed}
