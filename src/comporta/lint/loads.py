"""Whether a flow's load settings, its sinks and their tables go together."""

from collections.abc import Iterator

from comporta.lint.shapes import repeats
from comporta.lint.texts import asking_texts
from comporta.model.bodies import at_node
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import SINK, Flow, Node, table_id
from comporta.model.i18n import _
from comporta.model.loads import REFUSED, table_refusal
from comporta.model.messages import advise, filled, sentences
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Table
from comporta.model.sinks import PERIODS, is_differential, sink_key, sink_partitioning


def tables_of(flow: Flow, resources: ResourceSet) -> list[Table]:
    return [table for id in flow.table_ids if (table := resources.find(Table, id))]


def load_column(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    # A flow that was just begun has no query yet.
    by_versions = flow.by_versions and (asking_texts(ref, flow) or not flow.nodes.processors)
    if flow.load_kind.partial and not flow.load_type_column and not by_versions:
        message = _("load_type {type} needs load_type_column. Name the column that it goes by.", type=flow.load_type)
        if flow.by_versions:
            message += " " + _("Or go by the database's row versions, with {example}", example="WHERE {Changed}")
        yield error(ref, ("load_type_column",), "schema", message)


def reconcile_unused(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    if not flow.load_kind.partial and flow.reconcile is not None:
        message = _("reconcile has no effect on a Total flow, which reads everything in every run. Remove it.")
        yield warning(ref, ("reconcile",), "option-unused", message)


def load_pair(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    if flow.write_mode and (reason := REFUSED.get((flow.load_type, flow.write_mode))):
        text = _("{load_type} with {mode} is refused: {reason}. Remove write_mode, or change load_type.")
        message = text.format(load_type=flow.load_type, mode=flow.write_mode, reason=_(reason))
        yield error(ref, ("write_mode",), "load-pair", message)
        return
    for table in tables_of(flow, resources):
        mode = flow.mode(unique=table.unique)
        if reason := table_refusal(mode, table.nome, unique=table.unique, datalake=table.table_type == "datalake"):
            yield error(ref, ("write_mode" if flow.write_mode else "load_type",), "load-pair", reason)


def tables_exist(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    if not flow.nodes.sinks:
        message = _("the flow loads no table. Add an InsertDatawarehouse node.")
        yield warning(ref, ("nodes",), "incomplete", message)
    loaded: set[int] = set()
    for index, node in enumerate(flow.nodes.processors):
        where, id = at_node(index, "options", "TableID"), table_id(node)
        if id is not None and Ref("table", id) not in resources.bodies and id not in resources.readable_tables:
            message = sentences(
                _("{id}: there is no table:{table}.", id=node.id, table=id),
                advise(_("Add its file, or correct TableID."), _("Choose another table, or make one.")),
            )
            yield warning(ref, where, "incomplete", message)
        elif node.kind != SINK or node.options.get("TableID") is None:
            continue
        elif id is None:
            feeder = node.inputs[0] if node.inputs else "ID"
            command = f"comporta new table --from-flow {ref} --node {feeder}"
            message = sentences(
                _("{id} has no table yet.", id=node.id),
                advise(
                    _("Make one with: {command}", command=command),
                    _("Choose one in the node's options, or make one there."),
                ),
            )
            yield warning(ref, where, "incomplete", message)
        elif id in loaded:
            message = _("two sinks load table:{id}. Unite their rows and keep one sink.", id=id)
            yield error(ref, where, "duplicate-sink", message)
        else:
            loaded.add(id)


def sink_options(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    for sink, _id, table in resources.sinks(flow):
        for option, code, text in _misfits(flow, sink, table):
            where = at_node(flow.nodes.processors.index(sink), "options", option)
            yield warning(ref, where, code, text.format(table=table.nome))


def _misfits(flow: Flow, sink: Node, table: Table) -> Iterator[tuple[str, str, str]]:
    """Each option of the sink that does not go with its table, with a code and a message."""
    keys = sink.options.get("PrimaryKeys")
    if keys and isinstance(keys, list) and {str(key).casefold() for key in keys} != set(map(str.casefold, table.key)):
        if not is_differential(sink, table):
            text = sentences(
                _("PrimaryKeys has no effect on {table}."),
                advise(
                    _("Set key_type and key_columns in its file."),
                    _("Set the key on the table's page, under Key and checks."),
                ),
            )
            yield "PrimaryKeys", "option-unused", text
        elif table.key:
            text = _("PrimaryKeys differs from the key_columns of {table}. Keep one of them.")
            yield "PrimaryKeys", "incomplete", text
    if sink.options.get("PartitionType") in PERIODS and sink_partitioning(flow, sink, table) is None:
        if table.table_type != "datalake":
            text = sentences(
                _("PartitionType has no effect on {table}."),
                advise(_("Set table_type: datalake in its file."), _("Make it a Datalake table, on its page.")),
            )
            yield "PartitionType", "option-unused", text
        else:
            text = _("PartitionType needs a column. Set partition_column on {table}.")
            yield "PartitionType", "incomplete", text


def one_key(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    """All writers of a datalake table need one key: one that does not merge would break the key of one that does."""
    for node, id, table in resources.sinks(flow):
        for writer in resources.writers(id) if table.table_type == "datalake" else ():
            others = [sink for sink, each, _table in resources.sinks(resources.get(Flow, writer)) if each == id]
            if len({frozenset(map(str.casefold, sink_key(sink, table))) for sink in (node, *others)}) > 1:
                where = at_node(flow.nodes.processors.index(node), "options", "PrimaryKeys")
                text = _("flow:{id} loads {table} with other PrimaryKeys. Give both the same.")
                yield error(ref, where, "load-pair", filled(text, id=writer, table=table.nome))


def table_key(ref: Ref, table: Table, _all: ResourceSet) -> Iterator[Finding]:
    if table.unique and not table.key_columns:
        message = _("key_type: unique needs key_columns. List the columns that tell one row from another.")
        yield error(ref, ("key_type",), "no-key-columns", message)
    if table.key_columns and "key_type" not in table.model_fields_set:
        message = _("key_columns has no effect without key_type: unique, so rows of one key may repeat. Add it.")
        yield warning(ref, ("key_columns",), "option-unused", message)
    yield from repeats(ref, "key_columns", [name.upper() for name in table.key_columns])


def table_name(ref: Ref, _table: Table, resources: ResourceSet) -> Iterator[Finding]:
    """Two tables with one name. A tenant makes this an error, unless the two shared the name already."""
    if others := resources.namesakes(ref.id):
        message = _(
            "table:{id} is called {name} too, so SQL cannot tell them apart. Give each its own nome.",
            id=others[0],
            name=resources.get(Table, others[0]).nome,
        )
        yield warning(ref, ("nome",), "name-taken", message)
