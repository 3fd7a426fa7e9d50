"""What lint reports."""

from typing import Literal

from comporta.model.bodies import Where
from comporta.model.codes import is_doubt
from comporta.model.errors import InvalidError
from comporta.model.marks import Marked
from comporta.model.messages import joined
from comporta.model.refs import Ref


class Finding(Marked):
    ref: Ref
    where: Where
    """The keys and indexes that lead to the place in the body."""
    code: str
    severity: Literal["error", "warning"]
    message: str
    within: tuple[int, int] | None = None
    """The line and column, from 0, inside the text at that place."""
    doubt: bool = False
    """Rows would be lost, doubled or wrong, so the warning stops a run."""


class FindingsError(InvalidError):
    def __init__(self, findings: list[Finding]) -> None:
        lines = (joined(": ", [found.ref, found.message]) for found in findings if found.severity == "error")
        super().__init__(joined("\n", lines))
        self.findings = findings


def error(ref: Ref, where: Where, code: str, message: str) -> Finding:
    return Finding(ref=ref, where=where, code=code, severity="error", message=message)


def warning(ref: Ref, where: Where, code: str, message: str) -> Finding:
    return Finding(ref=ref, where=where, code=code, severity="warning", message=message, doubt=is_doubt(code))
