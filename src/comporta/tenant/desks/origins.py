"""What ties a clone to its original, and how a body passes from one to the other."""

from collections.abc import Mapping
from copy import deepcopy

from comporta.api.resources import Stored
from comporta.model.bodies import ORIGIN
from comporta.model.flow import Flow, table_id
from comporta.model.refs import Ref
from comporta.model.values import Body, Value, digest


class Original(Value):
    """A resource as it was when it was cloned."""

    ref: Ref
    version: int
    digest: str

    @classmethod
    def of(cls, stored: Stored) -> "Original":
        return cls(ref=stored.ref, version=stored.version, digest=essence(stored.body))


class Origin(Value):
    flow: Original
    tables: dict[int, Original | None]
    """By the id of each table that was made with the clone."""


def essence(body: Body) -> str:
    """Moving a table to another desk is no change to it."""
    return digest({key: value for key, value in body.items() if key != "deskId"})


def origin_of(flow: Stored) -> Origin | None:
    return Origin.model_validate(flow.managed[ORIGIN]) if ORIGIN in flow.managed else None


def repointed(flow: Body, tables: Mapping[int, tuple[int, str]]) -> Body:
    """With another table, given by id and name, wherever it loads or reads one of these."""
    body, parsed = deepcopy(flow), Flow.model_validate(flow)
    for written, node in zip(body["nodes"]["Processors"], parsed.nodes.processors, strict=True):
        if (id := table_id(node) or 0) in tables:
            written["options"]["TableID"] = tables[id][0]
    if parsed.table and parsed.table.id and parsed.table.id in tables:
        id, name = tables[parsed.table.id]
        body["table"] |= {"id": id, "nome": name}
    return body


def keeping(body: Body, source: Body, *keys: str) -> Body:
    """With these keys as `source` has them, or lacks them."""
    kept = {key: source[key] for key in keys if key in source}
    return {key: value for key, value in (body | kept).items() if key in kept or key not in keys}
