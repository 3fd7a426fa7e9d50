"""Where an Apprise service sends, for a secret that is bound to hosts."""

from collections.abc import Mapping
from typing import Any

from comporta.model.errors import ComportaError
from comporta.model.i18n import _
from comporta.model.secrets import Endpoint, endpoint, hosts_allow

# By Apprise's class. Other services choose a host by region, by option or by asking one, so none is known for sure.
_TO_OWN_HOST = {"NotifyJSON", "NotifyForm", "NotifyXML", "NotifyGotify", "NotifyMattermost", "NotifyWorkflows"}
_FIXED = {
    "NotifyDiscord": "discord.com",
    "NotifyGoogleChat": "chat.googleapis.com",
    "NotifyPushover": "api.pushover.net",
    "NotifyTelegram": "api.telegram.org",
}
_SLACK = {
    **dict.fromkeys(("hook", "workflow", "trigger"), "hooks.slack.com"),
    "gov-hook": "hooks.slack-gov.com",
    "bot": "slack.com",
}


def require_allowed(service: Any, bound: Mapping[str, list[str]]) -> None:
    """`bound` are the hosts of each secret in the service's URL. No message names its host, which may be a secret."""
    for name, hosts in bound.items():
        if (place := endpoint_of(service)) is None:
            raise ComportaError(
                _("{name} is bound to hosts, and it is not known to which host this service sends.", name=name),
                _("Have an admin lift its hosts, or use a webhook such as jsons://."),
            )
        if not hosts_allow(hosts, place):
            raise ComportaError(
                _(
                    "{name} may be sent only to {hosts}, and this URL leads elsewhere.",
                    name=name,
                    hosts=", ".join(hosts),
                ),
                _("Have an admin add its host, with the scheme if it does not use verified HTTPS."),
            )


def endpoint_of(service: Any) -> Endpoint | None:
    kind = type(service).__name__
    if fixed := _SLACK.get(service.mode) if kind == "NotifySlack" else _FIXED.get(kind):
        place = endpoint(f"https://{fixed}")
    elif kind in _TO_OWN_HOST:
        scheme = "https" if service.secure or kind == "NotifyWorkflows" else "http"
        place = endpoint(f"{scheme}://{service.host}" + (f":{service.port}" if service.port else ""))
    else:
        return None
    return place if place is None or service.verify_certificate else place._replace(weakened=True)
