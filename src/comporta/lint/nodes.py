"""Whether each node has what it needs to run."""

from collections.abc import Iterator
from typing import Any

from comporta.lint.graph import at_node
from comporta.lint.shapes import keys_only, unknown
from comporta.model.bodies import at
from comporta.model.errors import suggestion
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import SINK, Flow
from comporta.model.i18n import _
from comporta.model.logins import is_key, variable_of
from comporta.model.problems import problems
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential
from comporta.model.variables import PLACEHOLDER
from comporta.nodes.kind import NodeKind
from comporta.nodes.registry import node_kinds
from comporta.nodes.wiring import row_inputs


def kinds_and_options(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    for index, node in enumerate(flow.nodes.processors):
        kind = node_kinds().get(node.kind)
        if kind is None:
            message = _("{id}: this installation has no node kind {kind}.", id=node.id, kind=node.kind)
            message += suggestion(node.kind, node_kinds()) + " " + _("It has {kinds}.", kinds=", ".join(node_kinds()))
            yield warning(ref, at_node(index, "kind"), "incomplete", message)
            continue
        # An input that names no node has its own error.
        count = len(node.inputs) - len(flow.nodes.inputs(node)) + len(row_inputs(flow.nodes, node))
        if not _takes(kind, count):
            message = _(
                "{id}: the number of inputs is {count}, and {kind} takes {wanted}.",
                id=node.id,
                count=count,
                kind=kind.name,
                wanted=_wanted(kind),
            )
            yield warning(ref, at_node(index, "inputs"), "incomplete", message)
        if any(feeder.kind == SINK for feeder in flow.nodes.inputs(node)):
            message = _("{id}: a sink gives no rows. Read the node that feeds it instead.", id=node.id)
            yield warning(ref, at_node(index, "inputs"), "incomplete", message)
        options, found = problems(kind.options, node.options, "options")
        yield from unknown(ref, options or keys_only(kind.options, node.options), at_node(index, "options"))
        for problem in found:
            where, message = at_node(index, "options", *problem.where), f"{node.id}: {problem.message}"
            if problem.absent:
                yield warning(ref, where, "incomplete", message)
            elif not _has_variable(at(node.options, problem.where)):
                yield error(ref, where, "schema", message)


def _takes(kind: NodeKind[Any], count: int) -> bool:
    return count >= kind.min_inputs and (kind.max_inputs is None or count <= kind.max_inputs)


def _wanted(kind: NodeKind[Any]) -> str:
    least, most = kind.min_inputs, kind.max_inputs
    return f"{least}+" if most is None else str(least) if least == most else f"{least}-{most}"


def _has_variable(value: Any) -> bool:
    return isinstance(value, str) and bool(PLACEHOLDER.search(value))


def credentials(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    ids = resources.credential_ids()
    for index, node in enumerate(flow.nodes.processors):
        kind, key = node_kinds().get(node.kind), node.options.get("Credential")
        if not (kind and kind.source and key and isinstance(key, str)) or _has_variable(key) or variable_of(key):
            continue
        if key not in ids and not is_key(key):
            message = _("{id}: a connection URL belongs in a secret variable, named here as var-NAME.", id=node.id)
        elif key not in ids:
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
