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
        raise DataError(
            _("Credential is {credential}, and no variable is called {name}.", credential=credential, name=name)
            + suggestion(name, rendering.values),
            _("Set it to a credential's key or a connection URL."),
        )
    value = rendering.values[name]
    keys = [value.strip()] if isinstance(value, str) and not is_key(value) else [*map(str, listed(name, value))]
    if not keys or len(set(keys)) < len(keys) or (len(keys) > 1 and not several):
        wanted = _("one or more, each once") if several else _("one")
        raise DataError(
            _("the number of credentials in {name} is {count}.", name=name, count=len(keys)),
            _("Give it {wanted}.", wanted=wanted),
        )
    return keys


def is_key(text: str) -> bool:
    """Rather than something that may hold a password."""
    return not re.search(r"://|[=@]", text)


def url_parts(text: str) -> tuple[str, dict[str, Any], str | None] | None:
    """The credential's type, config and password."""
    if (found := _URL.fullmatch(text)) is None:
        return None
    parts = {key: unquote(value) for key, value in found.groupdict().items() if value and key != "query"}
    parts |= dict(parse_qsl(found["query"] or ""))
    if "address" in parts:
        parts["hostname"] = parts.pop("address")
    type, password = parts.pop("type").lower(), parts.pop("password", None)
    return "postgresql" if type == "postgres" else type, parts, password


def shown(credential: str) -> str:
    """A key as it is; of a URL, only where it leads."""
    if is_key(credential):
        return credential
    if (parts := url_parts(credential)) is None:
        return "***"
    type, config, _password = parts
    port = f":{config['port']}" if "port" in config else ""
    return f"{type}://{config.get('hostname', '')}{port}/{config.get('database', '')}"
