"""The report of `credential check`. It is made to be sent on, so it names nothing of the user's."""

from typing import Literal

from comporta.api.requests import Asked, PathId
from comporta.model.values import Map, Value

Group = Literal[
    "catalogue", "type", "text", "number", "window", "cursor", "wrapper", "count", "snapshot", "stop", "setting"
]
Outcome = Literal["passed", "failed", "skipped", "noted"]
"""A fact of the server that is neither right nor wrong is noted."""


class TrialResult(Value):
    group: Group
    name: str
    """The same in every language."""
    outcome: Outcome
    expected: str
    found: str
    sql: str | None = None
    """Of a failed trial, its last query, unless that names a table."""


class SourceReport(Value):
    ok: bool
    source: str
    """The credential's type."""
    comporta: str
    system: str
    """The Python and the operating system on which the trials ran."""
    driver: str
    server: str
    trials: list[TrialResult]


class CredentialTrial(Asked):
    body: Map
    """With any secrets that were typed."""
    id: PathId | None = None
    """The credential that it is an edit of. Its stored secrets serve only if a save would keep them."""
    check: bool = False
    """Also put the database through its trials, and give their report."""

    def audit_subjects(self) -> list[str]:
        return [f"credential:{self.id}"] if self.id else []
