"""A flow as it is being edited: its findings and its YAML."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import Field

from comporta.api.parameters import PathId
from comporta.api.resources import Stored
from comporta.model.findings import Finding
from comporta.model.refs import Ref
from comporta.model.values import Map, Value
from comporta.server.audit import only_looks
from comporta.server.guard import Viewer
from comporta.server.parameters import FLOW
from comporta.tenant.desks.privacy import seen
from comporta.tenant.screens import findings
from comporta.workspace import flow_text

router = APIRouter(tags=["editing"])


class UnsavedFlow(Value):
    body: Map


class FlowText(Value):
    text: str = Field(max_length=4 << 20)


class TwoFlows(Value):
    before: Map
    after: Map


def _flow(tenant: Viewer, flow_id: PathId, request: Request) -> Stored:
    only_looks(request)
    return seen(tenant.state, Ref("flow", flow_id))


SeenFlow = Annotated[Stored, Depends(_flow)]


@router.post(FLOW + "/lint")
def lint_flow(tenant: Viewer, flow: SeenFlow, asked: UnsavedFlow) -> list[Finding]:
    """Saves nothing. What a change would do to stored rows or to other resources is told only by saving."""
    return findings.findings(tenant.state, flow.ref, asked.body)


@router.post(FLOW + "/to-yaml")
def write_flow_yaml(tenant: Viewer, flow: SeenFlow, asked: UnsavedFlow) -> FlowText:
    return FlowText.model_construct(text=flow_text.written(flow, tenant.id, asked.body))


@router.post(FLOW + "/from-yaml")
def read_flow_yaml(tenant: Viewer, flow: SeenFlow, asked: FlowText) -> flow_text.Reading:
    return flow_text.read(asked.text, flow.ref, tenant.id)


@router.post(FLOW + "/diff")
def compare_flows(_seen: SeenFlow, asked: TwoFlows) -> list[str]:
    """The lines of a unified diff of the two bodies' YAML."""
    return flow_text.differences(asked.before, asked.after)
