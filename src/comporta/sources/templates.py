"""The `{VARIABLES}` in a credential's config: which braces are one, and how a value is put in."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from comporta.model.bodies import SECRET_CONFIG, secret_variables
from comporta.model.errors import DataError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential
from comporta.model.variables import NAME

TENANT_ID = "TenantId"
_ODBC = "odbcconnection"
_URLS = ("url", "base_url", "endpoint", "ApiEndpoint")
_ADDRESSES = ("hostname", "host", "datasource")
_BRACES = re.compile(rf"\{{({NAME.pattern})\}}")
_ODBC_QUOTED = re.compile(r"([^=;]+)=\s*(\{(?:[^}]|\}\})*+\})\s*(?:;|\Z)")
_PART_OF_ADDRESS = re.compile(r"[\w.$:\[\]\\-]+")

Texts = Mapping[str, str | None]
"""Variables' values, as text. None is one that has no value."""


class Braces(NamedTuple):
    key: str
    name: str
    quoted: str | None
    """The ODBC field, in lower case, whose value these braces may only be quoting."""

    @property
    def looks_like_variable(self) -> bool:
        """ODBC quotes with braces, so `UID={SYSDBA}` and `Driver={IBM_DB2}` do not."""
        return self.name.isupper() and (self.quoted is None or (self.quoted != "driver" and "_" in self.name))

    @property
    def must_be_variable(self) -> bool:
        """Even if none is declared. Elsewhere in an ODBC string, such a name may well be a database's or a user's."""
        if self.quoted == "port" or self.name.startswith("ENV_"):
            return True
        return self.looks_like_variable and self.quoted in (None, "server", "servername", "host", "hostname")


def braces_in(config: Mapping[str, Any]) -> Iterator[Braces]:
    for key, text in config.items():
        if isinstance(text, str) and key not in SECRET_CONFIG:
            quoted = list(_ODBC_QUOTED.finditer(text)) if key == _ODBC else []
            for found in _BRACES.finditer(text):
                around = (each[1].strip().lower() for each in quoted if each.start(2) <= found.start() < each.end(2))
                yield Braces(key, found[1], next(around, None))


def names_in(config: Mapping[str, Any], resources: ResourceSet) -> set[str]:
    """The variables in a config: the names that are declared, and those that are written as variables are."""
    if not (found := list(braces_in(config))):
        return set()
    tenants = {TENANT_ID, *(item.key for item in resources.variables.items)}
    flows = {item.key for flow in resources.all(Flow).values() for item in flow.development_variables}
    return {
        each.name
        for each in found
        if each.name in tenants
        or each.must_be_variable
        or (each.name in flows and (each.quoted is None or each.looks_like_variable))
    }


def variables_of(credential: Credential, resources: ResourceSet) -> set[str]:
    """All that a credential needs: the variables in its config, and those that hold its secrets."""
    body = {"password": credential.password, "config": credential.config}
    return names_in(credential.config, resources) | set(secret_variables(body).values())


def filled(config: Mapping[str, Any], values: Texts) -> dict[str, Any]:
    """The config with these variables put in, in one pass. Other braces stay. No error quotes a value."""

    def fill(key: str, text: str) -> str:
        return _BRACES.sub(lambda found: _landed(key, found, values) if found[1] in values else found[0], text)

    return {
        key: fill(key, value) if isinstance(value, str) and key not in SECRET_CONFIG else value
        for key, value in config.items()
    }


def no_value(key: str, name: str) -> DataError:
    return DataError(
        _("{key} needs the variable {name}, which has no value.", key=key, name=name),
        advise(
            _("Write its value in variables/tenant.yaml and push, or use: comporta variable set"),
            _("Give it a value among the tenant's variables."),
            "variables",
        ),
    )


def _landed(key: str, found: re.Match[str], values: Texts) -> str:
    """The value, as it must be written at that place to stay one value."""
    name, before, after = found[1], found.string[: found.start()], found.string[found.end() :]
    if not (value := values[name]) or not value.strip():
        raise no_value(key, name)
    if not (before + after).strip():
        return value
    fits = value.isprintable()
    if key == _ODBC:
        field, equals, start = before.rpartition(";")[2].partition("=")
        is_whole = not (start + after.partition(";")[0]).strip()
        # Some drivers know no braces, so what would need them is refused.
        fits &= bool(equals) and not re.search("[;{}]" if is_whole else "[;{}=]", value)
        value = "{" + value + "}" if is_whole and field.strip().lower() == "driver" else value
    elif key in _URLS and re.search(r"[/?#]", before.split("://", 1)[-1]):
        fits, value = value not in (".", ".."), quote(value, safe="")
    elif key in _URLS and not before:
        fits &= not re.search(r"[?#@\s]", value)
    elif key in _URLS or key in _ADDRESSES:
        fits = bool(_PART_OF_ADDRESS.fullmatch(value)) and not (key in _URLS and "\\" in value)
    if not fits:
        raise DataError(
            _("the value of {name} would be more than one value in {key}.", name=name, key=key),
            _("Take the separators out of it, or let a variable hold the whole of {key}.", key=key),
        )
    return value
