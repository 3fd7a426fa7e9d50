"""What waits for an admin's approval."""

from typing import Literal

from comporta.api.requests import Asked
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


class Approval(Asked):
    digest: str
    """As it was shown. If anything has changed since, that is a conflict."""
