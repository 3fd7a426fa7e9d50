"""Whether a schedule can fire, and whether its flows can run as it asks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from comporta.lint.texts import dialect_of
from comporta.model import triggers
from comporta.model.contexts import context_forms, resolve_context
from comporta.model.errors import UsageError, suggestion
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.loads import KINDS
from comporta.model.messages import mention
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential
from comporta.model.schedules import Probe, Schedule, addresses
from comporta.model.sql.tokens import first_write
from comporta.model.zones import zone_names

_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,10}")
_NAMED_ADDRESS = re.compile(r"[^<>@\x00-\x1f]*<([^<>]*)>")
_URL = re.compile(r"\s*(?:\w{1,20}://|\{)")
_WHOLE_HOURS = [timezone(timedelta(hours=hours)) for hours in range(-11, 13)]


def timing(ref: Ref, schedule: Schedule, _all: ResourceSet) -> Iterator[Finding]:
    if schedule.timezone and schedule.timezone not in zone_names():
        cause = _("there is no time zone {name}.", name=schedule.timezone)
        advice = suggestion(schedule.timezone, zone_names(), _("Name one such as America/Sao_Paulo."))
        yield error(ref, ("timezone",), "bad-timezone", cause + advice)
    for index, trigger in enumerate(schedule.triggers):
        for key, message in triggers.faults(trigger):
            yield error(ref, ("triggers", index, key), "bad-trigger", message)


def probes(ref: Ref, schedule: Schedule, resources: ResourceSet) -> Iterator[Finding]:
    for index, probe in ((at, each.config) for at, each in enumerate(schedule.triggers) if each.type == "CDC"):
        where = ("triggers", index, "config")
        if not (probe and probe.credential and probe.sql and probe.sql.strip()):
            yield error(ref, where, "bad-trigger", _("CDC needs a config with a credential and sql. Add them."))
            continue
        credential = resources.find(Credential, resources.probed_credential(probe) or 0)
        if credential is None:
            key = str(probe.credential)
            message = _("no credential has the key {key}.", key=key) + suggestion(key, resources.credential_ids())
            yield warning(ref, (*where, "credential"), "incomplete", message)
        if (word := first_write(probe.sql, dialect_of(credential))) is not None:
            message = _("a polled query must be one SELECT that only reads; it has '{word}'.", word=word)
            yield error(ref, (*where, "sql"), "cdc-not-read-only", message)


def flows(ref: Ref, schedule: Schedule, resources: ResourceSet) -> Iterator[Finding]:
    for index, entry in enumerate(schedule.flows):
        if not entry.flow_etl_id:
            if entry.context and not _is_context(entry.context):
                forms = ", ".join(dict.fromkeys(form for each in KINDS for form in context_forms(each)))
                cause = _("{text} is not a context.", text=entry.context)
                message = f"{cause} {_('Set context to one of: {forms}.', forms=forms)}"
                yield error(ref, ("flows", index, "context"), "bad-context", message)
        elif Ref("flow", entry.flow_etl_id) not in resources.bodies:
            message = _("there is no flow:{id}. Correct flow_etl_id.", id=entry.flow_etl_id)
            yield warning(ref, ("flows", index, "flow_etl_id"), "incomplete", message)
        elif (flow := resources.find(Flow, entry.flow_etl_id)) and (misfit := _misfit(entry.context or None, flow)):
            yield error(
                ref, ("flows", index, "context"), "bad-context", mention("flow", entry.flow_etl_id) + f": {misfit}"
            )


def _is_context(text: str) -> bool:
    for load_type in KINDS:
        with suppress(UsageError):
            return bool(resolve_context(text, load_type, date.today()))
    return False


def tags(ref: Ref, schedule: Schedule, resources: ResourceSet) -> Iterator[Finding]:
    """Entries that would not run the flows that they seem to."""
    for index, entry in enumerate(schedule.flows):
        tag, where = entry.tag or "", ("flows", index)
        if entry.flow_etl_id:
            for key in (key for key, value in (("tag", tag), ("except", entry.left_out)) if value):
                message = _("{key} has no effect beside flow_etl_id. Remove one of them.", key=key)
                yield warning(ref, (*where, key), "option-unused", message)
            continue
        for other in (each for each in resources.tagged if each != tag and each.casefold() == tag.casefold()):
            ids = [id for id in resources.tagged[other] if id not in resources.tagged.get(tag, ())]
            for id in ids[:1]:
                message = _(
                    "flow:{id} has the tag {other}, and letter case counts. Spell them alike.", id=id, other=other
                )
                yield warning(ref, (*where, "tag"), "option-unused", message)
        if tag not in resources.tagged:
            message = _("no flow has the tag {tag}.", tag=tag) + suggestion(tag, resources.tagged)
            yield warning(ref, (*where, "tag"), "option-unused", message)
    for place in resources.flows_of(schedule):
        if message := no_window(resources, ref.id, place.flow_id, place.context, place.tag):
            yield warning(ref, ("flows", place.entry, "context"), "incomplete", message)


def tags_of_flow(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    """Whoever tags a flow may never open the schedule that takes it."""
    for id, _schedule, place in resources.schedules_of(ref.id) if flow.load_kind.has_window else ():
        if message := no_window(resources, id, ref.id, place.context, place.tag):
            yield warning(ref, ("tags",), "never-fires", message)


def stopped_by(fault: Finding, resources: ResourceSet) -> Iterator[Finding]:
    """Names the active schedules of a flow whose runs would fail."""
    active = {id: schedule.nome for id, schedule, _place in resources.schedules_of(fault.ref.id) if schedule.ativo}
    if active:
        text = _("the flow would fail in the schedules that run it: {names}.", names=", ".join(active.values()))
        yield warning(fault.ref, ("nodes",), "stops-schedule", text)


def no_window(resources: ResourceSet, schedule: int, id: int, context: str | None, tag: str | None) -> str:
    """Why a flow that a tag brings cannot start, if it is Temporal and no entry gives it a window."""
    if not tag or context or not ((flow := resources.find(Flow, id)) and flow.load_kind.has_window):
        return ""
    return _(
        "flow:{id} is Temporal, and schedule:{schedule} takes it by the tag {tag} with no window. Add an entry with a "
        "context such as Temporal:Days:30, or list the flow under except.",
        id=id,
        schedule=schedule,
        tag=tag,
    )


def _misfit(context: str | None, flow: Flow) -> str | None:
    try:
        sweeps = resolve_context(context, flow.load_type, date.today()).sweep
    except UsageError as refusal:
        return f"{refusal.cause} {_('Set context to one of: {forms}.', forms=', '.join(context_forms(flow.load_type)))}"
    if sweeps and flow.key_sweep is None:
        return _("KeySweep needs a key_sweep in the flow. Add one, or change the context.")
    return None


def recipients(ref: Ref, schedule: Schedule, _all: ResourceSet) -> Iterator[Finding]:
    given = schedule.sendmail_emails or []
    for index, text in enumerate([given] if isinstance(given, str) else given):
        for address in addresses(text):
            named = _NAMED_ADDRESS.fullmatch(address)
            if not _ADDRESS.fullmatch(named[1] if named else address):
                message = _("{text} is not an e-mail address. Write it as in etl@example.com.", text=address[:80])
                yield error(ref, ("sendmail_emails", index), "bad-address", message)
    for index, url in enumerate(schedule.notify):
        if not _URL.match(url):
            # Not quoted: it may be a token.
            message = _("this is not an Apprise URL. One starts with its service, as in slack://{TOKEN:raw}.")
            yield error(ref, ("notify", index), "bad-address", message)


def idle(ref: Ref, schedule: Schedule, resources: ResourceSet) -> Iterator[Finding]:
    """Settings that would do nothing, and raise no error."""
    if not schedule.flows:
        yield warning(ref, ("flows",), "incomplete", _("the schedule has no flows, so it does not fire. List some."))
    if schedule.ativo and not schedule.triggers:
        message = _("the schedule has no triggers, so it fires only by hand. Add one.")
        yield warning(ref, ("triggers",), "never-fires", message)
    if (agent := schedule.token_id) and Ref("agent", agent) not in resources.bodies:
        message = _("there is no agent:{id}, so only a built-in agent could run this. Correct tokenId.", id=agent)
        yield warning(ref, ("tokenId",), "incomplete", message)
    for index, trigger in enumerate(schedule.triggers):
        for key in ("period", "start_when", "start_time", "end_time", "expression", "config"):
            # Exports fill in every key, and "every 1 day" is what a Day trigger does.
            value = getattr(trigger, key)
            blank = value in (None, "", 0, 1) or (isinstance(value, Probe) and not value.sql)
            if key not in triggers.KEYS[trigger.type] and not blank:
                message = _("{key} has no effect on a trigger of type {type}. Remove it.", key=key, type=trigger.type)
                yield warning(ref, ("triggers", index, key), "option-unused", message)


def never(ref: Ref, schedule: Schedule, _all: ResourceSet) -> Iterator[Finding]:
    """Triggers whose time never comes. A file does not tell its tenant's zone, so without its own, all are tried."""
    zone, now = triggers.zone_of(schedule, ZoneInfo("UTC")), datetime.now(UTC)
    for index, trigger in enumerate(schedule.triggers):
        if triggers.timetable(trigger) is None:
            continue
        zones = [zone] if schedule.timezone or trigger.type == "Cron" else _WHOLE_HOURS
        if any(any(triggers.times(trigger, each, now)) for each in zones):
            continue
        if trigger.type == "Cron":
            message = _("no date fits this expression, so it never fires. Check its day, month and weekday.")
        else:
            message = _("the interval never falls between start_time and end_time. Widen them, or move start_when.")
        yield warning(ref, ("triggers", index), "never-fires", message)
