"""What a `Credential` option names: a key, or through `var-NAME` the keys or connection URLs in a variable."""

import re
from typing import Any
from urllib.parse import parse_qsl, unquote

from comporta.model.errors import DataError, suggestion
from comporta.model.i18n import _
from comporta.model.variables import NAME, Rendering, listed

# The password runs to the last @, since people do not encode it.
_URL = re.compile(
    r"(?P<type>\w+)(?:\+\w+)?://(?:(?P<username>[^:/]*)(?::(?P<password>.*))?@)?"
    r"(?:\[(?P<address>[^]]+)\]|(?P<hostname>[^:/?@]*))(?::(?P<port>[0-9]+))?"
    r"(?:/(?P<database>[^?]*))?(?:\?(?P<query>.*))?",
    re.DOTALL,
)


def variable_of(credential: str) -> str | None:
    name = credential.removeprefix("var-")
    return name if name != credential and NAME.fullmatch(name) else None


def credential_keys(credential: str, rendering: Rendering, several: bool) -> list[str]:
    if (name := variable_of(credential)) is None:
        return [credential]
    if name not in rendering.values:
        cause = _("Credential is {credential}, and no variable is called {name}.", credential=credential, name=name)
        advice = _("Set it to a credential's key or a connection URL.")
        raise DataError(cause + suggestion(name, rendering.values), advice)
    value = rendering.values[name]
    keys = [value.strip()] if isinstance(value, str) and not is_key(value) else [*map(str, listed(name, value))]
    if not keys or len(set(keys)) < len(keys) or (len(keys) > 1 and not several):
        cause = _("the number of credentials in {name} is {count}.", name=name, count=len(keys))
        raise DataError(cause, _("Give it {wanted}.", wanted=_("one or more, each once") if several else _("one")))
    return keys


def is_key(text: str) -> bool:
    """Whether the text is a credential's key, rather than something that may hold a password."""
    return not re.search(r"://|[=@]", text)


def url_parts(text: str) -> tuple[str, dict[str, Any], str | None] | None:
    """The credential type, config and password that a connection URL gives."""
    if (found := _URL.fullmatch(text)) is None:
        return None
    parts = {key: unquote(value) for key, value in found.groupdict().items() if value and key != "query"}
    parts |= dict(parse_qsl(found["query"] or ""))
    if "address" in parts:
        parts["hostname"] = parts.pop("address")
    type, password = parts.pop("type").lower(), parts.pop("password", None)
    return "postgresql" if type == "postgres" else type, parts, password


def shown(credential: str) -> str:
    """The credential as it may be shown: a key as it is, and a URL without its login or settings."""
    if is_key(credential):
        return credential
    if (parts := url_parts(credential)) is None:
        return "***"
    type, config, _password = parts
    port = f":{config['port']}" if "port" in config else ""
    return f"{type}://{config.get('hostname', '')}{port}/{config.get('database', '')}"
