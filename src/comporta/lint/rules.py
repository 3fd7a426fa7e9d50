"""Runs every rule. A rule takes one resource and the set that it stands in."""

from collections.abc import Callable, Iterable
from datetime import tzinfo
from typing import Any

from comporta.lint import graph, loads, nodes, others, reads, schedules, shapes, splits, sweeps, tables, variables
from comporta.model.codes import CODES, is_doubt
from comporta.model.contexts import Window
from comporta.model.findings import Finding
from comporta.model.flow import Flow
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import SHAPES

Rule = Callable[[Ref, Any, ResourceSet], Iterable[Finding]]

RULES: dict[str, list[Rule]] = {
    "flow": [
        graph.duplicate_nodes,
        graph.unknown_inputs,
        graph.edges_agree,
        graph.cycle,
        nodes.kinds_and_options,
        nodes.credentials,
        tables.bound,
        tables.sink_options,
        tables.one_key,
        loads.load_column,
        loads.load_pair,
        sweeps.allowed,
        splits.split_by,
        others.flow_variables,
    ],
    "table": [others.table_key],
    "credential": [others.credential_key, others.credential_config],
    "variables": [others.global_variables],
    "schedule": [schedules.timing, schedules.probes, schedules.flows, schedules.recipients],
}
# Warnings about what a load would do. None keeps a flow from starting, but a doubt stops its run.
ADVICE: dict[str, list[Rule]] = {
    "flow": [
        loads.reconcile_unused,
        variables.unused,
        variables.misspelt,
        variables.named,
        variables.secrets_in_sql,
        sweeps.united,
    ],
    "table": [others.table_name],
    "schedule": [schedules.idle, schedules.never],
}


def lint(
    resources: ResourceSet,
    refs: Iterable[Ref] | None = None,
    advice: bool = True,
    window: Window | None = None,
    zone: tzinfo | None = None,
) -> list[Finding]:
    """The findings on `refs`; by default, on every resource. With a `window`, bounds are tried on that one.

    `zone` is the tenant's, where it is known.
    """
    findings: list[Finding] = []
    for ref in sorted(resources.bodies) if refs is None else refs:
        parsed = resources.find(SHAPES[ref.kind], ref.id)
        findings += shapes.body(ref, resources.bodies[ref], parsed)
        if parsed is not None:
            rules = RULES.get(ref.kind, []) + (ADVICE.get(ref.kind, []) if advice else [])
            findings += [found for rule in rules for found in rule(ref, parsed, resources)]
        if advice and isinstance(parsed, Flow):
            findings += reads.findings(ref, parsed, resources, window, zone)
    return findings


def blocks_a_run(finding: Finding) -> bool:
    return finding.severity == "error" or finding.code == "incomplete"


def obstacles(resources: ResourceSet, ref: Ref) -> list[Finding]:
    """What keeps this flow from running."""
    return list(filter(blocks_a_run, lint(resources, [ref], advice=False)))


def run_findings(
    resources: ResourceSet, ref: Ref, window: Window | None = None, zone: tzinfo | None = None
) -> list[Finding]:
    """The flow's warnings that count in some run. With a `window`, the bounds are tried on that one."""
    found = (
        each
        for each in lint(resources, [ref], window=window, zone=zone)
        if each.code in CODES
        and CODES[each.code].reach != "none"
        # The key query is not a load's, and the sweep's job finds it by itself.
        and (each.code, each.where[:1]) != ("secret-in-sql", ("key_sweep",))
    )
    # A doubt's harmless case is only advice.
    return [each for each in found if each.doubt == is_doubt(each.code)]
