"""Runs every rule. A rule takes one resource and the set that it stands in."""

from collections.abc import Callable, Iterable, Iterator
from datetime import tzinfo
from typing import Any

from comporta.lint import (
    access,
    checks,
    copies,
    credentials,
    cursors,
    histories,
    loads,
    named_tables,
    nodes,
    partial,
    row_versions,
    schedules,
    shapes,
    sweeps,
    syntax,
    variables,
    windows,
)
from comporta.lint.outputs import Output, outputs
from comporta.lint.traits import by_period
from comporta.model.codes import CODES, is_doubt
from comporta.model.contexts import Window
from comporta.model.findings import Finding
from comporta.model.flow import Flow
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import SHAPES
from comporta.model.sql.cuts import WINDOW

Rule = Callable[[Ref, Any, ResourceSet], Iterable[Finding]]

RULES: dict[str, list[Rule]] = {
    "flow": [
        nodes.duplicate_nodes,
        nodes.unknown_inputs,
        nodes.edges_agree,
        nodes.cycle,
        nodes.kinds_and_options,
        nodes.credentials,
        nodes.file_places,
        loads.tables_exist,
        named_tables.known,
        histories.not_loaded,
        loads.sink_options,
        loads.one_key,
        loads.load_column,
        loads.load_pair,
        row_versions.settings,
        row_versions.queries,
        sweeps.allowed,
        nodes.split_by,
        shapes.flow_variables,
    ],
    "table": [loads.table_key, histories.needs_key, histories.free_name, access.rules, copies.copies],
    "credential": [shapes.credential_key, shapes.credential_config, credentials.in_config, credentials.in_secrets],
    "variables": [shapes.global_variables],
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
        access.closed_by_flow,
        schedules.tags_of_flow,
    ],
    "table": [loads.table_name, access.closed_by_table],
    "schedule": [schedules.idle, schedules.tags, schedules.never],
}
# These load DuckDB where they find its SQL. They are for what is being written, and no run waits for them.
PARSING: dict[str, list[Rule]] = {
    "flow": [syntax.python, syntax.sql],
    "table": [checks.conditions, checks.columns],
    "schedule": [syntax.probes],
}


def lint(
    resources: ResourceSet,
    refs: Iterable[Ref] | None = None,
    advice: bool = True,
    window: Window | None = None,
    zone: tzinfo | None = None,
    for_run: bool = False,
) -> list[Finding]:
    """The findings on `refs`; by default, on every resource. `zone` is the tenant's, where it is known.

    Bounds are tried on `window`; by default, on those of the flow's schedules.
    """
    findings: list[Finding] = []
    for ref in sorted(resources.bodies) if refs is None else refs:
        parsed, start = resources.find(SHAPES[ref.kind], ref.id), len(findings)
        findings += shapes.body(ref, resources.bodies[ref], parsed)
        if parsed is not None:
            rules = RULES.get(ref.kind, []) + (ADVICE.get(ref.kind, []) if advice else [])
            rules += PARSING.get(ref.kind, []) if advice and not for_run else []
            findings += [found for rule in rules for found in rule(ref, parsed, resources)]
        if advice and isinstance(parsed, Flow) and (fault := next(filter(fails_a_run, findings[start:]), None)):
            findings += schedules.stopped_by(fault, resources)
        if advice and isinstance(parsed, Flow) and _reads_a_part(parsed):
            every = (each for sink in outputs(ref, parsed, resources) for each in _partial_read(sink, window, zone))
            findings += {(each.code, each.where, each.within): each for each in every}.values()
    return findings


def _reads_a_part(flow: Flow) -> bool:
    return bool(flow.cursor_column or flow.window_column) or flow.by_versions


def _partial_read(output: Output, window: Window | None, zone: tzinfo | None) -> Iterator[Finding]:
    """Whether a run that reads a part of the source leaves the table as one that reads it all would."""
    if output.flow.by_versions:
        yield from (*row_versions.later_nodes(output), *sweeps.unswept(output), *sweeps.against_flow(output))
        return
    tried = []
    yield from windows.other_zone(output, zone)
    if output.variables == WINDOW:
        tried = windows.windows_of(output, window)
        yield from windows.bounds(output, tried)
        yield from windows.text_bounds(output)
        yield from windows.other_column(output)
        yield from windows.moving_column(output)
    else:
        yield from cursors.comparisons(output)
        yield from sweeps.unswept(output)
        yield from sweeps.against_flow(output)
    if not by_period(output):
        yield from partial.aggregates(output, tried)
        yield from partial.joins(output)


def blocks_a_run(finding: Finding) -> bool:
    return finding.severity == "error" or finding.code == "incomplete"


def fails_a_run(finding: Finding) -> bool:
    """Whether the flow can be saved with it, and a run would be refused or fail."""
    return finding.code in ("incomplete", syntax.SYNTAX, syntax.UNKNOWN_TABLE)


def obstacles(resources: ResourceSet, ref: Ref) -> list[Finding]:
    """What keeps this flow from running."""
    return list(filter(blocks_a_run, lint(resources, [ref], advice=False)))


def syntax_errors(resources: ResourceSet, ref: Ref) -> list[Finding]:
    """Those of a flow, unless it accepts the code, as one may whose agent has a newer Python."""
    flow = resources.get(Flow, ref.id)
    found = (each for rule in PARSING["flow"] for each in rule(ref, flow, resources))
    return [each for each in found if each.code == syntax.SYNTAX and each.code not in flow.accept_warnings]


def run_findings(
    resources: ResourceSet, ref: Ref, window: Window | None = None, zone: tzinfo | None = None
) -> list[Finding]:
    """The flow's warnings that count in some run. With a `window`, the bounds are tried on that one."""
    found = lint(resources, [ref], window=window, zone=zone, for_run=True)
    found = [each for each in found if each.code in CODES and CODES[each.code].reach != "none"]
    # The key query is not a load's, and the sweep's job finds it by itself.
    found = [each for each in found if (each.code, each.where[:1]) != ("secret-in-sql", ("key_sweep",))]
    # A doubt's harmless case is only advice.
    return [each for each in found if each.doubt == is_doubt(each.code)]
