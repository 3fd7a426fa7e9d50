"""JSON Schemas, made from the models."""

from typing import Any

from pydantic.json_schema import models_json_schema

from comporta.model.flow import Node
from comporta.model.i18n import _
from comporta.model.resources import SHAPES, Header
from comporta.model.shape import Shape
from comporta.nodes.registry import node_kinds
from comporta.sources.registry import credential_types

Schema = dict[str, Any]


def json_schema(shape: type[Shape]) -> Schema:
    """The schema of a resource's body, or of a node's options."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **for_editors(shape.model_json_schema())}


def file_schema(kind: str) -> Schema:
    """The schema of a kind's file. It takes a header or a body, since editors apply it to both documents."""
    options = {name: each.options for name, each in node_kinds().items()} if kind == "flow" else {}
    configs = {name: each.config for name, each in credential_types().items()} if kind == "credential" else {}
    shapes: list[type[Shape]] = [
        Header,
        SHAPES[kind],
        *options.values(),
        *configs.values(),
        *([Node] if options else []),
    ]
    refs, whole = models_json_schema([(shape, "validation") for shape in dict.fromkeys(shapes)])
    definitions = for_editors(whole)["$defs"]

    def ref(shape: type[Shape]) -> Schema:
        return refs[shape, "validation"]

    def definition(shape: type[Shape]) -> Schema:
        found: Schema = definitions[ref(shape)["$ref"].rpartition("/")[2]]
        return found

    for each in definitions.values():
        _as_lenient_as_lint(each)
    for shape in (*options.values(), *configs.values()):
        # As a key is while nothing has been typed under it.
        definition(shape)["type"] = ["object", "null"]
    definition(Header)["properties"]["kind"] = {"const": kind}
    if options:
        summaries = [{"const": name, "description": _(each.summary)} for name, each in node_kinds().items()]
        definition(Node)["properties"]["kind"] = {"anyOf": summaries}
        definition(Node)["allOf"] = [_when("kind", name, "options", ref(shape)) for name, shape in options.items()]
        definition(SHAPES[kind])["properties"]["write_mode"]["anyOf"].append({"type": "string", "maxLength": 0})
    if configs:
        configs["postgres"] = configs["postgresql"]
        body = definition(SHAPES[kind])
        body["properties"]["type"]["enum"] = list(configs)
        body["allOf"] = [_when("type", name, "config", ref(shape)) for name, shape in configs.items()]
    return {
        # The draft that every editor reads.
        "$schema": "http://json-schema.org/draft-07/schema#",
        "if": {"anyOf": [{"required": [key]} for key in ("kind", "lumo", "tenantId")]},
        "then": ref(Header),
        "else": ref(SHAPES[kind]),
        "$defs": definitions,
    }


def _when(key: str, value: str, other: str, schema: Schema) -> Schema:
    chosen = {"required": [key], "properties": {key: {"const": value}}}
    return {"if": chosen, "then": {"properties": {other: schema}}}


def _as_lenient_as_lint(definition: Schema) -> None:
    # A model's docstring is for programmers.
    definition.pop("description", None)
    for key, field in definition.get("properties", {}).items():
        if key not in definition.get("required", ()):
            if "enum" in field:
                field |= {"enum": [*field["enum"], None], "type": [field["type"], "null"]}
        elif "x-alias" in field:
            definition["required"].remove(key)


def for_editors(schema: Any) -> Any:
    """Translates a schema's descriptions, and lets each optional key be null."""
    if isinstance(schema, list):
        return [for_editors(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: for_editors(item) for key, item in schema.items()}
    if isinstance(result.get("description"), str):
        result["description"] = _(result["description"])
    for key, field in result.get("properties", {}).items() if result.get("type") == "object" else ():
        if key not in result.get("required", ()) and isinstance(field.get("type"), str) and "enum" not in field:
            field["type"] = [field["type"], "null"]
    return result
