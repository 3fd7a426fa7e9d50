"""Runs every rule. A rule takes one resource and the set that it stands in."""

from collections.abc import Callable, Iterable
from typing import Any

from comporta.lint import graph, loads, nodes, others, shapes
from comporta.model.findings import Finding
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
        nodes.tables,
        loads.load_column,
        loads.load_pair,
        loads.key_sweep,
        others.flow_variables,
    ],
    "table": [others.table_key],
    "credential": [others.credential_key, others.credential_config],
    "variables": [others.global_variables],
    "schedule": [others.scheduled_flows],
}


def lint(resources: ResourceSet, refs: Iterable[Ref] | None = None) -> list[Finding]:
    """The findings on `refs`; by default, on every resource."""
    findings: list[Finding] = []
    for ref in sorted(resources.bodies) if refs is None else refs:
        parsed = resources.find(SHAPES[ref.kind], ref.id)
        findings += shapes.body(ref, resources.bodies[ref], parsed)
        if parsed is not None:
            findings += [found for rule in RULES.get(ref.kind, []) for found in rule(ref, parsed, resources)]
    return findings


def blocks_a_run(finding: Finding) -> bool:
    return finding.severity == "error" or finding.code == "incomplete"
