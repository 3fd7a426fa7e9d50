"""Variables that hold a secret: where a bound one may stand in a `Credential`, and the doubt if one enters SQL."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.logins import url_parts, variable_of
from comporta.model.redaction import TINY, Redactor, is_common, is_web
from comporta.model.secrets import Secret, require_host, secret_in_sql
from comporta.model.variables import (
    BoundSecret,
    MissingSecret,
    Rendering,
    environment_note,
    in_text,
    placeholders,
    plain,
)

_LOGIN = ("username", "password")


def in_credential(text: str, rendering: Rendering) -> str:
    """Puts variables into a Credential. A `var-NAME` stays as it is, unless NAME is bound: then it gives that URL."""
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
    """Puts bound secrets in a URL, only in its login: elsewhere a message or a CredentialColumn could show them."""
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


class SecretNames:
    """Which of a job's variables hold a secret, under its own name or as a copy."""

    def __init__(self, secrets: Mapping[str, Secret], variables: Mapping[str, Any]) -> None:
        self._names = {name for name, secret in secrets.items() if secret.option is None}
        self._distinct = Redactor()
        self._distinct.add(map(_text, map(variables.get, self._names)), wanted=lambda part: not is_common(part))

    def note_copies(self, made: Mapping[str, Any], script: Rendering) -> None:
        """Notes the secrets among what a Configurator set. A common value counts only if the script read it."""
        read = [_text(script.values[name]) for name in script.used & self._names]
        sought = Redactor()
        sought.add(read, wanted=lambda part: len(part) > TINY)
        texts = {name: text for name, value in made.items() if (text := _text(value))}
        self._names |= {name for name, text in texts.items() if text in read or sought.holds_whole(text)}

    def doubt_sql(self, rendering: Rendering, warn: Callable[[str, str], None]) -> None:
        for name in sorted(rendering.in_sql & rendering.values.keys()):
            if name in self._names or self._distinct.holds_whole(_text(rendering.values[name])):
                warn("secret-in-sql", secret_in_sql(name))


def _text(value: Any) -> str:
    return "" if value is None or isinstance(value, BoundSecret | MissingSecret) else plain(value)
