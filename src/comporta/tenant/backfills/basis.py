"""All that decides which rows a slice brings and where they go, but for its window and the source's own rows."""

import os
import re
from collections.abc import Mapping
from typing import Any

from comporta.engine.variables import TUNING
from comporta.model.flow import Flow
from comporta.model.logins import variable_of
from comporta.model.refs import VARIABLES
from comporta.model.resources import Credential, Variables
from comporta.model.secrets import Secret
from comporta.model.typed_secrets import restored
from comporta.model.values import digest
from comporta.model.variables import PLACEHOLDER
from comporta.tenant.runs.request import RunSpec


def basis_of(spec: RunSpec, secrets: Mapping[str, Secret] | None = None) -> str:
    """With the typed `secrets`, it is the basis of slices that were loaded before these were encrypted."""
    flow = spec.flow
    nodes = {
        node.id: [node.kind, node.inputs, {key: value for key, value in node.options.items() if key not in TUNING}]
        for node in flow.nodes.processors
    }
    credentials = {each.key: [each.type, each.config] for each in _credentials(spec, flow)}
    targets = [
        [each.id, each.mode, each.key, each.share.whole, sorted(each.share.other_agents)] for each in spec.targets
    ]
    # A list, since Configurators run in file order.
    parts = [list(restored(nodes, secrets or {}).items()), credentials]
    variables = restored(_variables(spec, str(parts)), secrets or {})
    zone = spec.tenant.catalog.zone.key
    return digest([parts, variables, flow.load_type_column, targets, spec.agent, zone])


def _credentials(spec: RunSpec, flow: Flow) -> list[Credential]:
    keys = [str(node.options.get("Credential")) for node in flow.nodes.processors]
    # Which credential a variable will name is not known before the run.
    any_one = any(variable_of(key) or PLACEHOLDER.search(key) for key in keys)
    return [each for each in spec.resources.all(Credential).values() if any_one or each.key in keys]


def _variables(spec: RunSpec, text: str) -> dict[str, Any]:
    """The caller's, and those others whose names are in the text."""
    tenant = spec.tenant
    tenants = spec.resources.find(Variables, VARIABLES.id) or Variables(items=[])
    values = {
        # An agent's environment cannot be seen from here.
        **({} if tenant.serving else {f"ENV_{name}": value for name, value in os.environ.items()}),
        # A secret is never hashed, so any push of the variables counts as a change in it.
        **{name: [tenant.stored()[VARIABLES].version] for name in tenants.on_agent(spec.agent, secret=True)},
        **tenants.on_agent(spec.agent, secret=False),
        **{item.key: item.value for item in spec.flow.development_variables},
    }
    named = {name: value for name, value in values.items() if re.search(re.escape(name) + r"\b", text)}
    return named | spec.request.variables
