"""Refuses the settings of a data source that would let the driver on an agent run programs or use other files."""

import re
from pathlib import Path

from comporta.formats.access import reachable
from comporta.model.i18n import _
from comporta.sources.visit import Visit

_SETTING = re.compile(r"([\w.]+)\s*=(?=\s*(\"[^\"]*\"|[^()&]*))")
_WALLET = re.compile(r"(pyo\.)?(my_wallet_directory|wallet_location)")
_REFUSED = re.compile(r"program|ifile|tns_admin|.*(_dir|_directory|_location|_file|_lib|_key|_cc_name)")
_MACHINE_LOGIN = re.compile(r"(pyo\.)?(externalauth|token_auth|authentication_service)")


def check_datasource(datasource: str, visit: Visit) -> None:
    """Allows only TCP, since other protocols start a program or read their settings from a file."""
    if (reach := visit.runtime.reach) is None:
        return
    settings = [(key.lower(), value.strip().strip('"')) for key, value in _SETTING.findall(datasource)]
    if scheme := re.match(r"\s*([\w-]+)://", datasource):
        settings.append(("protocol", scheme[1]))
    advice = _("Take it out, or have it set in tnsnames.ora on the agent's machine.")
    for key, value in settings:
        if _WALLET.fullmatch(key):
            # The driver starts a relative path at the working folder.
            reachable(Path(value).absolute(), reach)
        elif key == "protocol" and value.lower() not in ("tcp", "tcps"):
            raise visit.refused_field(f"{key}={value}", advice)
        elif _REFUSED.fullmatch(key) or (_MACHINE_LOGIN.fullmatch(key) and not visit.may_borrow_logins):
            raise visit.refused_field(key, advice)
