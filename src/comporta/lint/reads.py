"""Whether a run that reads a part of the source leaves the table as one that reads it all would."""

from collections.abc import Iterator
from datetime import tzinfo

from comporta.lint import cursors, partial, sweeps, windows, zones
from comporta.lint.outputs import Output, outputs
from comporta.lint.traits import by_period
from comporta.model.contexts import Window
from comporta.model.findings import Finding
from comporta.model.flow import Flow
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.sql.cuts import WINDOW


def findings(
    ref: Ref, flow: Flow, resources: ResourceSet, window: Window | None = None, zone: tzinfo | None = None
) -> list[Finding]:
    """Bounds are tried on `window`; by default, on those of the flow's schedules."""
    if not flow.load_kind.partial or not flow.load_type_column:
        return []
    found = (each for output in outputs(ref, flow, resources) for each in _of_sink(output, resources, window, zone))
    return list({(each.code, each.where, each.within): each for each in found}.values())


def _of_sink(output: Output, resources: ResourceSet, window: Window | None, zone: tzinfo | None) -> Iterator[Finding]:
    tried = []
    yield from zones.shifted(output, zone)
    if output.variables == WINDOW:
        tried = windows.windows_of(output, resources, window)
        yield from windows.bounds(output, tried)
        yield from windows.text_bounds(output)
        yield from windows.other_column(output)
        yield from windows.moving_column(output)
    else:
        yield from cursors.comparisons(output)
        yield from sweeps.against_flow(output, resources)
    if not by_period(output):
        yield from partial.aggregates(output, tried)
        yield from partial.joins(output)
