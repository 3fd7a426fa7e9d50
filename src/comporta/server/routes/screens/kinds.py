"""What this installation's nodes and credentials take, for forms."""

from functools import cache
from typing import Any, Literal

from fastapi import APIRouter

from comporta.model.bodies import SECRET_CONFIG
from comporta.model.flow import SINK
from comporta.model.i18n import _, language
from comporta.model.values import Value
from comporta.nodes.registry import node_kinds
from comporta.server.guard import Viewer
from comporta.server.parameters import TENANT
from comporta.sources.registry import credential_types
from comporta.sources.source import Source
from comporta.workspace.schemas import for_editors

router = APIRouter(tags=["editing"])


class NodeKindInfo(Value):
    name: str
    summary: str
    group: Literal["extract", "transform", "load"]
    min_inputs: int
    max_inputs: int | None
    credential_type: str | None
    configures: bool
    options: dict[str, Any]
    """A JSON Schema."""


class CredentialTypeInfo(Value):
    name: str
    title: str
    database: bool
    uses_password: bool
    config: dict[str, Any]
    """A JSON Schema."""


class Kinds(Value):
    nodes: list[NodeKindInfo]
    credentials: list[CredentialTypeInfo]


@router.get(TENANT + "/kinds")
def list_kinds(_tenant: Viewer) -> Kinds:
    return _kinds(language())


@cache
def _kinds(_language: str) -> Kinds:
    nodes = [
        NodeKindInfo(
            name=kind.name,
            summary=_(kind.summary),
            group="load" if kind.name == SINK else "extract" if kind.extractor else "transform",
            min_inputs=kind.min_inputs,
            max_inputs=kind.max_inputs,
            credential_type=kind.source,
            configures=kind.configures,
            options=for_editors(kind.options.model_json_schema()),
        )
        for kind in node_kinds().values()
    ]
    credentials = [
        CredentialTypeInfo(
            name=name,
            title=each.title if isinstance(each, Source) else name.upper(),
            database=isinstance(each, Source),
            uses_password=each.uses_password,
            config=_with_secrets_marked(for_editors(each.config.model_json_schema())),
        )
        for name, each in credential_types().items()
    ]
    return Kinds(nodes=nodes, credentials=credentials)


def _with_secrets_marked(config: dict[str, Any]) -> dict[str, Any]:
    for key in config.get("properties", {}).keys() & SECRET_CONFIG:
        config["properties"][key]["writeOnly"] = True
    return config
