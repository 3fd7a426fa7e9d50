"""Time zones by name."""

from functools import cache
from zoneinfo import available_timezones

from comporta.model.errors import UsageError, suggestion
from comporta.model.i18n import _


@cache
def zone_names() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime", "Factory"})


def known_zone(name: str | None) -> str:
    """By default, this machine's."""
    from tzlocal import get_localzone_name

    try:
        zone = name or get_localzone_name() or "UTC"
    except (LookupError, ValueError, OSError):
        raise UsageError(
            _("this machine's time zone cannot be told."), _("Name one, as in --timezone America/Sao_Paulo.")
        ) from None
    known = zone_names()
    if zone not in known:
        raise UsageError(
            _("there is no time zone {name}.", name=zone) + suggestion(zone, known),
            _("Name one, as in --timezone America/Sao_Paulo."),
        )
    return zone
