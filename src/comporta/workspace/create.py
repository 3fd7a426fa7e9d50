"""Makes new resources in the tenant, which gives their ids, and writes them as commented files."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import chain, count

from comporta.model.errors import InvalidError, NotFoundError, RefusedError, suggestion
from comporta.model.findings import FindingsError
from comporta.model.flow import SINK, Flow, table_id
from comporta.model.i18n import _
from comporta.model.loads import LoadType
from comporta.model.problems import problems
from comporta.model.refs import Ref, slug
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential
from comporta.model.values import Body
from comporta.sources.registry import sources
from comporta.workspace import scaffolds
from comporta.workspace.copies import Checkout
from comporta.workspace.files import highest_id, read_files
from comporta.workspace.lint import LintError, lint_files, readable
from comporta.workspace.pull import place_file
from comporta.workspace.yaml_reader import parse
from comporta.workspace.yaml_text import Text
from comporta.workspace.yaml_writer import header, rewritten

Created = tuple[Ref, str]
"""The resource and the path of its file."""


def create(checkout: Checkout, kind: str, body_text: str, accept: Sequence[str] = ()) -> Created:
    above = highest_id(read_files(checkout.folder), kind)
    try:
        stored = checkout.tenant.create(kind, parse(body_text)[0].value, above, accept)
    except FindingsError as error:
        causes = [found.message for found in error.findings if found.severity == "error"]
        raise InvalidError("\n".join(causes), _("Nothing was made.")) from None
    return stored.ref, place_file(checkout, stored, Text(header(stored.ref, checkout.folder.tenant) + body_text))


def new_flow(checkout: Checkout, name: str, load_type: LoadType) -> Created:
    """Makes a flow whose extractor reads the newest credential."""
    local = ResourceSet({file.ref: file.body for file in read_files(checkout.folder) if file.ref})
    usable = [each for each in local.all(Credential).values() if each.type in sources()]
    reads = (sources()[usable[-1].type].node, usable[-1].key) if usable else ()
    return create(checkout, "flow", scaffolds.flow_text(name, load_type, *reads))


def new_table(
    checkout: Checkout, flow_ref: Ref, node: str, name: str | None, table_type: str, key: list[str]
) -> Created:
    """Makes the table, and binds it in the flow's file to the sink that `node` feeds."""
    file = checkout.copy(flow_ref).file
    if file is None:
        raise NotFoundError(_("no file here is {ref}.", ref=flow_ref), _("Fetch it with: comporta pull"))
    flow = problems(Flow, readable(file).body)[0]
    if flow is None:
        raise LintError(lint_files([file], [file]))
    body = deepcopy(file.body)
    sink = _free_sink(checkout, flow, body, node)
    name = name or _free_name(checkout, slug(flow.nome).replace("-", "_") or "table")
    ref, path = create(checkout, "table", scaffolds.table_text(name, table_type, key, flow_ref.id))
    mode = "Datalake" if table_type == "datalake" else "Datawarehouse"
    sink["options"] = {**(sink.get("options") or {}), "TableID": ref.id, "Mode": mode}
    body["table"] = {"id": ref.id, "nome": name}
    file.write(checkout.folder, rewritten(file.text.content, body))
    return ref, path


def _free_name(checkout: Checkout, stem: str) -> str:
    tables = (copy for copy in checkout.copies() if copy.ref and copy.ref.kind == "table")
    taken = {str(each.body.get("nome")).casefold() for copy in tables for each in (copy.file, copy.stored) if each}
    return next(name for name in chain([stem], (f"{stem}_{number}" for number in count(2))) if name not in taken)


def _free_sink(checkout: Checkout, flow: Flow, body: Body, name: str) -> Body:
    """Finds in `body` the sink with no table that the node feeds, or adds one if it feeds none."""
    graph = flow.nodes
    nodes: list[Body] = body["nodes"]["Processors"]
    ids = [node.id for node in graph.processors]
    if (feeder := graph.find(name)) is None:
        raise NotFoundError(
            _("no node is called {name}.", name=name) + suggestion(name, ids),
            _("The flow's nodes are {names}.", names=", ".join(ids)),
        )
    sinks = [sink for sink in graph.sinks if sink is feeder or feeder in graph.inputs(sink)]
    known = {copy.ref for copy in checkout.copies()}
    if free := [sink for sink in sinks if Ref("table", table_id(sink) or 0) not in known]:
        return nodes[ids.index(free[0].id)]
    if sinks:
        raise RefusedError(
            _("{node} already loads table:{id}.", node=sinks[0].id, id=table_id(sinks[0])),
            _("To bind it to a new table, set its TableID to 0 first."),
        )
    id = f"load_{feeder.id}"
    while id in ids:
        id += "_"
    added: Body = {"internalId": id, "kind": SINK, "inputs": [feeder.id]}
    nodes.append(added)
    body["nodes"]["Connections"].append({"from": feeder.id, "to": id})
    return added
