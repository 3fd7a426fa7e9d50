"""A tenant, and its resources as they are stored and changed."""

from copy import deepcopy
from functools import cached_property

from comporta.api.requests import Asked
from comporta.model.findings import Finding
from comporta.model.refs import Ref
from comporta.model.values import Body, Exact, Map, Value


class About(Value):
    id: int
    nome: str
    timezone: str
    identity: str
    """Tells this tenant from one of the same id on another server."""


class Stored(Value):
    ref: Ref
    version: int
    body: Map
    """What users edit, less the secrets."""
    managed: dict[str, Exact] = {}
    """What the tenant works out: `_state`, `version`, `criado_em`."""

    @cached_property
    def json_text(self) -> bytes:
        """Its JSON, cached, since a server lists the same thousands again and again."""
        return self.model_dump_json().encode()

    def audit_subjects(self) -> list[Ref]:
        return [self.ref]

    def payload(self) -> Body:
        """The body with all that the tenant manages, as a pull writes it."""
        body = {**deepcopy(self.body), **self.managed}
        if self.ref.kind == "agent":
            # An agent's `version` is the one that it reports, and no count of edits.
            body.pop("version", None)
        for node in body["nodes"]["Processors"] if self.ref.kind == "flow" else ():
            node["complete_id"] = f"{node['kind']}|{node['internalId']}"
        return body


class Change(Asked):
    ref: Ref
    body: Map
    """With any secrets that are to be set."""
    base_version: int | None
    """The version that the change was made on; None for a resource that the tenant has not seen."""


class Saved(Value):
    resources: list[Stored]
    findings: list[Finding]
