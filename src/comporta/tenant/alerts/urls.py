"""A schedule's alert URL with its variables put in. A secret goes only where an admin meant it to."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from comporta.model.approvals import IN_ALERT, decisive, holding_secrets, names_in, refusal, texts, url_digest
from comporta.model.errors import ComportaError
from comporta.model.i18n import _
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resources import Variables
from comporta.model.typed_secrets import NOTIFY, OF_TENANT, in_text, why_not_sent
from comporta.model.variables import plain
from comporta.tenant.secrets.typed import revealed
from comporta.tenant.state import TenantState


class Address(NamedTuple):
    url: str
    bound: Mapping[str, list[str]]
    """The hosts of each secret in it that has some."""


def address_of(tenant: TenantState, schedule: Ref, place: int, url: str) -> Address:
    """Its errors are not final: the alert goes out once an admin approves."""
    catalog, resources, names = tenant.catalog, tenant.resources(), names_in(url)
    declared = resources.find(Variables, VARIABLES.id)
    items = {item.key: item for item in declared.items if item.key in names} if declared else {}
    secret = holding_secrets(items.values())
    # Read once, so that the values that are sent are those that were checked.
    seals = catalog.approvals.seals(VARIABLES) if secret else {}
    if secret:
        needed = {url_digest(url): refusal("alert", f"notify[{place}]")}
        values = (text for text in texts(resources, VARIABLES, seals) if text.name in decisive(url, secret))
        needed |= {text.digest: refusal("value", text.name) for text in values}
        approved = catalog.approvals.among(needed)
        if cause := next((needed[digest] for digest in needed if digest not in approved), None):
            raise ComportaError(cause, _("An admin approves it with: comporta approve {ref}", ref=schedule))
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
                _("Add it to variables/tenant.yaml, and push."),
            )
        text = plain(variables[found[1]])
        return text if found[2] or found.start() == 0 else quote(text, safe="")

    return IN_ALERT.sub(value, url.strip())
