"""Bound secrets in a `Credential` option, whose connection URL must lead to one of their hosts."""

import secrets
from dataclasses import replace

from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.logins import url_parts, variable_of
from comporta.model.redaction import is_web
from comporta.model.secrets import require_host
from comporta.model.variables import BoundSecret, Rendering, environment_note, in_text, placeholders, plain

_LOGIN = ("username", "password")


def in_credential(text: str, rendering: Rendering) -> str:
    """The landing of a Credential. A `var-NAME` stays as it is, unless NAME is bound: then it gives that URL."""
    named = (rendering.values.get(place.name) for place in placeholders(text))
    if bound := {each.name: each for each in named if isinstance(each, BoundSecret)}:
        return _with_bound(text, bound, rendering)
    name = variable_of((filled := in_text(text, rendering)).strip()) or ""
    if isinstance(secret := rendering.values.get(name), BoundSecret):
        return _with_bound("{" + name + "}", {name: secret}, Rendering(rendering.values))
    if name not in rendering.values and (note := environment_note(name)):
        raise DataError(_("no variable is called {name}.", name=name), note.strip())
    return filled


def _with_bound(text: str, bound: dict[str, BoundSecret], rendering: Rendering) -> str:
    """Anywhere but in the login, a value could come back in a message or a CredentialColumn."""
    values = {name: each.value for name, each in bound.items()}
    url = in_text(text, replace(rendering, values={**rendering.values, **values})).strip()
    for name, secret in bound.items():
        # With a mark in its place, the parts of the URL show where the value lands, whatever other variables hold.
        mark = secrets.token_hex(16)
        stand_in = f"x://:{mark}@x" if (is_url := url_parts(plain(secret.value).strip())) else mark
        marked = in_text(text, Rendering({**rendering.values, **values, name: stand_in})).strip()
        if is_web(url) or (parts := url_parts(marked)) is None or (is_url and not marked.startswith(stand_in)):
            raise secret.misused()
        if mark in parts[0] + str([item for item in parts[1].items() if item[0] not in _LOGIN]):
            raise secret.misused()
        require_host(secret, url, named=bool(is_url) and marked == stand_in)
    return url
