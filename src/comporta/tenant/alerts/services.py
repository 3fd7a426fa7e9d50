"""An alert to an Apprise URL. Any part of a URL may be a token, so no message repeats one, or what Apprise says."""

import logging
import re
import threading
import warnings
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from comporta.catalog.alerts import Alert
from comporta.model.errors import ComportaError, RefusedError
from comporta.model.i18n import _
from comporta.tenant.alerts.hosts import require_allowed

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
    require_allowed(service, bound)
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
    """Before the service is made, since that may open the files."""
    advice = _("Only the operator's own URLs may, in COMPORTA_NOTIFY.")
    if (scheme := str(settings["schema"]).lower()) in _LOCAL:
        raise RefusedError(_("{scheme}:// would use the server's own machine.", scheme=scheme), advice)
    for options in (settings.get("qsd") or {}, settings):
        for name, value in options.items():
            if value and (found := _FILE_OPTION.fullmatch(name)):
                raise RefusedError(_("the option {name} may name a file of the server.", name=found[0]), advice)
