"""What forms ask: the variables that a node can use, and the tables that a credential can read."""

from fastapi import APIRouter, Depends, Request, Response
from pydantic import Field

from comporta.api.parameters import PathId
from comporta.api.runs import Watch
from comporta.lint.reach import Reach, reach
from comporta.model.flow import Graph, Node
from comporta.model.refs import Ref
from comporta.model.shape import Name
from comporta.model.values import Value
from comporta.server.audit import only_looks
from comporta.server.guard import Editor, Viewer
from comporta.server.long_calls import long_call
from comporta.server.parameters import CREDENTIAL, TENANT
from comporta.tenant.screens.discovery import Discovered, Proposals, discover, proposals

router = APIRouter(tags=["forms"])


class NodeOutline(Value):
    id: Name
    kind: Name
    inputs: list[str] = Field([], max_length=500)
    script: str = Field("", max_length=200_000)
    """A Configurator's."""


class FlowOutline(Value):
    """Little enough of a flow to be valid while the flow is not."""

    nodes: list[NodeOutline] = Field(max_length=500)
    variables: list[str] = Field([], max_length=5000)
    node: str | None = None


class ChosenTables(Value):
    places: list[tuple[str, str]] = Field(min_length=1, max_length=5000)
    """Each is a schema and a name."""


@router.post(TENANT + "/reach", dependencies=[Depends(only_looks)])
def node_reach(tenant: Viewer, asked: FlowOutline) -> Reach:
    """The variables and the inputs that reach a node."""
    nodes = [
        Node(internalId=each.id, kind=each.kind, inputs=each.inputs, options={"Script": each.script})
        for each in asked.nodes
    ]
    return reach(Graph(Processors=nodes, Connections=[]), asked.node, asked.variables, tenant.state.resources())


@router.post(CREDENTIAL + "/proposals", response_model=Proposals)
async def propose_loads(tenant: Editor, credential_id: PathId, request: Request) -> Response:
    """The database's tables, each with the load pair that suits it. Nothing is made."""
    return await long_call(request, lambda watch: proposals(tenant, credential_id, watch))


@router.post(CREDENTIAL + "/discover", response_model=Discovered)
async def discover_tables(tenant: Editor, credential_id: PathId, asked: ChosenTables, request: Request) -> Response:
    """Makes a flow and a table for each that has no flow, and schedules them. All or nothing."""

    def make(watch: Watch) -> Discovered:
        made = discover(tenant, credential_id, set(asked.places), watch)
        request.state.subjects = [Ref("flow", each.flow_id) for each in made.tables]
        request.state.subjects += [Ref("schedule", each.id) for each in made.schedules]
        return made

    return await long_call(request, make)
