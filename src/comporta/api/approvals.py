"""What waits for an admin's approval."""

from typing import Literal

from comporta.model.refs import Ref
from comporta.model.values import Value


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
