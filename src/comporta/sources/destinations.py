"""Where a credential's password is sent."""

from typing import Any

from comporta.model.problems import problems
from comporta.model.shape import Shape
from comporta.model.values import Body
from comporta.sources.registry import BUILT_IN, SERVICES, sources


def destination(body: Body, shape: type[Shape] | None) -> dict[str, Any]:
    """All in a credential that decides who receives its password, by key: `type`, `agentId`, `config.port`…

    `shape` is its type's config, by which aliases, defaults and numbers in quotes are read as the source reads them.
    """
    type = "postgresql" if body.get("type") == "postgres" else str(body.get("type"))
    known = sources()[type] if type in BUILT_IN else SERVICES.get(type)
    harmless, given = known.harmless_keys if known else (), body.get("config")
    config = {key: value for key, value in given.items() if key not in harmless} if isinstance(given, dict) else {}
    if shape:
        needed = {key: "-" for key, field in shape.model_fields.items() if key in harmless and field.is_required()}
        if read := problems(shape, config | needed)[0]:
            config = read.model_dump(by_alias=True, exclude=set(harmless))
    if isinstance(host := config.get("hostname"), str) and "/" not in host:
        config["hostname"] = host.lower()
    agent = body.get("agentId")
    found = {"type": type, "agentId": agent and str(agent), **{f"config.{key}": each for key, each in config.items()}}
    return {key: value for key, value in found.items() if value is not None}
