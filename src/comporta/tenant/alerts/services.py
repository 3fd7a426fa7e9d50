"""An alert to an Apprise URL. Any part of a URL may be a token, so no message repeats one, or what Apprise says."""

import logging
import re
import threading
import warnings
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple
from urllib.parse import quote

from comporta.catalog.alerts import Alert
from comporta.model.approvals import (
    IN_ALERT,
    ask_approval,
    decisive,
    holding_secrets,
    names_in,
    refusal,
    texts,
    url_digest,
)
from comporta.model.errors import ComportaError, RefusedError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.refs import VARIABLES, Ref
from comporta.model.secrets import Endpoint, endpoint, hosts_allow
from comporta.model.typed_secrets import NOTIFY, OF_TENANT, in_text, why_not_sent
from comporta.model.variables import plain
from comporta.tenant.secrets.typed import revealed
from comporta.tenant.state import TenantState

TIMEOUT = 15
_TYPES = {"failed": "failure", "succeeded": "success"}
# These talk to the machine that they run on, or keep their keys in its files.
_LOCAL = {
    "blink1",
    "cups",
    "cupss",
    "dbus",
    "gio",
    "glib",
    "gnome",
    "kde",
    "macosx",
    "qt",
    "syslog",
    "vapid",
    "windows",
}
_FILE_OPTION = re.compile(r"template|attach|pgp.*|.*file")
_loading, _sender = threading.Lock(), threading.local()

for _name in ("apprise", "urllib3"):
    logging.getLogger(_name).propagate = False
    logging.getLogger(_name).addHandler(logging.NullHandler())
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


def notify(alert: Alert, url: str, trusted: bool, bound: Mapping[str, list[str]]) -> None:
    """Only the operator's URLs are `trusted` with this machine. `bound` are the hosts of the secrets in the URL.

    A RefusedError is final.
    """
    import apprise

    # Its own time limit would send from a pool of threads that keep the process from ending.
    asset = apprise.AppriseAsset(service_timeout=0, app_id="Comporta", app_desc="Comporta")
    settings = settings_of(url, trusted)
    # The outbox does the retrying, and must hear of a failure.
    fixed = {"cto": TIMEOUT, "rto": TIMEOUT, "retry": 0, "optional": False} | ({"redirect": False} if bound else {})
    if not settings or (service := apprise.Apprise.instantiate(settings | fixed, asset)) is None:
        raise ComportaError(
            _("Apprise cannot use this URL."), _("See Apprise's manual for the form that the service takes.")
        )
    _require_allowed(service, bound)
    _withhold_netrc()
    _sender.trusted = trusted
    kind = _TYPES.get(alert.event, "warning")
    with apprise.Apprise(service, asset).notify(
        alert.body, " ".join(alert.subject.split()), kind, body_format="text", log_level=logging.WARNING
    ) as result:
        if result:
            return
        status = re.search(r"\berror=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
    cause = _("the service answered with status {status}.", status=status[1]) if status else None
    raise ComportaError(cause or _("the service was not reached, or did not take it."), _("Check the URL."))


def settings_of(url: str, trusted: bool) -> dict[str, Any] | None:
    """Only parses. None if Apprise cannot."""
    from apprise.plugins import N_MGR, url_to_dict

    # The first use imports its plugins, and several threads may be the first.
    with _loading:
        warnings.filterwarnings("ignore", "'imghdr' is deprecated")
        N_MGR.schemas()  # type: ignore[no-untyped-call]
    try:
        settings: dict[str, Any] | None = url_to_dict(url)  # type: ignore[no-untyped-call]
    except Exception:
        return None
    if settings and not trusted:
        _refuse_local(settings)
    return settings


@cache
def _withhold_netrc() -> None:
    """Apprise's requests would log in with the server's ~/.netrc, and it has no setting against that.

    Each try has a thread of its own.
    """
    sessions: Any = import_module("requests.sessions")
    usual = sessions.get_netrc_auth
    sessions.get_netrc_auth = lambda url: usual(url) if getattr(_sender, "trusted", True) else None


def _refuse_local(settings: dict[str, Any]) -> None:
    """Refuses a URL that would use this machine or its files. Making the service may already open them."""
    advice = _("Only the operator's own URLs may, in COMPORTA_NOTIFY.")
    if (scheme := str(settings["schema"]).lower()) in _LOCAL:
        raise RefusedError(_("{scheme}:// would use the server's own machine.", scheme=scheme), advice)
    for options in (settings.get("qsd") or {}, settings):
        for name, value in options.items():
            if value and (found := _FILE_OPTION.fullmatch(name)):
                raise RefusedError(_("the option {name} may name a file of the server.", name=found[0]), advice)


def _require_allowed(service: Any, bound: Mapping[str, list[str]]) -> None:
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
    """Where an Apprise service sends. None if that is not known."""
    kind = type(service).__name__
    if fixed := _SLACK.get(service.mode) if kind == "NotifySlack" else _FIXED.get(kind):
        place = endpoint(f"https://{fixed}")
    elif kind in _TO_OWN_HOST:
        scheme = "https" if service.secure or kind == "NotifyWorkflows" else "http"
        place = endpoint(f"{scheme}://{service.host}" + (f":{service.port}" if service.port else ""))
    else:
        return None
    return place if place is None or service.verify_certificate else place._replace(weakened=True)


class Address(NamedTuple):
    url: str
    bound: Mapping[str, list[str]]
    """The hosts of each secret in it that has some."""


def address_of(tenant: TenantState, schedule: Ref, place: int, url: str) -> Address:
    """A schedule's URL with its variables put in. A secret goes only where an admin meant it to.

    Its errors are not final: the alert goes out once an admin approves.
    """
    catalog, resources, names = tenant.catalog, tenant.resources(), names_in(url)
    items = {item.key: item for item in resources.variables.items if item.key in names}
    secret = holding_secrets(items.values())
    # Read once, so that the values that are sent are those that were checked.
    seals = catalog.approvals.seals(VARIABLES) if secret else {}
    if secret:
        needed = {url_digest(url): refusal("alert", f"notify[{place}]")}
        values = (text for text in texts(resources, VARIABLES, seals) if text.name in decisive(url, secret))
        needed |= {text.digest: refusal("value", text.name) for text in values}
        approved = catalog.approvals.among(needed)
        if cause := next((needed[digest] for digest in needed if digest not in approved), None):
            raise ComportaError(cause, ask_approval(schedule))
    hidden = {name: catalog.site.cipher.unseal(seals[name], VARIABLES) for name in secret & seals.keys()}
    given = {name: item.value for name, item in items.items()} | hidden
    clear = {name: revealed(tenant, value, OF_TENANT, {}) for name, value in given.items()}
    whole = resolved(revealed(tenant, url, NOTIFY, given), clear)
    for spot in (each for each in in_text(whole, NOTIFY) if each.name):
        raise ComportaError(*why_not_sent(spot, catalog.resources.typed_secrets([str(spot.name)]), f"notify[{place}]"))
    return Address(whole, {name: items[name].hosts for name in sorted(secret) if items[name].hosts})


def resolved(url: str, variables: Mapping[str, Any]) -> str:
    """As in a flow, a value is percent-encoded unless it opens the URL or is asked for `:raw`."""

    def value(found: re.Match[str]) -> str:
        if variables.get(found[1]) is None:
            raise ComportaError(
                _("the URL names {name}, and no variable of the tenant gives it a value.", name=found[1]),
                advise(
                    _("Add it to variables/tenant.yaml, and push."), _("Add it to the tenant's variables."), "variables"
                ),
            )
        text = plain(variables[found[1]])
        return text if found[2] or found.start() == 0 else quote(text, safe="")

    return IN_ALERT.sub(value, url.strip())
