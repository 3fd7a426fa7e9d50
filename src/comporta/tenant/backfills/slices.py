"""Marks a load as a slice of a backfill, and checks that all the slices load alike."""

import os
import re
from collections.abc import Mapping
from typing import Any

from comporta.catalog.backfills import Slices
from comporta.engine.variables import TUNING
from comporta.model.backfills import Backfill
from comporta.model.contexts import Window
from comporta.model.errors import ConflictError, RefusedError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.logins import variable_of
from comporta.model.refs import VARIABLES
from comporta.model.resources import Credential
from comporta.model.secrets import Secret
from comporta.model.typed_secrets import restored
from comporta.model.values import digest
from comporta.model.variables import PLACEHOLDER
from comporta.tenant.runs.request import RunSpec


def slices_of(spec: RunSpec, backfill: Backfill) -> Slices:
    catalog = spec.tenant.catalog
    return Slices(catalog.database, catalog.tenant, spec.request.flow_id, backfill)


def mark_slice(spec: RunSpec, run: int, read: Window) -> None:
    """Notes a run as a slice. That comes before its commit, so that one killed just after it counts as finished."""
    if (backfill := spec.request.backfill) is None:
        return
    if read != spec.context.window:
        raise RefusedError(
            _(
                "a Configurator set the window to {read}, and the slice is {asked}.",
                read=read,
                asked=spec.context.window,
            ),
            _("A backfill needs a flow that leaves StartDate and EndDate as they are given."),
        )
    require_basis(spec, backfill)
    if not spec.request.dry_run:
        slices_of(spec, backfill).mark(run)


def require_basis(spec: RunSpec, backfill: Backfill) -> None:
    if backfill.basis != basis_of(spec):
        raise ConflictError(
            _("the flow, or its variables, credentials or tables, changed during the backfill."),
            _("Its earlier slices were loaded as things were before."),
        )


def basis_of(spec: RunSpec, secrets: Mapping[str, Secret] | None = None) -> str:
    """A hash of all that decides which rows a slice brings and where they go, but for its window and the source's rows.

    With the typed `secrets`, it is the hash of slices that were loaded before these were encrypted.
    """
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
    tenant, tenants = spec.tenant, spec.resources.variables
    values = {
        # An agent's environment cannot be seen from here.
        **({} if tenant.serving else {f"ENV_{name}": value for name, value in os.environ.items()}),
        # A secret is never hashed, so any push of the variables counts as a change in it.
        **{name: [tenant.stored()[VARIABLES].version] for name in tenants.on_agent(spec.agent, secret=True)},
        **spec.resources.plain_values(spec.flow, spec.agent),
    }
    named = {name: value for name, value in values.items() if re.search(re.escape(name) + r"\b", text)}
    return named | spec.request.variables
