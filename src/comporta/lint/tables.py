"""Whether the tables that a flow loads and reads exist, and go with its nodes' options."""

from collections.abc import Iterator

from comporta.lint.graph import at_node
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import SINK, Flow, Node, table_id
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Table
from comporta.model.sinks import PERIODS, is_differential, sink_key, sink_partitioning


def bound(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    if not flow.nodes.sinks:
        message = _("the flow loads no table. Add an InsertDatawarehouse node.")
        yield warning(ref, ("nodes",), "incomplete", message)
    loaded: set[int] = set()
    for index, node in enumerate(flow.nodes.processors):
        where, id = at_node(index, "options", "TableID"), table_id(node)
        if id is not None and Ref("table", id) not in resources.bodies:
            message = _("{id}: there is no table:{table}. Add its file, or correct TableID.", id=node.id, table=id)
            yield warning(ref, where, "incomplete", message)
        elif node.kind != SINK or node.options.get("TableID") is None:
            continue
        elif id is None:
            feeder = node.inputs[0] if node.inputs else "ID"
            command = f"comporta new table --from-flow {ref} --node {feeder}"
            message = _("{id} has no table yet. Make one with: {command}", id=node.id, command=command)
            yield warning(ref, where, "incomplete", message)
        elif id in loaded:
            message = _("two sinks load table:{id}. Unite their rows and keep one sink.", id=id)
            yield error(ref, where, "duplicate-sink", message)
        else:
            loaded.add(id)


def sink_options(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    for node, _id, table in resources.sinks(flow):
        index = flow.nodes.processors.index(node)
        for option, code, message in (*_keys(node, table), *_partitions(flow, node, table)):
            yield warning(ref, at_node(index, "options", option), code, message)


def _keys(sink: Node, table: Table) -> Iterator[tuple[str, str, str]]:
    keys = sink.options.get("PrimaryKeys")
    if not (keys and isinstance(keys, list)) or {str(key).casefold() for key in keys} == {
        *map(str.casefold, table.key)
    }:
        return
    if not is_differential(sink, table):
        message = _("PrimaryKeys has no effect on {table}. Set key_type and key_columns in its file.", table=table.nome)
        yield "PrimaryKeys", "option-unused", message
    elif table.key:
        message = _("PrimaryKeys differs from the key_columns of {table}. Keep one of them.", table=table.nome)
        yield "PrimaryKeys", "incomplete", message


def _partitions(flow: Flow, sink: Node, table: Table) -> Iterator[tuple[str, str, str]]:
    if sink.options.get("PartitionType") not in PERIODS:
        return
    if table.table_type != "datalake":
        message = _("PartitionType has no effect on {table}. Set table_type: datalake in its file.", table=table.nome)
        yield "PartitionType", "option-unused", message
    elif sink_partitioning(flow, sink, table) is None:
        message = _("PartitionType needs a column. Set partition_column in the file of {table}.", table=table.nome)
        yield "PartitionType", "incomplete", message


def one_key(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    """A writer that does not merge would break the key of one that does."""
    for node, id, table in resources.sinks(flow):
        for writer in resources.writers(id) if table.table_type == "datalake" else ():
            others = [sink for sink, each, _table in resources.sinks(resources.get(Flow, writer)) if each == id]
            if len({frozenset(map(str.casefold, sink_key(sink, table))) for sink in (node, *others)}) > 1:
                message = _(
                    "flow:{id} loads {table} with other PrimaryKeys. Give both the same.", id=writer, table=table.nome
                )
                yield error(
                    ref, at_node(flow.nodes.processors.index(node), "options", "PrimaryKeys"), "load-pair", message
                )
