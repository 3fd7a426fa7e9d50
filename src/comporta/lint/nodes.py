"""Whether each node has what it needs to run."""

from collections.abc import Iterator
from typing import Any

from comporta.lint.graph import at_node
from comporta.lint.shapes import unknown
from comporta.model.bodies import at
from comporta.model.errors import suggestion
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import SINK, Flow, table_id
from comporta.model.i18n import _
from comporta.model.problems import problems
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential, Table
from comporta.model.variables import PLACEHOLDER
from comporta.nodes.kind import NodeKind
from comporta.nodes.registry import node_kinds


def kinds_and_options(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    for index, node in enumerate(flow.nodes.processors):
        kind = node_kinds().get(node.kind)
        if kind is None:
            message = _("{id}: this installation has no node kind {kind}.", id=node.id, kind=node.kind)
            known = _("It has {kinds}.", kinds=", ".join(node_kinds()))
            yield warning(ref, at_node(index, "kind"), "incomplete", f"{message} {known}")
            continue
        if not _takes(kind, len(node.inputs)):
            message = _(
                "{id}: the number of inputs is {count}, and {kind} takes {wanted}.",
                id=node.id,
                count=len(node.inputs),
                kind=kind.name,
                wanted=kind.min_inputs if kind.max_inputs is not None else str(kind.min_inputs) + "+",
            )
            yield warning(ref, at_node(index, "inputs"), "incomplete", message)
        if any(feeder.kind == SINK for feeder in flow.nodes.inputs(node)):
            message = _("{id}: a sink gives no rows. Read the node that feeds it instead.", id=node.id)
            yield warning(ref, at_node(index, "inputs"), "incomplete", message)
        options, found = problems(kind.options, node.options, "options")
        # Unknown keys are reported also when a required one is missing: one is often the other, misspelt.
        yield from unknown(ref, options or _only_keys(kind, node.options), at_node(index, "options"))
        for problem in found:
            where, message = at_node(index, "options", *problem.where), f"{node.id}: {problem.message}"
            if problem.absent:
                yield warning(ref, where, "incomplete", message)
            elif not _has_variable(at(node.options, problem.where)):
                yield error(ref, where, "schema", message)


def _takes(kind: NodeKind[Any], count: int) -> bool:
    return count >= kind.min_inputs and (kind.max_inputs is None or count <= kind.max_inputs)


def _only_keys(kind: NodeKind[Any], options: dict[str, Any]) -> Any:
    return kind.options.model_construct(**dict.fromkeys([*kind.options.model_fields, *options]))


def _has_variable(value: Any) -> bool:
    return isinstance(value, str) and bool(PLACEHOLDER.search(value))


def credentials(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    ids = resources.credential_ids()
    for index, node in enumerate(flow.nodes.processors):
        kind, key = node_kinds().get(node.kind), node.options.get("Credential")
        if not (kind and kind.source and key and isinstance(key, str)) or _has_variable(key):
            continue
        if key not in ids:
            message = _("{id}: no credential has the key {key}.", id=node.id, key=key)
            message += suggestion(key, ids) or " " + _("Make one with: comporta new credential")
        elif (type := resources.get(Credential, ids[key]).type) != kind.source:
            message = _(
                "{id}: the credential {key} is of type {type}; {kind} needs one of type {wanted}.",
                id=node.id,
                key=key,
                type=type,
                kind=kind.name,
                wanted=kind.source,
            )
        else:
            continue
        yield warning(ref, at_node(index, "options", "Credential"), "incomplete", message)


def tables(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    if not flow.nodes.sinks:
        message = _("the flow loads no table. Add an InsertDatawarehouse node.")
        yield warning(ref, ("nodes",), "incomplete", message)
    loaded: set[int] = set()
    for index, node in enumerate(flow.nodes.processors):
        if node.kind != SINK or node.options.get("TableID") is None:
            continue
        where, id = at_node(index, "options", "TableID"), table_id(node)
        if id is None:
            feeder = node.inputs[0] if node.inputs else "ID"
            command = f"comporta new table --from-flow {ref} --node {feeder}"
            message = _("{id} has no table yet. Make one with: {command}", id=node.id, command=command)
            yield warning(ref, where, "incomplete", message)
        elif Ref("table", id) not in resources.bodies:
            message = _("{id}: there is no table:{table}. Add its file, or correct TableID.", id=node.id, table=id)
            yield warning(ref, where, "incomplete", message)
        elif id in loaded:
            message = _("two sinks load table:{id}. Unite their rows and keep one sink.", id=id)
            yield error(ref, where, "duplicate-sink", message)
        elif table := resources.find(Table, id):
            loaded.add(id)
            yield from _primary_keys(ref, index, node.options.get("PrimaryKeys"), table)


def _primary_keys(ref: Ref, index: int, keys: Any, table: Table) -> Iterator[Finding]:
    where = at_node(index, "options", "PrimaryKeys")
    if not (keys and isinstance(keys, list)):
        return
    if table.table_type == "datalake":
        message = _("this version has no differential load. Use a table with key_type: unique.")
        yield warning(ref, where, "incomplete", message)
    elif {str(key).casefold() for key in keys} != {key.casefold() for key in table.key}:
        message = _("PrimaryKeys has no effect on {table}. Set key_type and key_columns in its file.", table=table.nome)
        yield warning(ref, where, "option-unused", message)
