"""A table's history: it needs a key and a free name, and no flow loads it."""

from collections.abc import Iterator

from comporta.model.bodies import at_node
from comporta.model.findings import Finding, error
from comporta.model.flow import SINK, Flow, table_id
from comporta.model.i18n import _
from comporta.model.messages import filled
from comporta.model.refs import Ref, is_history, owner_id
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Table


def needs_key(ref: Ref, table: Table, _all: ResourceSet) -> Iterator[Finding]:
    if table.history and not table.unique:
        message = _("history follows each key, so it needs key_type: unique. Give the table a key, or remove history.")
        yield error(ref, ("history",), "history-needs-key", message)


def free_name(ref: Ref, table: Table, resources: ResourceSet) -> Iterator[Finding]:
    text = _("{name} is the name of the history of table:{owner}, so table:{id} cannot have it. Change a nome.")
    if history := table.history_table:
        for id in resources.tables_called(history.nome):
            yield error(ref, ("history",), "history-name", filled(text, name=history.nome, owner=ref.id, id=id))
    if (name := table.nome.casefold()).endswith("_history"):
        for id in resources.tables_called(name.removesuffix("_history")):
            if resources.get(Table, id).history_table:
                yield error(ref, ("nome",), "history-name", filled(text, name=table.nome, owner=id, id=ref.id))


def not_loaded(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    for index, node in enumerate(flow.nodes.processors):
        if node.kind == SINK and is_history(id := table_id(node) or 0):
            yield error(ref, at_node(index, "options", "TableID"), "history-read-only", " ".join(read_only(id)))


def read_only(history: int) -> tuple[str, str]:
    """The cause and the advice."""
    facts = {"id": history, "owner": owner_id(history)}
    cause = _("table:{id} is the history of table:{owner}, and can only be read.", **facts)
    return cause, _("Name another table.")
