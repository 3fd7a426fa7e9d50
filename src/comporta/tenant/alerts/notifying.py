"""An alert to an Apprise URL. Any part of a URL may be a token, so no message repeats one, or what Apprise says."""

import logging
import re
import threading
import warnings
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from comporta.catalog.outbox import Alert
from comporta.model.errors import ComportaError, RefusedError
from comporta.model.i18n import _
from comporta.model.variables import NAME, plain

TIMEOUT = 15
_NAMED = re.compile(rf"\{{({NAME.pattern})(:raw)?\}}")
_TYPES = {"failed": "failure", "succeeded": "success"}
# These talk to the machine that they run on, or keep their keys in its files.
_LOCAL = {"blink1", "dbus", "gio", "glib", "gnome", "kde", "macosx", "qt", "syslog", "vapid", "windows"}
_FILE_OPTION = re.compile(r"template|attach|pgp.*|.*file")
_loading = threading.Lock()

for _name in ("apprise", "urllib3"):
    logging.getLogger(_name).propagate = False
    logging.getLogger(_name).addHandler(logging.NullHandler())


def resolved(url: str, variables: Mapping[str, Any]) -> str:
    """As in a flow, a value is percent-encoded unless it opens the URL or is asked for `:raw`."""

    def value(found: re.Match[str]) -> str:
        if variables.get(found[1]) is None:
            raise ComportaError(
                _("the URL names {name}, and no variable of the tenant gives it a value.", name=found[1]),
                _("Add it to variables/tenant.yaml, and push."),
            )
        text = plain(variables[found[1]])
        return text if found[2] or found.start() == 0 else quote(text, safe="")

    return _NAMED.sub(value, url.strip())


def notify(alert: Alert, url: str, trusted: bool) -> None:
    """Only the operator's URLs are `trusted` with this machine. A RefusedError is final."""
    import apprise

    # Its own time limit would send from a pool of threads that keep the process from ending.
    asset = apprise.AppriseAsset(service_timeout=0, app_id="Comporta", app_desc="Comporta")
    settings = settings_of(url, trusted)
    # The outbox does the retrying, and must hear of a failure.
    fixed = {"cto": TIMEOUT, "rto": TIMEOUT, "retry": 0, "optional": False}
    if not settings or (service := apprise.Apprise.instantiate(settings | fixed, asset)) is None:
        raise ComportaError(
            _("Apprise cannot use this URL."), _("See Apprise's manual for the form that the service takes.")
        )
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


def _refuse_local(settings: dict[str, Any]) -> None:
    """Before the service is made, since that may open the files."""
    advice = _("Only the operator's own URLs may, in COMPORTA_NOTIFY.")
    if (scheme := str(settings["schema"]).lower()) in _LOCAL:
        raise RefusedError(_("{scheme}:// would use the server's own machine.", scheme=scheme), advice)
    for options in (settings.get("qsd") or {}, settings):
        for name, value in options.items():
            if value and (found := _FILE_OPTION.fullmatch(name)):
                raise RefusedError(_("the option {name} may name a file of the server.", name=found[0]), advice)
