"""A tenant, and its resources as they are stored, changed and approved."""

from copy import deepcopy
from functools import cached_property
from typing import Literal

from comporta.api.requests import Asked
from comporta.model.findings import Finding
from comporta.model.refs import FOLDERS, MAX_ID, VARIABLES, Ref
from comporta.model.values import Body, Exact, Map, Value


class About(Value):
    id: int
    nome: str
    timezone: str
    identity: str
    """Tells this tenant from one of the same id on another server."""


class CachedJson(Value):
    @cached_property
    def json_text(self) -> bytes:
        """Its JSON, cached, since a server lists the same thousands again and again."""
        return self.model_dump_json().encode()


class Stored(CachedJson):
    ref: Ref
    version: int
    body: Map
    """What users edit, less the secrets."""
    managed: dict[str, Exact] = {}
    """What the tenant works out: `_state`, `version`, `criado_em`."""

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


def sound_ref(ref: Ref) -> Ref:
    if ref != VARIABLES and (ref.kind not in FOLDERS or ref.kind == VARIABLES.kind or not 1 <= ref.id <= MAX_ID):
        raise ValueError("ref must be a kind of resource and an id")
    return ref


class Change(Asked):
    ref: Ref
    body: Map
    """With any secrets that are to be set."""
    base_version: int | None
    """The version that the change was made on; None for a resource that the tenant has not seen."""


class Created(Stored):
    findings: list[Finding] = []
    """Lint's warnings on it."""


class Saved(Value):
    resources: list[Stored]
    findings: list[Finding]


class WaitingText(Value):
    kind: Literal["script", "odbc", "alert", "value"]
    name: str
    """A node's id, a credential's key, a URL's place or a variable's name."""
    text: str | None
    """Null for a secret, which cannot be shown."""
    needed: bool
    """False if nothing on this server is held up by it, as with a script that the kernel confines."""


class Waiting(Value):
    ref: Ref
    version: int
    texts: list[WaitingText]
    digest: str
    """Of this version and of these texts."""

    def audit_subjects(self) -> list[str]:
        return [f"version:{self.version}", *(f"{each.kind}:{each.name}" for each in self.texts)]
