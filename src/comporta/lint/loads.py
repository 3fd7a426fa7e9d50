"""Whether a flow's load settings go together, and with its tables."""

from collections.abc import Iterator

from comporta.model.findings import Finding, error, warning
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.loads import pair_refusal, table_refusal
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Table


def tables_of(flow: Flow, resources: ResourceSet) -> list[Table]:
    return [table for id in flow.table_ids if (table := resources.find(Table, id))]


def load_column(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    if flow.load_kind.partial and not flow.load_type_column:
        message = _("load_type {type} needs load_type_column. Name the column that it goes by.", type=flow.load_type)
        yield error(ref, ("load_type_column",), "schema", message)


def reconcile_unused(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    if not flow.load_kind.partial and flow.reconcile is not None:
        message = _("reconcile has no effect on a Total flow, which reads everything in every run. Remove it.")
        yield warning(ref, ("reconcile",), "option-unused", message)


def load_pair(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    if flow.write_mode and (reason := pair_refusal(flow.load_type, flow.write_mode)):
        yield error(ref, ("write_mode",), "load-pair", reason)
        return
    for table in tables_of(flow, resources):
        mode = flow.mode(unique=table.unique)
        if reason := table_refusal(mode, table.nome, unique=table.unique, datalake=table.table_type == "datalake"):
            yield error(ref, ("write_mode" if flow.write_mode else "load_type",), "load-pair", reason)
