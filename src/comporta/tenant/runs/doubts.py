"""Doubts are warnings that rows would be lost, doubled or wrong. One that nobody has accepted stops the run."""

from collections.abc import Collection, Iterable

from comporta.api.records import RunWarning
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.model.messages import advise, joined


def of_table(name: str, warning: RunWarning) -> RunWarning:
    return warning.model_copy(update={"message": f"{name}: " + warning.message})


def with_accepted(warnings: Iterable[RunWarning], codes: Collection[str]) -> list[RunWarning]:
    """The warnings without repeats, each marked as accepted if its code is among these."""
    plain = (RunWarning.model_construct(None, **dict(each) | {"accepted": each.code in codes}) for each in warnings)
    return list(dict.fromkeys(plain))


def doubt_in(warnings: Iterable[RunWarning], accepted: Collection[str]) -> RefusedError | None:
    """The error to stop the run with, if a doubt among the warnings is not accepted."""
    doubts = [each for each in with_accepted(warnings, accepted) if each.doubt and not each.accepted]
    if not doubts:
        return None
    flags = " ".join(f"--accept {code}" for code in dict.fromkeys(each.code for each in doubts))
    return RefusedError(
        joined("\n", (_("{message} (doubt {code})", message=each.message, code=each.code) for each in doubts)),
        advise(
            _(
                "If that is what you want, run with {flags}, or list the code in the flow's accept_warnings.",
                flags=flags,
            ),
            _("If that is what you want, accept the doubt, for one run or in the flow's settings."),
            "accept",
        ),
    )
