"""Time zones by name."""

from functools import cache
from zoneinfo import available_timezones

from comporta.model.errors import UsageError, suggestion
from comporta.model.i18n import _


@cache
def zone_names() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime", "Factory"})


def known_zone(name: str | None) -> str:
    """The name, if it is a time zone's; by default, this machine's zone."""
    from tzlocal import get_localzone_name

    advice = _("Name one, as in --timezone America/Sao_Paulo.")
    try:
        zone = name or get_localzone_name() or "UTC"
    except (LookupError, ValueError, OSError):
        raise UsageError(_("this machine's time zone cannot be told."), advice) from None
    if zone not in zone_names():
        raise UsageError(_("there is no time zone {name}.", name=zone) + suggestion(zone, zone_names()), advice)
    return zone
