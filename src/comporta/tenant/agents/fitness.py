"""Whether an agent can take a run."""

from datetime import UTC, datetime, timedelta

from comporta.api.assignments import Report
from comporta.catalog.agents.jobs import Needs
from comporta.model.errors import RefusedError
from comporta.model.i18n import _, later
from comporta.model.messages import advise, filled
from comporta.tenant.agents.health import Standing, standings
from comporta.tenant.agents.terms import LEAST_FOR_FEATURES, needs_of
from comporta.tenant.runs.request import RunSpec
from comporta.tenant.state import TenantState

PATIENCE = timedelta(hours=1)
_LEAST_VERSIONS = {
    "sweep": ("1.27.0", later("a sweep needs an agent of {least} or later, and {agent} is {version}.")),
    "partial": (
        "1.29.0",
        later("an Incremental or Temporal load needs an agent of {least} or later, and {agent} is {version}."),
    ),
    "secrets": ("1.29.0", later("a flow with secrets needs an agent of {least} or later, and {agent} is {version}.")),
    "copies": ("1.31.0", later("a table's copy needs an agent of {least} or later, and {agent} is {version}.")),
}
_LEAST_FOR_KINDS = dict.fromkeys(("ExtractStaticCSV", "ExtractFile", "HTTPRequest", "ExtractODBC"), "1.30.0")
"""An older agent would read other rows, and pass over the options that it does not know."""


def require_fit(spec: RunSpec, waits_since: datetime | None) -> None:
    """Raises unless the run may start here. With `waits_since`, as in a firing, it may wait for its agent."""
    if spec.tenant.serving:
        fit_standing(spec.tenant, spec.agent, needs_of(spec), waits_since)
    elif (
        not spec.request.dry_run and (found := standings(spec.tenant, [spec.agent])[0]).processes and not found.built_in
    ):
        # A host name or a path may mean another source where its agent is.
        facts = {"agent": found.name, "host": found.processes[-1].report.host}
        raise RefusedError(
            _("the flow belongs to {agent} on {host}, and here it could read another source.", **facts),
            advise(
                _("Send it there with --server URL, or try it here with --dry-run."),
                _("Run it on that agent, or try it here in a dry run."),
            ),
        )


def is_awaited(found: Standing, since: datetime) -> bool:
    """Whether work that was asked for then should go on waiting for an agent that is offline."""
    there = found.agent.ativo if found.agent else found.built_in
    heard = max([since, *(each.last_seen_when for each in found.processes)])
    return there and not found.online and datetime.now(UTC) - heard < PATIENCE


def fit_standing(tenant: TenantState, agent: int, needs: Needs, waits_since: datetime | None) -> Standing:
    """Raises unless the agent can take the job, or is offline and may be waited for."""
    [found] = standings(tenant, [agent])
    if found.agent and not found.agent.ativo:
        raise RefusedError(
            _("{agent} is not active.", agent=found.name),
            advise(
                _("Set ativo: true in its file and push it, or choose another agent."),
                _("Activate it, or choose another agent."),
                "agent",
            ),
        )
    if found.agent is None and not found.built_in:
        raise RefusedError(
            _("the tenant has no {ref}.", ref=found.name),
            advise(
                _("Name another in tokenId or agentId. See them with: comporta agent health"),
                _("Choose another agent."),
                "agent",
            ),
        )
    if not found.online and waits_since is None:
        raise offline(found)
    if not found.online and waits_since and not is_awaited(found, waits_since):
        absence = offline(found)
        raise RefusedError(_("after an hour's wait, {cause}", cause=absence.cause), absence.advice)
    # The built-in agent is of the server's own version, and a job that lacks a driver there says so itself.
    refusals = [] if found.built_in else [unfitness(found.name, report, needs) for report in found.reports]
    if refusals and all(refusals) and (refusal := refusals[-1]):
        raise refusal
    return found


def offline(found: Standing) -> RefusedError:
    if found.built_in or not found.has_token:
        return RefusedError(
            _("{agent} has no token, and no built-in agent runs its jobs.", agent=found.name),
            advise(
                _("Issue one with 'comporta agent token agent:{id}', then run 'comporta agent start'.", id=found.id),
                _("Have an admin issue its token, then start it on its machine."),
                "agent",
            ),
        )
    advice = advise(_("On its machine, run: comporta agent start"), _("Start it on its machine."), "agent")
    if not found.processes:
        return RefusedError(_("{agent} is offline: it has never called this server.", agent=found.name), advice)
    last = found.processes[-1]
    facts = {"agent": found.name, "host": last.report.host, "time": f"{last.last_seen_when:%Y-%m-%d %H:%M:%S} UTC"}
    return RefusedError(_("{agent} is offline: it last called from {host} at {time}.", **facts), advice)


def unfitness(name: str, report: Report, needs: Needs) -> RefusedError | None:
    facts, upgrade = {"agent": name, "version": report.version, "host": report.host}, _("Upgrade Comporta there.")
    for need, (least, cause) in _LEAST_VERSIONS.items():
        if getattr(needs, need) and _numbers(report.version) < _numbers(least):
            return RefusedError(_(cause, least=least, **facts), upgrade)
    for kind in (*needs.features, *needs.kinds):
        if _numbers(report.version) < _numbers(least := (_LEAST_FOR_KINDS | LEAST_FOR_FEATURES).get(kind, "0")):
            text = _("{kind} needs an agent of {least} or later, and {agent} is {version}.")
            return RefusedError(filled(text, kind=kind, least=least, **facts), upgrade)
        if kind in needs.kinds and kind not in report.kinds:
            cause = _("{agent}, on {host}, cannot run {kind}.", kind=kind, **facts)
            lacks = report.lacking.get(kind)
            advice = _("Install {what} there, and start the agent again.", what=lacks) if lacks else upgrade
            return RefusedError(cause, advice)
    return None


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
