"""An error as JSON, so that it is the same error on the other side of a network."""

from comporta.model import errors
from comporta.model.errors import CancelledError, ComportaError
from comporta.model.findings import Finding, FindingsError
from comporta.model.marks import Marked

# The more special first.
_KINDS: dict[str, tuple[type[ComportaError], int]] = {
    "usage": (errors.UsageError, 400),
    "signed-out": (errors.SignedOutError, 401),
    "throttled": (errors.ThrottledError, 429),
    "not-allowed": (errors.NotAllowedError, 403),
    "not-found": (errors.NotFoundError, 404),
    "conflict": (errors.ConflictError, 409),
    "refused": (errors.RefusedError, 409),
    "dependents": (errors.DependentsError, 409),
    "cancelled": (CancelledError, 409),
    "invalid": (errors.InvalidError, 422),
    "data": (errors.DataError, 422),
    "source": (errors.SourceError, 424),
    "unreachable": (errors.UnreachableError, 424),
    "unexpected": (errors.UnexpectedError, 500),
    "failed": (ComportaError, 409),
}


class Problem(Marked):
    error: str
    """Its kind, such as `not-found`."""
    cause: str
    advice: str = ""
    findings: list[Finding] = []
    accept: list[str] = []
    """The codes that the request must add to its `accept` to get past this refusal."""

    @classmethod
    def of(cls, exception: BaseException) -> "Problem":
        error = errors.explain(exception)
        kind = next(name for name, (known, _status) in _KINDS.items() if isinstance(error, known))
        findings = error.findings if isinstance(error, FindingsError) else []
        accept = error.codes if isinstance(error, errors.UnconfirmedError) else []
        cause, advice = errors.shortened(error.cause), errors.shortened(error.advice)
        return cls(error=kind, cause=cause, advice=advice, findings=findings, accept=accept)

    @property
    def status(self) -> int:
        return _KINDS.get(self.error, _KINDS["failed"])[1]

    def as_error(self) -> ComportaError:
        if self.findings:
            return FindingsError(self.findings)
        if self.accept:
            return errors.UnconfirmedError(self.cause, self.advice, self.accept)
        kind = _KINDS.get(self.error, _KINDS["failed"])[0]
        return CancelledError() if kind is CancelledError else kind(self.cause, self.advice)
