"""A firing in words."""

from collections import Counter
from datetime import datetime, tzinfo

from comporta.api.schedules import Firing, Step
from comporta.model.i18n import _


def name(firing: Firing) -> str:
    """With its time, since a restored catalog may give an id out again."""
    return f"firing:{firing.id}:{firing.fired_when.timestamp():.0f}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def moment(instant: datetime, zone: tzinfo) -> str:
    return f"{instant.astimezone(zone):%Y-%m-%d %H:%M:%S} ({zone})"


def outcome(steps: list[Step]) -> str:
    """It names flows by their ids only, so anyone may read it."""
    counts = Counter(step.status for step in steps)
    parts = [
        _("{count} of {total} flows loaded.", count=counts["succeeded"] + counts["warning"], total=len(steps)),
        *(
            text.format(flows=flows)
            for status, text in (
                ("failed", _("Failed: {flows}.")),
                ("cancelled", _("Cancelled: {flows}.")),
                ("skipped", _("Skipped: {flows}.")),
                ("warning", _("With warnings: {flows}.")),
            )
            if (flows := ", ".join(dict.fromkeys(f"flow:{step.flow_id}" for step in steps if step.status == status)))
        ),
    ]
    return " ".join(parts) if steps else ""


def for_the_log(firing: Firing) -> str:
    """One line, with what each flow that did not end green has to say."""
    troubles = (
        " ".join([f"flow:{step.flow_id}:", *(f"[{each.code}]" for each in step.warnings), step.message])
        for step in firing.steps
        if step.status in ("failed", "warning")
    )
    return " ".join(" ".join([_("Firing {id} ended.", id=firing.id), firing.message, *troubles]).split())


def without(firing: Firing, hidden: frozenset[int]) -> Firing:
    steps = [veiled(step) if step.flow_id in hidden else step for step in firing.steps]
    return firing.model_copy(update={"steps": steps})


def veiled(step: Step) -> Step:
    """For one who may not see its flow: only the id and the status are left."""
    return Step(flow_id=step.flow_id, status=step.status, message=_("It is another user's draft."))
