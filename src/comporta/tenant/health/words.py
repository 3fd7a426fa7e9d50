"""Each problem's few words, and the names of what it is about."""

from collections.abc import Iterable
from typing import Any, get_args

from comporta.api.health import HealthProblem, ProblemCode, Subject
from comporta.model.i18n import _, later
from comporta.model.marks import Remedy
from comporta.model.messages import rewritten
from comporta.model.refs import Ref
from comporta.tenant.state import TenantState

_SUMMARIES: dict[ProblemCode, str] = {
    "no-server": later("No server is running"),
    "disk-low": later("The disk is nearly full"),
    "agent-offline": later("Agent offline"),
    "schedule-late": later("Schedule late"),
    "firing-stuck": later("A firing has not ended"),
    "poll-failing": later("Poll failing"),
    "schedule-empty": later("Schedule has no flow"),
    "load-failed": later("Load failed"),
    "not-started": later("Did not start"),
    "skipped": later("Skipped"),
    "wrong-rows": later("Rows differ from the source"),
    "repair-failed": later("Repair failed"),
    "reconcile-failed": later("Reconcile failed"),
    "sweep-failed": later("Sweep failed"),
    "sweep-refused": later("Sweep refused"),
    "half-changed": later("Only some tables were changed"),
    "doubt": later("A verify raised a doubt"),
    "history-missing": later("Earlier days were never loaded"),
    "table-stale": later("Stale"),
    "table-behind": later("Behind what feeds it"),
    "copy-failed": later("Delivery failed"),
    "copy-held": later("A copy waits for an admin"),
    "alerts-unsent": later("Alerts are not arriving"),
    "verify-failed": later("Verify failed"),
    "notice": later("Ended with a notice"),
}
_ONLY_TO_KNOW = ("verify-failed", "notice")
_LONGEST_DETAIL = 500


def problem(code: ProblemCode, about: list[Subject], remedy: Remedy, detail: str = "", **more: Any) -> HealthProblem:
    detail = detail if len(detail) <= _LONGEST_DETAIL else rewritten(detail, detail[:_LONGEST_DETAIL]) + "…"
    own = {"needs_person": code not in _ONLY_TO_KNOW, "summary": _(_SUMMARIES[code])}
    return HealthProblem.model_validate(
        {"code": code, "subjects": about, "remedy": remedy, "detail": detail} | own | more
    )


def gravest_first(problems: Iterable[HealthProblem]) -> list[HealthProblem]:
    order = get_args(ProblemCode)
    return sorted(
        problems,
        key=lambda each: (not each.needs_person, order.index(each.code), each.subjects[0].id if each.subjects else 0),
    )


def subjects(tenant: TenantState, kind: str, ids: Iterable[int]) -> list[Subject]:
    """Those that exist."""
    found = (each for id in dict.fromkeys(ids) if (each := tenant.stored().get(Ref(kind, id))))
    return [Subject.model_validate({"kind": kind, "id": one.ref.id, "nome": str(one.body["nome"])}) for one in found]
